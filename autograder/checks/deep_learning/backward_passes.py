"""A hand-written backward pass, against autograd."""

import functools
import inspect
import itertools
from collections.abc import Callable, Mapping
from typing import Any

from autograder.checks.core.ban_families import AUTOGRAD
from autograder.checks.core.bans import Names
from autograder.checks.core.blanks import returns_nothing
from autograder.checks.core.calls import Inputs, run
from autograder.checks.core.comparison import Comparison
from autograder.checks.core.differences import AnyOf
from autograder.checks.core.failure import Wrong
from autograder.checks.deep_learning.tensor_calls import (
    TOLERANCE,
    check_results,
    gradients_through,
    is_floats,
    tensor_calls,
    weights_like,
)


def backward(
    actual: Any,
    forward: Callable[..., Any],
    inputs: Inputs,
    *,
    name: str = "",
    mistakes: Mapping[str, Any] | None = None,
    banned: Names = AUTOGRAD,
    allowed: Names = (),
    trials: int = 6,
    tolerance: float = TOLERANCE,
) -> None:
    """Check that `actual(*args, grad_out)` is the backward pass of `forward(*args)`.

    It returns a gradient for each argument that is a tensor of floats, in their order. `inputs`
    makes the `args`, and the check adds `grad_out`. Autograd is banned, unless `banned` is given.
    """
    calls = [
        ((*args, weights_like(forward(*args, **keywords))), keywords)
        for args, keywords in tensor_calls(inputs, trials)
    ]
    names = [f"the gradient for {each}" for each in _float_parameters(forward, calls[0][0][:-1])]
    comparison = Comparison(tolerance, tolerance)

    def right(*args: Any, **keywords: Any) -> list[Any]:
        return gradients_through(forward, args[:-1], keywords, args[-1])

    def judge(_: int, found: Any, expected: Any) -> Wrong | None:
        if found is None:
            return returns_nothing("the result")
        if len(names) == 1 and not isinstance(found, tuple):
            found = [found]
        if not isinstance(found, tuple | list) or len(found) != len(names):
            return Wrong(f"the result should be {', and then '.join(names)}.", "wrong shape")
        expected = expected if isinstance(expected, tuple | list) else [expected]
        return next(filter(None, map(comparison.difference, found, expected, names)), None)

    done = run(actual, calls, name, banned, allowed)
    known = {**(mistakes or {}), **_backward_mistakes(right, len(names))}
    check_results(done, right, known, judge)


def _float_parameters(forward: Any, args: tuple[Any, ...]) -> list[str]:
    """The names of the arguments that have gradients."""
    try:
        names = list(inspect.signature(forward).parameters)
    except ValueError:  # A compiled function.
        names = []
    if len(names) < len(args):
        names = [f"argument {at}" for at in range(1, len(args) + 1)]
    return [name for name, each in zip(names, args, strict=False) if is_floats(each)]


def _backward_mistakes(right: Callable[..., list[Any]], count: int) -> dict[str, Any]:
    def in_some(change: Callable[[Any, int], Any]) -> AnyOf:
        def mistaken(chosen: tuple[bool, ...], *args: Any, **keywords: Any) -> list[Any]:
            pairs = zip(right(*args, **keywords), chosen, strict=True)
            return [change(each, len(args[0])) if wrong else each for each, wrong in pairs]

        choices = filter(any, itertools.product((False, True), repeat=count))
        return AnyOf(tuple(functools.partial(mistaken, chosen) for chosen in choices))

    return {
        "the gradients are returned in the wrong order": lambda *a, **k: right(*a, **k)[::-1],
        "a gradient is transposed": in_some(lambda each, _: each.t()),
        "a gradient is averaged over the batch, not summed": in_some(lambda each, n: each / n),
        "the sign is reversed": in_some(lambda each, _: -each),
        "the incoming gradient is ignored": lambda *a, **k: right(*a[:-1], a[-1] * 0 + 1, **k),
    }
