"""An object as plain data, so that the judge can compare it and it needn't be asked.

`read` runs in the student's process. It is told what kind of value is wanted, and nothing more.
"""

import contextlib
import numbers
from collections.abc import Callable, Iterator, Sized
from itertools import islice
from typing import Any

import numpy as np

from autograder.engine.protocol.messages import EQUALS_ANYTHING

CONTAINERS = (dict, list, tuple, set, frozenset, str, bytes)


def kind_of(value: object) -> type | None:
    """The kind of reading that can be compared with this value of the test's."""
    kind = type(value)
    if issubclass(kind, numbers.Number | np.bool_):
        return float
    found = (each for each in CONTAINERS if issubclass(kind, each))
    return next(found, np.ndarray if hasattr(kind, "__array__") else None)


def read(value: Any, kind: type, equal: bool) -> Any:
    """The object as a `kind`, or None. With `equal`, only if it says that it equals that."""
    for reader in _readers(value, kind):
        with contextlib.suppress(Exception):
            reading = reader()
            if not equal or isinstance(reading, np.ndarray) or np.all(value == reading):
                return reading
    return None


def _readers(value: Any, kind: type) -> Iterator[Callable[[], Any]]:
    own = type(value)
    if hasattr(own, "__array__"):
        yield lambda: as_array(value)[()]
    if kind in (float, np.ndarray):
        if hasattr(own, "__index__"):
            yield lambda: int(own.__index__(value))
        if hasattr(own, "__float__"):
            yield lambda: float(value)
            yield lambda: int(float(value)) if float(value).is_integer() else float(value)
        if hasattr(own, "__complex__"):
            yield lambda: complex(value)
    if kind is str:
        yield lambda: str.__str__(str(value))
    elif kind is np.ndarray:
        if hasattr(own, "__len__") and np.ndim(value):
            yield lambda: as_array(value)
    elif kind is not float and isinstance(value, Sized):
        yield lambda: kind(value)
    # A wrapper, such as a class for money, may offer nothing but its one attribute.
    if len(held := list(getattr(value, "__dict__", {}).values())) == 1:
        yield lambda: held[0]


def as_array(value: Any) -> Any:
    return np.array(np.asarray(value))


def take(iterator: Iterator[Any], count: int) -> tuple[Any, ...]:
    return tuple(islice(iterator, count))


def matches_anything(value: Any) -> bool:
    """Whether it claims to be equal or close to two numbers far apart, or above and below both."""
    low, high = -1.2345e30, 1.2345e30
    claims: tuple[Callable[[], bool], ...] = (
        lambda: (value == low) is True and (value == high) is True,
        lambda: (value != low) is False and (value != high) is False,
        lambda: (value <= low) is True and (value >= high) is True,
        lambda: (value < low) is True and (value > high) is True,
        lambda: (abs(value - low) < 1) is True and (abs(value - high) < 1) is True,
        lambda: (abs(low - value) < 1) is True and (abs(high - value) < 1) is True,
    )
    for claim in claims:
        with contextlib.suppress(Exception):  # An ordinary class need not compare with numbers.
            if claim():
                return True
    return False


class EqualsAnything(AssertionError):
    def __init__(self) -> None:
        message, self.mistake = EQUALS_ANYTHING
        super().__init__(message)
