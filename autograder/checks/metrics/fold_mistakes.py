"""What a wrong cross-validated score is, as the fits behind it show."""

import contextlib
import math
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from autograder.checks.core.failure import Wrong
from autograder.checks.data import row_sets
from autograder.checks.data.rows import Array, count
from autograder.checks.experiments.origins import Origin
from autograder.checks.metrics.folds import Fold, Validator
from autograder.checks.metrics.formulas import lookup
from autograder.checks.metrics.reported import agrees, outcomes, score
from autograder.checks.models import introspection
from autograder.checks.models.fitted import Rows

LEAK = "the folds include the test rows"
ONE_FOLD = "this is the score of one fold"
DEFAULT_SCORING = "this is the {}, which is the default scoring"
NOT_REFITTED = "the model is not fitted again for each fold, so it has seen the rows that it scores"
PREPARED_ONCE = "the rows were prepared once, before the folds were made"

_SUMMARIES: dict[str, Callable[[Array], Any]] = {
    "this is the best fold's score, not the mean": np.max,
    "this is the worst fold's score, not the mean": np.min,
    "this is the sum of the folds' scores, not their mean": np.sum,
    "this is the standard deviation of the folds' scores": np.std,
    "the sign is reversed, as in scikit-learn's `neg_` scores": lambda scores: -scores.mean(),
    "this is a percentage, not a share": lambda scores: 100 * scores.mean(),
    "the sum of the folds' scores is divided by the wrong number": lambda s: s.sum() / (len(s) - 1),
    "this is the median of the folds' scores, not their mean": np.median,
}
_FITTING = r"fit(_transform|_predict)?\b|cross_val|cv_results|curve"
_OTHER_KINDS = ("precision", "recall", "f1", "balanced_accuracy")


def on_these_folds(
    validator: Validator, train: Rows, folds: list[Fold], default: str
) -> Iterator[tuple[str, Callable[[], Any]]]:
    """How to work out what each mistake gives with these folds."""
    measure = lookup(validator.kind, validator.positive)
    each = validator.outcomes(train, folds)
    scores = np.array([measure.formula(*fold) for fold in each], dtype=float)

    def mean_of(kind: str) -> Callable[[], Any]:
        return lambda: validator.scores(train, folds, kind).mean()

    if validator.kind != default:
        yield DEFAULT_SCORING.format(lookup(default).title), mean_of(default)
    for label, formula in measure.mix_ups.items():
        yield label, lambda f=formula: np.mean([f(*fold) for fold in each])  # type: ignore[misc]
    for label, summary in _SUMMARIES.items():
        yield label, lambda f=summary: f(scores)  # type: ignore[misc]
    for one in scores:
        yield ONE_FOLD, lambda value=one: value  # type: ignore[misc]
    label = "this is one score of all the folds' predictions, not the mean of the folds' scores"
    yield label, lambda: measure.formula(*map(np.concatenate, zip(*each, strict=True)))
    seen = [(fitted, fitted) for fitted, _ in folds]
    label = "each fold's model is scored on the rows that it was fitted on"
    yield label, lambda: validator.scores(train, seen).mean()
    every = np.arange(count(train[0], "X"))
    yield NOT_REFITTED, lambda: validator.scores(train, [(every, held) for _, held in folds]).mean()
    for kind in _OTHER_KINDS if measure.ranks else ():
        yield f"this is the {lookup(kind).title}", mean_of(kind)


def without_folds(
    validator: Validator, train: Rows, test: Rows | None
) -> Iterator[tuple[str, Callable[[], Any]]]:
    measure = lookup(validator.kind, validator.positive)

    def own_score(pair: Rows) -> Callable[[], float]:
        return lambda: score(measure, *outcomes(measure, validator.model, pair))

    yield "this is the score on the rows that the model was fitted on", own_score(train)
    if test is not None:
        yield "this is the score on the test rows, not over folds", own_score(test)


def first_giving(
    number: float, mistakes: Iterator[tuple[str, Callable[[], Any]]], digits: int | None = None
) -> str:
    """The label of the first mistake that gives this number, rounded to `digits` or not at all."""
    for label, mistaken in mistakes:
        with contextlib.suppress(Wrong, TypeError, ValueError, IndexError, ZeroDivisionError):
            other = float(mistaken())
            is_rounded = digits and number == round(number, 6) and agrees(number, other, digits)
            if is_rounded or math.isclose(number, other, rel_tol=1e-10):
                return label
    return ""


def fits_nothing(origin: Origin) -> bool:
    """Whether the score plainly comes from the fitted model's own outputs, with no further fit."""
    words = " ".join(origin.words)
    is_direct = origin.uses_the_model and "predict" in words and not origin.fits
    return is_direct and not re.search(_FITTING, words)


def shown_by_the_fits(origin: Origin, model: Any, train: Rows, test: Rows | None) -> str:
    """What is wrong with the fits that made the score, whatever it is; or ""."""
    own = introspection.title(introspection.lineages(model)[-1][0])
    fits = [fit for fit in origin.fits if fit.kind == own]
    if len(fits) < 2:
        kinds = [fit.kind for fit in origin.fits]
        is_other = kinds and kinds.count(kinds[-1]) > 1 and not origin.uses_the_model
        return "another model is cross-validated" if is_other and not fits else ""
    found = {row_sets.which_rows(fit.X, test and test[0], train[0]) for fit in fits}
    if found <= {row_sets.SOME_TEST, row_sets.TEST}:
        return "these are folds of the test rows"
    return LEAK if found <= {row_sets.MIXED, row_sets.ALL} else ""
