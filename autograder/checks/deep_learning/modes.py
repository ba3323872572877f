"""The layers that act differently in training mode and in evaluation mode."""

from importlib import import_module
from typing import Any


def is_dropout(layer: Any) -> bool:
    return isinstance(layer, import_module("torch").nn.modules.dropout._DropoutNd)


def is_batch_norm(layer: Any) -> bool:
    return isinstance(layer, import_module("torch").nn.modules.batchnorm._BatchNorm)


def mode_matters(layer: Any) -> str:
    """Which of them it is, if any."""
    return "batch norm" if is_batch_norm(layer) else "dropout" if is_dropout(layer) else ""
