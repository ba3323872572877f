"""Confinement on Linux, without privileges: namespaces, Landlock or both, and seccomp."""

import os
import sys
from typing import Literal

from autograder.engine.protocol.messages import Confinement
from autograder.engine.sandbox import landlock, namespaces, paths, seccomp
from autograder.errors import SandboxError

# "require" refuses to go on unconfined. "prefer" confines where it can. "user" does too, and
# where it can't and is root, runs submissions as `nobody`.
Sandbox = Literal["require", "prefer", "off", "user"]


def choose_confinement(sandbox: Sandbox, *, fork: bool) -> Confinement:
    if sandbox == "off":
        return "none"
    if seccomp.available():
        if landlock.abi():
            return "landlock"
        if fork and namespaces.available(paths.readable(())):
            return "namespaces"
    if sandbox == "user" and sys.platform == "linux" and os.geteuid() == 0:
        return "nobody"
    if sandbox == "require":
        raise SandboxError(
            "This system can't confine student code: that takes Linux on x86-64 or arm64, with "
            "seccomp and either Landlock or user namespaces. Grade on such a machine, or pass "
            "--no-sandbox to let submissions read and change whatever your account can."
        )
    return "none"
