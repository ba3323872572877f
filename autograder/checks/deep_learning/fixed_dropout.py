"""Makes a model's dropout repeat, so that a training step can be compared with another."""

import functools
from collections import Counter
from importlib import import_module
from typing import Any

from autograder.checks.core.torch_values import is_tensor


class FixedDropout:
    """Each layer draws the same numbers in every pass, however many passes a step makes.

    The exception is a pass that the last step did not differentiate, so that its loss stands out.
    """

    def __init__(self, model: Any) -> None:
        self._passes = Counter[int]()
        self._differentiated, self._extra = set[int](), set[int]()
        for number, layer in enumerate(model.modules()):
            layer.register_forward_pre_hook(functools.partial(self._before, number))
            layer.register_forward_hook(functools.partial(self._after, number))

    def end_step(self) -> None:
        made = set(range(1, max(self._passes.values(), default=0) + 1))
        self._extra = made - self._differentiated if self._differentiated else set()
        self._passes.clear()
        self._differentiated.clear()

    def _before(self, number: int, *_: Any) -> None:
        self._passes[number] += 1
        is_extra = self._passes[number] in self._extra
        import_module("torch").default_generator.manual_seed(2 * number + is_extra)

    def _after(self, number: int, _layer: Any, _inputs: Any, output: Any) -> None:
        if is_tensor(output) and output.requires_grad:
            count = self._passes[number]
            output.register_hook(lambda _: self._differentiated.add(count))
