"""A cross-validated score, which depends on folds that the student was free to choose."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from autograder.checks.core.differences import as_array, show
from autograder.checks.core.failure import Wrong
from autograder.checks.core.values import named, require, shape
from autograder.checks.data import rows
from autograder.checks.data.rows import Array
from autograder.checks.experiments import lab
from autograder.checks.experiments.origins import Origin, origin_of
from autograder.checks.experiments.recomputing import Answer
from autograder.checks.metrics import fold_mistakes as mistakes
from autograder.checks.metrics.folds import Validator, make_folds
from autograder.checks.metrics.formulas import Formula, lookup
from autograder.checks.metrics.reported import agrees, metric
from autograder.checks.metrics.seen_folds import (
    are_drawn_apart,
    is_of_rows_prepared_once,
    seen_folds,
)
from autograder.checks.models.fitted import Rows, labelled
from autograder.checks.models.leaks import find_leak
from autograder.checks.models.searches import OVERLAP

_FIRST_RUNS, _ALL_RUNS = 2, 10


def cross_validation(
    actual: Any,
    kind: str | Formula,
    model: Any = None,
    *,
    train: Rows | None = None,
    test: Rows | None = None,
    folds: int = 5,
    per_fold: bool = False,
    positive: Any = 1,
    computed: bool = True,
    name: str = "Your score",
) -> None:
    """Check that `actual` is `model`'s mean score over any `folds` folds of `train=(X, y)`.

    With `per_fold`, it is the score of each fold. `kind` is as in `checks.metric`. Without `train`,
    only the form is checked. When the grader changes the rows, the score must follow the training
    rows if `computed`, and must not follow those of `test`.
    """
    number = _mean(actual, folds, per_fold, name)
    if train is None:
        metric(number, kind, name=name)
        return
    require(model, "The model that this answer depends on")
    validator = Validator(model, kind, positive)
    if lab.is_rerun():
        compare = functools.partial(_compare_on_changed_rows, validator, train, folds)
    else:
        title = f"The mean of {name}" if per_fold else name
        compare = functools.partial(_compare, validator, train, test, folds, title)
    changed = train if computed else None
    Answer(number, compare, name, changed, "training rows", test, is_quick=False).check()
    if test is not None:
        lab.run(_ignores_the_test_rows, lambda _: [number], test, train, name)


def _ignores_the_test_rows(constant: Any, test: Rows, train: Rows, name: str) -> lab.Steps:
    wrong = yield from find_leak(constant, test, train, name)
    if wrong is None or wrong.mistake.endswith("before the split"):
        return wrong
    said = f"{name} changes when your test rows do. Cross-validate on the training rows alone."
    return Wrong(said, mistakes.LEAK)


def _compare_on_changed_rows(validator: Validator, train: Rows, folds: int, number: float) -> None:
    """With the labels shuffled, scores that were alike by chance lie far apart."""
    seen = [each for each in seen_folds(train[0]) if len(each) == folds]
    if seen and _same(number, validator.scores(train, seen[0]).mean()):
        return
    classes = _has_classes(labelled(train, "training")[1], validator.kind, folds)
    runs = _shuffled_runs(validator, train, folds, classes, number)
    if abs(number - runs.mean()) <= _reach(runs):
        return
    wrong, default = Wrong("No folds give this score."), "accuracy" if classes else "r2"
    other = replace(validator, kind=default)
    if validator.kind != default:
        runs = _shuffled_runs(other, train, folds, classes, number)
        if abs(number - runs.mean()) <= _reach(runs):
            raise named(mistakes.DEFAULT_SCORING.format(lookup(default).title), wrong)
    raise wrong


def _compare(
    validator: Validator, train: Rows, test: Rows | None, folds: int, name: str, number: float
) -> None:
    measure, y = lookup(validator.kind, validator.positive), labelled(train, "training")[1]
    classes = _has_classes(y, validator.kind, folds)
    default = "accuracy" if classes else "r2"
    if _fits_the_seen_folds(validator, train, folds, default, name, number):
        return
    origin = origin_of(name, number, validator.model, (*train, *(test or ())))
    # A score of ranks or counts may be the same by chance, with no fit behind it.
    for stratified in () if mistakes.fits_nothing(origin) else dict.fromkeys((classes, False)):
        if _same(number, validator.scores(train, make_folds(y, folds, stratified)).mean()):
            return
    runs = _shuffled_runs(validator, train, folds, classes, number)
    centre, plausible = runs.mean(), abs(number - runs.mean()) <= _reach(runs)
    wrong = Wrong(
        f"{name} is {show(number)}, but {folds} folds of your {len(y)} training rows give your "
        f"model a mean {measure.title.removeprefix('mean ')} of about {centre:.3g}."
    )
    label = mistakes.shown_by_the_fits(origin, validator.model, train, test)
    label = label or _overlap(origin, train, folds)
    if not label and origin.is_known and not origin.is_typed:
        # With no fit behind it, even a rounded score is not one over folds.
        digits = None if origin.fits or plausible else 3
        label = mistakes.first_giving(
            number, mistakes.without_folds(validator, train, test), digits
        )
    if not label and mistakes.fits_nothing(origin):
        label = mistakes.NOT_REFITTED
    # A right answer is told from a mistaken one only by digits that other folds could not give.
    if not label and not (plausible and _could_come_from(number, runs)):
        label = mistakes.first_giving(
            number, _on_default_folds(validator, train, test, folds, classes)
        )
    if label:
        raise named(label, wrong)
    if not plausible:
        raise wrong


def _fits_the_seen_folds(
    validator: Validator, train: Rows, folds: int, default: str, name: str, number: float
) -> bool:
    """Whether the folds that the notebook used give this score. Fails if they show a mistake."""
    wrong = Wrong(f"{name} is {show(number)}, which is not your model's mean over {folds} folds.")
    seen = seen_folds(train[0])
    asked = [(each, validator.scores(train, each)) for each in seen if len(each) == folds]
    if any(agrees(number, scores.mean(), 2) for _, scores in asked):
        return True
    for each, scores in asked:
        # A model that draws random numbers gives another score each time, perhaps a mistake's.
        repeats = np.array_equal(scores, validator.scores(train, each))
        if repeats or not _could_come_from(number, scores[None]):
            known = mistakes.on_these_folds(validator, train, each, default)
            is_far = abs(number - scores.mean()) > _reach(scores[None])
            digits = 3 if repeats and (is_far or len(seen) == 1) else None
            if label := mistakes.first_giving(number, known, digits):
                raise named(label, wrong)
    for each in seen:
        if len(each) != folds and agrees(
            number, validator.scores(train, each).mean(), 4 if asked else 3
        ):
            raise named("wrong number of folds", Wrong(f"{wrong} It is over {len(each)}."))
    if not seen and is_of_rows_prepared_once(number, validator, train):
        said = "Cross-validate the whole pipeline, so that every step is fitted anew in each fold."
        raise named(mistakes.PREPARED_ONCE, Wrong(said))
    return False


def _overlap(origin: Origin, train: Rows, folds: int) -> str:
    """The mistake, if just as many fits as folds hold some training row out twice."""
    if len(origin.fits) == folds and are_drawn_apart([fit.X for fit in origin.fits], train[0]):
        return OVERLAP
    return ""


def _mean(actual: Any, folds: int, per_fold: bool, name: str) -> float:
    array: Any = as_array(actual)
    if not per_fold and getattr(array, "shape", None) == (folds,):
        raise Wrong(f"{name} holds a score for each fold: take their mean.", "not averaged")
    shape(actual, (None,) if per_fold else (), name=name)
    if per_fold and len(array) != folds:
        message = f"{name} has {len(array)} scores, but should have {folds}."
        raise Wrong(message, "wrong number of folds")
    return float(array.real.mean())


def _has_classes(y: Array, kind: Any, folds: int) -> bool:
    counts = np.unique(y, return_counts=True)[1]
    return y.ndim == 1 and not lookup(kind).is_regression and counts.mean() >= folds


def _same(number: float, other: float) -> bool:
    return math.isclose(number, other, rel_tol=1e-10)


def _shuffled_runs(
    validator: Validator, train: Rows, folds: int, classes: bool, to: float
) -> Array:
    """The folds' scores under several shuffles, with more shuffles if they don't reach `to`."""
    y, runs = labelled(train, "training")[1], []
    for seed in range(_ALL_RUNS):
        runs.append(validator.scores(train, make_folds(y, folds, classes, seed)))
        if len(runs) >= _FIRST_RUNS and abs(to - np.mean(runs)) <= _reach(np.array(runs)):
            break
    return np.array(runs)


def _reach(runs: Array) -> float:
    """How far from the mean of these runs another choice of folds may land."""
    standard_error = math.sqrt(runs.var(axis=1, ddof=1).mean() / runs.shape[1])
    shuffling = runs.mean(axis=1).std(ddof=1) if len(runs) == _ALL_RUNS else 0
    # The last term allows for rounding to two significant digits.
    return float(max(standard_error, 8 * shuffling) + 0.006 * abs(runs.mean()))


def _could_come_from(number: float, runs: Array) -> bool:
    """Whether `number` is rounded, or is a fraction of the kind that these folds' sizes give."""
    if _same(number, float(f"{number:.6g}")):
        return True
    mine, *theirs = (_denominator(each) for each in (number, *runs.ravel()))
    return mine is not None and runs.shape[1] * math.lcm(*filter(None, theirs)) % mine == 0


