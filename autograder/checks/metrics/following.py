"""Whether a right number was computed from the test rows. It is found out by experiment."""

import contextlib
import math
from collections.abc import Callable, Iterable

from autograder.checks.core.failure import Wrong
from autograder.checks.core.values import named
from autograder.checks.experiments import lab
from autograder.checks.experiments.splits import Split
from autograder.checks.metrics.sources import Gives, Sources

# The right score must move by this share for the run to tell anything of a rounded number.
_LEAST_MOVE = 0.1
# Ties may make a number miss, but not by this share of the move, summed over the runs.
_LEAST_MISS = 0.5
_NOT_COMPUTED = "not computed from the test rows"

# The right score, and a function that gives each known mistake's label and score.
Scores = tuple[float, Callable[[], Iterable[tuple[str, float]]]]


def follows_the_rows(scores: Callable[[], Scores], sources: Sources, _: Gives) -> lab.Steps:
    number, split = sources.value, Split.of(sources.test, sources.train)
    if split is None or not split.is_complete:
        return None
    first, mistaken = scores()
    first_mistaken = mistaken()
    scale = 100 if abs(number - 100 * first) < abs(number - first) else 1
    missed = 0.0
    for change in (split.mixed, split.numbers_only, split.far):
        arguments = yield change.to_json()
        if arguments is None:
            continue
        new_scores, new_sources, gives = arguments
        now, new_test, new_train = new_sources.value, new_sources.test, new_sources.train
        with contextlib.suppress(Exception):
            if split.is_unchanged(new_test):  # They are the test's own copy.
                return None
            new, mistaken = new_scores()
            if math.isclose(new, first) or not split.stayed(change, new_test, new_train):
                continue
            if math.isclose(now / scale, new) and now != number:  # It followed to the last digit.
                return None
            if (move := abs(new - first)) > _LEAST_MOVE * abs(first):
                if (miss := abs(now / scale - new) - _rounding(new)) <= 0:
                    return None
                if (missed := missed + miss / move) >= _LEAST_MISS:
                    # A mistake must explain the first run too.
                    fit = {label for label, other in first_mistaken if math.isclose(other, first)}
                    likely = [each for each in mistaken() if each[0] in fit]
                    return _named(number / scale, now / scale, likely, new_sources, gives)
    return None


def _rounding(score: float) -> float:
    """The most that rounding to two significant digits can move it."""
    return 0.0501 * 10.0 ** math.floor(math.log10(abs(score))) if score else 1e-12


def _named(
    number: float, now: float, scores: Iterable[tuple[str, float]], sources: Sources, gives: Gives
) -> Wrong:
    """`sources` and `gives` are those of the changed run."""
    name, moved = sources.name, not math.isclose(now, number, rel_tol=1e-9)
    if not moved:
        said = f"{name} is the right number, but it stays the same when the test rows change."
        wrong = Wrong(f"{said} Compute it from your model's predictions on the test rows.")
        if sources.origin.is_typed:
            return Wrong(f"{wrong} It was typed in.", _NOT_COMPUTED)
        found = sources.reproduced(wrong, gives) or sources.misplaced(wrong)
        unknown = f"{wrong} It does not compare them with the true labels of those rows."
        return Wrong(str(found or unknown), _NOT_COMPUTED)
    wrong = Wrong(
        f"{name} is the right number, but only by chance: on other test rows it is wrong."
    )
    if found := sources.reproduced(wrong, gives):
        return found
    same = [label for label, other in scores if math.isclose(now, other, rel_tol=1e-9)]
    if found := sources.misplaced(wrong):
        return found
    # Of the many other kinds of score, one may well be equal by chance, but hardly to a long one.
    if same and now != round(now, 2):
        return named(same[0], wrong)
    return Wrong(f"{wrong} It is the score of other rows, or of another model.", "other rows")
