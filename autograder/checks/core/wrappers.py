"""Runs a test's wrapper of a student's function in the process where that function lives."""

import collections
import gc
import inspect
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any, TypeVar

from autograder.checks.core.student_process import run_in_student_process

T = TypeVar("T")
_MOST_OBJECTS = 2000


def run_beside_wrapped(function: Callable[..., T], subject: Any, *args: Any) -> T:
    """Like `run_in_student_process`, where `subject` may also be the test's own wrapper.

    A ban watches one process, so `lambda x: median(x)` has to go to the one that has `median`.
    """
    stand_in = _stand_in_within(subject)
    if stand_in is None or stand_in is subject:
        return run_in_student_process(function, subject, *args)
    result: T = run_in_student_process(_call_rest, stand_in, function, subject, *args)
    return result


def _call_rest(_: Any, function: Callable[..., Any], *args: Any) -> Any:
    return function(*args)


def _stand_in_within(wrapper: Any) -> Any:
    """The nearest stand-in that a closure, partial, class or container holds, or None."""
    waiting, seen = collections.deque([wrapper]), set[int]()
    while waiting and len(seen) < _MOST_OBJECTS:
        thing = waiting.popleft()
        if hasattr(type(thing), "_apply_remotely"):
            return thing
        if id(thing) not in seen and gc.is_tracked(thing):
            seen.add(id(thing))
            waiting.extend(_held_by(thing))
    return None


def _held_by(thing: Any) -> list[Any]:
    if isinstance(thing, FunctionType):
        try:
            names = dict(inspect.getclosurevars(thing).globals)
        except ValueError:  # A variable of its closure has no value yet.
            names = {}
        return [thing.__closure__, thing.__defaults__, thing.__kwdefaults__, *names.values()]
    return [] if isinstance(thing, ModuleType) else gc.get_referents(thing)