def _denominator(number: float) -> int | None:
    if not math.isfinite(number):
        return None
    fraction = Fraction(number).limit_denominator(10**6)
    return fraction.denominator if math.isclose(fraction, number, rel_tol=1e-14) else None


def _on_default_folds(
    validator: Validator, train: Rows, test: Rows | None, folds: int, classes: bool
) -> Iterator[tuple[str, Callable[[], float]]]:
    """What each mistake gives with scikit-learn's own folds, for fits that were not seen."""

    def over(pair: Rows, count: int = folds) -> Callable[[], float]:
        y = labelled(pair, "training")[1]
        return lambda: validator.scores(pair, make_folds(y, count, classes)).mean()

    yield from mistakes.without_folds(validator, train, test)
    if test is not None:
        yield mistakes.LEAK, lambda: over(_all_rows(train, test, by_index=True))()
        yield mistakes.LEAK, lambda: over(_all_rows(train, test, by_index=False))()
        yield "these are folds of the test rows", lambda: over(test)()
    usual = make_folds(labelled(train, "training")[1], folds, classes)
    yield from mistakes.on_these_folds(validator, train, usual, "accuracy" if classes else "r2")
    for count in sorted({3, 5, 10, folds - 1, folds + 1} - {1, folds}):
        yield "wrong number of folds", over(train, count)


def _all_rows(train: Rows, test: Rows, by_index: bool) -> Rows:
    """Both parts, one after the other or as their index had them before the split."""
    (X, y), (X_test, y_test) = labelled(train, "training"), labelled(test, "test")
    X, y = rows.stack(X, X_test), rows.stack(y, y_test)
    if not (by_index and hasattr(X, "iloc")):
        return X, y
    order = X.index.argsort()
    return X.iloc[order], y[order]
