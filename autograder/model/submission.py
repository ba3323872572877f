"""One student's work, read and matched against the handout."""

from dataclasses import dataclass, field

from autograder.model.cell import Cell
from autograder.model.result import Result

# The kinds of file that can hold a student's notebook or script.
WORK_SUFFIXES = (".ipynb", ".py", ".zip")
# Among a student's files, the folder of those that they have since uploaded again.
EARLIER_UPLOADS = "earlier uploads"


@dataclass(frozen=True)
class EarlierResult:
    """The stored result of the same work, graded when nothing but some tests was different."""

    result: Result
    # The questions whose tests or points have changed since.
    changed: tuple[str, ...]
    # Whether the tests mention the same answers as they did.
    same_names: bool


@dataclass(frozen=True)
class Submission:
    student: str
    # In running order. A question in no cell's `tests_after` is tested at the end.
    cells: tuple[Cell, ...] = ()
    # Helper modules and data handed in with the notebook, by POSIX path relative to it.
    files: dict[str, bytes] = field(default_factory=dict)
    # Why it can't be graded; "" when it can.
    unreadable: str = ""
    # What we did on the student's behalf, such as restoring a deleted set-up cell.
    notes: tuple[str, ...] = ()
    # Questions whose public check passed in the notebook's saved output.
    passed_when_saved: frozenset[str] = frozenset()
    # Where unseeded randomness starts. Only an audit varies it.
    seed: int = 0
    # The only questions to test, if not all. Only an audit sets it.
    only: frozenset[str] | None = None
    # With this, the cells below the last changed question may not need to run.
    earlier: EarlierResult | None = None
