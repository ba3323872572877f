"""Reads the output of a PyTorch module as scikit-learn's methods would give it."""

from typing import Any

import numpy as np

from autograder.checks.core.torch_values import forward, to_numpy
from autograder.checks.data.rows import Array


def network_output(module: Any, X: Any, method: str) -> Array:
    """What `method` would give. With one output, "predict" takes it for a regression's."""
    outputs: Array = to_numpy(forward(module, X))
    if method in ("predict_proba", "decision_function"):
        return _probabilities(outputs.reshape(len(outputs), -1).astype(float))
    if method == "predict" and outputs.size > len(outputs):
        return np.asarray(outputs.argmax(axis=1))
    return outputs


def _probabilities(outputs: Array) -> Array:
    """A column for each class. The outputs are logits, unless they are probabilities already."""
    are_shares = bool(((outputs >= 0) & (outputs <= 1)).all())
    if outputs.shape[1] == 1:
        if are_shares:
            return np.hstack([1 - outputs, outputs])
        outputs = np.hstack([np.zeros_like(outputs), outputs])
    elif are_shares and np.allclose(outputs.sum(axis=1), 1, atol=1e-4):
        return outputs
    powers = np.exp(outputs - outputs.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))
