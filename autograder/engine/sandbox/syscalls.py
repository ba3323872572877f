"""The few Linux calls that Python has no function for."""

import ctypes
import os
import struct
import sys
from functools import cache

_SET_DUMPABLE, _SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVS = 4, 36, 38
_CAPABILITY_VERSION_3 = 0x20080522
_CAP_DAC_READ_SEARCH = 1 << 2
NOBODY = 65534


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: int | bytes | None) -> int:
    """Call a function of the C library. Raises OSError if it fails."""
    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    result: int = getattr(_libc(), function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return result


def adopt_orphans() -> None:
    """Keep every descendant in our tree, where we can count it and kill it."""
    if sys.platform == "linux":
        call("prctl", _SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def forbid_new_privileges() -> None:
    call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)


def drop_capabilities() -> None:
    # Under sudo, Python may live in another user's home. Landlock still decides what is read.
    kept = _CAP_DAC_READ_SEARCH if os.geteuid() == 0 else 0
    header = struct.pack("Ii", _CAPABILITY_VERSION_3, 0)
    try:
        call("capset", header, struct.pack("6I", kept, kept, 0, 0, 0, 0))
    except PermissionError:  # Root in a container may not have it to keep.
        call("capset", header, bytes(24))


def become_nobody() -> None:
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    open_to_inspection(True)  # Or /proc/self would stay root's.


def open_to_inspection(allowed: bool) -> None:
    """Set whether the same user's processes can reach this one's memory and files in /proc."""
    call("prctl", _SET_DUMPABLE, int(allowed), 0, 0, 0)
