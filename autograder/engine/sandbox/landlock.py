"""Landlock: a process and its descendants reach only the paths that it lists."""

import contextlib
import os
import stat
import struct
import sys
from collections.abc import Iterable
from functools import cache

from autograder.engine.sandbox.syscalls import call

# The same numbers on every architecture.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PATH_BENEATH = 1

_EXECUTE, _WRITE_FILE, _READ_FILE, LIST = 1 << 0, 1 << 1, 1 << 2, 1 << 3
_MAKE_DEVICES = 1 << 6 | 1 << 11
_REFER, _TRUNCATE, _IOCTL_DEVICE, _RESOLVE_UNIX = 1 << 13, 1 << 14, 1 << 15, 1 << 16
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _IOCTL_DEVICE
_ABSTRACT_SOCKETS_AND_SIGNALS = 0b11

# The ABI versions that brought each protection. Before them, seccomp takes its place.
TRUNCATE_ABI, SIGNALS_ABI, UNIX_SOCKETS_ABI = 3, 6, 9
# Before this one, no file can move to another folder.
MOVES_ABI = 2
_RIGHTS_SINCE = {
    1: _REFER - 1,
    MOVES_ABI: _REFER,
    TRUNCATE_ABI: _TRUNCATE,
    5: _IOCTL_DEVICE,
    UNIX_SOCKETS_ABI: _RESOLVE_UNIX,
}

READ = _EXECUTE | _READ_FILE | LIST
WRITE = sum(_RIGHTS_SINCE.values()) & ~_MAKE_DEVICES

Rule = tuple[str, int]


@cache
def abi() -> int:
    """The latest Landlock version whose every rule the kernel accepts; 0 without Landlock."""
    if sys.platform != "linux":
        return 0
    try:
        claimed = call("syscall", _CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0
    # RHEL 9 claims version 6, and refuses a part of it.
    for version in range(min(claimed, max(_RIGHTS_SINCE)), 0, -1):
        with contextlib.suppress(OSError):
            os.close(_new_ruleset(version))
            return version
    return 0


def _handled(version: int) -> int:
    return sum(rights for since, rights in _RIGHTS_SINCE.items() if since <= version)


def _new_ruleset(version: int) -> int:
    scoped = _ABSTRACT_SOCKETS_AND_SIGNALS if version >= SIGNALS_ABI else 0
    attributes = struct.pack("3Q", _handled(version), 0, scoped)
    return call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)


def restrict(rules: Iterable[Rule], version: int) -> None:
    """Limit this process and its descendants to `rules`, under that Landlock version."""
    handled, ruleset = _handled(version), _new_ruleset(version)
    for path, rights in rules:
        _allow(ruleset, path, rights & handled)
    call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _allow(ruleset: int, path: str, rights: int) -> None:
    try:
        target = os.open(path, os.O_PATH)
    except OSError:  # No system has every path on our list.
        return
    if not stat.S_ISDIR(os.fstat(target).st_mode):
        rights &= _FILE_RIGHTS
    call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, target), 0)
    os.close(target)
