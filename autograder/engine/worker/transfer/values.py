"""The student's values as plain data. Decoding builds known types only, and never unpickles."""

import contextlib
import datetime
import sys
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import msgspec
import numpy as np

from autograder.engine.worker.transfer import models, tensors
from autograder.engine.worker.transfer.shared import SharedValues, is_mutable_data

_ATOMS = frozenset({type(None), bool, float, str, bytes})
_COLLECTIONS: dict[str, Any] = {t.__name__: t for t in (list, tuple, set, frozenset, bytearray)}
_MAPPINGS: dict[str, Any] = {t.__name__: t for t in (dict, Counter, OrderedDict)}
_DEFAULTS: dict[str, Any] = {t.__name__: t for t in (int, float, str, list, set, dict)}
_FROM_TEXT: dict[type, Callable[[str], object]] = {
    complex: complex,
    Decimal: Decimal,
    Fraction: Fraction,
    type(Path()): Path,
    datetime.date: datetime.date.fromisoformat,
    datetime.time: datetime.time.fromisoformat,
    datetime.datetime: datetime.datetime.fromisoformat,
}
# Each is built from these attributes, in order.
_FROM_FIELDS: dict[type, tuple[str, ...]] = {
    range: ("start", "stop", "step"),
    slice: ("start", "stop", "step"),
    datetime.timedelta: ("days", "seconds", "microseconds"),
}


def _refuse(value: object) -> Any:
    raise TypeError("not plain data")


@dataclass(frozen=True)
class Encoder:
    """Encodes values. `refer` describes an object that has to stay in the student's process."""

    refer: Callable[[object], Any]
    # With this, a mutable value is sent once, and by its handle from then on.
    shared: SharedValues | None = None
    # Those of torch, jax and polars whose values the judge can build.
    libraries: Container[str] = ()
    with_models: bool = False
    # Gains "object" and "model" as such values are met.
    kinds: set[str] = field(default_factory=set)

    def encode(self, value: object) -> bytes:
        known = len(self.shared.values) if self.shared else 0
        try:
            return msgspec.msgpack.encode(self._flatten(value))
        except (RecursionError, UnicodeEncodeError):
            while self.shared and len(self.shared.values) > known:
                self.shared.remove(next(reversed(self.shared.values)))
            return msgspec.msgpack.encode(self._object(value))

    def _object(self, value: object) -> list[Any]:
        description = self.refer(value)
        self.kinds.add("object")
        return ["object", description]

    def _each(self, items: Iterable[Any]) -> list[Any]:
        return [self._flatten(item) for item in items]

    def _flatten(self, value: Any) -> Any:
        kind = type(value)
        if kind in _ATOMS or (kind is int and -(2**63) <= value < 2**63):
            return value
        if self.shared and (handle := self.shared.handles.get(id(value))):
            return ["same", handle]
        flat = self._array(value) or self._standard(value) or self._library(value)
        if flat is None:
            return self._object(value)
        if self.shared and is_mutable_data(value):
            self.shared.add(id(value), value)
            return ["new", id(value), flat]
        return flat

    def _array(self, value: Any) -> list[Any] | None:
        kind = type(value)
        if not issubclass(kind, np.ndarray | np.generic) or hasattr(kind, "mask"):
            return None
        array = np.asarray(value)
        if array.dtype.kind in "OT":
            return ["objects", array.shape, self._each(array.flat)]
        if array.dtype.kind not in "biufcmMSU":
            return None
        tag = "matrix" if kind is np.matrix else "array" if hasattr(kind, "dot") else "scalar"
        flat = [tag, array.dtype.str, array.shape, array.tobytes()]
        base = value.base if kind is np.ndarray and self.shared else None
        if self.shared and id(base) in self.shared.handles and isinstance(base, np.ndarray):
            place = value.ctypes.data - base.ctypes.data, value.strides, base.strides
            return ["view", self.shared.handles[id(base)], *place, flat]
        return flat

    def _standard(self, value: Any) -> list[Any] | None:
        kind = type(value)
        if kind in _COLLECTIONS.values():
            return [kind.__name__, self._each(value)]
        if kind in _MAPPINGS.values():
            return [kind.__name__, self._each(value), self._each(value.values())]
        if kind is deque:
            return ["deque", self._each(value), value.maxlen]
        if kind is defaultdict and value.default_factory in _DEFAULTS.values():
            return ["defaultdict", value.default_factory.__name__, self._flatten(dict(value))]
        # A subclass is taken at its plain value, whatever its operators claim.
        if issubclass(kind, int):
            return ["int", hex(int.__int__(value))]
        if issubclass(kind, float | str):
            return ["atom", (float.__float__ if issubclass(kind, float) else str.__str__)(value)]
        if issubclass(kind, tuple) and _is_bare_record(kind):
            return [
                "record",
                kind.__name__,
                list(value._fields),
                self._each(value),
                self.refer(kind),
            ]
        if kind in _FROM_TEXT:
            return ["text", kind.__name__, str(value)]
        if kind in _FROM_FIELDS:
            fields = (getattr(value, name) for name in _FROM_FIELDS[kind])
            return ["fields", kind.__name__, self._each(fields)]
        if issubclass(kind, np.dtype) and value.kind in "biufcmMSUO":
            return ["dtype", value.str]
        return ["..."] if value is Ellipsis else None

    def _library(self, value: Any) -> list[Any] | None:
        # Its parts are copies that nothing else holds.
        apart = replace(self, shared=None)
        with contextlib.suppress(Exception):  # Then it stays where it is.
            if "pandas" in sys.modules:
                from autograder.engine.worker.transfer import frames

                if parts := frames.take_apart(value):
                    return ["pandas", apart._each(parts), self.refer(value)]
            if parts := tensors.take_apart(value, self.libraries):
                return ["tensor", apart._each(parts), self.refer(value)]
            if type(value).__module__.startswith("scipy.sparse.") and value.ndim == 2:
                coo, is_array = value.tocoo(), type(value).__name__.endswith("array")
                entries = apart._each([coo.data, coo.row, coo.col])
                return ["sparse", is_array, value.format, coo.shape, entries]
            if self.with_models and (parts := models.take_apart(value)):
                flat = replace(apart, refer=_refuse)._flatten(parts)
                self.kinds.add("model")
                return ["model", flat]
        return None


