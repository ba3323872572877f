"""A cross-validated score, which depends on folds that the student was free to choose."""

import contextlib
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
from autograder.checks.experiments.recomputing import Answer
from autograder.checks.metrics.folds import Validator, make_folds
from autograder.checks.metrics.formulas import Formula, lookup
from autograder.checks.metrics.reported import agrees, metric, outcomes, score
from autograder.checks.metrics.seen_folds import is_of_rows_prepared_once, seen_folds
from autograder.checks.models.fitted import Rows, labelled
from autograder.checks.models.leaks import find_leak

_FIRST_RUNS, _ALL_RUNS = 2, 10
_LEAK = "the folds include the test rows"
_ONE_FOLD = "this is the score of one fold"
_DEFAULT_SCORING = "this is the {}, which is the default scoring"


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
    Answer(number, compare, name, train if computed else None, "training rows", test).check()
    if test is not None:
        lab.run(_ignores_the_test_rows, lambda _: [number], test, train, name)


def _ignores_the_test_rows(constant: Any, test: Rows, train: Rows, name: str) -> lab.Steps:
    wrong = yield from find_leak(constant, test, train, name)
    if wrong is None or wrong.mistake.endswith("before the split"):
        return wrong
    said = f"{name} changes when your test rows do. Cross-validate on the training rows alone."
    return Wrong(said, _LEAK)


def _compare_on_changed_rows(validator: Validator, train: Rows, folds: int, number: float) -> None:
    """With the labels shuffled, scores that were alike by chance lie far apart."""
    classes = _has_classes(labelled(train, "training")[1], validator.kind, folds)
    runs = _shuffled_runs(validator, train, folds, classes, number)
    if abs(number - runs.mean()) <= _reach(runs):
        return
    wrong, default = Wrong("No folds give this score."), "accuracy" if classes else "r2"
    other = replace(validator, kind=default)
    if validator.kind != default:
        runs = _shuffled_runs(other, train, folds, classes, number)
        if abs(number - runs.mean()) <= _reach(runs):
            raise named(_DEFAULT_SCORING.format(lookup(default).title), wrong)
    raise wrong


def _compare(
    validator: Validator, train: Rows, test: Rows | None, folds: int, name: str, number: float
) -> None:
    measure, y = lookup(validator.kind, validator.positive), labelled(train, "training")[1]
    classes = _has_classes(y, validator.kind, folds)
    if _fits_the_seen_folds(validator, train, folds, name, number):
        return
    for stratified in dict.fromkeys((classes, False)):
        if _same(number, validator.scores(train, make_folds(y, folds, stratified)).mean()):
            return
    runs = _shuffled_runs(validator, train, folds, classes, number)
    centre, plausible = runs.mean(), abs(number - runs.mean()) <= _reach(runs)
    said = f"{name} is {show(number)}"
    wrong = Wrong(
        f"{said}, but {folds} folds of your {len(y)} training rows give your model a mean "
        f"{measure.title} of about {centre:.3g}."
    )
    # A right answer is told from a mistaken one only by digits that other folds could not give.
    if not (plausible and _could_come_from(number, runs)):
        for label, mistaken in _mistaken_scores(validator, train, test, folds, classes):
            with contextlib.suppress(Wrong, TypeError, ValueError, IndexError, ZeroDivisionError):
                if not _same(number, mistaken()):
                    continue
                wrong, plausible = named(label, wrong), False
                break
    if not plausible:
        raise wrong


def _fits_the_seen_folds(
    validator: Validator, train: Rows, folds: int, name: str, number: float
) -> bool:
    """Whether the folds that the notebook used give this score. Fails if they show a mistake."""
    wrong = Wrong(f"{name} is {show(number)}, which is not your model's mean over {folds} folds.")
    seen = seen_folds(train[0])
    asked = [validator.scores(train, each) for each in seen if len(each) == folds]
    if any(agrees(number, scores.mean(), 2) for scores in asked):
        return True
    for scores in asked:
        if any(_same(number, one) for one in scores) and not _could_come_from(number, scores[None]):
            raise named(_ONE_FOLD, wrong)
    for each in () if asked else seen:
        if agrees(number, validator.scores(train, each).mean(), 3):
            raise named("wrong number of folds", Wrong(f"{wrong} It is over {len(each)}."))
    if not seen and is_of_rows_prepared_once(number, validator, train):
        said = "Cross-validate the whole pipeline, so that every step is fitted anew in each fold."
        raise named("the rows were prepared once, before the folds were made", Wrong(said))
    return False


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


def _mistaken_scores(
    validator: Validator, train: Rows, test: Rows | None, folds: int, classes: bool
) -> Iterator[tuple[str, Callable[[], float]]]:
    """How to work out what each known mistake gives with scikit-learn's default folds."""
    measure = lookup(validator.kind, validator.positive)

    def over(pair: Rows, count: int = folds, kind: str | None = None) -> Array:
        y = labelled(pair, "training")[1]
        return validator.scores(pair, make_folds(y, count, classes), kind)

    def own_score(pair: Rows) -> float:
        return score(measure, *outcomes(measure, validator.model, pair))

    yield "this is the score on the rows that the model was fitted on", lambda: own_score(train)
    if test is not None:
        yield "this is the score on the test rows, not over folds", lambda: own_score(test)
        yield _LEAK, lambda: over(_all_rows(train, test, by_index=True)).mean()
        yield _LEAK, lambda: over(_all_rows(train, test, by_index=False)).mean()
        yield "these are folds of the test rows", lambda: over(test).mean()
    default = "accuracy" if classes else "r2"
    if validator.kind != default:
        label = _DEFAULT_SCORING.format(lookup(default).title)
        yield label, lambda: over(train, kind=default).mean()
    each = validator.outcomes(train, make_folds(labelled(train, "training")[1], folds, classes))
    for label, formula in measure.mix_ups.items():
        yield label, lambda f=formula: np.mean([f(*fold) for fold in each])  # type: ignore[misc]
    for fold in each:
        yield _ONE_FOLD, lambda f=fold: measure.formula(*f)  # type: ignore[misc]
    for count in sorted({3, 5, 10, folds - 1, folds + 1} - {1, folds}):
        yield "wrong number of folds", lambda n=count: over(train, n).mean()  # type: ignore[misc]


def _all_rows(train: Rows, test: Rows, by_index: bool) -> Rows:
    """Both parts, one after the other or as their index had them before the split."""
    (X, y), (X_test, y_test) = labelled(train, "training"), labelled(test, "test")
    X, y = rows.stack(X, X_test), rows.stack(y, y_test)
    if not (by_index and hasattr(X, "iloc")):
        return X, y
    order = X.index.argsort()
    return X.iloc[order], y[order]
