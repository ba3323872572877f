"""Finds where an answer stood before the student's later cells reused its names, or tidied up."""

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
    checkpoint: Checkpoint, cells: Sequence[Cell], plan: Plan, *, raised: bool
) -> list[Checkpoint]:
    """The places, earliest first, at which the question was answered and then overwritten.

    If its tests `raised`, a later cell may also have closed or removed what the answer needs.
    """
    found = list(_before_each_overwrite(checkpoint, cells, plan))[:_MOST_TRIES]
    if raised and 0 < (finished := _finished_at(checkpoint, cells, plan)) < checkpoint.position:
        found.append(finished)
    return [replace(checkpoint, position=position) for position in sorted(set(found))]


def _finished_at(checkpoint: Checkpoint, cells: Sequence[Cell], plan: Plan) -> int:
    """The position after the last change to the answer, or its last check if that is later."""
    name, position, finished = checkpoint.question.name, 0, 0
    for cell in cells:
        if (position := position + runs(cell)) > checkpoint.position:
            break
        is_check = (cell.role, cell.question) == ("check", name) and position < checkpoint.position
        if is_check or (runs(cell) and plan.asked_for[name] & changed_names(cell.source)):
            finished = position
    return finished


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
