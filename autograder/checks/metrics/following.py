"""Whether a right number was computed from the test rows. It is found out by experiment."""

import contextlib
import math
from collections.abc import Callable

from autograder.checks.core.failure import Wrong
from autograder.checks.experiments import lab
from autograder.checks.experiments.splits import Rows, Split

# The right score must move by this share for the run to tell anything.
_LEAST_MOVE = 0.1
# Ties may make a number miss, but not by this share of the move, summed over the runs.
_LEAST_MISS = 0.5


def follows_the_rows(
    number: float, scores: Callable[[], dict[str, float]], test: Rows, train: Rows | None, name: str
) -> lab.Steps:
    """`scores` gives the right score, under "", and by its label what each mistake would give."""
    split = Split.of(test, train)
    if split is None or not split.is_complete:
        return None
    first = scores()
    scale = 100 if abs(number - 100 * first[""]) < abs(number - first[""]) else 1
    missed = 0.0
    for change in (split.mixed, split.numbers_only, split.far):
        arguments = yield change.to_json()
        if arguments is None:
            continue
        now, new_scores, new_test, new_train, _ = arguments
        with contextlib.suppress(Exception):
            if split.is_unchanged(new_test):  # They are the test's own copy.
                return None
            new = new_scores()
            move = abs(new[""] - first[""])
            if split.stayed(change, new_test, new_train) and move > _LEAST_MOVE * abs(first[""]):
                if (miss := abs(now / scale - new[""]) - _rounding(new[""])) <= 0:
                    return None
                if (missed := missed + miss / move) >= _LEAST_MISS:
                    return _named(number / scale, now / scale, new, name)
    return None


def _rounding(score: float) -> float:
    """The most that rounding to two significant digits can move it."""
    return 0.0501 * 10.0 ** math.floor(math.log10(abs(score))) if score else 1e-12


def _named(number: float, now: float, scores: dict[str, float], name: str) -> Wrong:
    moved = not math.isclose(now, number, rel_tol=1e-9)
    labels = [
        label
        for label, other in scores.items()
        # Of the many other kinds of score, one may well be equal by chance.
        if label.endswith(("rows", "training set")) and math.isclose(now, other, rel_tol=1e-3)
    ]
    said = f"{name} is the right number, but only by chance: on other test rows it is wrong."
    if moved and labels:
        return Wrong(f"{said} Likely mistake: {labels[0]}.", labels[0])
    if moved:
        return Wrong(
            f"{said} It is the score of other rows, or of a model that saw the test rows.",
            "other rows",
        )
    return Wrong(
        f"{name} is the right number, but it stays the same when the test rows change. Compute it "
        "from your model's predictions on the test rows: it was typed in, or is the score of the "
        "training rows.",
        "not computed from the test rows",
    )
