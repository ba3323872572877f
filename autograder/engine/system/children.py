"""Starting and ending a worker's child processes."""

import contextlib
import os
import random
import signal
import sys
from collections.abc import Collection
from pathlib import Path

import psutil


def fork() -> int:
    """Fork, keeping the state of `random`, which Python would reseed in the child."""
    state = random.getstate()
    pid = os.fork()
    if pid == 0:
        random.setstate(state)
    return pid


def has_children(besides: Collection[int] = ()) -> bool:
    if sys.platform != "linux":
        return bool(psutil.Process().children())
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    try:
        return not besides or any(pid not in besides for pid in _listed_children("self"))
    except OSError:
        return True


def _listed_children(pid: int | str) -> list[int]:
    threads = Path(f"/proc/{pid}/task").iterdir()
    return [int(each) for thread in threads for each in (thread / "children").read_bytes().split()]


def descendants(pid: int) -> list[psutil.Process]:
    """They are read from Linux's own lists if it has them, since psutil searches every process."""
    try:
        pids = _listed_children(pid)
        for each in pids:
            pids += _listed_children(each)
        return list(map(psutil.Process, pids))
    except (OSError, psutil.Error):  # Or one of them has just ended.
        return psutil.Process(pid).children(recursive=True)


def kill(pid: int) -> None:
    """Kill a process, and the group that it leads."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
    with contextlib.suppress(OSError):
        os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))


def pause(pid: int) -> None:
    with contextlib.suppress(psutil.Error):
        psutil.Process(pid).suspend()


def reap(pid: int) -> int:
    """Wait for a child. A negative result is the signal that ended it."""
    with contextlib.suppress(ChildProcessError, psutil.Error):
        if sys.platform == "win32":
            return psutil.Process(pid).wait() or 0
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    return 0


def end(pid: int, *, strays: bool) -> int:
    """Kill a child, and with `strays` every other descendant. Returns the child's exit status."""
    if sys.platform != "linux" and strays:
        # Nobody adopts orphans here, so find them while their parent lives.
        for process in psutil.Process().children(recursive=True):
            kill(process.pid)
    kill(pid)
    status = reap(pid)
    # Its group's orphans are now ours: snapshots, or the process that went on in its namespaces.
    with contextlib.suppress(ChildProcessError):
        while sys.platform == "linux":
            os.waitpid(-pid, 0)
    if strays:
        kill_descendants()
    return status


def kill_descendants() -> None:
    while has_children():
        for process in psutil.Process().children(recursive=True):
            kill(process.pid)
        for process in psutil.Process().children():
            kill(process.pid)
            reap(process.pid)
