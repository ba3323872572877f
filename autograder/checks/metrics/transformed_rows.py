"""Rows that a student has transformed, against what the training rows alone would give."""

import contextlib
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from autograder.checks.core.differences import as_array, show
from autograder.checks.core.failure import Wrong
from autograder.checks.core.values import any_of, require, value
from autograder.checks.data import row_sets, rows
from autograder.checks.experiments import lab
from autograder.checks.experiments.recomputing import Answer
from autograder.checks.experiments.watcher import Watcher
from autograder.checks.metrics.outputs import in_order_of
from autograder.checks.models.fitted import Rows, labelled

_ONLY_SOME = "preprocessing was fitted on only some of the training rows"


def preprocessing(
    new_train: Any,
    new_test: Any,
    transformer: Any,
    *,
    train: Rows,
    test: Rows,
    mistakes: Mapping[str, Any] | None = None,
) -> None:
    """Check that both tables are what `transformer` gives once fitted on the training rows alone.

    `train` and `test` are the student's rows before the change, as `(X, y)` or `(X,)`. The
    grader also tries other test rows, since a median or a range of all rows may be the same.
    """

    def compare(both: Any) -> None:
        _compare(both[0], both[1], transformer, train, test, mistakes)

    name = "Your preprocessing"
    Answer([new_train, new_test], compare, name, test, "test rows", train, far_first=True).check()


def _compare(
    new_train: Any,
    new_test: Any,
    transformer: Any,
    train: Rows,
    test: Rows,
    mistakes: Mapping[str, Any] | None,
) -> None:
    (X, y), (X_test, y_test) = labelled(train, "training"), labelled(test, "test")
    X, X_test = rows.aligned([X, X_test])
    fits = {"train": (X, y), "test": (X_test, y_test)}

    def fitted_on(part: str, table: Any) -> Any:
        both = part == "both"
        source = (rows.stack(X, X_test), rows.stack(y, y_test)) if both else fits[part]
        return _transformed(transformer, source, table)

    for actual, table, role in ((new_train, X, "training"), (new_test, X_test, "test")):
        name = f"The transformed {role} set"
        require(actual, name)
        if isinstance(table, pd.DataFrame) and getattr(actual, "shape", None) == table.shape:
            actual = rows.select(in_order_of(actual, table), table.columns)
        got = rows.grid(actual, name)
        try:
            value(got, fitted_on("train", table), name=name, atol=1e-5)
        except Wrong:
            known = {
                "preprocessing saw the test rows": fitted_on("both", table),
                "preprocessing was fitted on the test rows": fitted_on("test", table),
                "the rows are unchanged": as_array(table),
            }
            if part := lab.ask_watcher(_last_fitted_part, type(transformer).__name__, X):
                with contextlib.suppress(Wrong):
                    known[_ONLY_SOME] = _transformed(transformer, part, table)
            known = {**(mistakes or {}), **known}
            value(got, fitted_on("train", table), name=name, atol=1e-5, mistakes=known)


def _last_fitted_part(watcher: Watcher, kind: str, X: Any) -> Rows | None:
    """What the notebook last fitted an estimator of this class on, if that was a part of `X`."""
    last = next((fit for fit in reversed(watcher.fits) if fit.kind == kind), None)
    if last and row_sets.which_rows(last.X, None, X) == row_sets.SOME_TRAINING:
        return last.X, last.y
    return None


def _transformed(transformer: Any, source: Rows, table: Any) -> Any:
    from sklearn.base import clone

    try:
        with warnings.catch_warnings(action="ignore"):
            fitted = clone(transformer).fit(*source)
            result = rows.grid(fitted.transform(table), "The result")
    except (TypeError, ValueError) as error:
        message = f"Your rows can't be transformed: {show(str(error))}"
        raise Wrong(message, "wrong features") from None
    if type(fitted).__name__ == "StandardScaler" and fitted.with_std:
        # pandas divides by N - 1 where scikit-learn divides by N. Both standardise.
        return any_of(result, result * np.sqrt(1 - 1 / fitted.n_samples_seen_))
    return result
