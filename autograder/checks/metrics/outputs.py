"""Predictions, confusion matrices and transformed rows, against the student's own model or rows."""

import functools
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from autograder.checks.core.comparison import ATOL
from autograder.checks.core.differences import as_array, show
from autograder.checks.core.failure import Wrong
from autograder.checks.core.values import any_of, require, value
from autograder.checks.data import rows
from autograder.checks.metrics.formulas import lookup
from autograder.checks.metrics.reported import outcomes, require_alike
from autograder.checks.models.fitted import Rows, labelled
from autograder.checks.models.predictors import predict, probabilities
from autograder.checks.models.thresholds import check_at

_TWO_DECIMALS = 0.00501


def predictions(
    actual: Any,
    model: Any,
    X: Any,
    *,
    labels: Any = None,
    probability_of: Any = None,
    threshold: Any = None,
    positive: Any = 1,
    name: str = "Your predictions",
    mistakes: Mapping[str, Any] | None = None,
) -> None:
    """Check that `actual` is what `model` predicts for the rows `X`.

    With `labels`, it is a table of two columns: the predictions, then those labels. With
    `probability_of`, the predictions are that class's probabilities, to two decimals or more. With
    `threshold`, the `positive` class is predicted where its probability reaches that.
    """
    require(actual, name)
    if threshold is not None:
        same = functools.partial(predictions, labels=labels, name=name, mistakes=mistakes)
        check_at(threshold, model, positive, lambda rule: same(actual, rule, X))
        return
    actual, tolerance = _in_order_of(actual, X), ATOL
    if probability_of is None:
        guess = predict(model, X)
    else:
        guess, tolerance = probabilities(model, X, probability_of), _TWO_DECIMALS
        other = 1 - (guess if len(guess) > 1 else guess[0])
        mistakes = {**(mistakes or {}), "this is the probability of the other class": other}
    if labels is None:
        if len(guess) == 1 and getattr(as_array(actual), "ndim", 0) == 0:
            actual = [actual]
        got = rows.column(actual, name)
        single = len(guess) == len(got) == 1
        got, guess = (got.tolist()[0], guess.tolist()[0]) if single else (got, guess)
        value(got, guess, name=name, mistakes=mistakes, atol=tolerance)
        return
    truth = labelled((X, labels), "test")[1]
    require_alike(guess, truth)
    if truth.ndim > 1:
        raise Wrong("There should be one label for each row.", "wrong shape")
    known: dict[str, Any] = {
        "the columns are swapped: the predictions go first": np.column_stack([truth, guess]),
        "both columns hold the true labels": np.column_stack([truth, truth]),
        "both columns hold the predictions": np.column_stack([guess, guess]),
        "these are two rows, not two columns": np.vstack([guess, truth]),
        "pandas lined the columns up by index, which left gaps": lambda got: pd.isna(got).any(),
    }
    expected = np.column_stack([guess, truth])
    known = {**(mistakes or {}), **known}
    value(rows.grid(actual, name), expected, name=name, mistakes=known, atol=tolerance)


def _in_order_of(actual: Any, X: Any) -> Any:
    """`actual` with its rows in the order of `X`, if it keeps the index that they have there."""
    labelled_kinds = pd.DataFrame | pd.Series
    if not isinstance(actual, labelled_kinds) or not isinstance(X, labelled_kinds):
        return actual
    mine, theirs = actual.index, X.index
    reordered = len(mine) == len(theirs) and mine.is_unique and theirs.isin(mine).all()
    # An index of 0, 1, 2... may only count the rows, even if the rows' own has the same numbers.
    return actual.loc[theirs] if reordered and not mine.equals(pd.RangeIndex(len(mine))) else actual


def confusion(
    actual: Any,
    model: Any,
    *,
    test: Rows,
    train: Rows | None = None,
    threshold: Any = None,
    positive: Any = 1,
    name: str = "Your confusion matrix",
    mistakes: Mapping[str, Any] | None = None,
) -> None:
    """Check counts with a row for each true class and a column for each predicted one, sorted.

    `threshold` is as in `checks.predictions`.
    """
    require(actual, name)
    if threshold is not None:
        same = functools.partial(confusion, test=test, train=train, name=name, mistakes=mistakes)
        check_at(threshold, model, positive, lambda rule: same(actual, rule))
        return
    table = rows.grid(getattr(actual, "confusion_matrix", actual), name)
    truth, guess = outcomes(lookup("accuracy"), model, test)
    if truth.ndim > 1:
        raise Wrong("A confusion matrix needs one label for each row.", "wrong shape")
    classes = np.union1d(truth, guess)
    counts = _counts(truth, guess, classes)
    forms = [
        counts,
        # A class that is never true or never predicted may be listed or left out.
        _counts(truth, guess, np.union1d(classes, getattr(model, "classes_", classes))),
        counts[counts.any(axis=1)][:, counts.any(axis=0)],
    ]

    def on_training_rows(got: Any) -> bool:
        seen, fitted = outcomes(lookup("accuracy"), model, train or test)
        return np.array_equal(got, _counts(seen, fitted, np.union1d(seen, fitted)))

    known = {
        "it is transposed: rows are true classes and columns are predicted ones": counts.T,
        "the classes are in reverse order": any_of(counts[::-1, ::-1], counts[::-1, ::-1].T),
        "this is the confusion matrix of the training set": on_training_rows,
        "these are shares, not counts": lambda got: 0 < got.sum() <= len(counts) + 1e-6,
    }
    value(table, any_of(*forms), name=name, mistakes={**(mistakes or {}), **known})


def _counts(truth: Any, guess: Any, classes: Any) -> Any:
    cells = classes.searchsorted(truth) * len(classes) + classes.searchsorted(guess)
    return np.bincount(cells, minlength=len(classes) ** 2).reshape(len(classes), -1)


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

    `train` and `test` are the student's rows before the change, as `(X, y)` or `(X,)`.
    """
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
            actual = rows.select(_in_order_of(actual, table), table.columns)
        got = rows.grid(actual, name)
        try:
            value(got, fitted_on("train", table), name=name, atol=1e-5)
        except Wrong:
            known = {
                "preprocessing saw the test rows": fitted_on("both", table),
                "preprocessing was fitted on the test rows": fitted_on("test", table),
                "the rows are unchanged": as_array(table),
            }
            known = {**(mistakes or {}), **known}
            value(got, fitted_on("train", table), name=name, atol=1e-5, mistakes=known)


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
