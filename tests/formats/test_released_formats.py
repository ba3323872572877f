"""What a release stored opens, whole, today. Never edit a folder once it is released.

Each is named for its gradebook's format, and holds that release's bundle and other databases too.
"""

import io
import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

import autograder
from autograder import checks
from autograder.report import write_missing_pages
from autograder.serving.course_table import course_csv
from autograder.serving.hints import hints_given
from autograder.serving.leaderboard import boards
from autograder.serving.regrades import regrades

VERSIONS = sorted(Path(__file__).parent.glob("[0-9]*"))
SERVED = [folder for folder in VERSIONS if (folder / "course.sql").exists()]


def restore(dump, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(dump.read_text())


@pytest.fixture(params=SERVED, ids=lambda folder: folder.name)
def course(request, tmp_path):
    (tmp_path / "solutions").mkdir()
    (tmp_path / "course.toml").write_text("[grades]\nslip_days = 3\n")
    restore(request.param / "course.sql", tmp_path / "served/course.sqlite")
    restore(request.param / "gradebook.sql", tmp_path / "served/hw/gradebook.sqlite")
    with autograder.Course(tmp_path) as opened:
        yield opened


@pytest.mark.parametrize("stored", VERSIONS, ids=lambda folder: folder.name)
def test_a_bundle_and_its_gradebook_open(stored, tmp_path):
    assignment = autograder.load_assignment(stored / "autograder.zip")
    assert [(q.name, q.points, len(q.cases)) for q in assignment.questions] == [
        ("q1", 2, 2),
        ("why", 3, 0),
    ]
    assert assignment.files == {"data.csv": b"x\n1\n"}

    restore(stored / "gradebook.sql", tmp_path / "gradebook.sqlite")
    with autograder.Gradebook(tmp_path) as book:
        assert {s.student: s.total for s in book.standings()} == {
            "student-01": 4.5,
            "student-02": 3,
        }
        book.write_missing_files()
        write_missing_pages(book)
        assert "x + x" in book.result("student-02").cells[2].cell.source
        assert "Clear." in book.feedback_path("student-01").read_text()
        result = json.loads(book.result_path("student-02").read_text())
    assert result["questions"][1]["comments"] == ["Say why."]


@pytest.mark.parametrize("stored", VERSIONS, ids=lambda folder: folder.name)
def test_a_bundle_still_grades(stored, tmp_path):
    restore(stored / "gradebook.sql", tmp_path / "old/gradebook.sqlite")
    with autograder.Gradebook(tmp_path / "old") as book:
        (tmp_path / "work.ipynb").write_bytes(*book.files("student-02").values())
    autograder.grade(stored / "autograder.zip", tmp_path / "work.ipynb", tmp_path / "new")
    with autograder.Gradebook(tmp_path / "new") as book:
        outcomes = [case.outcome for case in book.result("work").questions[0].cases]
    assert outcomes == ["passed", "failed"]


def test_a_gradebook_keeps_its_history(course):
    book = course.book("hw")
    marks = book.history.marks("student-01", "why")
    assert [(m.change.author, m.mark.points) for m in marks] == [("kim", 2), ("ines", 2.5)]
    assert [record.comment.text for record in book.history.comment(1)] == ["Why?", "Say why."]
    versions = book.history.versions("student-01")
    assert [book.result("student-01", v.id).questions[0].score for v in versions] == [1, 2]
    assert course.due("hw", "student-01").isoformat() == "2099-01-20T00:00:00+00:00"


def test_a_served_course_opens(course):
    assert [member.role for member in course.people.everyone()] == ["instructor", *["student"] * 2]
    assert course.tokens.holder("sample-token", "personal").name == "Student One"
    assert course.released() == {"hw": True}
    assert "hw.ipynb" in zipfile.ZipFile(io.BytesIO(course.handout("hw"))).namelist()

    first, second = course.attempts.of("hw", "student-01")
    assert b"x + x" in course.file_of(first) and b"x * x" in course.file_of(second)
    assert [question.passed for question in first.public.questions] == [True, None]
    assert hints_given(course, first) == {"q1": "this doubles"}
    [board] = boards(course, "hw", with_final=True)
    assert [(place.nickname, place.value) for place in board.places] == [("Owl", 9)]
    assert [(r.reason, r.reply) for r in regrades(course, "hw")] == [
        ("I did say why.", "Only how.")
    ]
    assert course_csv(course).splitlines()[1:] == [
        "student-01,Student One,4.5,3,,90",
        "student-02,Student Two,3,2,,60",
    ]


def test_every_check_that_a_stored_test_may_call_is_still_there():
    in_0_1 = """Wrong any_of beside best confusion dataset earlier estimator function gradient
        holdout knn metric model plot predictions predictor preprocessing scores search shape split
        value"""
    in_0_2 = """backward call choice clusters columns components computed cross_validation
        evaluation kmeans layer network no_leak part_credit record_score run_in_student_process
        silhouette threshold trained training_step"""
    names = f"{in_0_1} {in_0_2}".split()
    assert [name for name in names if not callable(getattr(checks, name, None))] == []
