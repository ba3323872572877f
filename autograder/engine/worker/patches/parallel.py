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
import threading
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


def _send_tensors_as_copies(torch: Any) -> None:
    """A DataLoader's workers hand their batches over through /dev/shm, from compiled code."""
    reducers = vars(ForkingPickler)["_extra_reducers"]
    for kind in [kind for kind in reducers if kind.__module__.startswith("torch")]:
        del reducers[kind]
    storage = torch.UntypedStorage
    storage._new_shared = classmethod(lambda kind, size, device="cpu": kind(size, device=device))
