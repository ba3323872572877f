"""A test's own copy of the data, since the student may have changed theirs."""

import functools
import os
import pickle
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd


def dataset(
    source: str | os.PathLike[str] | Callable[..., Any],
    target: str | None = None,
    features: Sequence[str] | None = None,
    **options: Any,
) -> tuple[Any, Any]:
    """Fresh `(X, y)` from a CSV file, or from a scikit-learn loader such as `load_iris`.

    For a file, `target` names the label column, and `features` defaults to all the others.
    `options` go to `pd.read_csv`, so that the test reads it just as the notebook does. The data are
    read once for the whole class.
    """
    if callable(source):
        X, y = _load(source)
    else:
        stat = os.stat(source)
        version = stat.st_mtime_ns, stat.st_size
        # Pickled, since options may hold lists, which a cache can't take as keys.
        X, y = _read(os.path.abspath(source), version, pickle.dumps((target, features, options)))
    return X.copy(), None if y is None else y.copy()


@functools.lru_cache(maxsize=16)
def _load(loader: Callable[..., Any]) -> Any:
    return loader(return_X_y=True)


@functools.lru_cache(maxsize=16)
def _read(path: str, version: object, request: bytes) -> Any:
    target, features, options = pickle.loads(request)
    file, advice = os.path.basename(path), "Give checks.dataset the notebook's read_csv options."
    try:
        table = pd.read_csv(path, **options)
    except ValueError as error:
        raise ValueError(f"{file} can't be read: {str(error).strip()}. {advice}") from None
    names = [name for name in table if name != target] if features is None else list(features)
    for column in (target, *names):
        if column is not None and column not in table:
            raise ValueError(f"{file} has no column {column!r}, only {list(table)}. {advice}")
    if table.empty:
        raise ValueError(f"{file} has no rows.")
    if target is not None and (gaps := table[target].isna()).any():
        raise ValueError(f"{file} has no {target} in row {gaps.argmax() + 1}. Fill or remove it.")
    return table[names].copy(), None if target is None else table[target]
