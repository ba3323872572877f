"""The scores that a test measured, kept for whoever runs the test to put on a leaderboard."""

import math
from collections import deque
from dataclasses import dataclass


@dataclass(frozen=True)
class Score:
    """One measurement of a student's work. `name` heads its column in a leaderboard."""

    name: str
    value: float
    higher_is_better: bool = True
    # It gives the final ranking, and stays secret until grades are published.
    final: bool = False


# Bounded, since nothing takes them in a notebook.
_recorded: deque[Score] = deque(maxlen=100)


def record_score(
    name: str, value: float, *, higher_is_better: bool = True, final: bool = False
) -> None:
    """Record a score, whether or not the test then passes. NaN and infinity can't be ranked."""
    if math.isfinite(value):
        _recorded.append(Score(str(name), float(value), bool(higher_is_better), bool(final)))


def take_scores() -> tuple[Score, ...]:
    """The latest score of each name and kind that was recorded since the last call."""
    scores = {(score.name, score.final): score for score in _recorded}
    _recorded.clear()
    return tuple(scores.values())
