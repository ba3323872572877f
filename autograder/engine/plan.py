"""Which cells run, and what each question's tests need from them."""

from collections.abc import Sequence
from itertools import pairwise

from autograder.assignment import Assignment, Question
from autograder.engine import messages as m
from autograder.engine.reading import imported_names, names_assigned, names_used
from autograder.notebook import Cell


def runs(cell: Cell) -> bool:
    return cell.kind == "code" and cell.role != "check" and bool(cell.source.strip())


def cell_requests(cells: Sequence[Cell]) -> list[m.RunCell]:
    """One for each cell that runs. Its ordinal is its place in this list."""
    running = [*filter(runs, cells), Cell("code", "")]
    return [
        m.RunCell(ordinal, cell.source, cell.role == "given", cell.continues, following.continues)
        for ordinal, (cell, following) in enumerate(pairwise(running))
    ]


def leading_given_cells(assignment: Assignment) -> list[Cell]:
    """The instructor's cells that come before any answer and any test."""
    cells = []
    for cell in assignment.handout:
        if cell.kind == "code" and cell.role == "answer":
            break
        cells.append(cell)
        if cell.tests_after:
            break
    return cells


class Plan:
    """What is worked out once for an assignment."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        self.questions = {question.name: question for question in assignment.questions}
        defined = {name for question in assignment.questions for name in question.defines}
        self.answers = tuple(sorted(defined)) if assignment.solution else None
        given = [cell.source for cell in assignment.handout if runs(cell) and cell.role == "given"]
        # After `from sklearn import tree`, a handout may well go on to `tree = ...`.
        taken = defined | names_assigned(cell.source for cell in assignment.handout if runs(cell))
        # Names such as `np`, which mean to a test what the instructor imported under them.
        self.imports = {
            name: target
            for name, target in imported_names(given).items()
            if name not in taken and not self._is_local(target)
        }

    def _is_local(self, target: str) -> bool:
        top = target.partition(":")[0].partition(".")[0]
        return not any(name.partition(".")[0] == top for name in self.assignment.imports)

    def needs(self, question: Question, *, sealed_only: bool = False) -> tuple[str, ...]:
        cases = (case for case in question.cases if case.sealed or not sealed_only)
        names = (name for case in cases for name in names_used(case) if name not in self.imports)
        return tuple(dict.fromkeys(names))

    def may_be_answered_late(self, question: Question, missing: set[str]) -> bool:
        """Whether a cell further down that defines these names can only be meant for `question`."""
        questions = self.assignment.questions
        later = questions[questions.index(question) + 1 :]
        theirs = {name for each in later for name in each.defines}
        return not missing & theirs
