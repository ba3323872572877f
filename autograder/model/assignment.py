"""An assignment, compiled: everything needed to grade it and nothing about any student."""

from dataclasses import dataclass, field
from typing import Literal

from autograder.model.cell import Cell
from autograder.model.result import Output
from autograder.model.settings import Settings


@dataclass(frozen=True)
class SolutionUse:
    """How a sealed test used the solution. A student's objects are trusted no further."""

    # Where it got plain data, such as `table` or `model.predict()`.
    data: tuple[str, ...] = ()
    # Whether it used an object's own operators, as a question about a class may.
    operators: bool = False
    # Whether it called into the student's process at all.
    calls: bool = False
    # Whether it passed only because the notebook had changed data from the given cells.
    changed_data: bool = False


@dataclass(frozen=True)
class Case:
    """One test. Its points are resolved already, by Otter's rules."""

    name: str
    # A doctest, a test cell, or a module that defines `function` and does not import Otter.
    source: str
    # The test function's name; "" for a doctest or a test cell.
    function: str
    points: float
    hidden: bool
    # The judge runs it, apart from the student's process.
    sealed: bool = False
    success_message: str = ""
    failure_message: str = ""
    # It is sealed without using `autograder.checks`: the build saw that it works so.
    plain: bool = False
    use: SolutionUse = SolutionUse()
    # Why it can't be sealed. A case that is not sealed and has no reason was never tried.
    live_reason: str = ""
    # It is a test cell with nbgrader's meaning: all of one, or the visible lines of a hidden one.
    cell: Literal["", "whole", "visible"] = ""
    # It is a cell that may depend on what the hidden lines of an earlier question have left.
    after_hidden: bool = False

    @property
    def is_doctest(self) -> bool:
        return not (self.function or self.cell)

    @property
    def uses_checks(self) -> bool:
        return self.sealed and not self.plain


@dataclass(frozen=True)
class Question:
    """One question, with its points and its tests."""

    name: str
    points: float
    cases: tuple[Case, ...] = ()
    # A person marks it. It has no score until then.
    manual: bool = False
    all_or_nothing: bool = False
    # Global names that the solution assigns or defines here; imports don't count.
    defines: tuple[str, ...] = ()


@dataclass(frozen=True)
class Assignment:
    name: str
    questions: tuple[Question, ...]
    # The student notebook and the solved one. Otter's autograder.zip holds neither.
    handout: tuple[Cell, ...] = ()
    solution: tuple[Cell, ...] = ()
    # Installed modules that the notebook and its tests import; the engine loads them once.
    imports: tuple[str, ...] = ()
    # By relative POSIX path. `files` lie beside every submission and replace the student's copies.
    files: dict[str, bytes] = field(default_factory=dict)
    # Only tests see these: live tests while they run, and the judge.
    test_files: dict[str, bytes] = field(default_factory=dict)
    # Only the judge sees these.
    sealed_files: dict[str, bytes] = field(default_factory=dict)
    # Files that students write and hand in themselves.
    student_files: tuple[str, ...] = ()
    # The solution's own copies of those.
    solution_files: dict[str, bytes] = field(default_factory=dict)
    # The modules among them as students get them, with the marked solutions taken out.
    starter_files: dict[str, bytes] = field(default_factory=dict)
    # By question: the parts of those modules that answer it, such as "net.py:Net.loss".
    module_answers: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # What the solution drew when it was built, by question. Only markers see it.
    solution_plots: dict[str, tuple[Output, ...]] = field(default_factory=dict)
    settings: Settings = field(default_factory=Settings)
    # The rest are Otter's settings of the same names.
    assignment_name: str | None = None
    seed: int | None = None
    seed_variable: str | None = None
    points_possible: float | None = None
    score_threshold: float | None = None
    show_hidden: bool = False
    show_all_public: bool = False
    show_stdout: bool = False
    # By library, "Python" included: the version that the solution was verified with.
    versions: dict[str, str] = field(default_factory=dict)

    @property
    def answer_names(self) -> set[str]:
        """The names that the solution defines, in any question."""
        return {name for question in self.questions for name in question.defines}

    @property
    def judges_files(self) -> dict[str, bytes]:
        """The files that a sealed test can read: the students' own, and the private ones."""
        return self.files | self.test_files | self.sealed_files

    @property
    def case_sources(self) -> list[str]:
        return [case.source for question in self.questions for case in question.cases]
