"""One job's workers and folders, which serve one submission after another."""

import contextlib
import errno
import os
import tempfile
import threading
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec

from autograder.engine.coordinator.limits import (
    Budget,
    Exceeded,
    LimitMonitor,
    resident_bytes,
    stop_if_set,
)
from autograder.engine.coordinator.plan import Plan, cell_requests, leading_given_cells
from autograder.engine.coordinator.processes import Process, WarmServer
from autograder.engine.protocol import messages as m
from autograder.engine.protocol.channel import Disconnected, machine_fault
from autograder.engine.sandbox.namespaces import SHARED_MEMORY
from autograder.engine.sandbox.syscalls import NOBODY
from autograder.engine.system.children import kill
from autograder.engine.system.gpus import device_files
from autograder.engine.system.scratch import (
    HOME,
    WORK,
    Listing,
    listing,
    remove,
    remove_tree,
    size_of,
    walk,
    write_files,
)
from autograder.errors import EngineError
from autograder.model.submission import Submission
from autograder.source.module_parts import expected_names


@dataclass(frozen=True)
class ForkServer:
    """Forks runners and adopts their orphans. It may have run the leading given cells for them."""

    process: Process
    shared: tuple[tuple[m.RunCell, m.Ran], ...] = ()
    seconds: float = 0


