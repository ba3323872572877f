"""In the student's process: what a network does with known weights, in each of its modes."""

import contextlib
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import numpy as np

from autograder.checks.core.torch_values import (
    as_input_of,
    forward,
    is_module,
    is_tensor,
    seeded,
    to_numpy,
)
from autograder.checks.deep_learning.modes import is_batch_norm

# How many weights the last layer usually has.
LAST = 2
_MOST_NUMBERS, _FEWEST_DRAWS, _MOST_DRAWS = 256_000, 100, 1000


def observe(subject: Any, X: Any) -> dict[str, Any]:
    """The facts about a module, or about one that `subject()` makes. It is left as it was."""
    with seeded(0):
        module, other = (subject, None) if is_module(subject) else (subject(), subject())
    if not is_module(module):
        return {"instead": "a class" if isinstance(module, type) else _a(module)}
    forward(module, X)  # A lazy layer makes its weights now.
    own = set(map(id, module.parameters()))
    with _left_as_it_was(module):
        facts = _behaviour(module, as_input_of(module, X))
    others = other.parameters() if other is not None and is_module(other) else ()
    return facts | {"shared": any(id(each) in own for each in others)}


@contextlib.contextmanager
def _left_as_it_was(module: Any) -> Iterator[None]:
    """Put back its weights, modes and statistics. A norm written by hand may register none."""
    holders = [vars(each) for each in module.modules()]
    holders += [each for holder in holders for each in holder.values() if isinstance(each, dict)]
    contents = [dict(holder) for holder in holders]
    tensors = [each for holder in holders for each in holder.values() if _has_numbers(each)]
    numbers = [each.detach().clone() for each in tensors]
    try:
        yield
    finally:
        for holder, content in zip(holders, contents, strict=True):
            holder.update(content)
        for tensor, before in zip(tensors, numbers, strict=True):
            if not tensor.equal(before):
                tensor.data.copy_(before)


def _has_numbers(thing: Any) -> bool:
    torch = import_module("torch")
    return (
        is_tensor(thing) and thing.layout == torch.strided and not torch.nn.parameter.is_lazy(thing)
    )


def _a(thing: Any) -> str:
    return "None" if thing is None else f"a {type(thing).__name__}"


def _behaviour(module: Any, X: Any) -> dict[str, Any]:
    torch = import_module("torch")
    weights, output = weights_in_use(module, X)
    if not torch.is_tensor(output):
        return {"output": _a(output)}
    if not weights or {id(each) for each in weights} - set(map(id, module.parameters())):
        return {"unregistered": True}
    learning = [each for each in weights if each.requires_grad and output.requires_grad]
    slopes = torch.autograd.grad(output.sum(), learning, allow_unused=True) if learning else ()
    start_afresh(module, weights)
    idle = idle_biases(module, weights, X)
    for at in idle:
        weights[at].data.zero_()
    return {
        "weights": [to_numpy(each).copy() for each in weights],
        "idle": idle,
        "stuck": len(weights) - sum(slope is not None for slope in slopes),
        "evaluated": [both_signs(module, weights[-LAST:], X, seed) for seed in (2, 3)],
        "tracks": tracks_statistics(module, X),
        "draws": training_draws(module, X, 4),
    }


def start_afresh(module: Any, weights: list[Any]) -> None:
    """Give it random weights, and make its batch norms forget the rows that they have seen."""
    with import_module("torch").no_grad(), seeded(1):
        # A layer's first weights may be zeros or ones, which would hide what it does with them.
        for each in weights:
            each.normal_(0, 1.5 * (len(each) / each.numel()) ** 0.5 if each.ndim > 1 else 0.5)
    for layer in _batch_norms(module):
        layer.reset_running_stats()


def _batch_norms(module: Any) -> list[Any]:
    layers = filter(is_batch_norm, module.modules())
    return [each for each in layers if _has_numbers(each.running_var)]


