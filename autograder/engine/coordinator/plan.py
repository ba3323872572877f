"""Which cells run, and what each question's tests need from them."""

from collections.abc import Sequence
from itertools import pairwise

from autograder.engine.protocol import messages as m
from autograder.model.assignment import Assignment, Question
from autograder.model.cell import Cell
from autograder.source.cases import env_keys, names_used, words_in_tests
from autograder.source.imports import imported_names
from autograder.source.names import defined_names


def runs(cell: Cell) -> bool:
    """Whether the engine runs this cell."""
    return cell.kind == "code" and cell.role != "check" and bool(cell.source.strip())


def cell_requests(cells: Sequence[Cell]) -> list[m.RunCell]:
    """A request for each cell that runs. Its ordinal is its place in this list."""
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
    """The names that an assignment's tests need, worked out once for the whole class."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        self.questions = {question.name: question for question in assignment.questions}
        defined = {name for question in assignment.questions for name in question.defines}
        self.answers = tuple(sorted(defined)) if assignment.solution else None
        self._blanks = {cell.source.strip() for cell in assignment.handout if cell.role == "answer"}
        # An audit uses the solution as the handout.
        self._blanks -= {cell.source.strip() for cell in assignment.solution}
        # By question: the names that its solution defines and its tests mention.
        self.asked_for = {
            question.name: words_in_tests(question).intersection(question.defines)
            for question in assignment.questions
        }
        given = [cell.source for cell in assignment.handout if runs(cell) and cell.role == "given"]
        # After `from sklearn import tree`, a handout may well go on to `tree = ...`.
        taken = defined | {
            name
            for cell in filter(runs, assignment.handout)
            for name in defined_names(cell.source, imports=False)
        }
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
        """The names that the question's tests take from the notebook."""
        cases = (case for case in question.cases if case.sealed or not sealed_only)
        names = (name for case in cases for name in names_used(case) if name not in self.imports)
        return tuple(dict.fromkeys(names))

    def looked_up(self, question: Question) -> tuple[str, ...]:
        """The question's own names that its tests read from `env`, and don't otherwise take."""
        keys = {key for case in question.cases for key in env_keys(case)} - {*self.needs(question)}
        return tuple(name for name in question.defines if name in keys)

    def is_untouched(self, cell: Cell) -> bool:
        """Whether the cell is a place for an answer, still as it was handed out."""
        return cell.role == "answer" and cell.source.strip() in self._blanks
