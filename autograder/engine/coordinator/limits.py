"""Holds running code to its limits. Time spent waiting for a busy processor isn't counted."""

import contextlib
import re
import sys
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from autograder.engine.protocol.channel import TICK_SECONDS, Disconnected
from autograder.engine.system.children import descendants
from autograder.engine.system.scratch import size_of
from autograder.model.settings import Limits

_MB = 2**20
_SHORTEST_INTERVAL, _LONGEST_INTERVAL = 0.1, 0.3
# With no more memory than this, as on Gradescope, it could run out between two such checks.
_LITTLE_MEMORY_MB = 1024
# However the time is accounted for, nothing is waited for longer than this many times its limit.
_MAX_WALL_FACTOR = 100
_WAITING_FOR_THE_MACHINE = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


class Cancelled(Exception):
    """The whole run is being stopped."""


def stop_if_set(cancelled: threading.Event) -> None:
    if cancelled.is_set():
        raise Cancelled


class Exceeded(Exception):
    """A limit was passed. `setting` is its name."""

    def __init__(self, setting: str, value: float) -> None:
        self.setting = setting
        self.is_time = setting.endswith("seconds") or setting == "deadline"
        what = {
            "memory_mb": f"used more than {value:g} MB of memory",
            "disk_mb": f"wrote more than {value:g} MB to disk",
            "processes": f"started more than {value:g} processes",
            "submission_seconds": f"used up the {value:g} s that the whole notebook has",
            "deadline": f"used up the {value:g} s that grading may take here",
        }.get(setting, f"ran for more than {value:g} s")
        super().__init__(what if setting == "deadline" else f"{what} (the `{setting}` limit)")


@dataclass
class Budget:
    """What one submission may use, and the time that it has used."""

    limits: Limits
    scratch: Path
    cancelled: threading.Event
    # Wall-clock seconds, for hosts that kill a slow grader.
    deadline: float | None = None
    # The ancestor of all of the submission's processes.
    fork_server: int = 0
    # A process that holds the loaded libraries and nothing else; 0 if there is none.
    warm_server: int = 0
    # Without one, the bytes of memory that the runner started with.
    libraries_bytes: int = 0
    # How many snapshots are waiting for their tests.
    waiting: int = 0
    given_bytes: float = 0
    spent: float = 0
    started: float = field(default_factory=time.monotonic)

    def check_time(self) -> None:
        stop_if_set(self.cancelled)
        if self.spent > self.limits.submission_seconds:
            raise Exceeded("submission_seconds", self.limits.submission_seconds)
        if self.deadline is not None and time.monotonic() - self.started > self.deadline:
            raise Exceeded("deadline", self.deadline)

    def check_disk(self) -> None:
        if size_of(self.scratch) - self.given_bytes > self.limits.disk_mb * _MB:
            raise Exceeded("disk_mb", self.limits.disk_mb)

    def check_processes(self) -> list[psutil.Process]:
        """Enforce the process and memory limits, and return the submission's live processes."""
        alive = []
        with contextlib.suppress(psutil.Error):
            found = descendants(self.fork_server) if self.fork_server else []
            for process in found:
                with contextlib.suppress(psutil.Error):
                    if process.status() != psutil.STATUS_ZOMBIE:
                        alive.append(process)
        # The runner and its snapshot are ours.
        if len(alive) > self.limits.processes + 2 + self.waiting:
            raise Exceeded("processes", self.limits.processes)
        # Forks share most of their pages, so the cheap sum is only an upper bound.
        allowed = self.limits.memory_mb * _MB + self.libraries_bytes
        pids = [process.pid for process in alive]
        if sum(map(resident_bytes, pids)) > allowed and self._memory(pids) > allowed:
            raise Exceeded("memory_mb", self.limits.memory_mb)
        return alive

    def _memory(self, pids: list[int]) -> int:
        """The bytes that these processes hold beyond the libraries, counting no page twice."""
        if not self.warm_server:
            return sum(map(_proportional_bytes, pids))
        libraries = _proportional_bytes(self.warm_server)
        return sum(
            max(_proportional_bytes(pid) - libraries, 0) for pid in (self.fork_server, *pids)
        )


