"""Which cells run, and what each question's tests need from them."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

from autograder.engine.coordinator.instructors_names import InstructorsNames
from autograder.engine.protocol import messages as m
from autograder.model.assignment import Assignment, Case, Question
from autograder.model.cell import Cell
from autograder.source.cases import env_keys, names_used, parse_case, words_in_tests
from autograder.source.dependence import changed_names
from autograder.source.process_use import why_live

# Each check that does so is given rows by one of these keywords, or has one of these names.
_NAMES_ROWS = re.compile(
    r"""\b(train|test|stratified)\s*=|["'](train|test)["']|\b(computed|predictions|silhouette)\("""
)
_USUAL_MODULES = frozenset({"np", "pd", "plt", "math", "sys", "os", "random", "torch"})


def runs(cell: Cell) -> bool:
    """Whether the engine runs this cell."""
    return cell.kind == "code" and cell.role != "check" and bool(cell.source.strip())


def cell_requests(cells: Sequence[Cell]) -> list[m.RunCell]:
    """A request for each cell that runs. Its ordinal is its place in this list."""
    code = [cell for cell in cells if cell.kind == "code" and cell.source.strip()]
    # Jupyter numbers the cells of the student's file, `grader.check` included.
    counts = accumulate(int(not cell.continues and not _is_restored(cell)) for cell in code)
    running = [(cell, count) for cell, count in zip(code, counts, strict=True) if runs(cell)]
    continued = [cell.continues for cell, _ in running[1:]] + [False]
    return [
        m.RunCell(ordinal, cell.source, cell.role == "given", cell.continues, more, None, count)
        for ordinal, ((cell, count), more) in enumerate(zip(running, continued, strict=False))
    ]


def _is_restored(cell: Cell) -> bool:
    return cell.role == "given" and cell.number == 0


def _is_watched(assignment: Assignment) -> bool:
    """Whether its tests may ask how a model was fitted, or run an experiment."""
    code = assignment.case_sources
    files = assignment.judges_files
    code += [data.decode(errors="replace") for name, data in files.items() if name.endswith(".py")]
    return "autograder.checks" in assignment.imports and any(map(_NAMES_ROWS.search, code))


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


@lru_cache(maxsize=4096)
def _may_be_sealed(case: Case) -> bool:
    return case.sealed or not (case.live_reason or why_live(parse_case(case), _USUAL_MODULES))


def _env_keys_in_judge(question: Question) -> set[str]:
    return {key for case in filter(_may_be_sealed, question.cases) for key in env_keys(case)}


class Plan:
    """The names that an assignment's tests need, worked out once for the whole class."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        self.questions = {question.name: question for question in assignment.questions}
        self.answers = tuple(sorted(assignment.answer_names)) if assignment.solution else None
        self._blanks = {cell.source.strip() for cell in assignment.handout if cell.role == "answer"}
        # An audit uses the solution as the handout.
        self._blanks -= {cell.source.strip() for cell in assignment.solution}
        # By question: the names that its solution defines and its tests mention.
        self.asked_for = {
            question.name: words_in_tests(question).intersection(question.defines)
            for question in assignment.questions
        }
        self.instructors_names = InstructorsNames(assignment)
        self.is_watched = _is_watched(assignment)
        # Whether anybody will read the messages of failed tests.
        self.names_slips = True
        self.given_data = self._given_data()
        self.libraries = tuple(sorted({name.partition(".")[0] for name in assignment.imports}))

    def _given_data(self) -> dict[str, list[str]]:
        """By given cell: the names that it sets, that tests take, and that the solution leaves."""
        cells = list(filter(runs, self.assignment.solution))
        taken = {name for each in self.assignment.questions for name in self._exported(each)}
        taken.difference_update(*(changed_names(c.source) for c in cells if c.role != "given"))
        given = (cell.source for cell in cells if cell.role == "given")
        return {source: sorted(changed_names(source) & taken) for source in given}

    def _exported(self, question: Question) -> tuple[str, ...]:
        """The names whose values the judge needs from the notebook."""
        keys = sorted(_env_keys_in_judge(question))
        own = self.instructors_names.in_preamble(question)
        names = (*self.needs(question, in_judge=True), *keys)
        return tuple(dict.fromkeys(name for name in names if name not in own))

    def needs(self, question: Question, *, in_judge: bool = False) -> tuple[str, ...]:
        """The names that the question's tests take from the notebook."""
        cases = [case for case in question.cases if not in_judge or _may_be_sealed(case)]
        fixed = self.instructors_names.always
        names = (name for case in cases for name in names_used(case) if name not in fixed)
        return tuple(dict.fromkeys(names))

    def fetch(self, question: Question, *, models: bool) -> m.Fetch:
        """The request for what the question's tests need."""
        keys = sorted(_env_keys_in_judge(question))
        names = dict.fromkeys((*self.asked_of(question), *keys))
        doctests = any(case.is_doctest and _may_be_sealed(case) for case in question.cases)
        # Through `env` or the watcher, a test could reach the model of which it has a copy.
        models = models and not keys and not self.is_watched
        return m.Fetch(tuple(names), self._exported(question), self.libraries, models, doctests)

    def has_secrets(self, case: Case) -> bool:
        """Whether student code that the case calls could learn something that is never shown.

        Our checks make their own inputs, and show them in their messages.
        """
        private = self.assignment.test_files or self.assignment.sealed_files
        return case.hidden and bool(private or not case.uses_checks)

    def is_untried(self, case: Case) -> bool:
        """Whether no build has tried the case in the judge, though nothing in it rules that out."""
        return not case.sealed and _may_be_sealed(case)

    def asked_of(self, question: Question) -> tuple[str, ...]:
        """The names that its tests take, and the question's own that they read from `env`."""
        keys = {key for case in question.cases for key in env_keys(case)}
        looked_up = (name for name in question.defines if name in keys)
        return tuple(dict.fromkeys((*self.needs(question), *looked_up)))

    def solution_cells(self, question: Question) -> list[Cell]:
        cells = filter(runs, self.assignment.solution)
        return [cell for cell in cells if (cell.question, cell.role) == (question.name, "answer")]

    def is_untouched(self, cell: Cell) -> bool:
        """Whether the cell is a place for an answer, still as it was handed out."""
        return cell.role == "answer" and cell.source.strip() in self._blanks