class Job:
    """The fork servers, judge and scratch folder that grade one submission at a time."""

    def __init__(
        self, server: WarmServer, plan: Plan, cancelled: threading.Event, share: bool
    ) -> None:
        """With `share`, it takes the shortcuts that pay off for a class."""
        self.share = share
        self.server = server
        self.plan = plan
        self.assignment = assignment = plan.assignment
        self.cancelled = cancelled
        self._stop_if_cancelled = partial(stop_if_set, cancelled)
        # The GPU that is reserved for the current submission, if any.
        self.gpu = ""
        self.limits = assignment.settings.limits
        self.folder = Path(tempfile.mkdtemp(dir=server.root))
        self.folder.chmod(0o711)
        self.scratch = self.folder / "scratch"
        self.scratch.mkdir(mode=0o700)
        # What a fork server has put there to mount the Python installation on.
        self._mount_points: set[str] = set()
        (self.folder / "progress").write_bytes(b"0")  # A runner must never need room for it.
        self._to_share = cell_requests(leading_given_cells(assignment)) if share else []
        self._fork_servers: dict[bool, ForkServer] = {}
        self.judge: Process | None = None
        self._judges_files: Listing = {}
        # While the scratch folder is like this, it needn't be filled again.
        self._as_filled: Listing = {}

    def close(self) -> None:
        with contextlib.suppress(Disconnected, EngineError):
            self.end_judge()
            for fork_server in self._fork_servers.values():
                self.server.process.end(fork_server.process, strays=False)
            remove_tree(self.folder)

    def budget(self, deadline: float | None = None) -> Budget:
        warm = self.server.process
        return Budget(
            self.limits, self.scratch, self.cancelled, deadline, warm_server=warm.pid * warm.forks
        )

    def start_runner(
        self, submission: Submission, cells: list[m.RunCell], budget: Budget, *, offline: bool
    ) -> tuple[Process, ForkServer]:
        """Start a confined runner in a fresh folder, past the fork server's `shared` cells."""
        own_files = {
            n: data for n, data in submission.files.items() if n not in self.assignment.files
        }
        script = any(cell.continues for cell in cells)
        try:
            alike = not (own_files or submission.seed or script)
            fork_server = self._fork_server(sharing=alike and cells[:1] == self._to_share[:1] != [])
            if cells[: len(fork_server.shared)] != [request for request, _ in fork_server.shared]:
                fork_server = self._fork_server(sharing=False)
            self._fill_scratch(own_files)
            runner = fork_server.process.start("runner", self._stop_if_cancelled)
            self._confine(runner, "runner", self.scratch, offline=offline)
            if not fork_server.shared:
                runner.channel.ask(
                    self._begin(submission.seed, script), m.Done, self._stop_if_cancelled
                )
        except Disconnected as error:
            raise machine_fault(error) from error
        budget.fork_server, budget.given_bytes = fork_server.process.pid, size_of(self.scratch)
        budget.libraries_bytes = 0 if runner.forks else resident_bytes(runner.pid)
        return runner, fork_server

    def end_runner(self, runner: Process, fork_server: ForkServer) -> int:
        try:
            return fork_server.process.end(runner, strays=True)
        except Disconnected:
            # Unconfined student code can kill its fork server. If the server is gone too, we stop.
            kill(runner.pid)
            self._fork_servers = {
                key: each for key, each in self._fork_servers.items() if each is not fork_server
            }
            try:
                return self.server.process.end(fork_server.process, strays=False)
            except Disconnected as error:
                raise machine_fault(error) from error

    def statements_finished(self) -> int:
        """How far the last runner got in its last cell."""
        text = (self.folder / "progress").read_bytes()[:8].strip()
        return int(text) if text.isdigit() else 0

    def started_judge(self) -> Process:
        if self.judge is None:
            folder, assignment = self.folder / "judge", self.assignment
            remove_tree(folder)
            (folder / WORK).mkdir(parents=True)
            folder.chmod(0o700)
            files = assignment.judges_files
            write_files(folder / WORK, files)
            try:
                self.judge = self.server.process.start("judge", self._stop_if_cancelled)
                self._confine(self.judge, "judge", folder)
            except Disconnected as error:
                raise machine_fault(error) from error
            self._judges_files = listing(folder)
        return self.judge

    def tidy_judge(self) -> None:
        """Between submissions: keep the judge only if its tests have left its folder as it was."""
        if self.judge and not (self.share and listing(self.folder / "judge") == self._judges_files):
            self.end_judge()

    def end_judge(self) -> None:
        judge, self.judge = self.judge, None
        if judge is not None:
            try:
                self.server.process.end(judge, strays=False)
            except Disconnected as error:
                raise machine_fault(error) from error

    def _fork_server(self, *, sharing: bool) -> ForkServer:
        while sharing and self._to_share and True not in self._fork_servers:
            self._share_given_cells()
        sharing = sharing and True in self._fork_servers
        if sharing not in self._fork_servers:
            self._fork_servers[False] = ForkServer(self._new_fork_server())
        return self._fork_servers[sharing]

    def _new_fork_server(self) -> Process:
        self._fill_scratch({})
        process = self.server.process.start("fork_server", self._stop_if_cancelled)
        if process.forks:
            self._confine(process, "fork_server", self.scratch)
            self._mount_points = {*os.listdir(self.scratch)} - {WORK, HOME, SHARED_MEMORY}
        return process

    def _share_given_cells(self) -> None:
        """Run the given cells in a fork server, or cut the list at the first a fork can't share."""
        process, budget, shared = self._new_fork_server(), self.budget(), []
        budget.fork_server, budget.given_bytes = process.pid, size_of(self.scratch)
        files = listing(self.scratch)
        with contextlib.suppress(Disconnected, Exceeded):
            process.channel.ask(self._begin(0, script=False), m.Done, self._stop_if_cancelled)
            for request in self._to_share:
                monitor = LimitMonitor(budget, "cell_seconds", process.pid)
                ran = process.channel.ask(request, m.Ran, monitor)
                can_fork = process.channel.ask(m.Inspect(to_share=True), m.Done, monitor).value
                if ran.error or not can_fork or listing(self.scratch) != files:
                    break
                shared.append((request, ran))
        if len(shared) == len(self._to_share):
            self._fork_servers[True] = ForkServer(process, tuple(shared), budget.spent)
        else:
            self.server.process.end(process, strays=False)
            del self._to_share[len(shared) :]

    def _fill_scratch(self, own_files: dict[str, bytes]) -> None:
        if self._as_filled and not own_files and listing(self.scratch) == self._as_filled:
            return
        # The folder itself stays, since the fork servers are confined to it.
        self.scratch.mkdir(exist_ok=True)
        self.scratch.chmod(0o700)
        for name in {*os.listdir(self.scratch)} - self._mount_points:
            remove(self.scratch / name)
        for name in (WORK, HOME, SHARED_MEMORY):
            (self.scratch / name).mkdir()
        write_files(self.scratch / WORK, self.assignment.files)
        own_files = self.assignment.starter_files | own_files
        for name in sorted(own_files):
            try:
                # Where case is ignored, another spelling would replace the assignment's file.
                if not (self.scratch / WORK / name).exists():
                    write_files(self.scratch / WORK, {name: own_files[name]})
            except OSError as error:
                # The name may be one that this system can't have, or that of a folder.
                if error.errno in (errno.ENOSPC, errno.EDQUOT):
                    raise
        self._as_filled = {}
        if self.share and not own_files and self.server.confinement != "none":
            # Confined code can't set a file's time, so any write shows, even within a clock tick.
            earlier = time.time() - 1
            for name in self.assignment.files:
                os.utime(self.scratch / WORK / name, (earlier, earlier))
            self._as_filled = listing(self.scratch)
        if self.server.confinement == "nobody":
            for path in (str(self.scratch), *(path for path, _ in walk(self.scratch))):
                os.chown(path, NOBODY, NOBODY)

    def _confine(self, process: Process, role: m.Role, folder: Path, offline: bool = False) -> None:
        limits = msgspec.structs.replace(self.limits, network=False) if offline else self.limits
        request = m.Confine(role, str(folder), limits, str(self.folder / "progress"))
        if self.gpu and role != "judge":
            request = msgspec.structs.replace(request, devices=device_files(), gpu=self.gpu)
        process.confine(request, self._stop_if_cancelled)

    def _begin(self, randomness: int, script: bool) -> m.Begin:
        assignment = self.assignment
        files = tuple(assignment.files)
        return m.Begin(
            randomness,
            assignment.seed,
            assignment.seed_variable,
            files,
            script,
            self.plan.is_watched,
            expected_names(assignment),
        )
