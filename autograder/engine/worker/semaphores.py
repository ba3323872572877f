"""Lets `multiprocessing` work in the sandbox, which keeps everyone out of /dev/shm."""

import _multiprocessing
import ctypes
import mmap
import multiprocessing
import multiprocessing.synchronize
from typing import Any

from autograder.engine.sandbox.syscalls import call

_SemLock: Any = _multiprocessing.SemLock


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
    # Only a fork can run a function that a notebook defines, or inherit these locks.
    vars(multiprocessing.context)[
        "_default_context"
    ]._default_context = multiprocessing.get_context("fork")
