"""A test's own copy of the data, since the student may have changed theirs."""

import functools
import os
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd


def dataset(
    source: str | os.PathLike[str] | Callable[..., Any],
    target: str | None = None,
    features: Sequence[str] | None = None,
) -> tuple[Any, Any]:
    """Fresh `(X, y)` from a CSV file, or from a scikit-learn loader such as `load_iris`.

    For a file, `target` names the label column, and `features` defaults to all the others.
    The data are read once for the whole class.
    """
    if callable(source):
        X, y = _load(source)
    else:
        stat = os.stat(source)
        version = stat.st_mtime_ns, stat.st_size
        X, y = _read(os.path.abspath(source), version, target, features and tuple(features))
    return X.copy(), None if y is None else y.copy()


@functools.lru_cache(maxsize=16)
def _load(loader: Callable[..., Any]) -> Any:
    return loader(return_X_y=True)


@functools.lru_cache(maxsize=16)
def _read(path: str, version: object, target: str | None, features: tuple[str, ...] | None) -> Any:
    table = pd.read_csv(path)
    for column in (target, *(features or ())):
        if column is not None and column not in table:
            raise ValueError(
                f"{os.path.basename(path)} has no column {column!r}. It has {list(table)}: "
                "check the spelling, and that commas separate the columns."
            )
    names = features or [column for column in table if column != target]
    return table[list(names)].copy(), None if target is None else table[target]
