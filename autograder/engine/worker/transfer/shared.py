"""Mutable values of which both processes hold a copy. A change to one is made to the other.

So a test sees what a function did to its arguments, and that two names are one list.
"""

import operator
import sys
import zlib
from collections import deque
from itertools import chain
from typing import Any

import numpy as np

from autograder.engine.worker.transfer import tensors

_SEQUENCES = (list, deque, set, bytearray)
_DEFINED_IN_PYTHON = 1 << 9


def is_mutable_data(value: object) -> bool:
    kinds = (*_SEQUENCES, dict, np.ndarray)
    return issubclass(type(value), kinds) or _is_frame(value) or tensors.is_dense_tensor(value)


def is_plain_instance(value: object) -> bool:
    """Whether it is an object that is nothing but its attributes, such as an estimator."""
    kind = type(value)
    copied = kind.__reduce_ex__ is object.__reduce_ex__ and kind.__reduce__ is object.__reduce__
    own = bool(kind.__flags__ & _DEFINED_IN_PYTHON and kind.__dictoffset__)
    return copied and own and not issubclass(kind, type | type(sys))


class SharedValues:
    """One process's copies, by handle, with what each held when the two were last alike."""

    def __init__(self) -> None:
        self.values: dict[int, Any] = {}
        self.handles: dict[int, int] = {}
        self._saved: dict[int, Any] = {}

    def add(self, handle: int, value: object) -> None:
        self.values[handle], self.handles[id(value)] = value, handle

    def remove(self, handle: int) -> None:
        self._saved.pop(handle, None)
        del self.handles[id(self.values.pop(handle))]

    def save_new(self) -> None:
        for handle in self.values.keys() - self._saved.keys():
            self._saved[handle] = _summary(self.values[handle])

    def remove_unused(self) -> list[int]:
        """Remove the values that nothing else refers to, and return their handles."""
        self.values[0] = object()
        counts = {handle: sys.getrefcount(self.values[handle]) for handle in self.values}
        del self.values[0]
        least = counts.pop(0)
        unused = [handle for handle, count in counts.items() if count <= least]
        for handle in unused:
            self.remove(handle)
        return unused

    def changes(self) -> tuple[tuple[int, Any], ...]:
        """The handle and new contents of each value that has changed."""
        changed = [h for h, saved in self._saved.items() if not _is_as(self.values[h], saved)]
        self._saved |= {handle: _summary(self.values[handle]) for handle in changed}
        return tuple((handle, _contents(self.values[handle])) for handle in changed)

    def apply(self, changes: tuple[tuple[int, Any], ...]) -> None:
        for handle, contents in changes:
            _refill(self.values[handle], contents)
            self._saved[handle] = _summary(self.values[handle])


def _is_frame(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and issubclass(type(value), (pandas.DataFrame, pandas.Series))


def _contents(value: Any) -> Any:
    if isinstance(value, _SEQUENCES):
        return tuple(value)
    if isinstance(value, np.ndarray) or _is_frame(value):
        return value.copy()
    if tensors.is_dense_tensor(value):
        return tensors.contents(value)
    return tuple(chain.from_iterable((value if isinstance(value, dict) else vars(value)).items()))


def _summary(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return _checksum(value)
    if tensors.is_dense_tensor(value):
        return [*map(_checksum, tensors.arrays(value)), value.requires_grad]
    return _contents(value)


def _checksum(array: Any) -> tuple[object, ...]:
    plain = array.dtype.kind in "biufc" and array.flags.c_contiguous
    return array.shape, array.dtype, zlib.crc32(array.data if plain else array.tobytes())


def _is_as(value: Any, saved: Any) -> bool:
    if _is_frame(value):
        labels = all(a.identical(b) for a, b in zip(value.axes, saved.axes, strict=True))
        return labels and (value.ndim == 2 or value.name is saved.name) and value.equals(saved)
    now = _summary(value)
    if isinstance(value, np.ndarray) or tensors.is_dense_tensor(value):
        return bool(now == saved)
    return len(now) == len(saved) and all(map(operator.is_, now, saved))


def _refill(value: Any, contents: Any) -> None:
    if isinstance(value, _SEQUENCES):
        value.clear()
        (value.update if isinstance(value, set) else value.extend)(contents)
    elif isinstance(value, np.ndarray):
        if value.shape != contents.shape:
            value.shape = contents.shape
        if value.flags.writeable:
            value[...] = contents
    elif _is_frame(value):
        type(value).__init__(value, contents)
    elif tensors.is_dense_tensor(value):
        tensors.refill(value, *contents)
    else:
        items = dict(zip(contents[::2], contents[1::2], strict=True))
        if not isinstance(value, dict):  # The student's process must not replace a method.
            methods = {name for name in items if callable(getattr(type(value), name, None))}
            value = vars(value)
            items = {k: v for k, v in items.items() if k not in methods}
            items |= {name: value[name] for name in methods & value.keys()}
        value.clear()
        value.update(items)
