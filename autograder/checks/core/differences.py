"""Reading a student's value, and the sentences that say how it differs from the right one."""

import math
import numbers
import reprlib
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from autograder.checks.core.failure import NOT_ANSWERED, Wrong
from autograder.checks.core.torch_values import is_tensor, to_numpy

NUMBERS = (numbers.Number, np.bool_)
# Ranges and sparse matrices take no room until they are spelt out.
_MOST_CELLS = 10**8
# In characters: about two lines of a phone's screen.
_LONGEST_INPUT = 80
_SEQUENCES = (list, tuple, np.ndarray, pd.Series, pd.DataFrame, pd.Index)
_NUMERIC = {"integer", "floating", "mixed-integer-float", "boolean", "decimal"}


@dataclass(frozen=True)
class AnyOf:
    """Several right answers. It can stand wherever an expected value or a reference can."""

    options: tuple[Any, ...]


class Unusable(Wrong):
    """A reference can't be worked out, because the earlier answer that it builds on is broken."""


def options(expected: Any) -> tuple[Any, ...]:
    return expected.options if isinstance(expected, AnyOf) else (expected,)


def native(thing: Any) -> Any:
    """A tensor or a JAX array as NumPy's, and a Polars table as pandas'. Anything else stays."""
    if is_tensor(thing):
        return to_numpy(thing)
    library = type(thing).__module__.partition(".")[0]
    if library in ("jax", "jaxlib") and hasattr(thing, "__array__"):
        return np.asarray(thing, np.float32 if "bfloat" in str(thing.dtype) else None)
    if library == "polars" and type(thing).__name__ == "Series":
        return pd.Series(thing.to_numpy(), name=thing.name)
    if library == "polars" and type(thing).__name__ == "DataFrame":
        return pd.DataFrame({column.name: column.to_numpy() for column in thing})
    return thing


def show(thing: Any) -> str:
    """A short rendering for a message, however large or broken the thing is."""
    thing = native(thing)
    if isinstance(thing, np.datetime64 | np.timedelta64 | pd.Timestamp | pd.Timedelta):
        return str(thing)
    if isinstance(thing, np.generic):
        thing = thing.item()
    if isinstance(thing, float):
        return f"{thing:.7g}"
    if isinstance(thing, np.ndarray | pd.Series | pd.DataFrame):
        if thing.size > 24:
            return _by_shape(thing)
        thing = np.asarray(thing).tolist()
        return show(thing) if not isinstance(thing, list) else f"[{', '.join(map(show, thing))}]"
    if type(thing) in (list, tuple) and len(thing) <= 8:
        # Only one level deep, since a list can contain itself.
        items = (reprlib.repr(x) if _is_nested(x) else show(x) for x in thing)
        return ("[{}]" if type(thing) is list else "({})").format(", ".join(items))
    return reprlib.repr(thing)


def show_together(things: Iterable[Any]) -> list[str]:
    """Each as `show` gives it, but the longest arrays by their shape if all would fill a screen."""
    items = list(map(native, things))
    shown = list(map(show, items))
    for at in sorted(range(len(items)), key=lambda at: -len(shown[at])):
        if sum(map(len, shown)) > _LONGEST_INPUT and hasattr(items[at], "shape"):
            shown[at] = min(shown[at], _by_shape(items[at]), key=len)
    return shown


def _by_shape(array: Any) -> str:
    return f"<array of shape {array.shape}>"


def _is_nested(thing: Any) -> bool:
    return isinstance(thing, list | tuple) and any(isinstance(x, list | tuple) for x in thing)


def missing(actual: Any, name: str) -> Wrong | None:
    """A failure if the answer is still `...` or None."""
    if actual is ...:
        return Wrong(f"{name} is still `...`: fill it in.", NOT_ANSWERED)
    if actual is None:
        return Wrong(f"{name} is missing, or is None.", NOT_ANSWERED)
    return None


def wrong_type(actual: Any, wanted: str, name: str) -> Wrong:
    return Wrong(f"{name} should be {wanted}, not a {actual.__class__.__name__}.", "wrong type")


