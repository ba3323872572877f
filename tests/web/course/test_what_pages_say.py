"""Pages and the notebook's cell say what holds now: after a fix, a refusal or publication."""

import html
import re
from datetime import timedelta

import pytest
from serving_kit import WRONG, client, opened, served, settle, work

from autograder.errors import InputError
from autograder.serving import policy, release
from autograder.web.course import serve_course


def test_an_extension_never_shortens_the_time(tmp_path):
    with opened(tmp_path) as course:
        usual = course.due("hw1", "")
        later = usual + timedelta(minutes=1)
        policy.grant_extension(course, "hw1", "ann", later, "ines")
        for due in (usual.replace(year=2098), usual - timedelta(seconds=59), usual):
            with pytest.raises(InputError, match="after the usual due date, 2099-01-10 23:59 CET"):
                policy.grant_extension(course, "hw1", "ann", due, "ines")
        assert course.due("hw1", "ann") == later


def test_results_of_earlier_public_tests_are_labelled(tmp_path):
    with served(tmp_path) as course:
        ann, source = client(course, "ann"), tmp_path / "solutions/hw1/hw1.ipynb"
        id = ann.hand_in(work(WRONG))["id"]
        settle(course)

        def fix(old, new):
            source.write_text(source.read_text().replace(old, new))
            release(course, "hw1")

        fix("doubles instead", "adds instead")
        assert not ann.result(id)["earlier_tests"] and "1 of 1 pass" in ann.get("/").text
        fix("square(2) == 4", "square(3) == 9")
        assert ann.result(id)["earlier_tests"]
        assert "changed since these results" in ann.get(f"/attempts/{id}").text
        for page in ("/", "/assignments/hw1"):
            assert "Tests have changed" in ann.get(page).text
        again = ann.hand_in(work(WRONG))
        assert not again["earlier_tests"] and "0 of 1 pass" in ann.get("/").text


def test_pages_before_and_after_publication(tmp_path):
    with served(tmp_path) as course:
        ann, ines = client(course, "ann"), client(course, "ines")
        read, unread = (ann.hand_in(file)["id"] for file in (work(why="It grows."), b"%PDF"))
        settle(course)
        page = ines.get("/staff/hw1/").text
        assert "/ 4 so far" in page and "hw1 is not due until Sat 10 Jan 2099" in page
        promises = {read: "once the grades are published", unread: "Hand it in again"}
        assert all(text in ann.get(f"/attempts/{id}").text for id, text in promises.items())
        policy.publish(course, "hw1", with_unmarked=True)
        assert not any(text in ann.get(f"/attempts/{id}").text for id, text in promises.items())
        assert "takes no more attempts" in ann.get("/assignments/hw1/cell").text
        assert "/ 4 so far" in ann.get("/").text


def test_the_cell_says_why_nothing_was_handed_in(tmp_path, monkeypatch, capsys):
    def run(token):
        monkeypatch.setattr("getpass.getpass", lambda prompt: token)
        exec(cell, {})
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with opened(tmp_path) as course:
        with serve_course(course, port=0):
            ann = client(course, "ann")
            page = ann.get("/assignments/hw1/cell").text
            cell = html.unescape(re.search(r"<textarea.*?>(.*)</textarea>", page, re.S)[1])
            assert "has no hw1.ipynb. Put your notebook's name" in run(ann.token)
            (tmp_path / "hw1.ipynb").write_text("")
            assert run("wrong") == "NOT handed in: That token is not valid.\n"
            assert "could NOT be graded: hw1.ipynb is empty" in run(ann.token)
        assert run(ann.token).startswith("NO receipt came from")
