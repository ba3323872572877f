"""Runs a notebook that asks PyTorch for a GPU on the processor, where it has none."""

import contextlib
import functools
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from autograder.engine.worker.patches.on_import import on_import

_ASKS = re.compile(r"""cuda|["']mps\b""")
_ABSENT = re.compile(r"(cuda|mps)(:\d+)?")
_MAKE_TENSORS = (
    "tensor", "as_tensor", "asarray", "empty", "zeros", "ones", "full", "eye", "arange", "linspace",
    "logspace", "rand", "randn", "randint", "randperm", "normal", "tril_indices", "triu_indices",
    "empty_like", "zeros_like", "ones_like", "full_like", "rand_like", "randn_like", "randint_like",
)  # fmt: skip
_NOTE = "The grader has no GPU, so the notebook ran on the processor. That costs no points."


class CpuFallback:
    """Patches PyTorch once the work mentions a GPU, so that other notebooks have it as it is."""

    def __init__(self, note: Callable[[str], None]) -> None:
        self.note = note
        self._is_installed = False

    def prepare_for(self, source: str) -> None:
        if not self._is_installed and _ASKS.search(source):
            self._is_installed = True
            on_import("torch", self._patch)

    def prepare_for_modules(self, folder: Path) -> None:
        for module in folder.rglob("*.py"):
            with contextlib.suppress(OSError):
                self.prepare_for(module.read_text(errors="replace"))

    def _patch(self, torch: Any) -> None:
        if os.environ.get("CUDA_VISIBLE_DEVICES") and torch.version.cuda:
            return
        self.torch = torch
        for name in (*_MAKE_TENSORS, "load", "set_default_device"):
            setattr(
                torch,
                name,
                self._on_the_cpu(getattr(torch, name), name.startswith(("load", "set"))),
            )
        for name in ("to", "new_tensor", "new_zeros", "new_ones", "new_full", "new_empty"):
            setattr(torch.Tensor, name, self._on_the_cpu(getattr(torch.Tensor, name), name == "to"))
        torch.Tensor.cuda = lambda tensor, *_, **__: tensor.to("cuda")
        torch.Tensor.pin_memory = lambda tensor, *_, **__: tensor
        answers: dict[str, object] = dict.fromkeys(
            ("synchronize", "set_device", "reset_peak_memory_stats")
        )
        answers |= {"get_device_name": "cpu", "current_device": 0, "max_memory_allocated": 0}
        for name, answer in answers.items():
            setattr(torch.cuda, name, lambda *_, answer=answer, **__: answer)
        for kind in ("Float", "Double", "Long", "Int", "Bool", "Byte"):
            setattr(torch.cuda, f"{kind}Tensor", getattr(torch, f"{kind}Tensor"))

    def _on_the_cpu(self, real: Callable[..., Any], by_position: bool) -> Callable[..., Any]:
        @functools.wraps(real)
        def call(*arguments: Any, **keywords: Any) -> Any:
            for key in keywords.keys() & {"device", "map_location"}:
                keywords[key] = self._device(keywords[key])
            return real(*(map(self._device, arguments) if by_position else arguments), **keywords)

        return call

    def _device(self, value: Any) -> Any:
        if isinstance(value, str | self.torch.device) and _ABSENT.fullmatch(str(value)):
            self.note(_NOTE)
            return "cpu"
        return value