def resident_bytes(pid: int) -> int:
    with contextlib.suppress(psutil.Error):
        return int(psutil.Process(pid).memory_info().rss)
    return 0


def _proportional_bytes(pid: int) -> int:
    """A process's memory, with each page divided among the processes that share it."""
    with contextlib.suppress(OSError):
        text = Path(f"/proc/{pid}/smaps_rollup").read_text()
        # The pages of files are left out, as the system can drop them.
        if sizes := re.findall(r"Pss_(?:Anon|Shmem): +(\d+)", text):
            return sum(map(int, sizes)) * 1024
    with contextlib.suppress(psutil.Error):
        usage = psutil.Process(pid).memory_full_info()
        return int(getattr(usage, "pss", usage.rss))
    return 0


class LimitMonitor:
    """Times one cell or test. Call it while waiting; it raises when a limit is passed."""

    def __init__(self, budget: Budget, setting: str, awaited: int, *, repeat: bool = False) -> None:
        """With `repeat`, for a replayed cell, allow more time and charge less of it."""
        self.budget = budget
        self.setting = setting
        self.seconds: float = getattr(budget.limits, setting)
        self.slack, self.weight = (3, 0.25) if repeat else (1, 1.0)
        # The process that we are waiting for, and one outside the fork server's tree that helps it.
        self.awaited = awaited
        self.judge = 0
        # Set when messages are flowing: if nobody is running then, they are waiting for us.
        self.exchanging = False
        self.spent = 0.0
        self.spent_by_judge = 0.0
        self._began = self._last_checked = self._memory_checked = time.monotonic()
        self._watch_memory = budget.limits.memory_mb <= _LITTLE_MEMORY_MB
        self._cpu: dict[int, float] = {}

    def __call__(self) -> None:
        now = time.monotonic()
        elapsed = now - self._last_checked
        interval = min(max(_SHORTEST_INTERVAL, (now - self._began) / 10), _LONGEST_INTERVAL)
        if elapsed < interval * 0.9:
            if self._watch_memory and now - self._memory_checked > TICK_SECONDS * 0.9:
                self.budget.check_processes()
                self._memory_checked = time.monotonic()
            return
        self._last_checked = now
        processes = self.budget.check_processes()
        for pid in {self.awaited, self.judge} - {0, *(process.pid for process in processes)}:
            processes.append(_require_alive(pid))
        self._charge(processes, elapsed)
        if (
            self.spent > self.seconds * self.slack
            or now - self._began > self.seconds * _MAX_WALL_FACTOR
        ):
            raise Exceeded(self.setting, self.seconds)
        self.budget.check_time()
        self.budget.check_disk()

    def _charge(self, processes: list[psutil.Process], elapsed: float) -> None:
        used, runnable, first_check = {}, self.exchanging, not self._cpu
        for process in processes:
            with contextlib.suppress(psutil.Error):
                cpu = sum(process.cpu_times()[:2])
                used[process.pid] = cpu - self._cpu.get(process.pid, cpu if first_check else 0)
                self._cpu[process.pid] = cpu
                runnable = runnable or _is_runnable(process, used[process.pid])
        # A long gap between checks means that the machine slept, or that we were paused.
        asleep = min(elapsed, 2 * _LONGEST_INTERVAL)
        charge = min(max(used.values(), default=0), elapsed) if runnable else asleep
        self.spent += charge
        self.budget.spent += charge * self.weight
        if self.awaited == self.judge:
            self.spent_by_judge += charge
        self.exchanging = False


def _require_alive(pid: int) -> psutil.Process:
    """The process with this id. Raises Disconnected if it has ended."""
    # Its socket may outlive it, since a child may have inherited it.
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(pid)
        if process.status() != psutil.STATUS_ZOMBIE:
            return process
    raise Disconnected


def _is_runnable(process: psutil.Process, used: float) -> bool:
    if sys.platform != "linux":  # Elsewhere a sleeping process's status is "running" too.
        return used > _SHORTEST_INTERVAL / 20
    threads = (psutil.Process(thread.id) for thread in process.threads())
    return any(thread.status() in _WAITING_FOR_THE_MACHINE for thread in threads)
