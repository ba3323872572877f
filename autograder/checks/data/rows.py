"""Tables as codes, so that rows can be compared whatever their container, dtype or order."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from autograder.checks.core.differences import as_array, native, wrong_type
from autograder.checks.core.failure import Wrong
from autograder.checks.core.student_process import run_in_student_process
from autograder.checks.core.values import require

Array = NDArray[Any]
Codes = NDArray[np.uint64]
_BLOCK = 16384
_NUMBERS = (float, int, np.number, np.bool_)


def local(thing: Any) -> Any:
    """As `native`, even for a table of a library that only the student's process has loaded."""
    is_stand_in = hasattr(type(thing), "_apply_remotely")
    copy = run_in_student_process(_native_copy, thing) if is_stand_in else None
    return native(thing) if copy is None else copy


def _native_copy(thing: Any) -> Any:
    return None if (copy := native(thing)) is thing else copy


def grid(thing: Any, name: str) -> Array:
    """The thing as a two-dimensional array with one row for each sample."""
    require(thing, name)
    array = as_array(local(thing))
    if array is None or not array.ndim:
        raise wrong_type(thing, "an array, a data frame or a list of rows", name)
    if not array.size:
        raise Wrong(f"{name} is empty.", "wrong shape")
    return array.reshape(len(array), -1)


def column(thing: Any, name: str) -> Array:
    """Labels or predictions as an array: flat, unless there really are several for each row."""
    table = grid(thing, name)
    if not is_numeric(table) and pd.api.types.infer_dtype(table.ravel(), skipna=False) != "string":
        raise Wrong(f"{name} should hold only numbers, or only text.", "wrong type")
    return table[:, 0] if table.shape[1] == 1 else table


def is_numeric(table: Array) -> bool:
    return table.dtype.kind in "biuf"


def count(table: Any, name: str) -> int:
    """How many rows it has, without copying a large table to find out."""
    sized = isinstance(table, np.ndarray | pd.DataFrame) or hasattr(table, "tocsr")
    return int((sized and table.ndim and table.shape[0]) or len(grid(table, name)))


def aligned(tables: Sequence[Any]) -> list[Any]:
    """The tables, with frames that have just the first one's columns put in its order."""
    tables = list(map(local, tables))
    first = tables[0]

    def alike(table: Any) -> bool:
        both_frames = isinstance(first, pd.DataFrame) and isinstance(table, pd.DataFrame)
        return both_frames and table.shape[1] == first.shape[1]

    return [select(table, first.columns) if alike(table) else table for table in tables]


def select(table: Any, names: Any) -> Any:
    """The named columns of a frame that has them all. Anything else comes back as it is."""
    if not isinstance(table, pd.DataFrame):
        return table
    have, want = table.columns.tolist(), names.tolist()
    return table[want] if have != want and set(want) <= set(have) else table


def stack(first: Any, second: Any) -> Any:
    """The rows of both, in the first one's kind of container."""
    if first is None:
        return None
    first, second = local(first), local(second)
    try:
        if hasattr(first, "tocsr"):
            from scipy.sparse import vstack

            return vstack([first, second]).tocsr()
        if isinstance(first, pd.DataFrame | pd.Series) and type(first) is type(second):
            return pd.concat([first, second])
        return np.concatenate([first, second])
    except (TypeError, ValueError, pd.errors.InvalidIndexError):
        raise Wrong("Your training and test sets have different columns.", "wrong shape") from None


def widths(*tables: Array) -> list[type[np.floating[Any]]]:
    """The float widths to try, finest first. A list hides the width that it came from."""
    half = any(table.dtype == np.float16 for table in tables)
    return [np.float64, np.float32, *([np.float16] if half else [])]


