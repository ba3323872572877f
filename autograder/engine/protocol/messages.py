"""What the coordinator and its workers say to each other. Decoding checks every type."""

from typing import Literal

import msgspec

from autograder.model.assignment import Case
from autograder.model.result import CellError, Output
from autograder.model.settings import Limits

# "landlock" is full confinement; "nobody" is the fallback for root in a container without it.
Confinement = Literal["landlock", "nobody", "none"]
Role = Literal["fork_server", "runner", "snapshot", "judge"]


class Message(msgspec.Struct, tag=True, array_like=True):
    pass


class Launch(Message):
    """The standard input of a new Python process. It holds no test and no solution."""

    imports: tuple[str, ...]
    confinement: Confinement
    secrets: tuple[str, ...]
    fork: bool
    pictures: bool
    # Set for the first process alone, which deletes this folder when the coordinator ends.
    cleans: str = ""
    # How to reach the coordinator: an inherited socket, or a loopback port and its password.
    descriptor: int = -1
    port: int = 0
    token: bytes = b""
    preload: bool = True


class WarmUp(Message):
    """Make the libraries' slow first calls now, so that no fork has to."""


class Start(Message):
    """Start a child. With fork, its socket follows this message."""

    role: Role
    port: int = 0
    token: bytes = b""


class End(Message):
    """Kill a child; with `strays`, every other descendant too."""

    pid: int
    strays: bool


class Confine(Message):
    """Restrict a worker to `folder`. A fork server keeps the right to start and end runners."""

    role: Role
    folder: str
    limits: Limits


class Begin(Message):
    """Start a notebook."""

    randomness: int
    seed: int | None
    seed_variable: str | None
    files: tuple[str, ...]
    script: bool
    # A fork server is about to run the given cells for all of its runners.
    shared: bool = False


class RunCell(Message):
    """Run one cell. `ordinal` is its place among the cells that run."""

    ordinal: int
    source: str
    given: bool
    # Pieces of one cell are seeded once, and draw on the same figures.
    continues: bool
    continued: bool
    # Run only this many top-level statements: the next one killed an earlier runner.
    statements: int | None = None


class Inspect(Message):
    """Ask whether forks of this process could go on as if they had run its cells themselves."""


class Fetch(Message):
    """Say which names have no answer, and encode the values of those to `export`."""

    names: tuple[str, ...]
    export: tuple[str, ...]


class Apply(Message):
    """The judge's call of student code. The coordinator relays it unread."""

    call: bytes


class BeginTests(Message):
    """Prepare for tests, in a snapshot or in a runner that is discarded afterwards."""

    reseed: bool
    files: dict[str, bytes]


class EndTests(Message):
    """Remove the tests' files once their snapshot has ended."""

    files: tuple[str, ...]


class RunLive(Message):
    """Run a test in the student's process."""

    case: Case
    # Names that the solution defines; None for an Otter zip, which has no solution.
    answers: tuple[str, ...] | None
    imports: dict[str, str]
    observe: bool = False


class RunSealed(Message):
    """Run a test in the judge."""

    case: Case
    # The student's values; None to keep those of the previous case.
    values: dict[str, bytes] | None
    imports: dict[str, str]
    observe: bool = False


class Done(Message):
    """The answer to a request that yields a number or a yes at most."""

    value: int | bool = 0


class Failure(Message):
    """A trusted worker could not do as asked."""

    message: str


class Ran(Message):
    """The answer to `RunCell`."""

    outputs: tuple[Output, ...]
    error: CellError | None
    notes: tuple[str, ...]
    # The resource that ran out, if that is what the error was.
    exhausted: Literal["memory", "disk", "machine", ""]
    threads: bool
    children: bool


class Values(Message):
    """The answer to `Fetch`."""

    values: dict[str, bytes]
    undefined: tuple[str, ...]
    placeholders: tuple[str, ...]


class Applied(Message):
    """What a call gave. Empty when the student's process was stopped."""

    outcome: bytes


class Verdict(Message):
    """The outcome of one test."""

    outcome: Literal["passed", "failed", "broken"]
    message: str = ""
    mistake: str = ""
    detail: str = ""
    # The ordinal of the cell and the line in it where the student's code raised.
    place: tuple[int, int] | None = None
    # A global name or a module that was needed and lacking.
    lacking: str = ""
    observed: str = ""
    # The limit that the student's code ran into, if that is what it raised.
    exhausted: Literal["memory_mb", "disk_mb", ""] = ""


AnyMessage = (
    WarmUp
    | Start
    | End
    | Confine
    | Begin
    | RunCell
    | Inspect
    | Fetch
    | Apply
    | BeginTests
    | EndTests
    | RunLive
    | RunSealed
    | Done
    | Failure
    | Ran
    | Values
    | Applied
    | Verdict
)
