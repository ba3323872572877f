"""Confinement on Linux: Landlock for files and signals, seccomp for the rest, no privileges."""

import os
import sys
from typing import Literal

from autograder.engine.protocol.messages import Confinement
from autograder.engine.sandbox import landlock, seccomp
from autograder.errors import SandboxError

# "require" refuses to go on unconfined. "prefer" confines where it can. "user" does too, and
# where it can't and is root, runs submissions as `nobody`.
Sandbox = Literal["require", "prefer", "off", "user"]


def choose_confinement(sandbox: Sandbox) -> Confinement:
    if sandbox == "off":
        return "none"
    if landlock.abi() and seccomp.available():
        return "landlock"
    if sandbox == "user" and sys.platform == "linux" and os.geteuid() == 0:
        return "nobody"
    if sandbox == "require":
        raise SandboxError(
            "This system can't confine student code: that takes Linux 5.13 or later, on x86-64 or "
            "arm64, with Landlock and seccomp enabled. Grade on such a machine, or pass "
            "--no-sandbox to let submissions read and change whatever your account can."
        )
    return "none"
