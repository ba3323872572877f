"""A seccomp filter for what the other layers allow: sockets, file metadata, other processes."""

import ctypes
import errno
import os
import socket
import struct
import sys
from typing import NamedTuple

from autograder.engine.sandbox import landlock
from autograder.engine.sandbox.syscalls import call

_ARCHITECTURES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
# Each call's number on x86-64 and on arm64.
Syscall = tuple[int, int | None]
_SOCKET, _SOCKETPAIR, _TRUNCATE = (41, 198), (53, 199), (76, 45)
_IOCTL, _FCNTL, _SETPRIORITY, _CLONE = (16, 29), (72, 25), (141, 140), (56, 220)
_CHANGE_METADATA: dict[str, Syscall] = {
    "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53), "fchmodat2": (452, 452),
    "chown": (92, None), "fchown": (93, 55), "lchown": (94, None), "fchownat": (260, 54),
    "utime": (132, None), "utimes": (235, None), "futimesat": (261, None), "utimensat": (280, 88),
    "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7),
    "removexattr": (197, 14), "lremovexattr": (198, 15), "fremovexattr": (199, 16),
}  # fmt: skip
_FORBIDDEN: dict[str, Syscall] = {
    "ptrace": (101, 117), "process_vm_readv": (310, 270), "process_vm_writev": (311, 271),
    "pidfd_getfd": (438, 438), "open_by_handle_at": (304, 265), "syslog": (103, 116),
    "unshare": (272, 97), "setns": (308, 268), "bpf": (321, 280), "perf_event_open": (298, 241),
    "io_uring_setup": (425, 425), "userfaultfd": (323, 282), "ioprio_set": (251, 30),
    "add_key": (248, 217), "request_key": (249, 218), "keyctl": (250, 219),
    "shmget": (29, 194), "shmat": (30, 196), "shmctl": (31, 195),
    "semget": (64, 190), "semop": (65, 193), "semctl": (66, 191), "semtimedop": (220, 192),
    "msgget": (68, 186), "msgsnd": (69, 189), "msgrcv": (70, 188), "msgctl": (71, 187),
    "mq_open": (240, 180), "mq_unlink": (241, 181),
    "inotify_add_watch": (254, 27), "fanotify_init": (300, 262),
}  # fmt: skip
# Callers fall back to a call that the filter can inspect, and to writes that the disk limit sees.
_CLONE3, _FALLOCATE = (435, 435), (285, 47)
_TUNE_A_PROCESS: dict[str, Syscall] = {
    "prlimit64": (302, 261), "sched_setaffinity": (203, 122), "sched_setparam": (142, 118),
    "sched_setscheduler": (144, 119), "sched_setattr": (314, 274),
}  # fmt: skip
_SIGNAL: dict[str, Syscall] = {
    "kill": (62, 129), "tkill": (200, 130), "tgkill": (234, 131),
    "rt_sigqueueinfo": (129, 138), "rt_tgsigqueueinfo": (297, 240),
}  # fmt: skip
_PIDFD_SEND_SIGNAL = (424, 424)
_LEAVE_THE_GROUP: dict[str, Syscall] = {"setpgid": (109, 154), "setsid": (112, 157)}
# Later calls (setxattrat onwards), and the x32 ones, are unknown to this filter.
_FIRST_UNKNOWN = 463
_SIGNAL_BY_FCNTL = (8, 15)  # F_SETOWN, F_SETOWN_EX
# TIOCSTI, FIOSETOWN, SIOCSPGRP, FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR
_HARMFUL_IOCTLS = (0x5412, 0x8901, 0x8902, 0x40086602, 0x401C5820)
_CLONE_NEWUSER = 0x10000000

_LOAD, _AND, _JUMP_IF_EQUAL, _JUMP_IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_ALLOW, _ERRNO = 0x7FFF0000, 0x00050000
_GET_SECCOMP, _SET_SECCOMP, _MODE_FILTER = 21, 22, 2


class Refusal(NamedTuple):
    """A rule that skips a call and answers with `error`; 0 pretends that it worked."""

    syscall: Syscall
    error: int = errno.EPERM
    # Refuse only when the masked argument is among `values`; with `unless`, when it is not.
    values: tuple[int, ...] = ()
    unless: bool = False
    argument: int = 0
    mask: int = 0xFFFFFFFF


def available() -> bool:
    if sys.platform != "linux" or os.uname().machine not in _ARCHITECTURES:
        return False
    try:
        call("prctl", _GET_SECCOMP, 0, 0, 0, 0)
    except OSError:
        return False
    return sys.maxsize > 2**32


