"""A hand-written layer or loss, against a reference's values and gradients."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

from autograder.checks.core.bans import Names
from autograder.checks.core.blanks import returns_nothing
from autograder.checks.core.calls import Call, CallResults, Inputs, apply, run
from autograder.checks.core.comparison import Comparison
from autograder.checks.core.differences import as_array, options
from autograder.checks.core.failure import Wrong
from autograder.checks.core.functions import raise_if_wrong
from autograder.checks.core.torch_values import to_numpy
from autograder.checks.core.values import named
from autograder.checks.deep_learning.tensor_calls import (
    TOLERANCE,
    describe,
    gradients_through,
    tensor_calls,
)

UNSTABLE = "not safe for large inputs"
DETACHED = "the graph is detached"


def layer(
    actual: Any,
    reference: Any,
    inputs: Inputs,
    *,
    large: Inputs | None = None,
    differentiable: bool = True,
    name: str = "",
    mistakes: Mapping[str, Any] | None = None,
    banned: Names = (),
    allowed: Names = (),
    trials: int = 6,
    tolerance: float = TOLERANCE,
) -> None:
    """Check a function of tensors, such as a layer or a loss, against `reference`.

    It must give the same values on `inputs`, and on the `large` ones at which a naive `exp`
    overflows. If it is `differentiable`, autograd must find the same gradients through it. NumPy
    arrays among the inputs become tensors. The other options are those of `checks.function`.
    """
    comparison, calls = Comparison(tolerance, tolerance), tensor_calls(inputs, trials)
    usual = _usual_mistakes(options(reference)[0])
    done = run(actual, calls, name, banned, allowed)
    _compare(done, reference, {**(mistakes or {}), **usual}, comparison)
    if large is not None:
        # Single precision has few digits left for the difference of two large numbers.
        loosely = Comparison(100 * tolerance, 100 * tolerance)
        _check_large(run(actual, tensor_calls(large, trials), name), reference, loosely)
    if differentiable:
        _check_gradients(run(actual, calls, name, driver=_gradients), reference, comparison)


def _compare(
    done: CallResults, reference: Any, mistakes: Mapping[str, Any], comparison: Comparison
) -> None:
    def judge(index: int, expected: Any) -> Wrong | None:
        if (result := done.results[index]) is None:
            return returns_nothing("the result")
        return comparison.difference(result, expected, "the result")

    raise_if_wrong(done, reference, mistakes, judge, functools.partial(describe, done))


def _usual_mistakes(reference: Any) -> dict[str, Any]:
    def changed(change: Callable[[Any, int], Any]) -> Any:
        return lambda *args, **keywords: change(reference(*args, **keywords), len(args[0]))

    return {
        "the sign is reversed": changed(lambda result, _: -result),
        "the rows' terms are summed, not averaged": changed(lambda result, n: result * n),
        "it is divided by the number of rows once too often": changed(lambda result, n: result / n),
    }


def _check_large(done: CallResults, reference: Any, comparison: Comparison) -> None:
    try:
        _compare(done, reference, {}, comparison)
    except Wrong as wrong:
        raise Wrong(
            f"{done.name} is right for small numbers, but is not numerically stable for large "
            f"ones. {wrong} An `exp` overflows there, or a probability underflows to 0 before its "
            "`log`. Adding a small number or clamping only hides that.",
            UNSTABLE,
        ) from None


def _gradients(function: Any, *args: Any, **keywords: Any) -> list[Any]:
    return [
        each if each is None else to_numpy(each)
        for each in gradients_through(function, args, keywords)
    ]


def _check_gradients(done: CallResults, reference: Any, comparison: Comparison) -> None:
    def judge(index: int, expected: Any) -> Wrong | None:
        for found, wanted in zip(done.results[index], expected, strict=True):
            if wanted is None or (found is None and not wanted.any()):
                continue
            if found is None:
                return Wrong(
                    "the value is right, but no gradient flows back through it, so it could not "
                    "train a network. Return a tensor, and keep `.item()`, `.detach()`, NumPy and "
                    "`torch.tensor(...)` out of the calculation: they detach it from the graph.",
                    DETACHED,
                )
            if wrong := comparison.difference(as_array(found), wanted, "its gradient"):
                return named("a part of the graph is detached", wrong)
        return None

    def call(candidate: Any, arguments: Call) -> Any:
        return apply(functools.partial(_gradients, candidate), arguments)

    raise_if_wrong(done, reference, {}, judge, functools.partial(describe, done), call)
