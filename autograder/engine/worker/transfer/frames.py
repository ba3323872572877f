"""pandas objects as simpler values, for `values` to encode, and back."""

from typing import Any

import numpy as np
import pandas as pd


def take_apart(value: Any) -> list[Any] | None:
    kind = type(value)
    if issubclass(kind, pd.DataFrame):
        columns = [_contents(column) for _, column in value.items()]
        return ["frame", value.index, value.columns, columns]
    if issubclass(kind, pd.Series):
        return ["series", value.index, value.name, _contents(value)]
    if kind is pd.RangeIndex:
        return ["range", range(value.start, value.stop, value.step), value.name]
    if kind is pd.MultiIndex:
        return ["levels", [value.get_level_values(level) for level in range(value.nlevels)]]
    if issubclass(kind, pd.Index):
        return ["index", _contents(value), value.name, getattr(value, "freqstr", None)]
    if kind is pd.Categorical:
        return ["categories", value.codes, value.categories, bool(value.ordered)]
    if issubclass(kind, pd.api.extensions.ExtensionArray):
        return ["extension", list(value), str(value.dtype)]
    return _take_apart_scalar(value)


def _take_apart_scalar(value: Any) -> list[Any] | None:
    if value is pd.NA or value is pd.NaT:
        return ["missing", value is pd.NA]
    kind = type(value)
    if kind is pd.Timestamp:
        return ["timestamp", value.isoformat()]
    if kind is pd.Timedelta:
        return ["timedelta", value.to_timedelta64()]
    if kind is pd.Period:
        return ["period", value.ordinal, value.freqstr]
    if kind is pd.Interval:
        return ["interval", value.left, value.right, value.closed]
    return None


def _contents(column: Any) -> Any:
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def _dtype(contents: Any) -> Any:
    """The dtype to insist on, or pandas would convert an object column of text or dates."""
    return object if contents.dtype == object else None


def put_together(parts: list[Any]) -> Any:
    match parts:
        case ["frame", index, labels, columns]:
            data = {
                position: pd.Series(each, dtype=object) if _dtype(each) else each
                for position, each in enumerate(columns)
            }
            frame = pd.DataFrame(data, index=pd.RangeIndex(len(index)))
            frame.index, frame.columns = index, labels
            return frame
        case ["series", index, name, contents]:
            return pd.Series(contents, index, _dtype(contents), name, copy=False)
        case ["range", positions, name]:
            return pd.RangeIndex.from_range(positions, name)
        case ["levels", levels]:
            return pd.MultiIndex.from_arrays(levels)
        case ["index", contents, name, frequency]:
            index = pd.Index(contents, _dtype(contents), name=name, tupleize_cols=False)
            if frequency and not isinstance(index, pd.PeriodIndex):
                index.freq = frequency
            return index
        case ["categories", codes, categories, ordered]:
            return pd.Categorical.from_codes(codes, categories, ordered)
        case ["extension", items, str(dtype)]:
            return pd.array(items, dtype)
        case ["missing", is_na]:
            return pd.NA if is_na else pd.NaT
        case ["timestamp", str(text)]:
            return pd.Timestamp(text)
        case ["timedelta", length]:
            return pd.Timedelta(length)
        case ["period", int(ordinal), str(frequency)]:
            return pd.Period(ordinal=ordinal, freq=frequency)
        case ["interval", left, right, str(closed)]:
            return pd.Interval(left, right, closed)
    raise ValueError("not a pandas value that we encode")
