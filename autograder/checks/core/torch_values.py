"""Recognises PyTorch's tensors and modules, without importing it for a course that doesn't."""

import contextlib
import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import numpy as np


def is_tensor(thing: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and issubclass(type(thing), torch.Tensor)


def is_module(thing: Any) -> bool:
    """Whether it is an `nn.Module`, or a stand-in for one."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(thing, torch.nn.Module)


def to_numpy(tensor: Any) -> Any:
    """A tensor's numbers, whatever its device, layout or graph."""
    plain = tensor.detach().to_dense()
    # NumPy has no bfloat16.
    return (plain.float() if "bfloat" in str(plain.dtype) else plain).numpy(force=True)


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Draw the same numbers in this block every time, and leave torch's generator as it was."""
    generator = import_module("torch").default_generator
    before = generator.get_state()
    generator.manual_seed(seed)
    try:
        yield
    finally:
        generator.set_state(before)


def as_input_of(module: Any, X: Any) -> Any:
    """A copy of the rows, on the module's device, and in its precision if they are floats."""
    torch = import_module("torch")
    tensor = X.detach().clone() if is_tensor(X) else torch.tensor(np.asarray(X))
    weights = next((each for each in module.parameters() if each.is_floating_point()), None)
    if weights is None:
        return tensor
    return tensor.to(weights.device, weights.dtype if tensor.is_floating_point() else None)


def forward(module: Any, X: Any) -> Any:
    """The module's output in evaluation mode. Call it in the process that has the module."""
    modes = [(each, each.training) for each in module.modules()]
    try:
        with import_module("torch").no_grad(), seeded(0):
            module.eval()
            return module(as_input_of(module, X))
    finally:
        for each, was_training in modes:
            each.training = was_training
