"""Arrays, frames, tensors, sparse matrices and lists of rows, read and written alike."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from autograder.checks.core.differences import native
from autograder.checks.core.torch_values import is_tensor
from autograder.checks.data import rows
from autograder.checks.data.rows import Array, Codes

FEWEST_ROWS = 4
# Of a table with more cells than this, only some columns are kept.
LARGEST_COPY = 1_000_000
_FEWEST_KEPT, _MOST_KEPT = 6, 24
_LONGEST_LIST, _MOST_MEMBERS = 100_000, 16
_PLAIN_CELLS = (str, int, float, np.generic)


@dataclass(eq=False)
class Table:
    """A copy of a table, with one row for each sample."""

    # A two-dimensional array, or a frame.
    copy: Any
    # A sparse matrix is kept as a few sums of each row.
    is_sparse: bool = False
    # For a part of a table: which columns it has, and how many the whole has.
    kept: list[int] | None = None
    full_width: int = 0

    @property
    def columns(self) -> list[int]:
        """Where its columns are in the whole table."""
        return self.kept or list(range(self.copy.shape[1]))

    @property
    def width(self) -> int:
        return self.full_width or int(self.copy.shape[1])

    @cached_property
    def cells(self) -> Array:
        return np.asarray(self.copy)

    @cached_property
    def codes(self) -> Codes:
        # At this width, a table equals its copy in a tensor.
        return rows.cell_codes(self.cells, np.float32)

    @cached_property
    def row_keys(self) -> Codes:
        return rows.row_keys(self.codes)

    @cached_property
    def fingerprint(self) -> str:
        ordered = rows.mix(np.add(self.row_keys, np.arange(len(self), dtype=np.uint64)))
        return f"{self.copy.shape} {ordered.sum()}"

    @cached_property
    def numbers(self) -> Array:
        """The cells as floats, with NaN for what is not a number."""
        if rows.is_numeric(self.cells):
            return self.cells.astype(float)
        columns = (pd.to_numeric(pd.Series(column), errors="coerce") for column in self.cells.T)
        return np.column_stack([column.to_numpy(float, na_value=np.nan) for column in columns])

    def __len__(self) -> int:
        return len(self.copy)

    def equals(self, other: "Table") -> bool:
        if type(self.copy) is not type(other.copy) or self.copy.shape != other.copy.shape:
            return False
        if isinstance(self.copy, pd.DataFrame):
            return bool(self.copy.equals(other.copy))
        return bool(self.copy.tobytes() == other.copy.tobytes())


def size_of(value: Any) -> tuple[int, int] | None:
    """Its rows and its cells, if it is a table."""
    if type(value) is list:
        if not FEWEST_ROWS <= len(value) <= _LONGEST_LIST:
            return None
        first = value[0]
        width = len(first) if type(first) is list else int(isinstance(first, _PLAIN_CELLS))
        return (len(value), len(value) * width) if width else None
    known = isinstance(value, np.ndarray | pd.DataFrame | pd.Series) or _is_polars(value)
    # A module's weights are tensors of a subclass, and hold no data.
    known = known or _is_jax(value) or (is_tensor(value) and type(value).__module__ == "torch")
    if not (known or _is_sparse(value)) or not value.shape or value.shape[0] < FEWEST_ROWS:
        return None
    return value.shape[0], int(value.nnz if _is_sparse(value) else np.prod(value.shape))


def read(value: Any) -> Table:
    """A copy of something that has a `size_of`."""
    value = rows.local(value)
    if isinstance(value, pd.DataFrame | pd.Series):
        return Table(pd.DataFrame(value, copy=True))
    if _is_sparse(value):
        weights = np.random.default_rng(0).normal(size=(value.shape[1], 3))
        return Table(np.asarray(value @ weights), is_sparse=True)
    if type(value) is list:
        return Table(pd.DataFrame(value))
    array = np.asarray(value)
    return Table(array.reshape(len(array), -1).copy())


def sketch(value: Any) -> Table:
    """As `read`, but of a large table only enough columns to know its rows by."""
    length, cells = size_of(value) or (1, 0)
    if cells <= LARGEST_COPY or _is_sparse(value):
        return read(value)
    count = min(max(LARGEST_COPY // length, _FEWEST_KEPT), _MOST_KEPT)
    return read_columns(value, _chosen_columns(cells // length, count))


def narrowed(table: Table) -> Table:
    """A whole table with the columns that a sketch would have, so that the two can be compared."""
    if table.kept or table.is_sparse or table.width <= _MOST_KEPT:
        return table
    part = read_columns(table.copy, _chosen_columns(table.width, _MOST_KEPT))
    vars(part)["fingerprint"] = table.fingerprint
    return part


def _chosen_columns(width: int, count: int) -> list[int]:
    """Both ends, where labels stand, and the middle, where an image has its subject."""
    outwards = sorted(range(width), key=lambda column: abs(column - width // 2))
    return sorted(list(dict.fromkeys([0, width - 1, *outwards]))[:count])


def read_columns(value: Any, columns: list[int]) -> Table:
    """A copy of these columns of a table, under their names or their positions."""
    if _is_polars(value) and len(value.shape) == 2:
        return Table(native(value[:, columns]), kept=columns, full_width=value.width)
    whole = pd.DataFrame(value) if type(value) is list else native(value)
    if isinstance(whole, pd.DataFrame):
        return Table(whole.iloc[:, columns].copy(), kept=columns, full_width=whole.shape[1])
    array = np.asarray(whole).reshape(len(whole), -1)
    part = pd.DataFrame(array[:, columns], columns=columns)
    return Table(part, kept=columns, full_width=array.shape[1])


def write(value: Any, positions: Array, columns: dict[int, Array]) -> Any:
    """Put new cells into these rows of a table, in place, so that its views see them too.

    It returns the table, which for JAX is a new one, since its arrays can't be changed.
    """
    if _is_jax(value):
        array = write(np.array(value), positions, columns)
        return value.at[positions].set(array[positions])
    if _is_sparse(value):
        if columns and value.format == "csr":
            rng = np.random.default_rng(0)
            for start, end in zip(
                value.indptr[positions], value.indptr[positions + 1], strict=True
            ):
                value.data[start:end] *= rng.integers(2, 6, end - start).astype(value.dtype)
        return value
    for column, cells in columns.items():
        if isinstance(value, pd.DataFrame | pd.Series):
            dtype = value.dtypes.iloc[column] if value.ndim == 2 else value.dtype
            place = (positions, column) if value.ndim == 2 else positions
            value.iloc[place] = pd.array(list(cells), dtype=dtype)
        elif type(value) is list:
            for position, cell in zip(positions, cells.tolist(), strict=True):
                holder, key = (
                    (value[position], column) if type(value[0]) is list else (value, position)
                )
                holder[key] = type(holder[key])(cell)
        elif _is_polars(value):
            _write_polars(value, positions, column, cells)
        elif is_tensor(value):
            within = np.unravel_index(column, value.shape[1:]) if value.ndim > 1 else ()
            value.detach()[(positions, *within)] = value.new_tensor(cells)
        else:
            _write_array(value, positions, column, cells)
    return value


def reordered(value: Any, order: Array) -> Any:
    """A copy of a table with its values in this order, under the same index."""
    columns = dict(enumerate(read(value).cells[order].T))
    return write(copy.deepcopy(value), np.arange(len(order)), columns)


def _write_polars(table: Any, positions: Array, column: int, cells: Array) -> None:
    is_frame = len(table.shape) == 2
    series = table.to_series(column) if is_frame else table
    # Gaps stay where they are, and NumPy can't tell Polars' nulls from its NaNs.
    present = np.flatnonzero(~pd.isna(cells))
    present = present[np.argsort(positions[present])]
    new = type(series)(cells[present].tolist(), strict=False).cast(series.dtype)
    series.scatter(positions[present], new)
    if is_frame:
        table.replace_column(column, series)


def _write_array(array: Array, positions: Array, column: int, cells: Array) -> None:
    # pandas hands out its own numbers as a view that is marked read-only.
    was_writeable, array.flags.writeable = array.flags.writeable, True
    within: Any = np.unravel_index(column, array.shape[1:]) if array.ndim > 1 else ()
    np.asarray(array)[(positions, *within)] = cells
    array.flags.writeable = was_writeable


def tables_in(value: Any, depth: int = 2) -> Iterator[Any]:
    """The value if it is a table, or else the tables in a small dict, tuple, list or data set."""
    if size_of(value):
        yield value
        return
    members = None
    if isinstance(value, dict | tuple | list):
        members = value.values() if isinstance(value, dict) else value
    elif type(value).__module__.startswith("torch.utils.data"):
        members, depth = vars(value).values(), depth + 1
    if depth and members is not None and len(members) <= 2 * _MOST_MEMBERS:
        for member in list(members):
            yield from tables_in(member, depth - 1)


def with_replaced(holder: Any, old: Any, new: Any, depth: int = 3) -> Any:
    """The holder with one table in place of another, wherever `tables_in` would find it."""
    if holder is old:
        return new
    if not depth or not any(each is old for each in tables_in(holder)):
        return holder
    if type(holder) is tuple:
        return tuple(with_replaced(each, old, new, depth - 1) for each in holder)
    if isinstance(holder, dict | list):
        for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
            holder[key] = with_replaced(holder[key], old, new, depth - 1)
    return holder


def _is_polars(value: Any) -> bool:
    kind = type(value)
    return kind.__module__.startswith("polars") and kind.__name__ in ("DataFrame", "Series")


def _is_jax(value: Any) -> bool:
    return type(value).__module__.startswith("jaxlib") and hasattr(value, "at")


def _is_sparse(value: Any) -> bool:
    return type(value).__module__.startswith("scipy.sparse") and hasattr(value, "tocsr")
