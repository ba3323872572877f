"""A gradebook of format 1 becomes format 2 whole or not at all, and its backup stays beside it."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from autograder.errors import InputError
from autograder.gradebook import Gradebook, Mark, migration
from autograder.grading import grade

STORED = Path(__file__).parent / "1"
TOTALS = {"student-01": 4.5, "student-02": 3}
GRADES = "student,status,total,possible,q1,why\nstudent-01,graded,4.5,5,2,2.5\n"
GRADES += "student-02,graded,3,5,1,2\n"


def sql(path, statement, *values):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement, values).fetchall()


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        return [*database.iterdump(), database.execute("PRAGMA user_version").fetchall()]


def totals(folder):
    with Gradebook(folder) as book:
        return {standing.student: standing.total for standing in book.standings()}


@pytest.fixture
def old(tmp_path):
    (tmp_path / "out").mkdir()
    with closing(sqlite3.connect(tmp_path / "out/gradebook.sqlite")) as database:
        database.executescript((STORED / "gradebook.sql").read_text())
    return tmp_path / "out/gradebook.sqlite"


def test_several_may_open_it_at_once_and_one_private_backup_is_left(old):
    before = dump(old)
    old.chmod(0o600)
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(totals, [old.parent] * 4)) == [TOTALS] * 4
    [backup] = old.parent.glob("gradebook-*")
    assert (dump(backup), backup.stat().st_mode) == (before, old.stat().st_mode)
    assert sql(old, "PRAGMA user_version") == [(2,)]

    backup.write_bytes(b"an earlier backup")
    old.unlink()
    with closing(sqlite3.connect(old)) as database:
        database.executescript((STORED / "gradebook.sql").read_text())
    assert (totals(old.parent), backup.read_bytes()) == (TOTALS, b"an earlier backup")


def test_a_migration_that_fails_changes_nothing(old, monkeypatch):
    before = dump(old)
    monkeypatch.setattr(migration, "_FROM_1", (*migration._FROM_1, "SELECT * FROM nothing_here"))
    with pytest.raises(InputError):
        Gradebook(old.parent)
    assert dump(old) == before


def test_marking_and_grading_go_on(old, tmp_path):
    (old.parent / "grades.csv").write_text(GRADES)
    (old.parent / "report.html").write_text("the old report")
    sql(old, "UPDATE sqlite_sequence SET seq = 7")
    with Gradebook(old.parent) as book:
        assert book.add_comment("why", "New.").id == 8
        book.set_mark("student-01", "why", Mark(3), author="kim")
        assert [(r.change.author, r.mark.points) for r in book.history.marks("student-01")] == [
            ("", 2.5),
            ("kim", 3),
        ]
        [(name, data)] = book.files("student-02").items()
    (tmp_path / name).write_bytes(data)
    assert grade(STORED / "autograder.zip", tmp_path / name, old.parent).score_changes == ()
    assert totals(old.parent) == TOTALS | {"student-01": 5}
    with Gradebook(old.parent) as book:
        assert (len(book.history.versions()), book.kept_apart()) == (2, [])
    assert (old.parent / "set-aside/format-1/report.html").read_text() == "the old report"


def test_a_grades_csv_that_was_edited_before_is_set_aside(old):
    (old.parent / "grades.csv").write_text(GRADES.replace("4.5", "5"))
    totals(old.parent)
    [kept] = old.parent.glob("set-aside/*/grades.csv")
    assert kept.read_text() != (old.parent / "grades.csv").read_text() == GRADES


def test_the_settings_in_force_stay_in_force(old, tmp_path):
    config = json.loads(sql(old, "SELECT course FROM course")[0][0])
    late = {"due": "2027-01-15T23:59:00", "timezone": "UTC", "penalty_per_day": 10}
    config["given_settings"] = {"limits": {"memory_mb": 3000}, "late": late}
    config["assignment"]["settings"]["late"] = late
    limits = {"memory_mb": 3000, "cell_seconds": 30, "test_seconds": 30}
    config["assignment"]["settings"]["limits"] |= limits
    sql(old, "UPDATE course SET course = ?", json.dumps(config).encode())
    with Gradebook(old.parent) as book:
        before = book.assignment.settings
        (tmp_path / "new.ipynb").write_bytes(*book.files("student-01").values())
        grade(STORED / "autograder.zip", tmp_path / "new.ipynb", old.parent)
        assert book.assignment.settings == before
    assert (before.limits.test_seconds, before.late.penalty_per_day) == (30, 10)


def test_a_damaged_record_does_not_stop_the_others_from_being_kept(old, tmp_path):
    sql(old, "UPDATE entries SET entry = x'7bff' WHERE student = 'student-02'")
    with Gradebook(old.parent) as book:
        (tmp_path / "student-01.ipynb").write_bytes(*book.files("student-01").values())
        with pytest.raises(InputError, match="scores of student-02"):
            book.standing("student-02")
    grade(STORED / "autograder.zip", tmp_path / "student-01.ipynb", old.parent, regrade=True)
    assert totals(old.parent) == TOTALS


@pytest.mark.parametrize(
    ("points", "score"), [([0], 3), ([1], 1), ([-1, -0.5, 0.5], 0), ([1, 1, -0.5], 1.5), ([-1], 2)]
)
def test_a_score_by_the_earlier_rule_does_not_move(old, points, score):
    ids = tuple(range(2, len(points) + 2))
    for id, worth in zip(ids, points, strict=True):
        sql(old, "INSERT INTO comments VALUES (?, 'why', 'Text', ?)", id, worth)
    stored = json.loads(sql(old, "SELECT mark FROM marks WHERE student = 'student-02'")[0][0])
    stored["mark"]["comment_ids"] = ids
    sql(old, "UPDATE marks SET mark = ? WHERE student = 'student-02'", json.dumps(stored).encode())
    with Gradebook(old.parent) as book:
        assert book.standing("student-02").questions[1].score == score
        assert book.set_mark("student-02", "why", Mark(None, "More.", ids)).score == score
