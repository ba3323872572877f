"""The student's values as plain data. Decoding builds known types only, and never unpickles."""

import contextlib
import datetime
import sys
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from typing import Any

import msgspec
import numpy as np

from autograder.engine.worker.transfer import models

_ATOMS = frozenset({type(None), bool, float, str, bytes})
_COLLECTIONS: dict[str, Any] = {t.__name__: t for t in (list, tuple, set, frozenset, deque)}
_MAPPINGS: dict[str, Any] = {t.__name__: t for t in (dict, Counter, OrderedDict)}
_DEFAULTS: dict[str, Any] = {t.__name__: t for t in (int, float, str, list, set, dict)}
_FROM_TEXT: dict[type, Callable[[str], object]] = {
    complex: complex,
    Decimal: Decimal,
    Fraction: Fraction,
    datetime.date: datetime.date.fromisoformat,
    datetime.datetime: datetime.datetime.fromisoformat,
}


class _NotPlain(Exception):
    pass


def _refuse(value: object) -> Any:
    raise _NotPlain


def encode(value: object, refer: Callable[[object], Any]) -> bytes:
    """Encode a value. `refer` describes an object that has to stay in the student's process."""
    try:
        return msgspec.msgpack.encode(_flatten(value, refer))
    except (RecursionError, UnicodeEncodeError):
        return msgspec.msgpack.encode(["object", refer(value)])


def decode(data: bytes, stand_in: Callable[..., object]) -> Any:
    return _rebuild(msgspec.msgpack.decode(data), stand_in)


def _flatten(value: Any, refer: Callable[[object], Any]) -> Any:
    kind = type(value)
    if kind in _ATOMS or (kind is int and -(2**63) <= value < 2**63):
        return value

    def each(items: Any) -> list[Any]:
        return [_flatten(item, refer) for item in items]

    if kind in _COLLECTIONS.values():
        return [kind.__name__, each(value)]
    if kind in _MAPPINGS.values():
        return [kind.__name__, each(value), each(value.values())]
    if kind is defaultdict and value.default_factory in _DEFAULTS.values():
        return ["defaultdict", value.default_factory.__name__, _flatten(dict(value), refer)]
    if issubclass(kind, np.ndarray | np.generic) and not hasattr(kind, "mask"):
        array = np.asarray(value)
        if array.dtype.kind in "biufcmMSU" and array.dtype.itemsize:
            tag = "array" if issubclass(kind, np.ndarray) else "scalar"
            return [tag, array.dtype.str, array.shape, array.tobytes()]
        if array.dtype.kind in "OT":
            return ["objects", array.shape, each(array.flat)]
    # A subclass is taken at its plain value, whatever its operators claim.
    if issubclass(kind, int):
        return ["int", hex(int.__int__(value))]
    if issubclass(kind, float):
        return float.__float__(value)
    if issubclass(kind, str):
        return str.__str__(value)
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return ["record", kind.__name__, list(value._fields), each(value)]
    if kind in _FROM_TEXT:
        return ["text", kind.__name__, str(value)]
    if kind is range:
        return ["range", value.start, value.stop, value.step]
    if value is Ellipsis:
        return ["..."]
    return _flatten_library_value(value, each) or ["object", refer(value)]


def _flatten_library_value(value: Any, each: Callable[[Any], list[Any]]) -> list[Any] | None:
    kind = type(value)
    if "pandas" in sys.modules:
        from autograder.engine.worker.transfer import frames

        if parts := frames.take_apart(value):
            return ["pandas", each(parts)]
    if kind.__module__.startswith("scipy.sparse.") and hasattr(kind, "tocoo") and value.ndim == 2:
        coo = value.tocoo()
        is_array = kind.__name__.endswith("array")
        return ["sparse", is_array, value.format, coo.shape, each([coo.data, coo.row, coo.col])]
    if parts := models.take_apart(value):
        with contextlib.suppress(_NotPlain):
            return ["model", _flatten(parts, _refuse)]
    return None


def _rebuild(data: Any, stand_in: Callable[..., object]) -> Any:
    if type(data) is not list:
        return data

    def each(items: list[Any]) -> list[Any]:
        return [_rebuild(item, stand_in) for item in items]

    match data:
        case ["array" | "scalar" as tag, str(dtype), list(shape), bytes(content)]:
            array = np.frombuffer(content, dtype).reshape(shape).copy()
            return array if tag == "array" else array[()]
        case [str(name), list(items)] if name in _COLLECTIONS:
            return _COLLECTIONS[name](each(items))
        case [str(name), list(keys), list(values)] if name in _MAPPINGS:
            return _MAPPINGS[name](dict(zip(each(keys), each(values), strict=True)))
        case ["defaultdict", str(default), items]:
            return defaultdict(_DEFAULTS[default], _rebuild(items, stand_in))
        case ["objects", list(shape), list(items)]:
            return np.fromiter(each(items), object, len(items)).reshape(shape)
        case ["pandas", list(parts)]:
            from autograder.engine.worker.transfer import frames

            return frames.put_together(each(parts))
        case ["object", list(description)]:
            return stand_in(*description)
        case ["model", parts]:
            return models.put_together(*_rebuild(parts, stand_in))
        case ["sparse", bool(is_array), str(layout), list(shape), list(parts)]:
            sparse, (entries, rows, columns) = import_module("scipy.sparse"), each(parts)
            coo = sparse.coo_array if is_array else sparse.coo_matrix
            return coo((entries, (rows, columns)), shape=shape).asformat(layout)
        case ["record", str(name), list(fields), list(items)]:
            return namedtuple(name, fields, rename=True)(*each(items))
        case ["text", str(name), str(text)]:
            return {kind.__name__: parse for kind, parse in _FROM_TEXT.items()}[name](text)
        case ["int", str(digits)]:
            return int(digits, 16)
        case ["range", int(start), int(stop), int(step)]:
            return range(start, stop, step)
        case ["..."]:
            return ...
    raise ValueError("not a value that we encode")
