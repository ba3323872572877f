"""A score, recomputed from the student's own model on the student's own test rows."""

import contextlib
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from autograder.checks.core.differences import as_array, show
from autograder.checks.core.failure import Wrong
from autograder.checks.core.values import named, shape, value
from autograder.checks.data import rows
from autograder.checks.metrics.formulas import Formula, Metric, lookup
from autograder.checks.models.fitted import Rows, labelled
from autograder.checks.models.predictors import output, predict

_RTOL = 1e-5


def metric(
    actual: Any,
    kind: str | Formula,
    model: Any = None,
    *,
    test: Rows | None = None,
    train: Rows | None = None,
    name: str = "Your score",
    positive: Any = 1,
    digits: int | None = 2,
    percent: bool = False,
    mistakes: Mapping[str, Any] | None = None,
) -> None:
    """Check that `actual` is this `kind` of score, for `model` on `test=(X, y)`.

    `kind` is a name such as "accuracy" or "mse", or a `function(y_true, y_predicted)`. The answer
    may be rounded to `digits` significant digits or more, and a percentage if `percent`. `train`
    only serves to name a mix-up. `mistakes` is as in `checks.value`. Without `test`, only the form
    is checked.
    """
    measure = lookup(kind, positive)
    shape(actual, (), name=name)
    number = float(rows.grid([as_array(actual)], name).real.item())
    if test is None:
        _check_range(number, measure, percent, name)
        return
    truth, guess = outcomes(measure, model, test)
    expected = score(measure, truth, guess)
    if any(_agrees(number, expected * scale, digits) for scale in (1, 100)[: 1 + percent]):
        return
    wrong = Wrong(
        f"{name} is {show(number)}, but your model's {measure.title} on the {len(truth)} rows that "
        f"the question asks about is {show(expected)}."
    )
    if mistakes:
        try:
            value(number, expected, mistakes=mistakes, atol=0)
        except Wrong as own:
            if own.mistake in mistakes:
                raise named(own.mistake, wrong) from None
    for label, mistaken in _mistaken_scores(measure, model, train, truth, guess):
        if _agrees(number, mistaken, 3):
            raise named(label, wrong)
    raise wrong


def _check_range(number: float, measure: Metric, percent: bool, name: str) -> None:
    high = measure.high * (100 if percent else 1)
    if not measure.low - _RTOL <= number <= high + _RTOL:
        limit = f"below {measure.low:g}" if number < measure.low else f"above {high:g}"
        message = f"{name} is {show(number)}, but the {measure.title} can't be {limit}."
        raise Wrong(message, "out of range")


def outcomes(measure: Metric, model: Any, pair: Rows) -> tuple[Any, Any]:
    """The truth and the model's guess for these rows, as the metric's formula takes them."""
    X, truth = labelled(pair, "test")
    if measure.needs == "predict":
        guess = predict(model, X)
        require_alike(guess, truth)
        return truth, guess
    ranks_only = measure.title == "ROC AUC" and not hasattr(model, measure.needs)
    scores = output(model, X, "decision_function" if ranks_only else measure.needs)
    guess = rows.column(scores, "The model's scores")
    classes = as_array(getattr(model, "classes_", np.unique(truth)))
    if classes is None or (classes.ndim, truth.ndim, len(guess)) != (1, 1, len(truth)):
        raise Wrong("Your model should score one label for each row.", "wrong shape")
    return (truth[:, None] == classes).argmax(axis=1), guess


def require_alike(guess: Any, truth: Any) -> None:
    if guess.shape != truth.shape:
        message = f"The predictions have shape {guess.shape}, but the labels {truth.shape}."
        raise Wrong(message, "wrong shape")
    if rows.is_numeric(guess) != rows.is_numeric(truth):
        message = "The predictions and the labels should both be numbers, or both be text."
        raise Wrong(message, "wrong kind of prediction")


def score(measure: Metric, truth: Any, guess: Any) -> float:
    try:
        return float(measure.formula(truth, guess))
    except (TypeError, ValueError) as error:
        message = f"The {measure.title} can't be computed from your model's predictions: {error}"
        raise Wrong(message, "wrong kind of prediction") from None


def _agrees(number: float, expected: float, digits: int | None) -> bool:
    if math.isclose(number, expected, rel_tol=_RTOL, abs_tol=1e-12):
        return True
    if digits is None or not expected or not math.isfinite(expected):
        return False
    # The places that the answer shows, but no fewer than it has to keep.
    fewest = max(0, digits - 1 - math.floor(math.log10(abs(expected))))
    for places in range(fewest, fewest + 6):
        if math.isclose(number, round(number, places), rel_tol=1e-7):
            return abs(number - expected) <= 0.5 * 10.0**-places * (1 + 1e-4)
    return False


def _mistaken_scores(
    measure: Metric, model: Any, train: Rows | None, truth: Any, guess: Any
) -> Iterator[tuple[str, float]]:
    """What each known mistake would give. One that can't be made on this data is passed over."""
    cases = [(label, formula, truth, guess) for label, formula in measure.mix_ups.items()]
    cases.insert(
        0,
        (
            "this is a percentage, not a share",
            lambda t, g: 100 * measure.formula(t, g),
            truth,
            guess,
        ),
    )
    if train is not None:
        with contextlib.suppress(Wrong):
            seen, fitted = outcomes(measure, model, train)
            every = rows.stack(seen, truth), rows.stack(fitted, guess)
            cases[:0] = [
                (f"this is the {measure.title} on the training set", measure.formula, seen, fitted),
                (f"this is the {measure.title} on all the rows", measure.formula, *every),
            ]
    for label, formula, *arguments in cases:
        with contextlib.suppress(TypeError, ValueError, IndexError, ZeroDivisionError):
            yield label, float(formula(*arguments))


def holdout(
    model: Any,
    kind: str | Formula,
    *,
    test: Rows,
    at_least: float | None = None,
    at_most: float | None = None,
    name: str = "Your model",
    positive: Any = 1,
) -> None:
    """Check that `model` scores well enough on `test=(X, y)`, rows that students never get.

    `model` is fitted, or is a function from rows to predictions. It is never shown `y`.
    """
    if at_least is None and at_most is None:
        raise TypeError("checks.holdout needs at_least or at_most.")
    measure = lookup(kind, positive)
    try:
        result = score(measure, *outcomes(measure, model, test))
    except Wrong as wrong:
        if wrong.mistake == "not answered":
            raise
        # An error's text could quote the hidden rows.
        message = f"{name} does not give one valid prediction for each held-out row."
        raise Wrong(message, wrong.mistake) from None
    except Exception as error:
        message = f"{name} fails on the held-out rows, with a {type(error).__name__}."
        raise Wrong(message, "the model can't predict") from None
    low, high = -np.inf if at_least is None else at_least, np.inf if at_most is None else at_most
    if not low - 1e-12 <= result <= high + 1e-12:
        goal = f"at most {high:g}" if result > high else f"at least {low:g}"
        raise Wrong(
            f"{name}'s {measure.title} on the held-out rows is {result:.4g}, but should be {goal}.",
            "misses the held-out target",
        )
