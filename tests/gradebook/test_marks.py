import csv
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest
from stored_class import stored_class

from autograder.errors import InputError
from autograder.gradebook import Gradebook, Mark, StaleMarkError
from autograder.model.assignment import Assignment, Question
from autograder.model.cell import Cell
from autograder.model.points import overall_score
from autograder.model.result import CaseResult, CellRun, QuestionResult, Result

ASSIGNMENT = Assignment("trees", (Question("code", 2), Question("essay", 3, manual=True)))


def result(student, score=2, essay="Because."):
    case = CaseResult("hidden", "failed", 2, True, "Too deep.", detail="assert depth == 3")
    questions = QuestionResult("code", score, 2, cases=(case,)), QuestionResult("essay", None, 3)
    cells = (CellRun(Cell("markdown", essay, question="essay")),)
    return Result(student, "graded", questions, cells=cells)


def unreadable(student):
    questions = QuestionResult("code", None, 2), QuestionResult("essay", None, 3)
    return Result(student, "not_graded", questions, reason="It is empty.")


@pytest.fixture
def book(tmp_path):
    with stored_class(tmp_path, ASSIGNMENT, [result("a"), result("b", 0), unreadable("c")]) as book:
        yield book


def test_what_has_no_score_is_empty_not_zero(book):
    assert book.grades_path.read_text().splitlines() == [
        "student,status,total,possible,code,essay",
        "a,graded,2,5,2,",
        "b,graded,0,5,0,",
        "c,not_graded,,5,,",
    ]
    document = json.loads(book.result_path("c").read_text())
    assert (document["reason"], document["total"]) == ("It is empty.", None)
    assert "depth == 3" not in book.result_path("a").read_text()


def test_marks_and_overrides_reach_the_files_and_can_be_cleared(book):
    book.set_mark("b", "essay", Mark(2.5, "Nearly."))
    book.set_mark("b", "code", Mark(1))
    assert "b,graded,3.5,5,1,2.5" in book.grades_path.read_text()
    code, essay = json.loads(book.result_path("b").read_text())["questions"]
    assert (code["score"], code["automatic_score"], essay["comments"]) == (1, 0, ["Nearly."])
    book.set_mark("b", "code", None)
    book.set_mark("b", "essay", Mark(text="A remark is not a score."))
    assert "b,graded,0,5,0,\n" in book.grades_path.read_text()


def test_comments_carry_points_and_editing_one_rescores_its_users(book):
    vague = book.add_comment("essay", "Vague.", -1)
    example = book.add_comment("essay", "Good example.", 1)
    assert book.set_mark("a", "essay", Mark(comment_ids=(vague.id,))).score == 2
    assert book.set_mark("b", "essay", Mark(comment_ids=(vague.id, example.id))).score == 3
    book.edit_comment(vague.id, "Very vague.", -3)
    assert json.loads(book.result_path("a").read_text())["total"] == 2
    with pytest.raises(InputError, match="does not belong"):
        book.set_mark("a", "code", Mark(comment_ids=(vague.id,)))


@pytest.mark.parametrize("points", [-1, 3.5, float("nan")])
def test_an_impossible_mark_is_refused(book, points):
    with pytest.raises(InputError, match="from 0 to 3"):
        book.set_mark("a", "essay", Mark(points))


def test_of_several_tabs_that_saw_the_same_mark_only_one_saves(book):
    seen = book.standing("a").questions[1].revision

    def save(points):
        with Gradebook(book.folder) as tab:
            try:
                return tab.set_mark("a", "essay", Mark(points), revision=seen).score
            except StaleMarkError:
                return None

    with ThreadPoolExecutor(4) as pool:
        saved = [score for score in pool.map(save, range(4)) if score is not None]
    assert saved == [book.standing("a").questions[1].score]


def test_a_mark_survives_a_new_answer_and_is_flagged_until_confirmed(book):
    seen = book.set_mark("a", "essay", Mark(3)).revision
    book.set_mark("b", "essay", Mark(3))
    stored_class(book.folder, ASSIGNMENT, [result("a", essay="New."), result("b", 2)]).close()
    assert [(s.total, len(s.attention)) for s in book.standings()][:2] == [(5, 1), (5, 0)]
    with pytest.raises(StaleMarkError):
        book.set_mark("a", "essay", Mark(1), revision=seen)
    assert not book.set_mark("a", "essay", Mark(3)).answer_changed


def test_old_marks_give_an_unreadable_file_no_score_but_new_ones_do(book):
    book.set_mark("a", "essay", Mark(3))
    stored_class(book.folder, ASSIGNMENT, [unreadable("a")]).close()
    assert "a,not_graded,,5,," in book.grades_path.read_text()
    book.set_mark("a", "essay", Mark(3))
    book.set_mark("a", "code", Mark(1))
    assert "a,graded,4,5,1,3" in book.grades_path.read_text()


def test_a_stop_between_two_writes_leaves_files_missing_but_not_wrong(book, monkeypatch):
    stale = [book.grades_path, book.result_path("a"), book.feedback_path("a"), book.report_path]
    book.feedback_path("a").parent.mkdir()
    for path in stale:
        path.touch()
    monkeypatch.setattr(book, "write_changed_files", lambda students: None)
    book.set_mark("a", "essay", Mark(3))
    assert not any(path.exists() for path in stale)
    with Gradebook(book.folder) as reopened:
        reopened.write_missing_files()
    assert "a,graded,5,5,2,3" in book.grades_path.read_text()
    assert json.loads(book.result_path("a").read_text())["total"] == 5


def test_a_mark_that_is_undone_never_reaches_the_files(book):
    with pytest.raises(KeyboardInterrupt), book.locked():
        book.set_mark("a", "essay", Mark(3))
        raise KeyboardInterrupt
    book.write_missing_files()
    assert "a,graded,2,5,2,\n" in book.grades_path.read_text()


def test_kept_standings_follow_every_change(book):
    with Gradebook(book.folder, keep_standings=True) as keeper:
        comment = keeper.add_comment("essay", "Vague.", -1)
        for change in (
            lambda: keeper.set_mark("a", "essay", Mark(comment_ids=(comment.id,))),
            lambda: keeper.edit_comment(comment.id, "Vague.", -2),
            lambda: book.set_mark("b", "essay", Mark(1)),
            lambda: keeper.drop("c"),
        ):
            before = list(keeper.standings())
            change()
            assert list(keeper.standings()) == list(book.standings()) != before


def test_a_name_like_a_formula_stays_text(tmp_path):
    with stored_class(tmp_path, ASSIGNMENT, [result('=SUM(1,"2")')]) as book:
        _, row = csv.reader(book.grades_path.read_text().splitlines())
    assert row[0] == '\'=SUM(1,"2")'


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, (0.3, 0.4)),
        ({"points_possible": 100}, (75, 100)),
        ({"score_threshold": 0.75}, (0.4, 0.4)),
        ({"score_threshold": 0.8, "points_possible": 2}, (0, 2)),
    ],
)
def test_otters_rescaling(options, expected):
    assert overall_score(replace(ASSIGNMENT, **options), 0.1 + 0.2, 0.4) == expected


def test_a_newer_or_damaged_gradebook_is_refused(book, tmp_path_factory):
    with closing(sqlite3.connect(book.store.path)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="newer autograder"):
        Gradebook(book.folder)
    other = tmp_path_factory.mktemp("damaged")
    (other / "gradebook.sqlite").write_text("not a database" * 100)
    with pytest.raises(InputError, match="damaged"):
        Gradebook(other)