def is_sequence(thing: Any) -> bool:
    if isinstance(thing, range):
        return not thing[_MOST_CELLS:]
    return isinstance(thing, _SEQUENCES) and getattr(thing, "ndim", 1) > 0


def as_array(thing: Any) -> np.ndarray[Any, Any] | None:
    """The thing as an array, numeric where it holds only numbers; None if it is not a grid."""
    try:
        thing = _unwrapped(native(thing))
        if not (is_sequence(thing) or isinstance(thing, (*NUMBERS, np.generic, np.ndarray))):
            return None
        array = np.asarray(thing)
        if array.dtype.kind in "US":
            array = np.asarray(thing, dtype=object)  # NumPy turns [1, "a"] into ["1", "a"].
        if array.dtype == object and pd.api.types.infer_dtype(array.ravel()) in _NUMERIC:
            return np.where(pd.isna(array), np.nan, array).astype(float)
        return None if array.dtype.kind == "V" else array
    except (TypeError, ValueError, ArithmeticError):
        return None


def _unwrapped(thing: Any) -> Any:
    if isinstance(thing, pd.Series | pd.Index) and isinstance(thing.dtype, pd.DatetimeTZDtype):
        return thing.to_numpy("datetime64[ns]")
    if isinstance(thing, list | tuple) and thing and is_tensor(thing[0]):
        return list(map(native, thing))  # NumPy refuses one that has a graph.
    if isinstance(thing, (*_SEQUENCES, np.generic)):
        return thing
    if isinstance(thing, Fraction):
        return float(thing)
    if hasattr(thing, "toarray"):
        return thing.toarray() if math.prod(thing.shape) <= _MOST_CELLS else None
    # pandas' extension arrays, and stand-ins for tensors.
    return thing.tolist() if hasattr(thing, "tolist") else thing


def row_order(table: Any) -> Any:
    """An order for the rows of an array or frame that depends only on what they hold."""
    flat = table.reshape(len(table), -1) if isinstance(table, np.ndarray) else table
    frame = pd.DataFrame(flat).infer_objects()

    def key(position: int) -> Any:
        column: Any = as_array(frame.iloc[:, position])
        if column.dtype.kind == "f":
            return column.astype(np.float32).round(6)  # Rounding noise must not decide the order.
        if column.dtype == object:
            return pd.factorize(frame.iloc[:, position].astype(str), sort=True)[0]
        return column

    # Two columns usually settle it, and sorting by the rest is most of the work.
    keys = [key(position) for position in range(min(2, frame.shape[1]))]
    order = np.lexsort(keys[::-1])
    in_order = (column[order] for column in keys)
    if np.all([(c[1:] == c[:-1]) | pd.isna(c[1:]) for c in in_order], axis=0).any():
        return np.lexsort([key(position) for position in range(frame.shape[1])][::-1])
    return order


def wrong_labels(actual: Any, expected: Any, kind: str, name: str) -> Wrong | None:
    mine, theirs = set(actual), set(expected)
    if lacking := [label for label in expected if label not in mine]:
        return Wrong(f"{name} lacks the {kind} {show(lacking[0])}.", "wrong shape")
    if extra := [label for label in actual if label not in theirs]:
        return Wrong(f"{name} should not have the {kind} {show(extra[0])}.", "wrong shape")
    if len(actual) != len(expected):
        message = f"{name} has {len(actual)} {kind}s, but should have {len(expected)}."
        return Wrong(message, "wrong shape")
    return None


def unequal(actual: Any, expected: Any, name: str) -> Wrong:
    return Wrong(f"{name} is {show(actual)}, but should be {show(expected)}.")


def differs(name: str, where: str, actual: Any, expected: Any, agree: Any) -> Wrong:
    """A failure that shows one differing entry, and counts the False entries of `agree`."""
    count = agree.size - np.count_nonzero(agree)
    tally = f" {count:,} of {agree.size:,} values differ." if count > 1 else ""
    return Wrong(f"{unequal(actual, expected, f'{name}[{where}]')}{tally}")
