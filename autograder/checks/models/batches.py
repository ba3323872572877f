"""A function of rows that learns from the very rows that it is asked about."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from autograder.checks.core.differences import as_array
from autograder.checks.core.failure import Wrong
from autograder.checks.core.torch_values import is_module
from autograder.checks.data import rows
from autograder.checks.data.rows import Array
from autograder.checks.models.predictors import output

_MOST_COLUMNS = 8


def learns_from_its_input(model: Any, X: Any, name: str) -> Wrong | None:
    """The failure for a function that ranks the rows `X` otherwise once more rows follow them.

    Rows are only added, and at the end, so every category and every earlier moment stays.
    """
    is_function = callable(model) and not (hasattr(model, "fit") or is_module(model))
    if not (is_function and isinstance(X, pd.DataFrame | np.ndarray) and X.ndim == 2):
        return None
    for first, more in () if _ignores_other_rows(model, X) else _trials(X):
        with contextlib.suppress(Exception):  # The function may refuse these rows.
            alone, among = _scores(model, first), _scores(model, rows.stack(first, more))[: len(X)]
            if not _is_reordered(alone, among):
                continue
            # A function that draws random numbers differs from call to call anyway.
            if all(np.array_equal(alone, _scores(model, first)) for _ in range(3)):
                return Wrong(
                    f"What {name} gives a row depends on the other rows in the call, so it learns "
                    "from the test rows as it scores them. Fill and scale with statistics that "
                    "were kept from the training rows.",
                    "it learns from the rows that it scores",
                )
    return None


def _ignores_other_rows(model: Any, X: Any) -> bool:
    """Whether no score moves at all under every trial at once, which settles it in two calls."""
    with contextlib.suppress(Exception):
        frame, count = pd.DataFrame(X), len(X)
        gaps = (np.arange(count)[:, None] + np.arange(frame.shape[1])) % 3 == 1
        first = pd.concat([frame, frame.mask(gaps)], ignore_index=True)
        more = frame.iloc[[0] * 4 * count].copy()
        for column, cells in frame.items():
            is_float = cells.dtype.kind == "f"
            far = 3 * cells.max() - 2 * cells.min() if is_float else cells.value_counts().index[-1]
            more[column] = pd.Series(far, more.index, cells.dtype)
        both = pd.concat([first, more], ignore_index=True)
        given = (each.to_numpy() if isinstance(X, np.ndarray) else each for each in (first, both))
        alone, among = (_scores(model, each) for each in given)
        return np.allclose(alone, among[: len(alone)], rtol=1e-9, atol=0)
    return False


def _trials(X: Any) -> Iterator[tuple[Any, Any]]:
    """Rows to score, and more to put after them. Gaps are rare, so some are made."""
    yield from ((X, more) for more in _more_rows(X))
    frame = pd.DataFrame(X)
    for column in frame.columns[:_MOST_COLUMNS]:
        cells = frame[column]
        first = frame.copy()
        first[column] = cells.mask(np.arange(len(X)) % 3 == 1)
        # The largest value, or the rarest category, becomes the median, the mean and the mode.
        counts = first[column].value_counts()
        if counts.empty:
            continue
        value = counts.index.max() if cells.dtype.kind == "f" else counts.index[-1]
        more = frame.iloc[np.repeat(np.flatnonzero(cells == value)[:1], 2 * len(X))]
        if isinstance(X, np.ndarray):
            yield first.to_numpy(), more.to_numpy()
        elif X.index.dtype.kind == "i":
            yield first, more.set_axis(X.index.max() + 1 + np.arange(len(more)))


def _more_rows(X: Any) -> Iterator[Any]:
    """Copies of a few rows, which move a mean, and then larger numbers, which move a range."""
    frame = pd.DataFrame(X)
    copies = frame.iloc[np.arange(len(X)) % 3]
    larger = copies.copy()
    for column in frame.select_dtypes("floating").columns[:1]:
        larger[column] += 2 * (frame[column].max() - frame[column].min())
    for more in (copies, larger):
        if isinstance(X, np.ndarray):
            yield more.to_numpy()
        elif X.index.dtype.kind == "i":  # A repeated index would upset a join.
            yield more.set_axis(X.index.max() + 1 + np.arange(len(more)))


def _scores(model: Any, X: Any) -> Array:
    """One number for each row. Anything else raises."""
    return np.asarray(as_array(output(model, X)), float).reshape(len(X))


def _is_reordered(before: Array, after: Array) -> bool:
    """Whether many rows have changed places, and not just a few that were tied."""
    gaps = [each[:, None] - each for each in (before, after)]
    swapped = (gaps[0] > 1e-4 * np.ptp(before)) & (gaps[1] < -1e-4 * np.ptp(after))
    return bool((swapped | swapped.T).any(axis=1).mean() > 0.1)
