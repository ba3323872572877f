"""Predictions and confusion matrices, against the student's own model and rows."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from autograder.checks.core.comparison import ATOL
from autograder.checks.core.differences import as_array
from autograder.checks.core.failure import Wrong
from autograder.checks.core.values import any_of, close, is_named, require, unnamed, value
from autograder.checks.data import rows
from autograder.checks.experiments import lab, tables
from autograder.checks.experiments.recomputing import Answer
from autograder.checks.metrics.formulas import lookup
from autograder.checks.metrics.reported import outcomes, require_alike
from autograder.checks.metrics.sources import SEARCH_SCORE, Gives, Sources
from autograder.checks.models.fitted import Rows, labelled
from autograder.checks.models.predictors import output, predict, probabilities
from autograder.checks.models.refits import check_not_refitted
from autograder.checks.models.thresholds import check_at

_TWO_DECIMALS = 0.00501


def predictions(
    actual: Any,
    model: Any,
    X: Any,
    *,
    labels: Any = None,
    train: Rows | None = None,
    probability_of: Any = None,
    threshold: Any = None,
    positive: Any = 1,
    computed: bool = True,
    name: str = "Your predictions",
    mistakes: Mapping[str, Any] | None = None,
) -> None:
    """Check that `actual` is what `model` predicts for the rows `X`.

    With `labels`, it is a table of two columns: the predictions, then those labels. With
    `probability_of`, the predictions are that class's probabilities, to two decimals or more. With
    `threshold`, the `positive` class is predicted where its probability reaches that. The grader
    changes `X`, or `train` if `X` is only a row or two, and they must follow if `computed`.
    """
    require(actual, name)

    def compare(got: Any) -> None:
        def against(rule: Any) -> None:
            _compare_predictions(got, rule, X, labels, probability_of, name, mistakes)

        def gives(other: Any, pair: Rows) -> bool:
            _compare_predictions(got, other, *pair, probability_of, name, None)
            return True

        def gives_alike(other: Any, pair: Rows) -> bool:
            return gives(other, (pair[0], None if labels is None else pair[1]))

        with _naming(Sources(name, got, "prediction", model, (X, labels), train), gives_alike):
            check_at(threshold, model, positive, against)

    if tables.size_of(X):
        changed = (X,) if labels is None else (X, labels)
        Answer(actual, compare, name, changed if computed else None, "rows", train).check()
    else:
        learnt_from, is_label = train if computed else None, probability_of is None
        Answer(actual, compare, name, learnt_from, "training rows", is_one_label=is_label).check()


@contextlib.contextmanager
def _naming(sources: Sources, gives: Gives) -> Iterator[None]:
    """Name a failure in this block by what the answer came from, unless it has a name."""
    try:
        yield
    except Wrong as wrong:
        if lab.is_rerun():
            raise
        is_0_or_1 = any(close(sources.value, each) for each in (0, 1))
        if is_named(wrong) and is_0_or_1 and not sources.origin.uses_the_model:
            # Any model may give that, so the match may be chance.
            raise sources.misplaced(unnamed(wrong)) or wrong from None
        if is_named(wrong) or wrong.mistake not in ("", "wrong shape"):
            raise
        raise sources.reproduced(wrong, gives) or sources.misplaced(wrong) or wrong from None


def _compare_predictions(
    actual: Any,
    model: Any,
    X: Any,
    labels: Any,
    probability_of: Any,
    name: str,
    mistakes: Mapping[str, Any] | None,
) -> None:
    actual, tolerance = in_order_of(actual, X), ATOL
    if probability_of is None:
        guess = predict(model, X)
        mistakes = {
            **(mistakes or {}),
            "this is a probability, not a label": lambda got: _holds_probabilities(got, model, X),
        }
    else:
        guess, tolerance = probabilities(model, X, probability_of), _TWO_DECIMALS
        other = 1 - (guess if len(guess) > 1 else guess[0])
        mistakes = {
            **(mistakes or {}),
            "this is the probability of the other class": other,
            "these are the probabilities of every class": lambda got: close(
                np.ravel(got), np.ravel(output(model, X, "predict_proba"))
            ),
            SEARCH_SCORE: lambda got: close(got, model.best_score_),
            "this is a percentage, not a share": lambda got: close(np.ravel(got) / 100, guess),
            "the features are in reverse order": lambda got: close(
                np.ravel(got), probabilities(model, rows.grid(X, "X")[:, ::-1], probability_of)
            ),
            "this is the predicted label, not its probability": lambda got: close(
                np.ravel(got), predict(model, X)
            ),
        }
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
    known["the rows are in another order"] = lambda got: rows.same_rows([got], [expected])
    known = {**(mistakes or {}), **known}
    known |= {
        "the predictions are right, but the labels beside them are in another order": lambda got: (
            close(got[:, 0], guess) and rows.same_rows([got[:, 1:]], [expected[:, 1:]])
        ),
        "the labels are right, but the predictions beside them are in another order": lambda got: (
            close(got[:, 1], truth) and close(got[:, 0], guess[::-1])
        ),
        "the second column says whether the prediction is right": np.column_stack(
            [guess, guess == truth]
        ),
        "the predictions and the labels are joined end to end": np.append(guess, truth)[:, None],
        "the predictions and the labels are joined end to end, and then folded": np.append(
            guess, truth
        ).reshape(-1, 2),
        "the predictions are right, but the labels are those of other rows": lambda got: close(
            got[:, 0], guess
        ),
    }
    value(rows.grid(actual, name), expected, name=name, mistakes=known, atol=tolerance)


def _holds_probabilities(got: Any, model: Any, X: Any) -> bool:
    first = rows.grid(np.atleast_1d(got), "The answer")[:, 0]
    chances = rows.grid(output(model, X, "predict_proba"), "The model's probabilities")
    is_near = any(close(first, each, atol=_TWO_DECIMALS) for each in chances.T)
    return is_near and bool((first % 1).any())


def in_order_of(actual: Any, X: Any) -> Any:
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
    computed: bool = True,
    name: str = "Your confusion matrix",
    mistakes: Mapping[str, Any] | None = None,
) -> None:
    """Check counts with a row for each true class and a column for each predicted one, sorted.

    `threshold` and `computed` are as in `checks.predictions`.
    """
    require(actual, name)
    table = rows.grid(getattr(actual, "confusion_matrix", actual), name)

    def compare(got: Any) -> None:
        def against(rule: Any) -> None:
            _compare_counts(got, rule, test, train, name, mistakes)

        def gives(other: Any, pair: Rows) -> bool:
            truth, guess = outcomes(lookup("accuracy"), other, pair)
            return np.array_equal(got, _counts(truth, guess, np.union1d(truth, guess)))

        with _naming(Sources(name, got, "confusion matrix", model, test, train), gives):
            check_at(threshold, model, positive, against)

    Answer(table, compare, name, test if computed else None, "test rows", train).check()
    check_not_refitted(model, test, train)


def _compare_counts(
    table: Any,
    model: Any,
    test: Rows,
    train: Rows | None,
    name: str,
    mistakes: Mapping[str, Any] | None,
) -> None:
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
        "the counts are right, but in the wrong cells": lambda got: close(
            np.sort(got, axis=None), np.sort(counts, axis=None)
        ),
        "the totals are included": lambda got: close(got[:-1, :-1], counts),
        "these are percentages, not counts": lambda got: (got % 1).any() and got.max() > 1,
        "these are shares, not counts": lambda got: 0 < got.sum() <= len(counts) + 1e-6,
    }
    value(table, any_of(*forms), name=name, mistakes={**(mistakes or {}), **known})


def _counts(truth: Any, guess: Any, classes: Any) -> Any:
    cells = classes.searchsorted(truth) * len(classes) + classes.searchsorted(guess)
    return np.bincount(cells, minlength=len(classes) ** 2).reshape(len(classes), -1)
