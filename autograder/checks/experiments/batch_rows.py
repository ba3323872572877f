"""In the student's process: which rows were learnt a batch at a time, to name a leak by."""

import contextlib
import sys
from collections.abc import Callable
from typing import Any

from autograder.checks.core.torch_values import is_tensor
from autograder.checks.experiments import tables

_MOST_ROWS = 1_000_000


class BatchRows:
    """The rows that a backward pass or `partial_fit` has reached, and where each first did."""

    def __init__(self, current_place: Callable[[], tuple[int, int]]) -> None:
        self._current_place = current_place
        self._places: dict[int, tuple[int, int]] = {}
        self._is_watching = False
        # The statements in which any batch was learnt.
        self.training_places: set[tuple[int, int]] = set()

    def __len__(self) -> int:
        return len(self._places)

    def watch(self) -> None:
        """Start to record backward passes, once the notebook has imported PyTorch."""
        if not self._is_watching and (modules := sys.modules.get("torch.nn.modules.module")):
            modules.register_module_forward_hook(self._after_forward)
            self._is_watching = True

    def among(self, X: Any) -> tuple[int, tuple[int, int] | None]:
        """How many of these rows were learnt from, and where."""
        places = [self._places[key] for key in _keys(X) if key in self._places]
        return len(places), min(places, default=None)

    def _after_forward(self, _: Any, inputs: Any, output: Any) -> None:
        is_data = inputs and is_tensor(inputs[0]) and not inputs[0].requires_grad
        if is_data and is_tensor(output) and output.requires_grad:
            output.register_hook(lambda _: self.record(inputs[0]))

    def record(self, X: Any) -> None:
        self.training_places.add(self._current_place())
        with contextlib.suppress(Exception):
            for key in _keys(X) if len(self._places) < _MOST_ROWS else ():
                self._places.setdefault(key, self._current_place())


def _keys(X: Any) -> list[int]:
    return list(tables.read(X).row_keys.tolist())
