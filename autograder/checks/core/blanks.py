"""Tells a function that is not written yet from one that forgets to return its result."""

import dis
from types import FunctionType
from typing import Any

from autograder.checks.core.failure import NOT_ANSWERED, Wrong


def is_blank(subject: Any) -> bool:
    """Whether a function, or every method of a class, does nothing yet.

    Call it in the student's process. A handout's `fit` already ends with `return self`.
    """
    if isinstance(subject, type):
        methods = [member for member in vars(subject).values() if isinstance(member, FunctionType)]
        return bool(methods) and subject.__bases__ == (object,) and all(map(is_blank, methods))
    if not isinstance(subject, FunctionType):
        return False
    steps = (step for step in dis.get_instructions(subject) if step.opname != "RESUME")
    return all(step.argval in (None, ..., "self") for step in steps)


def not_written(name: str) -> Wrong:
    return Wrong(f"{name} has no code yet: fill it in.", NOT_ANSWERED)


def returns_nothing(what: str) -> Wrong:
    return Wrong(f"{what} is None. Is a `return` missing?", "returns nothing")
