"""Lets `multiprocessing` work in the sandbox, which denies access to the machine's /dev/shm."""

import _multiprocessing
import _posixshmem
import ctypes
import mmap
import multiprocessing
import multiprocessing.heap
import multiprocessing.resource_tracker
import multiprocessing.synchronize
import os
import socket
import threading
from multiprocessing.connection import Connection, answer_challenge, deliver_challenge
from multiprocessing.reduction import ForkingPickler
from pathlib import Path
from typing import Any

from autograder.engine.sandbox.syscalls import call
from autograder.engine.worker.patches.on_import import on_import

_SemLock: Any = _multiprocessing.SemLock
# `Pool()` starts a process for each core, which must not pass the limit on a large machine.
_CORES = 2


class _AnonymousSemLock:
    """Builds the lock in memory that forks share, rather than in a named file."""

    SEM_VALUE_MAX = _SemLock.SEM_VALUE_MAX

    def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> Any:
        memory = mmap.mmap(-1, mmap.PAGESIZE)
        view = ctypes.c_char.from_buffer(memory)
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(view))  # Forks may use it to the very end.
        call("sem_init", ctypes.addressof(view), 1, value)
        return _SemLock._rebuild(ctypes.addressof(view), kind, maxvalue, None)


def install() -> None:
    vars(_multiprocessing)["SemLock"] = _AnonymousSemLock
    multiprocessing.heap.Arena._dir_candidates = []  # type: ignore[attr-defined]
    vars(os).update({name: lambda: _CORES for name in vars(os) if name.endswith("cpu_count")})
    # Only a fork can run a function that a notebook defines, or inherit these locks.
    fork, contexts = multiprocessing.get_context("fork"), vars(multiprocessing.context)
    contexts["_default_context"]._default_context = fork
    contexts["_concrete_contexts"].update(spawn=fork, forkserver=fork)
    # The scratch folder is emptied anyway, so no process need watch for leftovers.
    tracker = vars(multiprocessing.resource_tracker)
    tracker.update(dict.fromkeys(("register", "unregister"), lambda name, kind: None))
    on_import("tqdm.std", _without_a_thread)


def _without_a_thread(module: Any) -> None:
    """A progress bar would leave a thread and a shared lock, which rule out a snapshot."""
    module.tqdm.monitor_interval = 0
    module.tqdm.set_lock(threading.RLock())


def share_memory_in(folder: Path) -> None:
    """Keep shared memory in this folder, for a process that has no /dev/shm of its own."""

    def path(name: str) -> Path:
        return folder / name.lstrip("/")

    vars(_posixshmem).update(
        shm_open=lambda name, flags, mode=0o777: os.open(path(name), flags, mode),
        shm_unlink=lambda name: path(name).unlink(),
    )
    on_import("torch", _send_tensors_as_copies)


def connect_without_addresses() -> None:
    """Let a `multiprocessing.Manager` work through socket pairs, as named sockets are refused."""
    # By address: the pair over which a client, a later fork, sends the listener a connection.
    pairs: dict[str, tuple[socket.socket, socket.socket]] = {}

    class Listener:
        def __init__(self, address: str, **_: object) -> None:
            self.address = address

        def accept(self) -> Connection:
            return Connection(socket.recv_fds(pairs[self.address][0], 1, 1)[1][0])

    def connect(address: str, authkey: bytes | None = None) -> Connection:
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(pairs[address][1], [b"."], [theirs.fileno()])
        connection = Connection(ours.detach())
        answer_challenge(connection, authkey or b"")
        deliver_challenge(connection, authkey or b"")
        return connection

    def patch(managers: Any) -> None:
        start = managers.BaseManager.start

        def start_with_a_pair(manager: Any, *arguments: Any, **keywords: Any) -> None:
            manager._address = f"{os.getpid()}-{len(pairs)}"
            pairs[manager._address] = socket.socketpair()
            with pairs[manager._address][0]:  # Only the manager's process keeps this end.
                start(manager, *arguments, **keywords)

        managers.BaseManager.start = start_with_a_pair
        managers.listener_client["pickle"] = Listener, connect

    on_import("multiprocessing.managers", patch)


def _send_tensors_as_copies(torch: Any) -> None:
    """A DataLoader's workers hand their batches over through /dev/shm, from compiled code."""
    reducers = vars(ForkingPickler)["_extra_reducers"]
    for kind in [kind for kind in reducers if kind.__module__.startswith("torch")]:
        del reducers[kind]
    storage = torch.UntypedStorage
    storage._new_shared = classmethod(lambda kind, size, device="cpu": kind(size, device=device))
