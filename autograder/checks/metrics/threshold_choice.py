"""A threshold that a student chose, judged by what it does to their own model's predictions."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from autograder.checks.core.failure import Wrong
from autograder.checks.core.values import named
from autograder.checks.data.rows import Array
from autograder.checks.metrics.formulas import Formula, lookup
from autograder.checks.models.fitted import Rows, labelled
from autograder.checks.models.predictors import probabilities
from autograder.checks.models.thresholds import read_threshold

_SLACK = 1e-9
# Each is a function of the counts of true positives, false positives, positives and negatives.
_FROM_COUNTS = {
    "accuracy": lambda tp, fp, p, n: (tp + n - fp) / (p + n),
    "balanced_accuracy": lambda tp, fp, p, n: (tp / p + 1 - fp / n) / 2,
    "precision": lambda tp, fp, p, n: tp / (tp + fp),
    "recall": lambda tp, fp, p, n: tp / p,
    "specificity": lambda tp, fp, p, n: 1 - fp / n,
    "f1": lambda tp, fp, p, n: 2 * tp / (tp + fp + p),
}


def threshold(
    actual: Any,
    model: Any,
    *,
    on: Rows,
    maximise: str | Formula | None = None,
    at_least: Mapping[str, float] | None = None,
    among: Iterable[float] | None = None,
    test: Rows | None = None,
    positive: Any = 1,
    name: str = "Your threshold",
) -> None:
    """Check that `actual` is a best threshold for `model`'s probabilities on the rows `on=(X, y)`.

    It must meet `at_least`, such as `{"recall": 0.9}`, and no threshold that does may score higher
    by `maximise`: a metric, or a function of two arrays of 0 and 1. `among` lists the thresholds to
    compare, by default all. `test` only serves to name a leak.
    """
    if maximise is None and not at_least:
        raise TypeError("checks.threshold needs maximise or at_least.")
    level = read_threshold(actual, name)
    grid = None if among is None else np.array(list(among), dtype=float)

    def failure(pair: Rows) -> Wrong | None:
        X, y = labelled(pair, "validation")
        if y.ndim > 1:
            raise Wrong("There should be one label for each row.", "wrong shape")
        chances, truth = probabilities(model, X, positive), y == positive
        rivals = np.unique(chances) if grid is None else grid
        # Rows exactly on a threshold may be flagged or not.
        found = [
            _shortfall(truth, chances, np.append(level, rivals) + nudge, maximise, at_least or {})
            for nudge in (-_SLACK, _SLACK)
        ]
        return Wrong(f"With {name} at {level:g}, {found[0]}.") if all(found) else None

    if wrong := failure(on):
        is_leak = test is not None and maximise is not None and not failure(test)
        raise named("the threshold was chosen on the test rows", wrong) if is_leak else wrong


def _shortfall(
    truth: Array, chances: Array, levels: Array, maximise: Any, at_least: Mapping[str, float]
) -> str:
    """How the first of the levels falls short of the demands, or of the others; else ""."""
    allowed = np.ones(len(levels), dtype=bool)
    for kind, least in at_least.items():
        scores = _scores(kind, truth, chances, levels)
        if scores[0] < least - _SLACK:
            return f"the {lookup(kind).title} is {scores[0]:.4g}, but should be at least {least:g}"
        allowed &= scores >= least - _SLACK
    if maximise is None:
        return ""
    scores = _scores(maximise, truth, chances, levels)
    if scores[0] >= (best := scores[allowed].max()) - _SLACK:
        return ""
    return f"the {lookup(maximise).title} is {scores[0]:.4g}, but another one gives {best:.4g}"


def _scores(kind: Any, truth: Array, chances: Array, levels: Array) -> Array:
    if kind not in _FROM_COUNTS:
        formula = lookup(kind).formula
        return np.array([formula(truth * 1, (chances >= level) * 1) for level in levels])
    # Counting takes one sort for all levels, where a formula takes a pass for each.
    sides = np.sort(chances[truth]), np.sort(chances[~truth])
    flagged = [len(side) - side.searchsorted(levels) for side in sides]
    with np.errstate(all="ignore"):
        return np.asarray(np.nan_to_num(_FROM_COUNTS[kind](*flagged, *map(len, sides))))
