"""One submission's notebook, run cell by cell. A runner that is lost is brought back by replay."""

import contextlib
import itertools
import shutil
import signal
from collections.abc import Callable, Mapping
from dataclasses import replace

import msgspec

from autograder.engine.coordinator.job import ForkServer, Job
from autograder.engine.coordinator.limits import Budget, Exceeded, LimitMonitor
from autograder.engine.coordinator.plan import cell_requests, leading_given_cells
from autograder.engine.coordinator.processes import Process
from autograder.engine.protocol import messages as m
from autograder.engine.protocol.channel import Disconnected
from autograder.engine.system.children import pause
from autograder.errors import EngineError
from autograder.model.cell import Cell
from autograder.model.result import CellError
from autograder.model.submission import Submission

_NOTHING = m.Ran((), None, (), "", children=False)
_authors = itertools.count(1)
_NEARLY_FULL, _FULL = 64 * 2**20, 2**16


class NotebookRun:
    """Holds the runner of one submission, and what each of its cells gave."""

    def __init__(
        self, job: Job, submission: Submission, budget: Budget, *, offline: bool = False
    ) -> None:
        self.job = job
        self.submission = submission
        self.budget = budget
        self.offline = offline
        # What an experiment does to the data, as its check wrote it.
        self.change = ""
        self.requests = cell_requests(submission.cells)
        self._moves_tmp = False
        # The slow fits that this submission's runs have saved; None if that shortcut is off.
        self.fits: dict[str, bytes] | None = None
        self.author = next(_authors)
        self.is_shown = True
        # Whether its tests may try edits of the student's code. No mark comes from such a run.
        self.seeks_slips = False
        # The only questions to test, if not all. No cell below the last of them runs.
        self.only = submission.only
        # The names to fetch after each given cell, their values then, and whether tests get those.
        self.given_names: Mapping[str, list[str]] = {}
        self.given: dict[str, bytes] = {}
        self.restores_given = False
        # By ordinal: what each cell gave, and why a cell had to be cut short.
        self.ran: dict[int, m.Ran] = {}
        self.accidents: dict[int, CellError] = {}
        # By session: what to call before the runner's waiting snapshots end with it.
        self.waiting: dict[int, Callable[[], None]] = {}
        # Whether snapshots may wait while later cells run.
        self.may_wait = True
        # Whether student code has been given a secret, which it may have passed on to the runner.
        self.saw_secrets = False
        # Whether a test has called student code since the runner started.
        self.student_code_was_tested = False
        self.spent_on_hidden_cases = 0.0
        self._runner: tuple[Process, ForkServer] | None = None
        self._position = 0
        self._replay_is_free = False

    def again(
        self,
        cells: tuple[Cell, ...] | None = None,
        same_as: Mapping[int, int] | None = None,
        *,
        offline: bool = False,
    ) -> "NotebookRun":
        """Another run, of these cells or the same ones, with time of its own. Only one may be open.

        `same_as` maps its ordinals to ours, for the cells that would get stuck just as they did.
        """
        submission = replace(self.submission, cells=cells or self.submission.cells)
        budget = replace(self.budget, spent=0, waiting=0)
        other = NotebookRun(self.job, submission, budget, offline=offline or self.offline)
        other.may_wait = other.is_shown = False
        other.fits, other.only, other.author = self.fits, self.only, self.author
        if self._moves_tmp:
            other.move_tmp()
        pairs = ((n, n) for n in range(len(self.requests))) if same_as is None else same_as.items()
        for theirs, ours in pairs:
            kept = self.requests[ours].statements
            other.requests[theirs] = msgspec.structs.replace(
                other.requests[theirs], statements=kept
            )
        return other

    def afresh(self) -> "NotebookRun":
        """Another run of the whole notebook, to be shown in place of this one."""
        other = self.again()
        other.is_shown, other.may_wait, other.only = True, self.may_wait, None
        return other

    def move_tmp(self) -> None:
        """Have the cells name the scratch folder for /tmp, if that isn't their own already."""
        self._moves_tmp = True
        self.requests = [msgspec.structs.replace(each, moves_tmp=True) for each in self.requests]

    def close(self) -> int:
        """End the runner and its snapshots, and return its exit status."""
        running, self._runner, self._position = self._runner, None, 0
        self.waiting.clear()
        self.budget.waiting = 0
        self.student_code_was_tested = self._replay_is_free = self.saw_secrets = False
        return self.job.end_runner(*running) if running else 0

    def runner_after(self, count: int) -> Process:
        """A runner that has run just the first `count` cells. Raises Exceeded when time is up."""
        if self._position > count:
            self.discard_runner()
        while self._runner is None or self._position < count:
            self.budget.check_time()
            before = self._position
            if self._runner is None:
                self._start()
            else:
                self._run_next(self._runner[0])
            self._fetch_given(self.requests[before : self._position])
        return self._runner[0]

    def holds(self, runner: Process) -> bool:
        return self._runner is not None and self._runner[0] is runner

    def discard_runner(self) -> None:
        """End a runner in which tests ran. That is no fault of the work, so the replay is free."""
        self.finish_waiting()
        self.close()
        self._replay_is_free = True

    def finish_waiting(self) -> None:
        """Run the tests that snapshots are waiting for. Nothing from this runner is shown after it.

        The latest goes first, so that each need only remove the files that are newer than itself.
        """
        if self.waiting and self._runner:
            pause(self._runner[0].pid)
            self._position = len(self.requests) + 1
        while self.waiting:
            self.waiting[last := next(reversed(self.waiting))]()
            self.waiting.pop(last, None)

    def run_to_the_end(self) -> None:
        """Run the cells below the last test, for their output."""
        if self.requests and self.only is None and len(self.requests) - 1 not in self.ran:
            with contextlib.suppress(Exceeded):
                self.runner_after(len(self.requests))

    def has_new_errors(self, first: "NotebookRun", count: int) -> bool:
        """Whether any of the first `count` cells went wrong here, other than as it did there."""
        return any(
            self._error(ordinal) not in (None, first._error(ordinal)) for ordinal in range(count)
        )

    def _error(self, ordinal: int) -> object:
        error, kept = self.ran.get(ordinal, _NOTHING).error, self.requests[ordinal].statements
        return (error.kind, error.line, kept) if error else kept

    def keep_what_is_shown(self) -> None:
        """Settle the cells' outputs and errors, before any hidden test can have a hand in them."""
        self.shown, self.shown_accidents = dict(self.ran), dict(self.accidents)

    def require_disk_space(self, needed: int = _FULL) -> None:
        """Raise if the machine's disk is full, which may be the real cause of a failure."""
        if shutil.disk_usage(self.job.folder).free < needed:
            self.budget.check_disk()
            raise EngineError(
                f"The disk that holds {self.job.server.root.parent} is full. Free some space or "
                "set TMPDIR to another disk, and run the command again; finished results are kept."
            )

    def _start(self) -> None:
        self._runner = self.job.start_runner(
            self.submission, self.requests, self.budget, offline=self.offline
        )
        runner, fork_server = self._runner
        if self.job.plan.is_watched:
            # A saved fit prints nothing, and may come from a run with the solution's answers.
            fits = {} if self.is_shown and self.fits else self.fits
            with contextlib.suppress(Disconnected):  # The first cell finds that out too.
                runner.channel.send(m.Watch(self.change, self._after_the_set_up(), fits))
        if not self.ran:
            self.budget.spent += fork_server.seconds
        self.ran |= {request.ordinal: ran for request, ran in fork_server.shared}
        self._position = len(fork_server.shared)

    def _fetch_given(self, just_run: list[m.RunCell]) -> None:
        given = (self.given_names.get(each.source, ()) for each in just_run if each.given)
        try:
            for name in dict.fromkeys(itertools.chain.from_iterable(given)):
                assert self._runner
                runner, request = self._runner[0], m.Fetch((), (name,), self.job.plan.libraries)
                monitor = LimitMonitor(self.budget, "test_seconds", runner.pid)
                found = runner.channel.ask(request, m.Values, monitor)
                self.given |= {} if found.has_objects else found.values
        except (Exceeded, Disconnected):  # The test that takes it will say what is wrong.
            self.given_names, self.given = {}, {}
            self.discard_runner()

    def _after_the_set_up(self) -> int:
        """The ordinal after the leading given cells, above which a student may add cells."""
        set_up = {cell.source for cell in leading_given_cells(self.job.assignment)}
        given = (each.ordinal + 1 for each in self.requests if each.given and each.source in set_up)
        return max(given, default=0)

    def _run_next(self, runner: Process) -> None:
        request = self.requests[self._position]
        try:
            ran = self._run(runner, request) if request.statements != 0 else _NOTHING
        except (Exceeded, Disconnected) as error:
            self._cut_short(request, error)
        else:
            self.ran[request.ordinal] = ran
            self._position += 1
            if self.fits is not None and sum(map(len, self.fits.values())) < m.MOST_SAVED_BYTES:
                self.fits |= ran.fits

    def _run(self, runner: Process, request: m.RunCell) -> m.Ran:
        is_replay = request.ordinal in self.ran
        monitor = LimitMonitor(self.budget, "cell_seconds", runner.pid, repeat=is_replay)
        if is_replay and self._replay_is_free:
            monitor.weight = 0
        ran = runner.channel.ask(request, m.Ran, monitor)
        limits = self.budget.limits
        if ran.error:
            self.require_disk_space(_NEARLY_FULL if ran.exhausted == "machine" else _FULL)
        # The memory or disk space is still in use, and must not count against the next cell.
        if ran.exhausted == "memory":
            raise Exceeded("memory_mb", limits.memory_mb)
        if ran.exhausted == "disk":
            raise Exceeded("disk_mb", limits.disk_mb)
        if ran.children:
            self.budget.check_processes()
        self.budget.check_disk()
        if sum(len(output.data) for output in ran.outputs) > limits.output_mb * 2**20:
            raise Disconnected
        return ran

    def _cut_short(self, request: m.RunCell, error: Exceeded | Disconnected) -> None:
        """End the runner, and have a replay stop this cell before the statement that failed."""
        was_tested, kept = self.student_code_was_tested, self.job.statements_finished()
        is_limit = isinstance(error, Exceeded) and not error.is_time
        if not is_limit:
            self.finish_waiting()
        status = self.close()
        if was_tested and is_limit:
            self.may_wait = False
            return  # The memory, files or processes may be a test's, and a replay runs no tests.
        # Some limits are noticed only after later statements, so this can take several tries.
        if request.statements is not None:
            kept = min(kept, request.statements - 1)
        self.requests[request.ordinal] = msgspec.structs.replace(request, statements=kept)
        self.accidents.setdefault(request.ordinal, accident(error, status))


def accident(error: Exceeded | Disconnected, status: int | None = None) -> CellError:
    """The error for a passed limit or a crash. Its message follows "This cell" or "Your code"."""
    if isinstance(error, Exceeded):
        return CellError("Timeout" if error.is_time else "Limit", f"{error} and was stopped")
    how = ""
    if status is not None and status >= 0:
        how = f" with exit code {status}"
    with contextlib.suppress(ValueError):
        if status and status < 0 and (name := signal.Signals(-status).name) != "SIGKILL":
            how = f" with {name}"
    return CellError("Crash", f"ended the Python process{how}")
