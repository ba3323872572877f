"""What running one submission showed, before any mark, override or late penalty."""

from dataclasses import dataclass
from typing import Literal

from autograder.model.cell import Cell

SecondTry = Literal["overwritten", "follow_through", "charged_earlier", ""]
# The mistake of a blank. `checks` ships to students alone, so it has its own copy.
NOT_ANSWERED = "not answered"
# The kinds of error for a cell that was stopped, as opposed to one that raised.
STOPS = ("Timeout", "Crash", "Limit")


@dataclass(frozen=True)
class Output:
    """One output of a cell, untrusted since the student's process made it. An image is base64."""

    kind: Literal["text", "html", "markdown", "png", "jpeg", "svg"]
    data: str


@dataclass(frozen=True)
class CellError:
    # An exception's class name, or "Timeout", "Crash" or "Limit".
    kind: str
    message: str
    # Within the cell, from 1; 0 when unknown.
    line: int = 0
    # The cell's number and the line, if it arose inside a function from an earlier answer cell.
    inside: tuple[int, int] | None = None


@dataclass(frozen=True)
class CellRun:
    """A cell, with the outputs and the error that running it gave."""

    cell: Cell
    outputs: tuple[Output, ...] = ()
    error: CellError | None = None
    # Index in `Result.cells` of the earlier cell whose error led to this one.
    caused_by: int | None = None


@dataclass(frozen=True)
class Measurement:
    """A score that a test recorded for a leaderboard, whose column `name` heads."""

    name: str
    value: float
    higher_is_better: bool = True
    # It gives the final ranking, and stays secret until grades are published.
    final: bool = False


@dataclass(frozen=True)
class CaseResult:
    name: str
    # "broken" means that the test itself went wrong, so it says nothing about the student.
    outcome: Literal["passed", "failed", "broken"]
    points: float
    hidden: bool
    # Safe to show the student: it never quotes a hidden test.
    message: str = ""
    # A short label, the same for every student who made this mistake; "" when it has no name.
    mistake: str = ""
    # For the instructor alone: it may quote a hidden test.
    detail: str = ""
    # The share of its points that a failed case earns.
    credit: float = 0
    measurements: tuple[Measurement, ...] = ()

    @property
    def earned(self) -> float:
        return self.points * (1 if self.outcome == "passed" else self.credit)


@dataclass(frozen=True)
class QuestionResult:
    name: str
    # None until a person marks it: a written answer, or a question with a broken test.
    score: float | None
    possible: float
    # The cases' messages in one text, led by the root cause. Safe to show the student.
    feedback: str = ""
    manual: bool = False
    cases: tuple[CaseResult, ...] = ()
    # Why `cases` come from a second try: later cells had overwritten the answer, it only
    # failed because of an earlier answer, or an earlier question has paid for the same leak.
    second_try: SecondTry = ""
    # The public cases as they first went, since a second try depends on the hidden ones.
    first_public_cases: tuple[CaseResult, ...] = ()

    @property
    def measurements(self) -> tuple[Measurement, ...]:
        """The last of each name that its cases recorded."""
        return tuple({m.name: m for case in self.cases for m in case.measurements}.values())


@dataclass(frozen=True)
class Flag:
    """Something that a person should look at."""

    kind: Literal[
        "timeout", "crash", "limit", "stale_output", "broken_test", "live_pass", "changed_data"
    ]
    message: str
    question: str = ""


@dataclass(frozen=True)
class Result:
    student: str
    status: Literal["graded", "not_graded"]
    # Every question, always; all scores are None when it was not graded.
    questions: tuple[QuestionResult, ...]
    reason: str = ""
    # The submission's cells, Markdown too, with what they gave when we ran them.
    cells: tuple[CellRun, ...] = ()
    # For the student: files found at another path, cells restored, output cut short.
    notes: tuple[str, ...] = ()
    flags: tuple[Flag, ...] = ()
