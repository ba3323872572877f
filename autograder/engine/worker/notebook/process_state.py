"""Whether a process holds anything that a fork would lose, or would share with it. Linux only."""

import contextlib
import os
import re
from pathlib import Path

# An allocator's housekeeping thread, which starts again in a fork.
_HARMLESS_THREAD = "jemalloc_bg_thd"


def has_threads() -> bool:
    """Whether other threads are running, those of compiled libraries included."""
    others = set(os.listdir("/proc/self/task")) - {str(os.getpid())}
    for thread in others:
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if Path(f"/proc/self/task/{thread}/comm").read_text().strip() != _HARMLESS_THREAD:
                return True
    return False


def maps_shared_memory() -> bool:
    """Whether there is any, even untouched. This is slower than `held_resources`."""
    return b" rw-s " in Path("/proc/self/maps").read_bytes()


def held_resources() -> tuple[object, ...]:
    """The open files and the amount of shared memory."""
    files = []
    for descriptor in os.listdir("/proc/self/fd"):
        with contextlib.suppress(FileNotFoundError):  # The one that listed them.
            files.append(os.readlink(f"/proc/self/fd/{descriptor}"))
    # Matplotlib opens its fonts anew in each fork. Each fork has a socket of its own.
    count = sum(not file.endswith((".ttf", ".otf")) for file in files)
    return count, re.findall(rb"RssShmem:\s*(\d+)", Path("/proc/self/status").read_bytes())
