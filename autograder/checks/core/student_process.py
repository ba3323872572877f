"""Runs code on a student's object: the real one in a notebook, through a stand-in when grading."""

import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


def run_in_student_process(function: Callable[..., T], subject: Any, *args: Any) -> T:
    """Call `function(subject, *args)` in the process where `subject` lives.

    When grading, that is the student's process: send it no expected answer, gather facts there,
    and reach the verdict here.
    """
    apply = getattr(type(subject), "_apply_remotely", None)
    result: T = apply(subject, function, *args) if apply else function(subject, *args)
    return result


def can_fork() -> bool:
    """Whether a fork of this process would work. The grader knows better, and replaces this."""
    return sys.platform == "linux" and threading.active_count() == 1
