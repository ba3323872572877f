"""What a release stored opens, whole, today. Each folder is one format version; never edit one."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import autograder
from autograder import checks
from autograder.report import write_missing_pages

VERSIONS = sorted(Path(__file__).parent.glob("[0-9]*"))


@pytest.mark.parametrize("stored", VERSIONS, ids=lambda folder: folder.name)
def test_a_bundle_and_its_gradebook_open(stored, tmp_path):
    assignment = autograder.load_assignment(stored / "autograder.zip")
    assert [(q.name, q.points, len(q.cases)) for q in assignment.questions] == [
        ("q1", 2, 2),
        ("why", 3, 0),
    ]
    assert assignment.files == {"data.csv": b"x\n1\n"}

    with closing(sqlite3.connect(tmp_path / "gradebook.sqlite")) as database:
        database.executescript((stored / "gradebook.sql").read_text())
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


def test_every_check_that_a_stored_test_may_call_is_still_there():
    in_format_1 = """Wrong any_of beside best confusion dataset earlier estimator function gradient
        holdout knn metric model plot predictions predictor preprocessing scores search shape split
        value"""
    assert [name for name in in_format_1.split() if not callable(getattr(checks, name, None))] == []
