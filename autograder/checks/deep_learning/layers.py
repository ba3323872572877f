"""A hand-written layer or loss, against a reference's values and gradients."""

import functools
from collections.abc import Mapping
from typing import Any

from autograder.checks.core.bans import Names
from autograder.checks.core.blanks import returns_nothing
from autograder.checks.core.calls import Call, CallResults, Inputs, apply, run
from autograder.checks.core.comparison import Comparison
from autograder.checks.core.differences import as_array
from autograder.checks.core.failure import Wrong
from autograder.checks.core.functions import raise_if_wrong
from autograder.checks.core.torch_values import to_numpy
from autograder.checks.core.values import named
from autograder.checks.deep_learning.tensor_calls import (
    TOLERANCE,
    check_results,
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
    done = run(actual, calls, name, banned, allowed)
    judge = functools.partial(_judge, comparison)
    check_results(done, reference, mistakes, judge)
    if large is not None:
        # Single precision has few digits left for the difference of two large numbers.
        loosely = Comparison(100 * tolerance, 100 * tolerance)
        _check_large(run(actual, tensor_calls(large, trials), name), reference, loosely)
    if differentiable:
        _check_gradients(run(actual, calls, name, driver=_gradients), reference, comparison)


def _judge(comparison: Comparison, _: int, result: Any, expected: Any) -> Wrong | None:
    if result is None:
        return returns_nothing("the result")
    return comparison.difference(result, expected, "the result")


def _check_large(done: CallResults, reference: Any, comparison: Comparison) -> None:
    judge, said = functools.partial(_judge, comparison), functools.partial(describe, done)
    try:
        raise_if_wrong(done, reference, {}, judge, said, seeks_cause=False)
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
    def judge(_: int, result: Any, expected: Any) -> Wrong | None:
        for found, wanted in zip(result, expected, strict=True):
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

    said = functools.partial(describe, done)
    raise_if_wrong(done, reference, {}, judge, said, call, seeks_cause=False)
