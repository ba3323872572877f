"""After a fix to one question's tests, `grade` runs no cell below it, to the same results."""

import json
from dataclasses import replace

import pytest
from course_kit import built, hidden

from autograder.build.lint.sealing import with_cases
from autograder.engine import Engine
from autograder.gradebook import Gradebook
from autograder.grading import grade

# Each run of the last cell prints another text.
LAST = "c = 2 * b\nprint(__import__('time').time_ns())"
CLASS = {
    "right": ("a = 1", "b = a + 1", LAST),
    "passes after the fix": ("a = 1", "b = 2.05", "c = 4\n" + LAST.partition("\n")[2]),
    "wrong before it": ("a = 5", "b = a + 1", "c = 4\n" + LAST.partition("\n")[2]),
    "wrong after it": ("a = 1", "b = a + 1", f"{LAST}\nc = 0"),
    "loses a second try": ("a = 1", "b = a + 1.05", LAST),
    "answers further down": ("a = 1", "pass", f"b = 2\n{LAST}"),
}


@pytest.fixture(scope="module")
def homework(tmp_path_factory):
    with Engine() as engine:
        return built(
            engine,
            tmp_path_factory.mktemp("hw"),
            first=("a = 1", hidden("a", "assert a == 1")),
            second=("b = a + 1", hidden("b", "assert abs(b - 2) < 0.001")),
            third=("c = 2 * b", hidden("c", "assert c == 4")),
        ).assignment


def hand_in(folder, homework):
    folder.mkdir()
    for student, answers in CLASS.items():
        left = iter(answers)
        sources = (
            next(left) if c.role == "answer" and c.kind == "code" else c.source
            for c in homework.handout
        )
        cells = [
            {"cell_type": cell.kind, "id": cell.id, "source": source, "metadata": {}}
            for cell, source in zip(homework.handout, sources, strict=True)
        ]
        notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": cells}
        (folder / f"{student}.ipynb").write_text(json.dumps(notebook))


def results(homework, folder, **options):
    grade(homework, folder / "in", folder / "out", **options)
    with Gradebook(folder / "out") as book:
        return [book.result(entry.student) for entry in book.entries()]


def test_only_those_whose_later_questions_could_differ_run_to_the_end(homework, tmp_path):
    hand_in(tmp_path / "in", homework)
    fixed = with_cases(homework, lambda _, c: replace(c, source=c.source.replace("0.001", "0.1")))
    before, after = results(homework, tmp_path), results(fixed, tmp_path)
    whole = results(fixed, tmp_path, regrade=True)

    assert [replace(each, cells=()) for each in after] == [replace(e, cells=()) for e in whole]
    pairs = list(zip(before, after, strict=True))
    moved = {old.student for old, new in pairs if old.questions[1].score != new.questions[1].score}
    assert moved == {"passes after the fix", "loses a second try"}
    ran_again = {old.student for old, new in pairs if old.cells != new.cells}
    assert ran_again == {"loses a second try", "answers further down"}
    assert all(old.cells != new.cells for old, new in zip(after, whole, strict=True))
