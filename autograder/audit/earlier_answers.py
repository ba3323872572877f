"""Runs the solution's earlier answers once for all the notebooks that differ only later."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from autograder.model.assignment import Assignment
from autograder.model.cell import Cell


def given_before(cells: Iterable[Cell], question: str, assignment: Assignment) -> tuple[Cell, ...]:
    """The cells, with the answers above the question marked as given so that they are shared."""
    earlier, shared = True, []
    for cell in cells:
        earlier = earlier and not (cell.question == question and cell.role == "answer")
        earlier = earlier and question not in cell.tests_after
        role = "given" if cell.role == "answer" else cell.role
        shared.append(replace(cell, role=role, tests_after=()) if earlier else cell)
        # What nbgrader's test cells leave is still needed below.
        untested = (q for q in assignment.questions if earlier and q.name in cell.tests_after)
        cases = (case for q in untested for case in q.cases if case.cell == "whole")
        shared += [Cell("code", case.source, role="given") for case in cases]
    return tuple(shared)


def starting_at(assignment: Assignment, question: str) -> Assignment:
    """The assignment without the tests above this question, and with those answers given."""
    solution = given_before(assignment.solution, question, assignment)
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