def idle_biases(module: Any, weights: list[Any], X: Any) -> list[int]:
    """The positions of the biases that a batch norm takes away again, and so may be left out."""
    torch = import_module("torch")

    def outputs() -> list[Any]:
        with torch.no_grad(), seeded(0):
            return [to_numpy(module.train(on)(_few_rows(X))) for on in (False, True)]

    with _left_as_it_was(module):
        before = outputs()
    idle = []
    for at, weight in enumerate(weights):
        if weight.squeeze().ndim > 1:
            continue
        with _left_as_it_was(module), seeded(2), np.errstate(all="ignore"):
            weight.data += 0.5 + torch.rand_like(weight)
            pairs = zip(outputs(), before, strict=True)
            evaluating, training = (abs(new - old).max() / abs(old).max() for new, old in pairs)
        # In a deep network, an early bias may hardly show in evaluation mode.
        if training < 1e-3 and (_batch_norms(module) or training < evaluating / 10):
            idle.append(at)
    return idle


def tracks_statistics(module: Any, X: Any) -> bool:
    """Whether a pass in training mode changes what it then computes in evaluation mode."""
    with _left_as_it_was(module), import_module("torch").no_grad(), seeded(0):
        before = evaluated(module, X)
        module.train()(_few_rows(X))
        # One that moves would hide another that does not.
        ran = [each for each in _batch_norms(module) if each.num_batches_tracked]
        if any((each.running_var == 1).all() for each in ran):
            return False
        return not np.allclose(evaluated(module, X), before, rtol=1e-6, atol=0, equal_nan=True)


def weights_in_use(module: Any, X: Any) -> tuple[list[Any], Any]:
    """The weights that a forward pass reads, registered or not, in that order; and its output."""
    torch = import_module("torch")
    registered, found = set(map(id, module.parameters())), {}

    def note(_: Any, function: Any, types: Any, args: Any = (), keywords: Any = None) -> Any:
        for argument in (*args, *(keywords or {}).values()):
            for each in argument if isinstance(argument, list | tuple) else [argument]:
                is_weight = torch.is_tensor(each) and each.is_leaf and each.requires_grad
                if is_weight or id(each) in registered:
                    found[id(each)] = each
        return function(*args, **(keywords or {}))

    recorder = type("Recorder", (torch.overrides.TorchFunctionMode,), {"__torch_function__": note})
    module.eval()
    with torch.enable_grad(), seeded(0), recorder():
        output = module(X.clone())
    if any(isinstance(each, torch.jit.ScriptModule) for each in module.modules()):
        return list(module.parameters()), output  # TorchScript's reads can't be seen.
    return list(found.values()), output


def evaluated(module: Any, X: Any, seed: int = 0) -> Any:
    """The output in evaluation mode, on the rows and on larger ones, where activations part."""
    torch = import_module("torch")
    module.eval()
    with torch.no_grad(), seeded(seed):
        return to_numpy(module(torch.cat([X, 10 * X if X.is_floating_point() else X])))


def both_signs(module: Any, last: list[Any], X: Any, seed: int = 0) -> Any:
    """The output, and that with the `last` weights negated. One sign may hide a ReLU after them."""
    outputs = []
    for _ in range(2):
        outputs.append(evaluated(module, X, seed))
        for each in last:
            each.data.neg_()
    return np.stack(outputs)


def _few_rows(X: Any) -> Any:
    torch = import_module("torch")
    # Dropout does nothing to a row of zeros until a layer has added its biases.
    return torch.cat([torch.zeros_like(X[:1]), X[:3]])


def training_draws(module: Any, X: Any, seed: int) -> Any:
    """Many outputs for a few rows in training mode, with one draw of them all in each row."""
    torch = import_module("torch")
    rows = _few_rows(X)
    count = min(_MOST_DRAWS, max(_FEWEST_DRAWS, _MOST_NUMBERS // rows.numel()))
    module.train()
    with torch.no_grad(), seeded(seed):
        return to_numpy(module(torch.cat([rows] * count))).reshape(count, -1)
