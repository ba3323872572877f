"""One submission at a time into a gradebook, as a server would grade them."""

import csv
from concurrent.futures import ThreadPoolExecutor

import pytest
from handed_in import ASSIGNMENT, blank, notebook, solved

from autograder.engine import Engine
from autograder.gradebook import Mark, open_for_grading
from autograder.grading import config_for, grade, grade_submission
from autograder.model.people import Upload


@pytest.fixture
def hand_in(tmp_path):
    """The gradebook, and a function that grades one notebook into it."""
    with (
        open_for_grading(tmp_path / "out") as book,
        Engine(jobs=1) as engine,
        engine.pool(ASSIGNMENT, 1) as pool,
    ):
        book.set_config(config_for(ASSIGNMENT))

        def hand_in(student, data):
            upload = Upload((tmp_path / f"{student}.ipynb").as_posix(), student)
            return grade_submission(book, pool, student, upload, {f"{student}.ipynb": data})

        yield book, hand_in


def test_threads_may_hand_in_at_once_to_fewer_jobs(hand_in):
    book, hand_in = hand_in
    work = {f"right-{n}": notebook(solved()) for n in range(4)}
    work |= {"blank": notebook(blank()), "unreadable": b"<html>"}
    with ThreadPoolExecutor(len(work)) as threads:
        assert [result.student for result in threads.map(hand_in, work, work.values())] == [*work]
    assert all(book.feedback_path(s).exists() and book.result_path(s).exists() for s in work)
    book.write_missing_files()
    rows = csv.reader(book.grades_path.read_text().splitlines()[1:])
    totals = {student: total for student, _, total, *_ in rows}
    assert totals == dict.fromkeys(work, "3") | {"blank": "0", "unreadable": ""}


def test_a_new_attempt_keeps_the_mark_of_an_unchanged_answer(hand_in):
    book, hand_in = hand_in
    hand_in("one", notebook(blank()))
    book.set_mark("one", "why", Mark(points=1))
    hand_in("one", notebook(solved()))
    assert book.standing("one").total == 3  # The mark was for the blank answer.
    book.set_mark("one", "why", Mark(points=1))
    hand_in("one", notebook(solved()))
    assert book.standing("one").total == 4


def test_grade_has_nothing_to_redo_afterwards(tmp_path):
    path = tmp_path / "one.ipynb"
    path.write_bytes(notebook(solved()))
    with open_for_grading(tmp_path / "out") as book, Engine(jobs=1) as engine:
        book.set_config(config_for(ASSIGNMENT))
        with engine.pool(ASSIGNMENT, 1) as pool:
            grade_submission(
                book, pool, "one", Upload(str(path), "one"), {path.name: path.read_bytes()}
            )
    again = grade(ASSIGNMENT, path, tmp_path / "out")
    assert (again.graded, again.unchanged) == (0, 1)
