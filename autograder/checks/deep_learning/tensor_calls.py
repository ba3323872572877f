"""Calls of a function of tensors, and the gradients that autograd finds through it."""

import functools
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import numpy as np

from autograder.checks.core.calls import Call, CallResults, Inputs, generate, run
from autograder.checks.core.common_mistakes import Judge
from autograder.checks.core.failure import Wrong
from autograder.checks.core.functions import raise_if_wrong
from autograder.checks.core.torch_values import is_tensor, seeded
from autograder.checks.core.values import is_named

TOLERANCE = 1e-4
# A cause is sought only if there are this many calls to bear it out.
_ENOUGH_CALLS = 3


def tensor_calls(inputs: Inputs, trials: int) -> list[Call]:
    def tensor(item: Any) -> Any:
        if not isinstance(item, np.ndarray):
            return item.detach() if is_tensor(item) else item
        return import_module("torch").tensor(item.astype("f4") if item.dtype.kind == "f" else item)

    with seeded(0):
        calls = generate(inputs, trials)
    return [(tuple(map(tensor, a)), {key: tensor(k[key]) for key in k}) for a, k in calls]


def describe(done: CallResults, index: int) -> str:
    """The call by its shapes, which say more about tensors than their numbers do."""
    args, keywords = done.calls[index]
    shapes = [str(tuple(each.shape)) for each in (*args, *keywords.values()) if is_tensor(each)]
    return f"{done.name} on tensors of shape {', '.join(shapes)}"


def check_results(
    done: CallResults, reference: Any, mistakes: Mapping[str, Any] | None, judge: Judge
) -> None:
    """Fail unless the results are right. The given calls decide, and more may show the cause."""
    is_short = len(done.calls) < _ENOUGH_CALLS
    try:
        said = functools.partial(describe, done)
        raise_if_wrong(done, reference, mistakes, judge, said, seeks_cause=not is_short)
    except Wrong as wrong:
        if is_short and not is_named(wrong):
            with seeded(2):
                more = [_varied(done.calls[-1]) for _ in range(_ENOUGH_CALLS - len(done.calls))]
            again = run(done.subject, done.calls + more, done.name)
            raise_if_wrong(again, reference, {}, judge, functools.partial(describe, again))
        raise


def _varied(call: Call) -> Call:
    """The call with other floats. They only shrink, so that they stay in their range."""

    def varied(item: Any) -> Any:
        return item * (1 - import_module("torch").rand_like(item) / 2) if is_floats(item) else item

    return tuple(map(varied, call[0])), {key: varied(each) for key, each in call[1].items()}


def is_floats(item: Any) -> bool:
    return is_tensor(item) and bool(item.is_floating_point())


def weights_like(output: Any) -> Any:
    """A gradient to send back. All ones would hide a softmax's gradient, and much else."""
    with seeded(1):
        return import_module("torch").rand(output.shape).add(0.5).to(output)


def gradients_through(function: Any, args: Any, keywords: Any, grad_out: Any = None) -> list[Any]:
    """Autograd's gradient for each tensor of floats in `args`; None where it finds no path."""
    torch = import_module("torch")
    with torch.enable_grad():
        point = [each.detach().requires_grad_() if is_floats(each) else each for each in args]
        leaves = [each for each in point if is_floats(each)]
        # Like a network's own, these copies may be changed in place.
        output = function(
            *(each.clone() if is_tensor(each) else each for each in point), **keywords
        )
        output = output[0] if isinstance(output, tuple | list) else output
        if not is_tensor(output) or not output.requires_grad:
            return [None] * len(leaves)
        grad_out = weights_like(output) if grad_out is None else grad_out
        found = torch.autograd.grad(output, leaves, grad_out, allow_unused=True)
    return [each if each is None else each.detach() for each in found]
