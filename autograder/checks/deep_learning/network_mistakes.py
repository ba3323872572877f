"""The reference network with each of the usual mistakes made in it."""

import copy
import itertools
from collections import defaultdict
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from autograder.checks.core.torch_values import forward
from autograder.checks.deep_learning.modes import is_batch_norm

NO_BIAS = "a bias is missing"
_ACTIVATIONS = ("ReLU", "Sigmoid", "Tanh", "LeakyReLU", "GELU", "ELU", "SiLU", "ReLU6", "Softplus")
_NORMS = {"LayerNorm": "layer norm", "GroupNorm": "group norm", "RMSNorm": "RMS norm"}

# A mistake, and the layers that make it, by their paths in the reference.
Change = tuple[str, dict[str, Any]]


def mistaken_networks(reference: Any, X: Any) -> Iterator[tuple[str, Any]]:
    """Each mistake in one place, and then in all of its places at once."""
    everywhere = defaultdict(list)
    for label, layers in _changes(reference, X):
        yield label, _with_layers(reference, layers)
        everywhere[label, getattr(next(iter(layers.values())), "num_groups", 0)].append(layers)
    for (label, _), places in everywhere.items():
        if len(places) > 1:
            yield label, _with_layers(reference, {at: each[at] for each in places for at in each})


def mistaken_endings(output: Any) -> Iterator[tuple[str, Any]]:
    """The outputs of `both_signs`, after a function that should not follow the last layer."""
    z = import_module("torch").tensor(output)
    for kind, ended in (
        ("softmax", z.softmax(-1)),
        ("log-softmax", z.log_softmax(-1)),
        ("softmax over the batch", z.softmax(min(1, z.ndim - 1))),
        ("sigmoid", z.sigmoid()),
        ("ReLU", z.relu()),
        ("tanh", z.tanh()),
    ):
        # Any other output may be a regression's, which has no logits.
        if "softmax" in kind and z.ndim > 2 and z.shape[-1] > 1:
            yield f"it ends with a {kind}, where the output should be the raw logits", ended.numpy()
        else:
            yield f"it ends with a {kind}, which does not belong on the output", ended.numpy()


def norm_name(layer: Any) -> str:
    return "batch norm" if is_batch_norm(layer) else _NORMS.get(type(layer).__name__, "")


def _with_layers(reference: Any, layers: dict[str, Any]) -> Any:
    variant, weight = copy.deepcopy(reference), next(reference.parameters())
    for path, layer in layers.items():
        variant.set_submodule(path, copy.deepcopy(layer).to(weight))
    return variant


def _changes(reference: Any, X: Any) -> Iterator[Change]:
    shapes = _input_shapes(reference, X)
    layers = {path: reference.get_submodule(path) for path in shapes}
    for path, layer in layers.items():
        others = [*_activations(layer), *_norms(layer, shapes[path]), *_pools(layer)]
        if not norm_name(layer) and getattr(layer, "bias", None) is not None:
            others.append((NO_BIAS, copy.deepcopy(layer)))
            others[-1][1].bias = None
        yield from ((label, {path: other}) for label, other in others)
    for (at, first), (then, second) in itertools.pairwise(layers.items()):
        swapped = {at: second, then: first}
        if norm_name(first) and type(second).__name__ in _ACTIVATIONS:
            yield f"the {norm_name(first)} comes after the activation, not before it", swapped
        if norm_name(second) and type(first).__name__ in _ACTIVATIONS:
            yield f"the {norm_name(second)} comes before the activation, not after it", swapped


def _input_shapes(reference: Any, X: Any) -> dict[str, tuple[int, ...]]:
    """For the path of each innermost layer, in the order in which they run."""
    shapes: dict[str, tuple[int, ...]] = {}
    watched = copy.deepcopy(reference)
    paths = {
        each: path for path, each in watched.named_modules() if path and not [*each.children()]
    }

    def note(layer: Any, inputs: Any) -> None:
        shapes[paths[layer]] = getattr(inputs[0], "shape", ()) if inputs else ()

    for layer in paths:
        layer.register_forward_pre_hook(note)
    forward(watched, X)
    return shapes


def _activations(layer: Any) -> Iterator[tuple[str, Any]]:
    nn, kind = import_module("torch").nn, type(layer).__name__
    if kind in _ACTIVATIONS:
        yield f"the {kind} activation is missing, or never runs", nn.Identity()
        for other in _ACTIVATIONS:
            if other != kind:
                yield f"the activation is {other}, not {kind}", getattr(nn, other)()


def _norms(layer: Any, shape: tuple[int, ...]) -> Iterator[tuple[str, Any]]:
    nn = import_module("torch").nn
    if kind := norm_name(layer):
        yield f"the {kind} is missing, or never runs", nn.Identity()
    if kind == "layer norm" and len(shape) == 2:
        yield "batch norm is used in place of layer norm", nn.BatchNorm1d(shape[1])
    if kind != "batch norm":
        return
    size = layer.num_features
    yield "the batch norm has no scale and shift to learn", type(layer)(size, affine=False)
    yield (
        "the batch norm uses the batch's own statistics in evaluation mode",
        type(layer)(size, layer.eps, affine=layer.affine, track_running_stats=False),
    )
    yield "layer norm is used in place of batch norm", nn.LayerNorm(shape[1:])
    for groups in (count for count in range(1, size + 1) if size % count == 0):
        yield "group norm is used in place of batch norm", nn.GroupNorm(groups, size)


def _pools(layer: Any) -> Iterator[tuple[str, Any]]:
    nn, kind = import_module("torch").nn, type(layer).__name__
    for right, wrong, label in (
        ("MaxPool", "AvgPool", "average pooling is used in place of max pooling"),
        ("AvgPool", "MaxPool", "max pooling is used in place of average pooling"),
    ):
        other: Any = getattr(nn, kind.replace(right, wrong), None)
        if other and kind.startswith(f"Adaptive{right}"):
            yield label, other(layer.output_size)
        elif other and kind.startswith(right):
            yield label, other(layer.kernel_size, layer.stride, layer.padding)
            # A window of one value keeps just what a convolution with that stride computes.
            yield "a stride is used in place of pooling", other(1, layer.stride)
