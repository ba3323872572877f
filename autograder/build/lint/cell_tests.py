"""Learns from the solution's run which test cells need the hidden lines above them."""

from dataclasses import replace
from typing import TYPE_CHECKING

from autograder.build.inputs.cell_tests import split_test_cells
from autograder.build.inputs.draft import Draft
from autograder.build.inputs.source_notebook import Diagnostic
from autograder.build.lint.sealing import seal_plain_tests
from autograder.model.assignment import Assignment
from autograder.model.result import Result
from autograder.model.submission import Submission

if TYPE_CHECKING:
    from autograder.engine import Engine

_LEFT_OUT = (
    "without the hidden lines, this test fails on the solution, so `grader.check` leaves it out."
)


def seal_with_cells(
    draft: Draft, assignment: Assignment, solution: Submission, engine: "Engine"
) -> tuple[Assignment, Result, list[Diagnostic]]:
    """As `seal_plain_tests`, and notes on the visible lines that students can't be given alone."""
    sealed, result = seal_plain_tests(assignment, solution, engine)
    if _failed(sealed, result, "whole"):
        # Reading the code doesn't show all that it leaves, such as a file.
        questions = split_test_cells(assignment.questions, draft.cells, all_depend=True)
        if questions != assignment.questions:
            assignment = replace(assignment, questions=questions)
            sealed, result = seal_plain_tests(assignment, solution, engine)
    unfit = _failed(sealed, result, "visible")
    if unfit:
        questions = tuple(
            replace(q, cases=tuple(case for case in q.cases if (q.name, case.name) not in unfit))
            for q in assignment.questions
        )
        assignment = replace(assignment, questions=questions)
        sealed, result = seal_plain_tests(assignment, solution, engine)
    return sealed, result, [Diagnostic(_LEFT_OUT, draft.test_cells[key], False) for key in unfit]


def _failed(assignment: Assignment, result: Result, part: str) -> list[tuple[str, str]]:
    """The question and name of each case that is this part of a test cell, and did not pass."""
    return [
        (question.name, case.name)
        for question, scored in zip(assignment.questions, result.questions, strict=True)
        for case, outcome in zip(question.cases, scored.cases, strict=True)
        if case.cell == part and outcome.outcome != "passed"
    ]
