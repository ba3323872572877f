"""A network's architecture, by what it computes when a reference has the same weights."""

import copy
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import numpy as np

from autograder.checks.core.blanks import returns_nothing
from autograder.checks.core.calls import run
from autograder.checks.core.failure import Wrong
from autograder.checks.core.torch_values import as_input_of, forward
from autograder.checks.core.values import named
from autograder.checks.deep_learning.dropout import check_training_mode
from autograder.checks.deep_learning.network_facts import evaluated, observe, weights_in_use

NOT_NEW = "the network is not new"
_ACTIVATIONS = ("ReLU", "Sigmoid", "Tanh", "LeakyReLU", "GELU", "ELU", "SiLU", "ReLU6", "Softplus")


def network(actual: Any, reference: Any, X: Any, *, name: str = "Your network") -> None:
    """Check that `actual` is a network like the module `reference`, however it is written.

    `actual` is a module, or a class or function that makes a new one at each call. `X` is a batch
    of a few inputs. Given the same weights, both must compute the same in evaluation mode, and
    vary alike in training mode. Every weight must be registered, and get a gradient.
    """
    reference = copy.deepcopy(reference)
    X = as_input_of(reference, X)
    done = run(actual, [((X,), {})], name, driver=observe)
    if done.error:
        said = f"Making {name} and running it on a batch of shape {tuple(X.shape)} raised"
        wrong = Wrong(f"{said} {done.error}", "raises an error")
        if "shapes cannot be multiplied" in done.error:
            raise named("the sizes of the layers don't fit together", wrong)
        raise wrong
    facts = done.results[0]
    _check_form(facts, name)
    forward(reference, X)
    twins = _with_weights(reference, X, facts["weights"], name)
    if facts["learning"] < sum(each.requires_grad for each in weights_in_use(reference, X)[0]):
        raise Wrong(
            f"No gradient reaches some weights of {name}: they are frozen, or detached.",
            "some weights can't learn",
        )
    twin = _check_evaluation_mode(facts["evaluated"], twins, X, name)
    check_training_mode(facts["draws"], twin, X, name)
    if facts["shared"]:
        raise Wrong(
            f"Two calls of {name} give the same weights, so training one network would change the "
            "other. Make new layers in each call.",
            NOT_NEW,
        )


def _check_form(facts: dict[str, Any], name: str) -> None:
    if facts.get("instead") == "None":
        raise returns_nothing(f"What {name} returns")
    if "instead" in facts:
        message = f"{name} should give an instance of `nn.Module`, not {facts['instead']}."
        raise Wrong(message, "wrong type")
    if facts.get("output") == "None":
        raise returns_nothing(f"What the `forward` of {name} returns")
    if "output" in facts:
        raise Wrong(
            f"The output of {name} should be a tensor, not {facts['output']}.", "wrong type"
        )
    if "unregistered" in facts:
        raise Wrong(
            f"{name} has weights that are not registered in its `parameters()`, so no optimizer "
            "would train them. Make layers in `__init__`, not in `forward`. Keep a list of them in "
            "an `nn.ModuleList`, and a tensor in an `nn.Parameter`.",
            "weights are not registered",
        )


def _sizes(weight: Any) -> list[int]:
    """Its shape, whichever way round a matrix is kept, and whether or not a bias is a row."""
    return sorted(size for size in weight.shape if size > 1)


def _with_weights(reference: Any, X: Any, theirs: list[Any], name: str) -> list[Any]:
    """Copies of the reference with the student's weights. A square matrix fits both ways round."""
    twins = [copy.deepcopy(reference) for _ in range(2)]
    for flips, twin in enumerate(twins):
        ours, waiting = weights_in_use(twin, X)[0], list(theirs)
        if sorted(map(_sizes, ours)) != sorted(map(_sizes, theirs)):
            raise _wrong_sizes(theirs, ours, name)
        for weight in ours:
            found = waiting.pop([*map(_sizes, waiting)].index(_sizes(weight)))
            if found.ndim == 2 and (flips or found.shape != weight.shape):
                found = found.T if found.T.shape == weight.shape else found
            weight.data.copy_(weight.new_tensor(found.copy()).reshape(weight.shape))
    return twins