def _is_bare_record(kind: type) -> bool:
    """Whether it is a named tuple with no method or property of its own."""
    own = {name for base in kind.__mro__[:-2] for name in vars(base) if name[0] != "_"}
    return hasattr(kind, "_asdict") and own == set(getattr(kind, "_fields", "?"))


# By the class of a named tuple's copy: the class that a test should take it for.
RECORD_CLASSES: WeakKeyDictionary[type, type] = WeakKeyDictionary()


@lru_cache(maxsize=64)
def _record(name: str, fields: tuple[str, ...], original: Any) -> Any:
    RECORD_CLASSES[kind := namedtuple(name, fields, rename=True)] = original
    return kind


@dataclass(frozen=True)
class Decoder:
    """Decodes what an `Encoder` made, or raises. `stand_in` is given what `refer` returned."""

    stand_in: Callable[[Any], object]
    shared: SharedValues | None = None
    libraries: Container[str] = ()
    # Links a computed tensor to its original, which is given as by `refer`.
    attach: Callable[[Any, Any], Any] = lambda tensor, original: tensor
    class_named: Callable[[Any], Any] = lambda description: tuple

    def decode(self, data: bytes) -> Any:
        return self._rebuild(msgspec.msgpack.decode(data))

    def _each(self, items: list[Any]) -> list[Any]:
        return [self._rebuild(item) for item in items]

    def _rebuild(self, data: Any) -> Any:
        if type(data) is not list:
            return data
        match data:
            case ["same", int(handle)] if self.shared:
                return self.shared.values[handle]
            case ["new", int(handle), flat] if self.shared and handle > 0:
                if is_mutable_data(value := self._rebuild(flat)) and flat[0] != "same":
                    self.shared.add(handle, value)
                return value
            case ["object", description]:
                return self.stand_in(description)
            case ["pandas" | "tensor" as tag, list(parts), description]:
                try:
                    return self._library(tag, self._each(parts), description)
                except Exception:  # Such as a column of a type that only the student has.
                    return self.stand_in(description)
            case ["array" | "scalar" | "matrix" | "view" | "objects" | "sparse", *_]:
                return self._array(data)
            case ["model", parts]:
                return models.put_together(*self._rebuild(parts))
        return self._standard(data)

    def _library(self, tag: str, parts: list[Any], description: Any) -> Any:
        if tag == "tensor":
            return tensors.put_together(
                parts, self.libraries, lambda tensor: self.attach(tensor, description)
            )
        from autograder.engine.worker.transfer import frames

        return frames.put_together(parts)

    def _array(self, data: list[Any]) -> Any:
        match data:
            case [tag, str(dtype), list(shape), bytes(content)]:
                array = np.frombuffer(content, dtype).reshape(shape).copy()
                if tag == "matrix":
                    return array.view(np.matrix)
                return array if tag == "array" else array[()]
            case ["view", int(handle), int(offset), list(strides), list(layout), flat]:
                copy, base = self._array(flat), self._rebuild(["same", handle])
                alike = base.flags.c_contiguous and base.strides == tuple(layout)
                if not alike or base.dtype.hasobject or copy.dtype.hasobject:
                    return copy
                # NumPy refuses a view that reaches outside its buffer.
                return np.ndarray(copy.shape, copy.dtype, base, offset, strides)
            case ["objects", list(shape), list(items)]:
                return np.fromiter(self._each(items), object, len(items)).reshape(shape).copy()
            case ["sparse", bool(is_array), str(layout), list(shape), list(parts)]:
                sparse, (entries, rows, columns) = import_module("scipy.sparse"), self._each(parts)
                coo = sparse.coo_array if is_array else sparse.coo_matrix
                return coo((entries, (rows, columns)), shape=shape).asformat(layout)
        raise ValueError("not an array that we encode")

    def _standard(self, data: list[Any]) -> Any:
        each = self._each
        match data:
            case [str(name), list(items)] if name in _COLLECTIONS:
                return _COLLECTIONS[name](each(items))
            case [str(name), list(keys), list(values)] if name in _MAPPINGS:
                return _MAPPINGS[name](dict(zip(each(keys), each(values), strict=True)))
            case ["deque", list(items), longest]:
                return deque(each(items), longest)
            case ["defaultdict", str(default), items]:
                return defaultdict(_DEFAULTS[default], self._rebuild(items))
            case ["record", str(name), list(fields), list(items), description]:
                return _record(name, tuple(fields), self.class_named(description))(*each(items))
            case ["text", str(name), str(text)]:
                return {kind.__name__: parse for kind, parse in _FROM_TEXT.items()}[name](text)
            case ["fields", str(name), list(fields)]:
                return {kind.__name__: kind for kind in _FROM_FIELDS}[name](*each(fields))
            case ["int", str(digits)]:
                return int(digits, 16)
            case ["atom", float() | str() as atom]:
                return atom
            case ["dtype", str(name)]:
                return np.dtype(name)
            case ["..."]:
                return ...
        raise ValueError("not a value that we encode")
