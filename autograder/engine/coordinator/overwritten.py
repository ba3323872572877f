"""Finds where a computed answer stood before the student's later cells reused its names."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from autograder.engine.coordinator.checkpoints import Checkpoint
from autograder.engine.coordinator.plan import Plan, runs
from autograder.model.cell import Cell
from autograder.source.cases import words_in_tests
from autograder.source.dependence import Origin, changed_names, origins
from autograder.source.names import read_names
from autograder.source.parsing import parse_or_empty

_MOST_TRIES = 2


def earlier_checkpoints(
    checkpoint: Checkpoint, cells: Sequence[Cell], plan: Plan
) -> list[Checkpoint]:
    """The places, earliest first, at which the question was answered and then overwritten."""
    found = list(_before_each_overwrite(checkpoint, cells, plan))
    return [replace(checkpoint, position=position) for position in found[:_MOST_TRIES]]


def _start(checkpoint: Checkpoint, cells: Sequence[Cell]) -> int:
    """The position of the question's first cell, or else of the first after an earlier question."""
    position = after_tests = 0
    for cell in cells:
        if runs(cell) and cell.question == checkpoint.question.name:
            return position
        position += runs(cell)
        if cell.tests_after and position < checkpoint.position:
            after_tests = position
    return after_tests


def _before_each_overwrite(
    checkpoint: Checkpoint, notebook: Sequence[Cell], plan: Plan
) -> Iterator[int]:
    question, cells = checkpoint.question, list(filter(runs, notebook))
    in_tests, taken = words_in_tests(question), plan.asked_of(question)
    if plan.assignment.solution:
        solved = origins(cell.source for cell in plan.solution_cells(question))
        least = {name: solved[name] for name in plan.asked_for[question.name] if name in solved}
    else:  # Otter's own zip doesn't say what kind of answer is asked for.
        least = dict.fromkeys(set(taken) & origins(c.source for c in cells).keys(), Origin.COMPUTED)
    answer: list[str] = []
    used = set(taken)
    for at in range(_start(checkpoint, notebook), checkpoint.position):
        cell, have = cells[at], origins(answer)
        is_answered = bool(least) and have.keys() >= least.keys()
        if is_answered and cell.role == "answer" and not cell.continues:
            # A typed answer or a choice gets one guess, the last.
            rebound = changed_names(cell.source)
            later = (changed_names(each.source) for each in cells[at : checkpoint.position])
            again = least.keys() & {name for names in later for name in names}
            computed = {name for name in least if Origin.TYPED < least[name] <= have[name]}
            if (
                computed
                and again <= computed
                and "choice" not in in_tests
                and rebound & (used | again)
            ):
                yield at
        answer.append(cell.source)
        used.update(read_names(parse_or_empty(cell.source)))
