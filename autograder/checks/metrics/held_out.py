"""A model's score on rows that it has never seen, against one target or several."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from autograder.checks.core.failure import NOT_ANSWERED, Wrong
from autograder.checks.core.scores import record_score
from autograder.checks.core.values import named
from autograder.checks.metrics.formulas import Formula, Metric, lookup
from autograder.checks.metrics.reported import outcomes, score
from autograder.checks.models.fitted import Rows

# One level, levels that are worth equal steps of credit, or the credit of each level.
Target = float | Sequence[float] | Mapping[float, float]


def holdout(
    model: Any,
    kind: str | Formula,
    *,
    test: Rows,
    at_least: Target | None = None,
    at_most: Target | None = None,
    name: str = "Your model",
    positive: Any = 1,
    leaderboard: str | bool = True,
    final: Rows | None = None,
) -> None:
    """Check that `model` scores well enough on `test=(X, y)`, rows that students never get.

    `model` is fitted, or is a function from rows to predictions. It is never shown `y`. A target
    may have tiers, as in `at_least={0.7: 0.5, 0.8: 1}`. The score is recorded under the metric's
    name, or under `leaderboard` if that is text. The rows in `final` give a leaderboard its final
    ranking, and have no part in the verdict.
    """
    targets = {
        sign: target for sign, target in ((1, at_least), (-1, at_most)) if target is not None
    }
    if not targets:
        raise TypeError("checks.holdout needs at_least or at_most.")
    tiers = {sign: _tiers(target, sign) for sign, target in targets.items()}
    measure = lookup(kind, positive)
    result = _held_out_score(measure, model, test, name)
    if leaderboard:
        title = leaderboard if isinstance(leaderboard, str) else measure.title
        record_score(title, result, higher_is_better=at_least is not None)
        if final is not None:
            # A failure would tell the student something about these rows.
            with suppress(Wrong):
                ranked = _held_out_score(measure, model, final, name)
                record_score(title, ranked, higher_is_better=at_least is not None, final=True)
    for sign, levels in tiers.items():
        earned = 0.0
        for level, credit in levels:
            if not sign * (result - level) >= -1e-12:
                goal = f"{'at least' if sign > 0 else 'at most'} {level:g}"
                step = f" to earn {credit:.0%} of the points" if len(levels) > 1 else ""
                wrong = Wrong(
                    f"{name}'s {measure.title} on the held-out rows is {result:.4g}, "
                    f"but should be {goal}{step}.",
                    "misses the held-out target",
                    earned,
                )
                if kind == "roc_auc" and sign > 0 and 1 - result >= level > 0.5:
                    raise named("the scores are for the other class, so they run backwards", wrong)
                if measure.ranks and len(np.unique(outcomes(measure, model, test)[1])) <= 2:
                    raise named(
                        "it gives only one or two different scores, such as predicted labels", wrong
                    )
                raise wrong
            earned = credit


def _tiers(target: Target, sign: int) -> list[tuple[float, float]]:
    """Each level with its credit, easiest first."""
    if not isinstance(target, Mapping):
        levels = sorted(target, reverse=sign < 0) if isinstance(target, Sequence) else [target]
        target = {level: step / len(levels) for step, level in enumerate(levels, 1)}
    tiers = sorted(target.items(), reverse=sign < 0)
    credits = [credit for _, credit in tiers]
    if credits[-1:] != [1] or credits[0] < 0 or credits != sorted(credits):
        raise ValueError(f"A harder tier must earn more, and the hardest 1, unlike {dict(tiers)}.")
    return tiers


def _held_out_score(measure: Metric, model: Any, test: Rows, name: str) -> float:
    try:
        return score(measure, *outcomes(measure, model, test))
    except Wrong as wrong:
        if wrong.mistake == NOT_ANSWERED:
            raise
        # An error's text could quote the hidden rows.
        message = f"{name} does not give one valid prediction for each held-out row."
        raise Wrong(message, wrong.mistake) from None
    except Exception as error:
        message = f"{name} fails on the held-out rows, with a {type(error).__name__}."
        raise Wrong(message, "the model can't predict") from None
