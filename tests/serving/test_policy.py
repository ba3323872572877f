"""Slip days, dropped scores, the attempt that counts, hints and leaderboards."""

import csv
from datetime import datetime, timedelta
from unittest.mock import patch
from zoneinfo import ZoneInfo

import pytest
from serving_kit import RIGHT, WRONG, client, served, settle, until, work

from autograder.errors import InputError
from autograder.gradebook import Gradebook
from autograder.serving import hints, leaderboard, policy, regrades
from autograder.serving.course_table import course_csv

DUE = datetime(2099, 1, 10, 23, 59, tzinfo=ZoneInfo("Europe/Paris"))


def hand_in(course, name, student, square=RIGHT, hours_late=-1, **answers):
    arrived, content = DUE + timedelta(hours=hours_late), work(square, name, **answers)
    attempt = course.attempts.add(
        name, student, "a.ipynb", content, arrived, course.settings.limits
    )
    settle(course)
    return course.attempts.get(attempt.id)


def test_slip_days_and_dropped_scores_span_the_course(tmp_path):
    with served(tmp_path, "[grades]\nslip_days = 3\ndrop_lowest = 1", ("hw2", "hw3")) as course:

        def totals():
            return [course.book(name).standing("ann").total for name in ("hw2", "hw3")]

        hand_in(course, "hw3", "ann", hours_late=30)
        assert policy.slip_days_left(course, "ann") == 1
        hand_in(course, "hw2", "ann", hours_late=25)
        assert totals() == [2, 1.8] and policy.slip_days_left(course, "ann") == 0
        with Gradebook(tmp_path / "served/hw3") as as_the_commands_see_it:
            assert as_the_commands_see_it.standing("ann").total == 1.8
        policy.grant_extension(course, "hw2", "ann", DUE + timedelta(days=2), "ines")
        assert totals() == [2, 2] and policy.slip_days_left(course, "ann") == 1
        policy.grant_extension(course, "hw2", "ann", None, "ines")
        assert totals() == [2, 1.8]

        hand_in(course, "hw3", "bob", WRONG)
        for name in ("hw2", "hw3"):
            policy.publish(course, name)
        assert list(csv.reader(course_csv(course).splitlines()))[1:] == [
            ["ann", "Ann Lee", "2", "1.8", "0", "hw3", "100"],
            ["bob", "Bob Müller", "0", "1", "3", "hw2", "50"],
        ]


def test_the_best_attempt_counts_if_the_course_says_so(tmp_path):
    with served(tmp_path, '[grades]\ncounts = "best"', ("hw2",)) as course:
        book = course.book("hw2")
        for square, hours_late in ((RIGHT, -2), (WRONG, -1), (RIGHT, 1)):
            hand_in(course, "hw2", "ann", square, hours_late)
            assert book.standing("ann").total == 2
        assert ">counts<" not in client(course, "ann").get("/assignments/hw2").text
        (tmp_path / "course.toml").write_text("")
        until(lambda: book.standing("ann").total == 1.8)


def test_hints_are_limited_and_a_final_ranking_waits_for_publication(tmp_path):
    with served(
        tmp_path, "[practice.contest]\nhints = 2\nleaderboard = true", ("contest",)
    ) as course:
        # The first is right on the practice rows alone, and the second on the final ones.
        first = hand_in(
            course, "contest", "ann", WRONG, model="model = lambda X: (X[:, 0] == 4) * 1"
        )
        hand_in(course, "contest", "bob", model="model = lambda X: (X[:, 0] >= 3) * 1")
        for question in ("square", "square", "model"):
            hints.give_hint(course, first, question)
        assert hints.hints_given(course, first) == {
            "square": "doubles instead of squaring",
            "model": hints.PASSES,
        }
        with pytest.raises(InputError, match="no hints left"):
            hints.give_hint(course, first, "square")
        with patch.object(hints, "datetime", **{"now.return_value": DUE + timedelta(seconds=1)}):
            assert hints.hints_left(course, "contest", "bob") == 0

        ann = client(course, "ann")
        for student, nickname in (("ann", "<b>owl</b>"), ("bob", "fox")):
            leaderboard.set_nickname(course, "contest", student, nickname)
        assert (
            ann.post("/assignments/contest/nickname", data={"nickname": "FOX"}).status_code == 400
        )
        page = ann.get("/assignments/contest/leaderboard").text
        assert "&lt;b&gt;owl" in page and "fox" in page
        assert not [
            secret for secret in ("Final ranking", ">0.25<", ">bob<", "Bob") if secret in page
        ]
        policy.publish(course, "contest")
        assert "Final ranking" in ann.get("/assignments/contest/leaderboard").text
        final, practice = leaderboard.boards(course, "contest", with_final=True)
        assert [(p.student, p.value) for p in practice.places] == [("ann", 1), ("bob", 0.8)]
        assert [(p.student, p.value) for p in final.places] == [("bob", 1), ("ann", 0.25)]
        assert ann.get(f"/api/attempts/{first.id}").json()["questions"][0]["score"] == 1

        regrades.ask_for_regrade(course, "contest", "ann", "square", "Please look.")
        with pytest.raises(InputError, match="still open"):
            regrades.ask_for_regrade(course, "contest", "ann", "square", "Again.")
        assert "Please look." not in client(course, "bob").get("/assignments/contest").text
