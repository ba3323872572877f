"""A trained network: good enough on the student's test rows, and none the wiser for them."""

from typing import Any

import numpy as np

from autograder.checks.core.differences import as_array
from autograder.checks.core.failure import Wrong
from autograder.checks.core.torch_values import is_module
from autograder.checks.core.values import require
from autograder.checks.experiments import lab
from autograder.checks.metrics.formulas import Formula, lookup
from autograder.checks.metrics.reported import outcomes, score
from autograder.checks.models.fitted import Rows
from autograder.checks.models.leaks import no_leak
from autograder.checks.models.predictors import output

MISSES_THE_TARGET = "misses the target"


def trained(
    model: Any,
    kind: str | Formula = "accuracy",
    *,
    test: Rows,
    train: Rows | None = None,
    at_least: float = -np.inf,
    at_most: float = np.inf,
    name: str = "Your model",
) -> None:
    """Check that the module `model` scores well enough on the student's own `test=(X, y)`.

    It is scored in evaluation mode. Nothing in it may have been learnt from those rows, the choice
    of epoch included, which is found out as in `checks.no_leak`.
    """
    if not lab.is_rerun():
        require(model, name)
        if not is_module(model):
            message = f"{name} should be an `nn.Module`, not a {model.__class__.__name__}."
            raise Wrong(message, "wrong type")
        _check_score(model, kind, test, at_least, at_most, name)
    no_leak(model, test=test, train=train, name=name)


def _check_score(
    model: Any, kind: str | Formula, test: Rows, at_least: float, at_most: float, name: str
) -> None:
    outputs: Any = as_array(output(model, test[0], "forward"))
    if not np.isfinite(outputs).all():
        message = (
            f"{name} gives NaN or infinity, so its training diverged. Lower the learning rate."
        )
        raise Wrong(message, "training diverged")
    measure = lookup(kind, 1)
    truth, guess = outcomes(measure, model, test)
    result = score(measure, truth, guess)
    if at_least - 1e-9 <= result <= at_most + 1e-9:
        return
    goal = f"at least {at_least:g}" if result < at_least else f"at most {at_most:g}"
    said = f"{name}'s {measure.title} on your test rows is {result:.4g}, but should be {goal}."
    if measure.needs == "predict" and _is_like_guessing(truth, guess, measure.is_regression):
        raise Wrong(
            f"{said} That is little better than guessing: it is untrained, or has learnt nothing. "
            "Check the learning rate, that the optimizer has this model's parameters, and that "
            "each label stays with its row.",
            "the model has learnt nothing",
        )
    raise Wrong(f"{said} Train for more epochs, or try another learning rate.", MISSES_THE_TARGET)


def _is_like_guessing(truth: Any, guess: Any, is_regression: bool) -> bool:
    """Whether it does hardly better than the mean, or the commonest class, would."""
    if is_regression:
        return bool(np.mean((truth - guess) ** 2) > 0.9 * np.var(truth))
    commonest = np.unique(truth, return_counts=True)[1].max() / len(truth)
    return bool(np.mean(truth == guess) < min(commonest + 0.1, (1 + commonest) / 2))
