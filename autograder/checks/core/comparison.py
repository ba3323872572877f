"""Where two values first differ: missing, then type, then shape, then value."""

import datetime
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from autograder.checks.core.differences import (
    NUMBERS,
    AnyOf,
    as_array,
    differs,
    is_sequence,
    missing,
    native,
    row_order,
    show,
    unequal,
    wrong_labels,
    wrong_type,
)
from autograder.checks.core.failure import Wrong

RTOL = 1e-5
ATOL = 1e-8


@dataclass(frozen=True)
class Comparison:
    """How closely values must agree. `checks.value` explains the fields."""

    rtol: float | None = None
    atol: float = ATOL
    ordered: bool | None = None

    def difference(self, actual: Any, expected: Any, name: str) -> Wrong | None:
        """The first way in which `actual` is not `expected`, or None."""
        if isinstance(expected, AnyOf):
            found = [self.difference(actual, option, name) for option in expected.options]
            return found[0] if all(found) else None
        actual, expected = native(actual), native(expected)
        if expected is None:
            return None if actual is None else unequal(actual, expected, name)
        if absent := missing(actual, name):
            return absent
        if self.ordered is False and isinstance(actual, Set):
            actual = list(actual)
        if isinstance(expected, pd.DataFrame | pd.Series):
            return self._labelled(actual, expected, name)
        if isinstance(expected, Mapping):
            return self._mapping(actual, expected, name)
        if isinstance(expected, Set):
            return _set_difference(actual, expected, name)
        if hasattr(expected, "tocsr") and hasattr(type(actual), "tocsr"):
            return self._sparse(actual.tocsr(), expected.tocsr(), name)
        if isinstance(expected, NUMBERS):
            return self._number(actual, expected, name)
        grid = as_array(expected)
        if isinstance(expected, list | tuple) and (grid is None or not _is_table(grid)):
            return self._items(actual, expected, name)
        if grid is not None and grid.ndim:
            return self._array(actual, grid, name)
        if grid is not None and isinstance(expected, np.ndarray):
            return self.difference(actual, grid[()], name)
        return None if _same(actual, expected) else unequal(actual, expected, name)

    def _number(self, actual: Any, expected: Any, name: str) -> Wrong | None:
        if type(actual) is type(expected) is int and self._is_default():
            return None if actual == expected else unequal(actual, expected, name)
        array, wanted = as_array(actual), as_array(expected)
        if array is not None and array.size != 1:
            return Wrong(
                f"{name} should be one number, but has shape {array.shape}.", "wrong shape"
            )
        if array is None or not _is_numeric(array):
            return wrong_type(actual, "a number", name)
        if wanted is not None and self._agree(array.reshape(1), wanted.reshape(1)).all():
            return None
        return unequal(array.item(), expected, name)

    def _array(self, actual: Any, expected: np.ndarray[Any, Any], name: str) -> Wrong | None:
        array = as_array(actual)
        if array is None or not array.ndim:
            return wrong_type(actual, f"an array of shape {expected.shape}", name)
        if _is_numeric(expected) and array.size and not _is_numeric(array):
            return Wrong(f"{name} should hold only numbers.", "wrong type")
        if array.shape != expected.shape:
            return self._wrong_shape(array, expected, name)
        agree = self._agree(array, expected)
        if agree.all():
            return None
        if self.ordered is False:
            if self._agree(array[row_order(array)], expected[row_order(expected)]).all():
                return None
            return Wrong(f"{name} does not hold the right rows, in any order.")
        first = np.unravel_index(agree.argmin(), agree.shape)
        return differs(name, ", ".join(map(str, first)), array[first], expected[first], agree)

    def _wrong_shape(self, array: Any, expected: Any, name: str) -> Wrong:
        message = f"{name} has shape {array.shape}, but should have shape {expected.shape}."
        if array.T.shape == expected.shape and self._agree(array.T, expected).all():
            return Wrong(f"{message} Its rows and columns are swapped.", "transposed")
        return Wrong(message, "wrong shape")

    def _agree(self, actual: Any, expected: Any) -> Any:
        """Whether two arrays of one shape agree, element by element."""
        if _is_numeric(actual) and _is_numeric(expected):
            return self._close(actual, expected)
        if actual.dtype.kind == expected.dtype.kind and actual.dtype.kind in "mM":
            return (actual == expected) | (np.isnat(actual) & np.isnat(expected))
        if expected.ndim == 2 and 0 < expected.shape[1] < len(expected):
            # Each column of a mixed table has one type, so it can be compared all at once.
            columns = zip(actual.T, expected.T, strict=True)
            return np.column_stack([self._agree(as_array(a), as_array(e)) for a, e in columns])
        absent, wanted_absent = pd.isna(actual), pd.isna(expected)
        agree, both = absent & wanted_absent, ~absent & ~wanted_absent
        mine, theirs = actual[both], expected[both]
        if _is_text(mine) and _is_text(theirs):
            agree[both] = np.frompyfunc(str.__eq__, 2, 1)(theirs, mine)
        else:
            agree[both] = list(map(self._alike, mine, theirs))
        return agree

    def _alike(self, actual: Any, expected: Any) -> bool:
        if isinstance(expected, str | datetime.date):
            return _same(actual, expected)
        return not self.difference(actual, expected, "")

    def _is_default(self) -> bool:
        return self.rtol is None and np.ndim(self.atol) == 0 and self.atol == ATOL

    def _close(self, actual: Any, expected: Any) -> Any:
        if {actual.dtype.kind, expected.dtype.kind} <= set("iub") and self._is_default():
            return actual == expected
        wide = np.result_type(actual, expected, float)
        mine, theirs = actual.astype(wide, copy=False), expected.astype(wide, copy=False)
        size = np.where(np.isfinite(theirs), np.abs(theirs), 0)
        slack = (RTOL if self.rtol is None else self.rtol) * size
        if self.rtol is None and np.float32 in (actual.dtype, expected.dtype):
            # Rounding follows the largest entries, so it swamps those near zero.
            slack += 4 * np.finfo(np.float32).eps * size.max(initial=0)
        if self.rtol is None and expected.dtype.kind in "iub":
            slack = np.minimum(slack, 0.25)  # A count that is off by one is wrong at any size.
        with np.errstate(invalid="ignore", over="ignore"):
            near = np.abs(mine - theirs) <= slack + self.atol
        return near | (mine == theirs) | (np.isnan(mine) & np.isnan(theirs))

    def _sparse(self, actual: Any, expected: Any, name: str) -> Wrong | None:
        if actual.shape != expected.shape:
            message = f"{name} has shape {actual.shape}, but should have shape {expected.shape}."
            return Wrong(message, "wrong shape")
        rows, columns = (actual != expected).nonzero()
        if not len(rows):
            return None
        mine, theirs = (np.asarray(matrix[rows, columns]).ravel() for matrix in (actual, expected))
        agree = self._agree(mine, theirs)
        at = agree.argmin()
        where = f"{name}[{rows[at]}, {columns[at]}]"
        return None if agree.all() else unequal(mine[at], theirs[at], where)

    def _items(self, actual: Any, expected: Any, name: str) -> Wrong | None:
        if not is_sequence(actual):
            return wrong_type(actual, f"a sequence of {len(expected)} items", name)
        if len(actual) != len(expected):
            message = f"{name} has {len(actual)} items, but should have {len(expected)}."
            return Wrong(message, "wrong shape")
        items = list(actual.to_numpy() if isinstance(actual, pd.DataFrame) else actual)
        if self.ordered is False:
            for wanted in expected:
                fits = (i for i, item in enumerate(items) if not self.difference(item, wanted, ""))
                if (at := next(fits, None)) is None:
                    return Wrong(f"{name} lacks {show(wanted)}.")
                del items[at]
            return None
        return self._first((items[i], item, f"{name}[{i}]") for i, item in enumerate(expected))

    def _mapping(self, actual: Any, expected: Mapping[Any, Any], name: str) -> Wrong | None:
        if not isinstance(actual, Mapping | pd.Series):
            return wrong_type(actual, "a dict", name)
        if wrong := wrong_labels(list(actual.keys()), list(expected), "key", name):
            return wrong
        mine, theirs = [actual[key] for key in expected], list(expected.values())
        if len({type(item) for item in theirs}) == 1 and isinstance(theirs[0], (*NUMBERS, str)):
            # All at once, since a dict of counts can be large.
            found = as_array(mine)
            if found is not None and found.ndim == 1:
                return self._column(pd.Series(found, list(expected)), pd.Series(theirs), name)
        names = (f"{name}[{show(key)}]" for key in expected)
        return self._first(zip(mine, theirs, names, strict=True))

    def _labelled(self, actual: Any, expected: Any, name: str) -> Wrong | None:
        kind = pd.DataFrame if expected.ndim == 2 else pd.Series
        if isinstance(actual, Mapping):
            try:
                actual = kind(actual)
            except (TypeError, ValueError):
                return wrong_type(actual, f"a {kind.__name__}", name)
        if not isinstance(actual, kind):
            return self.difference(actual, as_array(expected), name)
        if expected.ndim == 2 and _has_labels(actual.columns, expected.columns):
            if wrong := wrong_labels(actual.columns, expected.columns, "column", name):
                return wrong
            if expected.columns.is_unique:
                actual = actual[expected.columns]
        if _has_labels(actual.index, expected.index) and not actual.index.equals(expected.index):
            if wrong := wrong_labels(actual.index, expected.index, "row", name):
                return wrong
            if self.ordered or not expected.index.is_unique:
                return Wrong(f"{name} has its rows in the wrong order.", "wrong order")
            actual = actual.reindex(expected.index)
        if actual.shape != expected.shape:
            return self._wrong_shape(as_array(actual), as_array(expected), name)
        if self.ordered is False and not _has_labels(actual.index, expected.index):
            actual, expected = actual.iloc[row_order(actual)], expected.iloc[row_order(expected)]
        if expected.ndim == 1:
            return self._column(actual, expected, name)
        found = (
            self._column(actual.iloc[:, i], expected.iloc[:, i], f"{name}[{show(label)}]")
            for i, label in enumerate(expected.columns)
        )
        return next(filter(None, found), None)

    def _column(self, actual: Any, expected: Any, name: str) -> Wrong | None:
        agree = self._agree(as_array(actual), as_array(expected))
        if agree.all():
            return None
        at = agree.argmin()
        return differs(name, show(actual.index[at]), actual.iloc[at], expected.iloc[at], agree)

    def _first(self, parts: Iterable[tuple[Any, Any, str]]) -> Wrong | None:
        return next(filter(None, (self.difference(*part) for part in parts)), None)


