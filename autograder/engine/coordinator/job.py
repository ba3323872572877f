"""One job's workers and folders, which serve one submission after another."""

import contextlib
import errno
import os
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from autograder.engine.coordinator.limits import Budget, Cancelled, Exceeded, LimitMonitor
from autograder.engine.coordinator.plan import cell_requests, leading_given_cells
from autograder.engine.coordinator.processes import Process, WarmServer
from autograder.engine.protocol import messages as m
from autograder.engine.protocol.channel import Disconnected, machine_fault
from autograder.engine.sandbox.syscalls import NOBODY
from autograder.engine.system.children import kill
from autograder.engine.system.scratch import remove_tree, size_of, walk, write_files
from autograder.errors import EngineError
from autograder.model.assignment import Assignment
from autograder.model.submission import Submission


@dataclass(frozen=True)
class ForkServer:
    """Forks runners and adopts their orphans. It may have run the leading given cells for them."""

    process: Process
    shared: tuple[tuple[m.RunCell, m.Ran], ...] = ()
    seconds: float = 0


class Job:
    """The fork servers, judge and scratch folder that grade one submission at a time."""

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
        self._fork_servers: dict[bool, ForkServer] = {}
        self._judge: Process | None = None

    def close(self) -> None:
        with contextlib.suppress(Disconnected, EngineError):
            self.end_judge()
            for fork_server in self._fork_servers.values():
                self.server.process.end(fork_server.process, strays=False)
            remove_tree(self.folder)

    def budget(self, deadline: float | None = None) -> Budget:
        return Budget(self.limits, self.scratch, self.cancelled, deadline)

    def start_runner(
        self, submission: Submission, cells: list[m.RunCell], budget: Budget
    ) -> tuple[Process, ForkServer]:
        """Start a confined runner in a fresh folder, past the fork server's `shared` cells."""
        own_files = submission.files.keys() - self.assignment.files.keys()
        script = any(cell.continues for cell in cells)
        try:
            alike = not (own_files or submission.seed or script)
            fork_server = self._fork_server(sharing=alike and cells[:1] == self._to_share[:1] != [])
            if cells[: len(fork_server.shared)] != [request for request, _ in fork_server.shared]:
                fork_server = self._fork_server(sharing=False)
            self._fill_scratch(submission.files)
            runner = fork_server.process.start("runner", self._stop_if_cancelled)
            self._confine(runner, "runner", self.scratch)
            if not fork_server.shared:
                runner.channel.ask(
                    self._begin(submission.seed, script), m.Done, self._stop_if_cancelled
                )
        except Disconnected as error:
            raise machine_fault(error) from error
        budget.fork_server, budget.given_bytes = fork_server.process.pid, size_of(self.scratch)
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

    def judge(self) -> Process:
        if self._judge is None:
            folder, assignment = self.folder / "judge", self.assignment
            remove_tree(folder)
            folder.mkdir(mode=0o700)
            write_files(folder, assignment.files | assignment.test_files | assignment.sealed_files)
            try:
                self._judge = self.server.process.start("judge", self._stop_if_cancelled)
                self._confine(self._judge, "judge", folder)
            except Disconnected as error:
                raise machine_fault(error) from error
        return self._judge

    def end_judge(self) -> None:
        judge, self._judge = self._judge, None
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
            self._confine(process, "fork_server", self.folder)
        return process

    def _share_given_cells(self) -> None:
        """Run the given cells in a fork server, or cut the list at the first a fork can't share."""
        process, budget, shared = self._new_fork_server(), self.budget(), []
        budget.fork_server, budget.given_bytes = process.pid, size_of(self.scratch)
        with contextlib.suppress(Disconnected, Exceeded):
            process.channel.ask(
                self._begin(0, script=False, shared=True), m.Done, self._stop_if_cancelled
            )
            for request in self._to_share:
                monitor = LimitMonitor(budget, "cell_seconds", process.pid)
                ran = process.channel.ask(request, m.Ran, monitor)
                if ran.error or not process.channel.ask(m.Inspect(), m.Done, monitor).value:
                    break
                shared.append((request, ran))
        if len(shared) == len(self._to_share):
            self._fork_servers[True] = ForkServer(process, tuple(shared), budget.spent)
        else:
            self.server.process.end(process, strays=False)
            del self._to_share[len(shared) :]

    def _fill_scratch(self, own_files: dict[str, bytes]) -> None:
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
        process.channel.ask(
            m.Confine(role, str(folder), self.limits), m.Done, self._stop_if_cancelled
        )

    def _begin(self, randomness: int, script: bool, shared: bool = False) -> m.Begin:
        assignment = self.assignment
        files = tuple(assignment.files)
        return m.Begin(randomness, assignment.seed, assignment.seed_variable, files, script, shared)

    def _stop_if_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise Cancelled
