"""In the student's process: what a network does with known weights, in each of its modes."""

import copy
from importlib import import_module
from typing import Any

from autograder.checks.core.torch_values import as_input_of, forward, is_module, seeded, to_numpy

_MOST_NUMBERS, _FEWEST_DRAWS, _MOST_DRAWS = 256_000, 100, 1000


def observe(subject: Any, X: Any) -> dict[str, Any]:
    """The facts about a module, or about one that `subject()` makes. It is left as it was."""
    with seeded(0):
        module, other = (subject, None) if is_module(subject) else (subject(), subject())
    if not is_module(module):
        return {"instead": "a class" if isinstance(module, type) else _a(module)}
    forward(module, X)  # A lazy layer makes its weights now.
    saved, modes = copy.deepcopy(module.state_dict()), [(m, m.training) for m in module.modules()]
    own = set(map(id, module.parameters()))
    try:
        facts = _behaviour(module, as_input_of(module, X))
    finally:
        module.load_state_dict(saved)
        for each, was_training in modes:
            each.training = was_training
    others = other.parameters() if other is not None and is_module(other) else ()
    return facts | {"shared": any(id(each) in own for each in others)}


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
    with torch.no_grad(), seeded(1):
        # A layer's first weights may be zeros or ones, which would hide what it does with them.
        for each in weights:
            each.normal_(0, 1.5 * (len(each) / each.numel()) ** 0.5 if each.ndim > 1 else 0.5)
    return {
        "weights": [to_numpy(each).copy() for each in weights],
        "learning": sum(slope is not None for slope in slopes),
        "evaluated": [evaluated(module, X, seed) for seed in (2, 3)],
        "draws": training_draws(module, X, 4),
    }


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
    return list(found.values()), output


def evaluated(module: Any, X: Any, seed: int = 0) -> Any:
    """The output in evaluation mode, on the rows and on larger ones, where activations part."""
    torch = import_module("torch")
    module.eval()
    with torch.no_grad(), seeded(seed):
        return to_numpy(module(torch.cat([X, 10 * X if X.is_floating_point() else X])))


def training_draws(module: Any, X: Any, seed: int) -> Any:
    """Many outputs for a few rows in training mode, with one draw of them all in each row."""
    torch = import_module("torch")
    # Dropout does nothing to a row of zeros until a layer has added its biases.
    rows = torch.cat([torch.zeros_like(X[:1]), X[:3]])
    count = min(_MOST_DRAWS, max(_FEWEST_DRAWS, _MOST_NUMBERS // rows.numel()))
    module.train()
    with torch.no_grad(), seeded(seed):
        return to_numpy(module(torch.cat([rows] * count))).reshape(count, -1)