def _is_numeric(array: Any) -> bool:
    return array.dtype.kind in "biufc"


def _is_text(array: Any) -> bool:
    return bool(pd.api.types.infer_dtype(array.ravel()) == "string")


def _is_table(array: Any) -> bool:
    """Whether a list is better compared as an array than item by item."""
    return _is_numeric(array) or _is_text(array) or len(array) > 1000


def _same(actual: Any, expected: Any) -> bool:
    # Only the expected value is asked, since the student's may claim to equal anything.
    plain = str(expected) if isinstance(expected, np.str_) else expected
    return actual is expected or plain.__eq__(actual) is True


def _has_labels(actual: Any, expected: Any) -> bool:
    """Whether both axes say what their entries are, and do not only number them."""
    numbered = actual.name is None and actual.equals(pd.RangeIndex(len(actual)))
    if numbered and not (expected.dtype.kind in "iu" and expected.isin(actual).all()):
        return False
    return expected.name is not None or expected.dtype.kind not in "iu"


def _set_difference(actual: Any, expected: Set[Any], name: str) -> Wrong | None:
    try:
        if isinstance(actual, Set) or is_sequence(actual):
            return wrong_labels(list(actual), sorted(expected, key=repr), "item", name)
    except TypeError:  # Items that no set could hold.
        pass
    return wrong_type(actual, "a set", name)
