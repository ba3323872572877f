"""A classifier that flags the rows whose probability reaches a threshold."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograder.checks.core.differences import as_array
from autograder.checks.core.failure import Wrong
from autograder.checks.core.values import named, shape
from autograder.checks.data.rows import Array
from autograder.checks.models.predictors import LocalModel, probabilities


@dataclass(frozen=True)
class Thresholded(LocalModel):
    """A student's model of two classes, with another rule from probabilities to labels."""

    model: Any
    positive: Any
    flags: Callable[[Array], Array]

    def predict(self, X: Any) -> Array:
        chances = probabilities(self.model, X, self.positive)
        others = [c for c in getattr(self.model, "classes_", (0, 1)) if c != self.positive]
        if len(others) != 1:
            raise Wrong("A threshold needs a model of two classes.", "wrong labels")
        return np.where(self.flags(chances), self.positive, others[0])


def read_threshold(threshold: Any, name: str) -> float:
    shape(threshold, (), name=name)
    level = float(np.real(as_array(threshold)).item())  # type: ignore[arg-type]
    if not 0 <= level <= 1:
        raise Wrong(f"{name} is {level:g}, but a probability is from 0 to 1.", "out of range")
    return level


def check_at(threshold: Any, model: Any, positive: Any, check: Callable[[Any], None]) -> None:
    """Run `check` on the model at this threshold, if any. Rows exactly on it may go either way."""
    if threshold is None:
        check(model)
        return
    level = read_threshold(threshold, "The threshold")

    def failure(flags: Callable[[Array], Array]) -> Wrong | None:
        try:
            check(Thresholded(model, positive, flags))
        except Wrong as wrong:
            return wrong
        return None

    wrong = failure(lambda p: p >= level)
    if not wrong or not failure(lambda p: p > level):
        return
    for label, flags in {
        "this uses the default threshold of one half": lambda p: p > 0.5,
        "the threshold is applied to the probability of the other class": lambda p: 1 - p >= level,
    }.items():
        if not failure(flags):
            raise named(label, Wrong(str(wrong).partition(" Likely mistake")[0]))
    raise wrong