def socket_refusal(network: bool, abi: int, *, in_namespaces: bool = False) -> Refusal:
    """The refusal of each kind of socket that could reach another program."""
    families: list[int] = [socket.AF_INET, socket.AF_INET6] if network else []
    # With the machine's network come its abstract Unix sockets.
    alone = in_namespaces and (not network or abi >= landlock.SIGNALS_ABI)
    if alone or abi >= landlock.UNIX_SOCKETS_ABI:
        families.append(socket.AF_UNIX)
    return Refusal(_SOCKET, errno.EACCES, tuple(families), unless=True)


def machine_refusals(network: bool, abi: int, *, in_namespaces: bool = False) -> list[Refusal]:
    """The refusals that keep a process from reaching the rest of the machine."""
    refusals = [
        socket_refusal(network, abi, in_namespaces=in_namespaces),
        # A datagram pair could be pointed at any named socket.
        Refusal(_SOCKETPAIR, errno.EACCES, (socket.SOCK_STREAM,), True, argument=1, mask=0xF),
        Refusal(_IOCTL, values=_HARMFUL_IOCTLS, argument=1),
        Refusal(_FCNTL, values=_SIGNAL_BY_FCNTL, argument=1),
        Refusal(_CLONE, values=(_CLONE_NEWUSER,), mask=_CLONE_NEWUSER),
        Refusal(_SETPRIORITY, 0),
        # The filter can't see paths, and shutil.copy must go on working.
        *(Refusal(each, 0) for each in _CHANGE_METADATA.values()),
        *(Refusal(each) for each in _FORBIDDEN.values()),
        Refusal(_CLONE3, errno.ENOSYS),
        Refusal(_FALLOCATE, errno.EOPNOTSUPP),
        *(Refusal(each, values=(0,), unless=True) for each in _TUNE_A_PROCESS.values()),
    ]
    if 0 < abi < landlock.TRUNCATE_ABI and not in_namespaces:
        refusals += [Refusal(_TRUNCATE), *_truncating_opens()]
    return refusals


def _truncating_opens() -> list[Refusal]:
    # Early Landlock lets a file opened for reading be emptied by O_TRUNC.
    modes, mask = (os.O_TRUNC, os.O_TRUNC | os.O_ACCMODE), os.O_TRUNC | os.O_ACCMODE
    open_, openat, openat2 = (2, None), (257, 56), (437, 437)
    return [
        Refusal(open_, values=modes, argument=1, mask=mask),
        Refusal(openat, values=modes, argument=2, mask=mask),
        Refusal(openat2, errno.ENOSYS),
    ]


def group_refusals(abi: int, *, in_namespaces: bool = False) -> list[Refusal]:
    """The refusals that keep a process tree, and its signals, in one group that one signal ends."""
    refusals = [Refusal(each, 0) for each in _LEAVE_THE_GROUP.values()]
    if 0 < abi < landlock.SIGNALS_ABI and not in_namespaces:
        # "No such process" is the answer that pools and subprocess tolerate.
        own = (0, os.getpid())
        refusals += [Refusal(each, errno.ESRCH, own, unless=True) for each in _SIGNAL.values()]
        refusals.append(Refusal(_PIDFD_SEND_SIGNAL, errno.ESRCH))
    return refusals


def install(refusals: list[Refusal]) -> None:
    column, architecture = _ARCHITECTURES[os.uname().machine]
    unknown = _step(_RETURN, _ERRNO | errno.ENOSYS)
    steps = [_step(_LOAD, 4), _step(_JUMP_IF_EQUAL, architecture, 1, 0), unknown]
    steps += [_step(_LOAD, 0), _step(_JUMP_IF_AT_LEAST, _FIRST_UNKNOWN, 0, 1), unknown]
    for refusal in refusals:
        if (number := refusal.syscall[column]) is not None:
            body = _decide(refusal)
            steps += [_step(_JUMP_IF_EQUAL, number, 0, len(body)), *body]
    steps.append(_step(_RETURN, _ALLOW))
    program = ctypes.create_string_buffer(b"".join(steps))
    header = struct.pack("HP", len(steps), ctypes.addressof(program))
    call("prctl", _SET_SECCOMP, _MODE_FILTER, header, 0, 0)


def _decide(refusal: Refusal) -> list[bytes]:
    refuse, allow = _step(_RETURN, _ERRNO | refusal.error), _step(_RETURN, _ALLOW)
    if not refusal.values:
        return [refuse]
    count = len(refusal.values)
    return [
        _step(_LOAD, 16 + 8 * refusal.argument),
        _step(_AND, refusal.mask),
        *(_step(_JUMP_IF_EQUAL, value, count - i, 0) for i, value in enumerate(refusal.values)),
        *([refuse, allow] if refusal.unless else [allow, refuse]),
    ]


def _step(code: int, operand: int, if_true: int = 0, if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, if_true, if_false, operand)
