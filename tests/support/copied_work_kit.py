"""Classes with known copies in a gradebook, for tests that need no engine."""

import json
import random

from autograder import find_similar
from autograder.gradebook import Gradebook, GradingConfig, Inputs, digest, entry_of
from autograder.model.assignment import Assignment, Question
from autograder.model.cell import Cell
from autograder.model.people import Upload
from autograder.model.result import CellRun, Output, QuestionResult, Result
from benchmarks.copied_work.handing_in import SETUP, SIGNATURES, SOLUTION
from benchmarks.copied_work.honest import WAYS, Student


def cells_of(answers):
    kind = lambda question: "markdown" if question in WAYS["text"] else "code"  # noqa: E731
    return tuple(Cell(kind(name), source, question=name) for name, source in answers.items())


ASSIGNMENT = Assignment(
    "neighbours",
    tuple(Question(name, 1) for name in SOLUTION),
    handout=(
        Cell("code", SETUP, role="given"),
        Cell("code", "X_train, X_test, y_train, y_test = ...\n" + SIGNATURES),
    ),
    solution=cells_of(SOLUTION),
)


def honest_class(size, seed=0):
    rng = random.Random(seed)
    return {f"s{number:02}": Student(rng).answers(finish=True) for number in range(size)}


def notebook_with_output(text):
    cell = {"cell_type": "code", "outputs": [{"output_type": "stream", "text": text}]}
    return {"hw.ipynb": json.dumps({"cells": [cell]}).encode()}


def store(folder, answers, assignment=ASSIGNMENT, files=None, printed=None, paths=None):
    """`files` is what each student handed in, and `printed` is what our run of it gave.

    `paths` is where their uploads were found.
    """
    folder.mkdir(parents=True, exist_ok=True)
    questions = tuple(QuestionResult(q.name, 1, q.points) for q in assignment.questions)
    with Gradebook(folder, create=True) as book, book.locked():
        book.set_config(GradingConfig(assignment, "tests"))
        for student, own in answers.items():
            outputs = (Output("text", (printed or {}).get(student, "")),)
            runs = tuple(CellRun(cell, outputs) for cell in cells_of(own))
            result = Result(student, "graded", questions, cells=runs)
            handed_in = (files or {}).get(student, {})
            inputs = Inputs(digest((own, handed_in)), "tests", assignment.settings.limits, "")
            upload = Upload((paths or {}).get(student, ""), student)
            entry = entry_of(result, assignment, upload, inputs)
            book.record(entry, result, handed_in)
    return folder


def listed(folder, answers, **more):
    pairs = find_similar(store(folder, answers, **more))
    return {(pair.student_a, pair.student_b) for pair in pairs}
