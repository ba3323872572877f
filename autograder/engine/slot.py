"""One job's workers and folders, which serve one submission after another."""

import contextlib
import errno
import os
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from autograder.assignment import Assignment
from autograder.engine import messages as m
from autograder.engine.channel import Disconnected, machine_fault
from autograder.engine.meter import Budget, Cancelled, Exceeded, Meter
from autograder.engine.plan import cell_requests, leading_given_cells
from autograder.engine.processes import Process, WarmServer
from autograder.engine.sandbox.syscalls import NOBODY
from autograder.engine.scratch import remove_tree, size_of, walk, write_files
from autograder.engine.worker.children import kill
from autograder.errors import EngineError
from autograder.submission import Submission


@dataclass(frozen=True)
class Keeper:
    """Forks runners and adopts their orphans. It may have run the leading given cells for them."""

    process: Process
    shared: tuple[tuple[m.RunCell, m.Ran], ...] = ()
    seconds: float = 0


class Slot:
    def __init__(
        self, server: WarmServer, assignment: Assignment, cancelled: threading.Event, share: bool
    ) -> None:
        self.server = server
        self.assignment = assignment
        self.cancelled = cancelled
        self.limits = assignment.settings.limits
        self.folder = Path(tempfile.mkdtemp(dir=server.root))
        self.folder.chmod(0o711)
        self.scratch = self.folder / "scratch"
        (self.folder / "progress").write_bytes(b"0")  # A runner must never need room for it.
        self._to_share = cell_requests(leading_given_cells(assignment)) if share else []
        self._keepers: dict[bool, Keeper] = {}
        self._judge: Process | None = None

    def close(self) -> None:
        with contextlib.suppress(Disconnected, EngineError):
            self.dismiss_judge()
            for keeper in self._keepers.values():
                self.server.process.end(keeper.process, strays=False)
            remove_tree(self.folder)

    def budget(self, deadline: float | None = None) -> Budget:
        return Budget(self.limits, self.scratch, self.cancelled, deadline)

    def start_runner(
        self, submission: Submission, cells: list[m.RunCell], budget: Budget
    ) -> tuple[Process, Keeper]:
        """A confined runner in a fresh folder, which has run `keeper.shared` of `cells`."""
        own_files = submission.files.keys() - self.assignment.files.keys()
        script = any(cell.continues for cell in cells)
        try:
            alike = not (own_files or submission.seed or script)
            keeper = self._keeper(sharing=alike and cells[:1] == self._to_share[:1] != [])
            if cells[: len(keeper.shared)] != [request for request, _ in keeper.shared]:
                keeper = self._keeper(sharing=False)
            self._lay_out(submission.files)
            runner = keeper.process.start("runner", self._patience)
            self._confine(runner, "runner", self.scratch)
            if not keeper.shared:
                runner.channel.ask(self._begin(submission.seed, script), m.Done, self._patience)
        except Disconnected as error:
            raise machine_fault(error) from error
        budget.keeper, budget.given_bytes = keeper.process.pid, size_of(self.scratch)
        return runner, keeper

    def end_runner(self, runner: Process, keeper: Keeper) -> int:
        try:
            return keeper.process.end(runner, strays=True)
        except Disconnected:
            # Unconfined student code can kill its keeper. If the server is gone too, we stop.
            kill(runner.pid)
            self._keepers = {key: k for key, k in self._keepers.items() if k is not keeper}
            try:
                return self.server.process.end(keeper.process, strays=False)
            except Disconnected as error:
                raise machine_fault(error) from error

    def statements_finished(self) -> int:
        """How far the last runner got in its last cell."""
        text = (self.folder / "progress").read_bytes()[:8].strip()
        return int(text) if text.isdigit() else 0

    def judge(self) -> Process:
        if self._judge is None:
            folder, assignment = self.folder / "judge", self.assignment
            remove_tree(folder)
            folder.mkdir(mode=0o700)
            write_files(folder, assignment.files | assignment.test_files | assignment.sealed_files)
            try:
                self._judge = self.server.process.start("judge", self._patience)
                self._confine(self._judge, "judge", folder)
            except Disconnected as error:
                raise machine_fault(error) from error
        return self._judge

    def dismiss_judge(self) -> None:
        judge, self._judge = self._judge, None
        if judge is not None:
            try:
                self.server.process.end(judge, strays=False)
            except Disconnected as error:
                raise machine_fault(error) from error

    def _keeper(self, *, sharing: bool) -> Keeper:
        while sharing and self._to_share and True not in self._keepers:
            self._share_given_cells()
        sharing = sharing and True in self._keepers
        if sharing not in self._keepers:
            self._keepers[False] = Keeper(self._new_keeper())
        return self._keepers[sharing]

    def _new_keeper(self) -> Process:
        self._lay_out({})
        process = self.server.process.start("keeper", self._patience)
        if process.forks:
            self._confine(process, "keeper", self.folder)
        return process

    def _share_given_cells(self) -> None:
        """Run them in a keeper, or find the first that a fork could not stand in for."""
        process, budget, shared = self._new_keeper(), self.budget(), []
        budget.keeper, budget.given_bytes = process.pid, size_of(self.scratch)
        with contextlib.suppress(Disconnected, Exceeded):
            process.channel.ask(self._begin(0, script=False, shared=True), m.Done, self._patience)
            for request in self._to_share:
                meter = Meter(budget, "cell_seconds", process.pid)
                ran = process.channel.ask(request, m.Ran, meter)
                if ran.error or not process.channel.ask(m.Inspect(), m.Done, meter).value:
                    break
                shared.append((request, ran))
        if len(shared) == len(self._to_share):
            self._keepers[True] = Keeper(process, tuple(shared), budget.spent)
        else:
            self.server.process.end(process, strays=False)
            del self._to_share[len(shared) :]

    def _lay_out(self, own_files: dict[str, bytes]) -> None:
        remove_tree(self.scratch)
        (self.scratch / "work").mkdir(parents=True)
        (self.scratch / "home").mkdir()
        write_files(self.scratch / "work", self.assignment.files)
        for name in sorted(own_files.keys() - self.assignment.files.keys()):
            try:
                # Where case is ignored, another spelling would replace the assignment's file.
                if not (self.scratch / "work" / name).exists():
                    write_files(self.scratch / "work", {name: own_files[name]})
            except OSError as error:
                # The name may be one that this system can't have, or that of a folder.
                if error.errno in (errno.ENOSPC, errno.EDQUOT):
                    raise
        if self.server.confinement == "nobody":
            for path in (str(self.scratch), *(path for path, _ in walk(self.scratch))):
                os.chown(path, NOBODY, NOBODY)

    def _confine(self, process: Process, role: m.Role, folder: Path) -> None:
        process.channel.ask(m.Confine(role, str(folder), self.limits), m.Done, self._patience)

    def _begin(self, randomness: int, script: bool, shared: bool = False) -> m.Begin:
        assignment = self.assignment
        files = tuple(assignment.files)
        return m.Begin(randomness, assignment.seed, assignment.seed_variable, files, script, shared)

    def _patience(self) -> None:
        if self.cancelled.is_set():
            raise Cancelled