def cell_codes(table: Array, width: type[np.floating[Any]]) -> Codes:
    """A well-mixed code for each cell. Equal values, at this float width, get equal codes."""
    codes = np.empty(table.shape, np.uint64)
    # Blocks that fit the processor's cache are several times faster than one pass.
    step = max(1, _BLOCK // table.shape[1])
    code = _number_codes if is_numeric(table) else _any_codes
    for start in range(0, len(table), step):
        codes[start : start + step] = code(table[start : start + step], width)
    return codes


def _number_codes(cells: Array, width: type[np.floating[Any]]) -> Codes:
    with np.errstate(over="ignore"):
        # Adding zero turns -0.0 into 0.0.
        numbers = np.add(cells.astype(width, copy=False), 0.0, dtype=np.float64)
    numbers[np.isnan(numbers)] = np.nan
    return mix(numbers.view(np.uint64))


def _any_codes(block: Array, width: type[np.floating[Any]]) -> Codes:
    """Codes for numbers and text."""
    # Each cell is coded by its own type, since one part may lack a column's only text.
    cells = block.ravel() if block.dtype == object else pd.Series(block.ravel()).to_numpy(object)
    numeric = np.fromiter(map(isinstance, cells, repeat(_NUMBERS)), bool, len(cells))
    numbers = np.full(len(cells), np.nan)
    numbers[numeric] = cells[numeric]
    codes, text = _number_codes(numbers, width), ~(numeric | pd.isna(cells))
    words = np.array(list(map(str, cells[text])), dtype=object)
    codes[text] = pd.util.hash_array(words, categorize=False)
    return codes.reshape(block.shape)


def mix(codes: Codes) -> Codes:
    """Scramble codes with SplitMix64's finaliser, so that equal sums mean equal multisets."""
    codes = codes + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        codes ^= codes >> np.uint64(shift)
        codes *= np.uint64(factor)
    codes ^= codes >> np.uint64(31)
    return codes


def row_keys(codes: Codes) -> Codes:
    """One code for each row, which depends on the order of its cells."""
    return mix(codes @ (mix(np.arange(codes.shape[1], dtype=np.uint64)) | np.uint64(1)))


def loose_keys(codes: Codes) -> Codes:
    """One code for each row, whatever the order of its cells."""
    return mix(codes.sum(axis=1))


def column_order(mine: Codes, theirs: Codes, tags: tuple[Any, Any] = (0, 0)) -> Array | None:
    """How to reorder my columns into theirs, or None unless both hold the same rows.

    `tags` are further codes for each side's rows, which tell apart columns that look alike.
    """
    ours, others = _column_keys(mine, tags[0]), _column_keys(theirs, tags[1])
    if not same(ours, others):
        return None
    order = np.empty(len(ours), dtype=int)
    order[np.argsort(others, kind="stable")] = np.argsort(ours, kind="stable")
    return order


def _column_keys(codes: Codes, tags: Any) -> Codes:
    """One code for each column, whatever the order of the rows and of the other columns."""
    keys = np.zeros(codes.shape[1], np.uint64)
    for _ in range(codes.shape[1]):
        known = len(np.unique(keys))
        keys = mix(mix(codes ^ mix(loose_keys(mix(codes ^ keys)) + tags)[:, None]).sum(axis=0))
        # Columns that are now told apart may tell others apart in turn.
        if len(np.unique(keys)) in (known, len(keys)):
            break
    return keys


def same(mine: Codes, theirs: Codes) -> bool:
    """Whether both hold the same keys, equally often."""
    return len(mine) == len(theirs) and bool(mine.sum() == theirs.sum())


def same_rows(mine: Sequence[Array], theirs: Sequence[Array]) -> bool:
    """Whether two sets of tables, laid side by side, hold the same rows in any order."""
    return any(
        same(
            *(row_keys(np.hstack([cell_codes(t, width) for t in side])) for side in (mine, theirs))
        )
        for width in widths(*mine, *theirs)
    )


def surplus(mine: Codes, theirs: Codes) -> int:
    """How many of my keys are left once each of theirs has cancelled one."""
    keys, inverse = np.unique(np.concatenate([mine, theirs]), return_inverse=True)
    counts = np.bincount(inverse, np.repeat([1, -1], [len(mine), len(theirs)]), len(keys))
    return int(counts[counts > 0].sum())
