"""Dropout, by how a network's output varies in training mode."""

import copy
from typing import Any

import numpy as np

from autograder.checks.core.failure import Wrong
from autograder.checks.deep_learning.modes import is_dropout
from autograder.checks.deep_learning.network_facts import training_draws

_USUAL_RATES = (0.5, 0.8, 0.1, 0.3, 0.25, 0.4, 0.2, 0.02, 0.05, 0.15, 0.6, 0.7, 0.75, 0.9)
# In standard errors. Chance goes this far about once in 500 million comparisons.
_FAR = 6


def check_training_mode(draws: Any, reference: Any, X: Any, name: str) -> None:
    """Check the `training_draws` of a network that has the weights of `reference`."""
    expected = training_draws(reference, X, 5)
    if alike(draws, expected):
        return
    said = f"{name}, in training mode,"
    if _varies(expected) and not _varies(draws):
        raise Wrong(
            f"{said} gives the same output every time: its dropout is missing, or never runs.",
            "dropout never runs",
        )
    if not _varies(expected):
        if _varies(draws):
            raise Wrong(f"{said} is random, but it should have no dropout.", "extra dropout")
        raise Wrong(f"{said} computes something else: check its batch norm.", "wrong batch norm")
    if np.mean(draws == 0) > np.mean(expected == 0) + 0.01:
        message = f"{said} sets some of its outputs to zero: dropout comes after the last layer."
        raise Wrong(message, "dropout on the output")
    # The first row's inputs are all zeros, which dropout leaves as they are.
    first_row = slice(draws.shape[1] // (1 + len(X[:3])))
    if _varies(expected[:, first_row]) and not _varies(draws[:, first_row]):
        message = f"{said} drops some of its inputs: dropout comes before the first layer."
        raise Wrong(message, "dropout on the input")
    for rate in _USUAL_RATES:
        if alike(draws, training_draws(_with_rate(reference, rate), X, 5)):
            message = f"{said} has the wrong dropout rate: it drops about {rate:g} of the values."
            raise Wrong(message, "wrong dropout rate")
    raise Wrong(
        f"{said} does not vary as it should. Its dropout is in the wrong place, runs twice, has "
        "another rate, or does not scale up the values that it keeps.",
        "wrong dropout",
    )


def _with_rate(reference: Any, rate: float) -> Any:
    variant = copy.deepcopy(reference)
    for each in filter(is_dropout, variant.modules()):
        each.p = rate
    return variant


def _varies(draws: Any) -> bool:
    return bool(np.ptp(draws, axis=0).max() > 1e-4 * np.abs(draws).max())


def alike(draws: Any, expected: Any) -> bool:
    """Whether each output has the same mean and variance, and so have all of them together."""
    if draws.shape != expected.shape:
        return False
    rounding = 1e-4 * np.abs(expected).max()
    both = [each.astype(float) for each in (draws, expected)]
    unit = both[1].var(axis=0) + rounding**2
    squares = [(each - each.mean(axis=0)) ** 2 / unit for each in both]
    return (
        _same_mean(both, rounding)
        and _same_mean(squares, 0.01)
        and _same_mean([each.mean(axis=1) for each in squares], 0.01)
    )


def _same_mean(samples: list[Any], slack: float) -> bool:
    a, b = samples
    error = np.sqrt((a.var(axis=0) + b.var(axis=0)) / len(a))
    return bool(np.all(abs(a.mean(axis=0) - b.mean(axis=0)) <= _FAR * error + slack))