def _wrong_sizes(theirs: list[Any], ours: list[Any], name: str) -> Wrong:
    def matrices(weights: list[Any]) -> list[Any]:
        return [each for each in weights if len(_sizes(each)) > 1]

    def listed(weights: list[Any]) -> str:
        return ", ".join(str(tuple(each.shape)) for each in weights)

    said = f"The layers of {name} that run have weights of shape {listed(theirs)}, "
    wrong = Wrong(f"{said}but should have {listed(ours)}.")
    mine, right = (sorted(map(_sizes, matrices(each))) for each in (theirs, ours))
    if mine == right:
        lacks = len(theirs) < len(ours)
        return named("a bias is missing" if lacks else "there is an extra layer", wrong)
    if len(mine) == len(right):
        return named("a layer has the wrong size", wrong)
    return named(
        "a layer is missing" if len(mine) < len(right) else "there is an extra layer", wrong
    )


def _agree(found: Any, expected: Any) -> bool:
    slack = 1e-4 * np.abs(expected).max()
    return found.shape == expected.shape and np.allclose(found, expected, rtol=0, atol=slack)


def _check_evaluation_mode(outputs: list[Any], twins: list[Any], X: Any, name: str) -> Any:
    """The twin that computes the same."""
    found, again = outputs
    for twin in twins:
        if _agree(found, expected := evaluated(twin, X)):
            return twin
    if found.shape != expected.shape:
        said = f"For {len(expected)} rows, the output of {name} has shape {found.shape}"
        raise Wrong(f"{said}, but should have shape {expected.shape}.", "wrong shape")
    if np.isfinite(found).all() and not _agree(found, again):
        raise Wrong(
            f"{name} is still random after `eval()`. Make `nn.Dropout` in `__init__`, or pass "
            "`training=self.training` to the dropout function.",
            "dropout stays on in evaluation mode",
        )
    wrong = Wrong(
        f"{name} has weights of the right sizes, but computes something else with them: check its "
        "activations, and the order of its layers.",
        "wrong activations",
    )
    for twin in twins:
        for labels, output in _mistaken_outputs(twin, X):
            if _agree(found, output):
                raise Wrong(f"{wrong} Likely mistake: {'; '.join(labels)}.", labels[0])
    raise wrong


def _mistaken_outputs(reference: Any, X: Any) -> Iterator[tuple[list[str], Any]]:
    torch = import_module("torch")
    endings = {
        "softmax": lambda z: z.softmax(-1),
        "log-softmax": lambda z: z.log_softmax(-1),
        "softmax over the batch": lambda z: z.softmax(0),
        "sigmoid": torch.sigmoid,
        "ReLU": torch.relu,
        "tanh": torch.tanh,
    }
    for labels, variant in [([], reference), *_other_activations(reference)]:
        output = evaluated(variant, X)
        yield labels, output
        for kind, ending in endings.items():
            label = f"it ends with a {kind}, where the output should be the raw logits"
            yield [*labels, label], ending(torch.tensor(output)).numpy()


def _other_activations(reference: Any) -> Iterator[tuple[list[str], Any]]:
    """The reference with one of its activations, or with all, left out or replaced."""
    nn = import_module("torch").nn
    kinds = {path: type(each).__name__ for path, each in reference.named_modules()}
    paths = [path for path, kind in kinds.items() if path and kind in _ACTIVATIONS]
    for chosen in [[path] for path in paths] + [paths] * (len(paths) > 1):
        for other in ("Identity", *_ACTIVATIONS):
            variant, kind = copy.deepcopy(reference), kinds[chosen[0]]
            for path in chosen:
                variant.set_submodule(path, getattr(nn, other)())
            if other == "Identity":
                yield [f"the {kind} activation is missing, or never runs"], variant
            elif other != kind:
                yield [f"the activation is {other}, not {kind}"], variant
