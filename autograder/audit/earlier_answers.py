"""Runs the solution's earlier answers once for all the notebooks that differ only later."""

from collections.abc import Iterable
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
