"""Grades the handout as it is given out, which should earn nothing."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import msgspec

from autograder.build.inputs.source_notebook import Diagnostic
from autograder.intake import match_cells
from autograder.model.assignment import Assignment
from autograder.model.submission import Submission

if TYPE_CHECKING:
    from autograder.engine import Engine


def points_for_nothing(
    assignment: Assignment, engine: "Engine", solution_seconds: float
) -> Iterator[Diagnostic]:
    """A note on the points that the untouched handout earns, if any."""
    if not any(case.points for question in assignment.questions for case in question.cases):
        return
    cells = match_cells(assignment.handout, assignment)
    handout = Submission("handout", cells, assignment.starter_files)
    result, _ = engine.trial(_with_short_limits(assignment, solution_seconds), handout)
    if earned := {question.name: question.score for question in result.questions if question.score}:
        total = math.fsum(question.points for question in assignment.questions)
        listed = ", ".join(f"{score:g} in {name}" for name, score in earned.items())
        yield Diagnostic(
            f"the untouched handout earns {math.fsum(earned.values()):g} of {total:g} points: "
            f"{listed}. Make those tests fail on a blank, or give them `points: 0`.",
            stops=False,
        )


def _with_short_limits(assignment: Assignment, solution_seconds: float) -> Assignment:
    """A blank such as `while ...:` never ends, so no part gets longer than the solution took."""
    limits, seconds = assignment.settings.limits, math.ceil(solution_seconds) + 1
    limits = msgspec.structs.replace(
        limits,
        cell_seconds=min(limits.cell_seconds, seconds),
        test_seconds=min(limits.test_seconds, seconds),
    )
    return replace(assignment, settings=msgspec.structs.replace(assignment.settings, limits=limits))
