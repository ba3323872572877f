"""Lets `multiprocessing` work in the sandbox, which denies access to /dev/shm."""

import _multiprocessing
import ctypes
import mmap
import multiprocessing
import multiprocessing.heap
import multiprocessing.synchronize
import os
from typing import Any

from autograder.engine.sandbox.syscalls import call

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
