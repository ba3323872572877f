"""What the coordinator and its workers say to each other. Decoding checks every type."""

from typing import Literal

import msgspec

from autograder.model.assignment import Case, SolutionUse
from autograder.model.result import CellError, Measurement, Output
from autograder.model.settings import Limits

# "landlock" adds namespaces where it can. "nobody" is for root in a container that has neither.
Confinement = Literal["landlock", "namespaces", "nobody", "none"]
Role = Literal["fork_server", "runner", "snapshot", "judge"]


# All that is said of a hidden test, beyond its author's own words. A gap is for an error's name.
HIDDEN_FAILURE = "Your answer doesn't pass a hidden test."
RAISED = "Your code raised {}"
WRONG_FORM = "Your answer isn't in the form that the question asks for: testing it raised {}."
EQUALS_ANYTHING = (
    "Your answer is an object that claims to equal anything.",
    "an object that equals anything",
)

# Of the fits that one submission's runs save for each other.
MOST_SAVED_BYTES = 2**25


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
    # The file in which a runner counts the statements that it has finished.
    progress: str = ""
    # The device files that it may use, and a runner's own GPU.
    devices: tuple[str, ...] = ()
    gpu: str = ""


class Begin(Message):
    """Start a notebook."""

    randomness: int
    seed: int | None
    seed_variable: str | None
    files: tuple[str, ...]
    script: bool
    # Whether the tests may run experiments, which need the libraries to be watched.
    watched: bool = False
    # The modules that the student writes, as `expected_names` gives them.
    modules: dict[str, dict[str, bool]] = {}


class Watch(Message):
    """Watch the student's cells for an experiment, and make this change, if any. No reply."""

    change: str
    # The ordinal of the first cell to watch. The instructor's set-up comes before it.
    start: int = 0
    # The earlier runs' fits, which `SavedFits` may use; None to use and save none.
    fits: dict[str, bytes] | None = None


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
    # Its number under Run All, as in `Out[3]`.
    count: int = 0
    # Whether the paths under /tmp in its text become the scratch folder's, for compiled code.
    moves_tmp: bool = False


class Inspect(Message):
    """Ask whether a fork of this process could go on as the process itself would."""

    # Whether its forks will be runners, which start in a fresh folder.
    to_share: bool = False


class Fetch(Message):
    """Say which names have no answer, and encode the values of those to `export`."""

    names: tuple[str, ...]
    export: tuple[str, ...]
    # The assignment's libraries, whose values the judge can build.
    libraries: tuple[str, ...] = ()
    # Whether simple models may go as data.
    models: bool = False
    print_options: bool = False


class Apply(Message):
    """The judge's call of student code. The coordinator relays it unread."""

    call: bytes


class BeginTests(Message):
    """Prepare for tests, in a snapshot or in a runner that is discarded afterwards."""

    reseed: bool


class Remove(Message):
    """Remove these paths, relative to the scratch folder. They are newer than this snapshot."""

    paths: tuple[str, ...]


class RunLive(Message):
    """Run a test in the student's process."""

    case: Case
    # Names that the solution defines; None for an Otter zip, which has no solution.
    answers: tuple[str, ...] | None
    imports: dict[str, str]
    files: dict[str, bytes]
    observe: bool = False
    seeks_slip: bool = False


class Values(Message):
    """The answer to `Fetch`."""

    values: dict[str, bytes]
    undefined: tuple[str, ...]
    placeholders: tuple[str, ...]
    # Whether any value had to stay in the student's process.
    has_objects: bool = False
    # How arrays and frames print: as the notebook has it now, then as the given cells left it.
    print_options: tuple[dict[str, bool | int | float | str | None], ...] = ()


class OpenSession(Message):
    """Give the judge the values for one question, and end all sessions but those to `keep`."""

    session: int
    keep: tuple[int, ...]
    found: Values
    libraries: tuple[str, ...]
    # Otter's seed, if it applies here.
    seed: int | None
    # The same for all the runs of one submission.
    author: int = 0


class RunSealed(Message):
    """Run a test in the judge."""

    session: int
    case: Case
    # Code that defines the names which are the instructor's, such as `np`.
    preamble: str
    answers: tuple[str, ...] | None
    observe: bool = False
    # Set to go on with a test's experiments. With no session, the changed notebook failed.
    laboratory: int = 0
    # Whether its checks may try edits of the student's code, to name a mistake.
    seeks_slip: bool = False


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
    children: bool
    # The ordinal of the cell in which the error arose, and the line.
    raised_at: tuple[int, int] | None = None
    fits: dict[str, bytes] = {}


class Applied(Message):
    """What a call gave. Empty when the student's process was stopped."""

    returned: bool = False
    # Encoded: the shared values that changed, the result or the error, and prints and warnings.
    changes: bytes = b""
    outcome: bytes = b""
    said: bytes = b""
    # The fetched names that the call gave new values, as `global` lets it.
    rebound: dict[str, bytes] = {}


class Verdict(Message):
    """The outcome of one test."""

    outcome: Literal["passed", "failed", "broken"]
    message: str = ""
    mistake: str = ""
    detail: str = ""
    # The ordinal of the cell and the line in it where the student's code raised. In place of
    # an ordinal, -1 is the first of the student's modules, -2 the second, and so on.
    place: tuple[int, int] | None = None
    # A global name or a module that was needed and lacking.
    lacking: str = ""
    observed: str = ""
    # The limit that the student's code ran into, if that is what it raised.
    exhausted: Literal["memory_mb", "disk_mb", ""] = ""
    # The share of its points that a failed test earns.
    credit: float = 0
    measurements: tuple[Measurement, ...] = ()
    # Whether the message may hold text or values of the student's choosing.
    may_quote: bool = False
    use: SolutionUse = SolutionUse()
    # A case that no build has tried passed in the student's process, but not in the judge.
    only_live: bool = False
    # A pass is provisional while the experiments in this laboratory await a run with this change.
    laboratory: int = 0
    change: str = ""
    by_experiment: bool = False
    # Whether trying edits of the student's code might name the mistake.
    may_be_a_slip: bool = False
    # Whether it failed with an error, and not with a value that could have been a guess.
    raised: bool = False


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
    | Remove
    | Watch
    | OpenSession
    | RunLive
    | RunSealed
    | Done
    | Failure
    | Ran
    | Values
    | Applied
    | Verdict
)
