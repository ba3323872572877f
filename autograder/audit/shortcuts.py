"""What keeps an audit quick: earlier answers run once, and endless loops end soon."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import pairwise

import msgspec

from autograder.assignment import Assignment
from autograder.audit.probing import START, read_probe
from autograder.notebook import Cell
from autograder.result import Result
from autograder.settings import Settings

# A mutant that takes this much longer than the solution is taken to loop for ever.
SLOWER = 4
SPARE_SECONDS = 0.5


def step_seconds(solved: Result) -> dict[str, float]:
    """How long each question took, with its tests and the cells before it, in running order."""
    labels = (START, *(question.name for question in solved.questions))
    clocks = sorted((clock, n) for n in labels if (clock := read_probe(solved, n).clock))
    return {name: after - before for (before, _), (after, name) in pairwise(clocks)}


def tight_settings(settings: Settings, steps: dict[str, float], question: str) -> Settings:
    if question not in steps:
        return settings
    longest = max(list(steps.values())[: list(steps).index(question) + 1])
    limits = msgspec.structs.replace(
        settings.limits,
        cell_seconds=min(settings.limits.cell_seconds, SPARE_SECONDS + SLOWER * longest),
        test_seconds=min(settings.limits.test_seconds, SPARE_SECONDS + SLOWER * steps[question]),
    )
    return msgspec.structs.replace(settings, limits=limits)


def given_before(cells: Iterable[Cell], question: str) -> tuple[Cell, ...]:
    """Calling the earlier answers given, and untested, lets the engine run them once for all."""
    earlier, shared = True, []
    for cell in cells:
        earlier = earlier and not (cell.question == question and cell.role == "answer")
        earlier = earlier and question not in cell.tests_after
        role = "given" if cell.role == "answer" else cell.role
        shared.append(replace(cell, role=role, tests_after=()) if earlier else cell)
    return tuple(shared)


def starting_at(assignment: Assignment, question: str) -> Assignment:
    """For notebooks that are the solution up to this question, which was tested already."""
    solution = given_before(assignment.solution, question)
    skipped = _tested_in(assignment.solution) - _tested_in(solution)
    questions = tuple(
        replace(q, cases=()) if q.name in skipped else q for q in assignment.questions
    )
    return replace(assignment, questions=questions, handout=solution, solution=solution)


def _tested_in(cells: Iterable[Cell]) -> set[str]:
    return {name for cell in cells for name in cell.tests_after}


def best_start(
    steps: dict[str, float], concerns: Mapping[str, set[str]], jobs: int
) -> tuple[str, list[str]]:
    """The question to start at that saves most time, and the notebooks that can start there.

    `concerns` has the questions that each notebook changes or should lose.
    """
    most, start, late = 0.0, "", list[str]()
    questions = list(steps)
    for place, question in enumerate(questions):
        able = [name for name, own in concerns.items() if own <= set(questions[place:])]
        # Each job still runs the earlier answers once.
        saved = sum(steps[earlier] for earlier in questions[:place]) * (len(able) - jobs)
        if saved > most:
            most, start, late = saved, question, able
    return start, late
