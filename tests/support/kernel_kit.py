"""Engines on kernels that lack Landlock or user namespaces."""

import errno
from concurrent.futures import ThreadPoolExecutor

from autograder.engine import Engine
from autograder.engine.sandbox import landlock, seccomp, syscalls

CALLS = {"Landlock": (444, 444), "namespaces": (272, 97)}


def engine_without(features, *arguments, **options):
    """A filter holds for one thread and what it starts, so the tests' own thread is spared."""

    def start():
        syscalls.forbid_new_privileges()
        seccomp.install([seccomp.Refusal(CALLS[name], errno.ENOSYS) for name in features])
        landlock.abi.cache_clear()
        try:
            return Engine(*arguments, **options)
        finally:
            landlock.abi.cache_clear()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(start).result()
