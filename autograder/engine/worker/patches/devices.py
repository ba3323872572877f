"""Runs a notebook that asks PyTorch for a GPU on the processor, where it has none."""

import contextlib
import functools
import inspect
import os
import re
import time
from collections import defaultdict
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from autograder.engine.worker.patches.on_import import on_import

_ASKS = re.compile(r"""cuda|pin_memory|["'.]mps\b""")
_ABSENT = re.compile(r"(cuda|mps)(:\d+)?")
# A compiled function has no signature but the one that begins its documentation.
_TAKES_A_DEVICE = re.compile(r"^\s*(\.\. function:: )?\w+\([^)]*\bdevice[=:]", re.MULTILINE)
_NOTE = "The grader has no GPU, so the notebook ran on the processor. That costs no points."
# Notebooks divide by the size of the memory, so it can't be 0.
_MEMORY = 2**34


class _Timeline:
    """A stream, or an event in one. The processor does its work at once, so nothing waits."""

    def __init__(self, *_: Any, **__: Any) -> None:
        self.record()

    def record(self, *_: Any, **__: Any) -> None:
        self.time = time.perf_counter()

    def record_event(self, event: Any = None) -> Any:
        event = event or _Timeline()
        event.record()
        return event

    def elapsed_time(self, end_event: Any) -> float:
        return float(1000 * (end_event.time - self.time))

    def query(self) -> bool:
        return True

    def wait(self, *_: Any, **__: Any) -> None:
        pass

    synchronize = wait_event = wait_stream = __exit__ = wait

    def __enter__(self) -> Any:
        return self


_PROPERTIES = SimpleNamespace(
    name="cpu", total_memory=_MEMORY, major=0, minor=0, multi_processor_count=1
)
# What the functions of `torch.cuda` answer, where an empty value of their type would not do.
_ANSWERS: dict[str, object] = {
    "get_device_name": "cpu",
    "get_device_properties": _PROPERTIES,
    "get_device_capability": (0, 0),
    "mem_get_info": (_MEMORY, _MEMORY),
    "memory_stats": defaultdict(int),
    "current_device": 0,
    "current_stream": _Timeline(),
    "default_stream": _Timeline(),
    "stream": contextlib.nullcontext(),
}
_EMPTY: dict[str, object] = {"int": 0, "float": 0.0, "bool": False, "str": ""}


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
        self._redirect_tensors(torch)
        self._redirect_classes(torch)
        for module in (torch.cuda, torch.cuda.nvtx, torch.mps):
            for name in module.__all__:
                if inspect.isfunction(real := getattr(module, name, None)):
                    setattr(module, name, self._answering(real))
        # This comes before PyTorch's own, for a file that was saved on a GPU or is mapped to one.
        torch.serialization.register_package(
            0, lambda _: None, lambda data, place: data if self._device(place) == "cpu" else None
        )

    def _redirect_tensors(self, torch: Any) -> None:
        defaults = import_module("torch.utils._device")
        # It caches the functions that a default device applies to, and must see the real ones.
        defaults._device_constructors()
        for owner, compiled in ((torch, torch._C._VariableFunctions), (torch.Tensor, torch.Tensor)):
            for name in dir(compiled):
                real = inspect.getattr_static(owner, name, None)
                is_documented = inspect.isroutine(real) and _TAKES_A_DEVICE.search(
                    real.__doc__ or ""
                )
                if is_documented or (real and name == "normal"):
                    setattr(owner, name, redirected := self._on_the_cpu(real))
                    # TorchScript knows its operations by their identity.
                    torch.jit._builtins._register_builtin(redirected, f"aten::{name}")
        for owner, name in (
            (torch, "set_default_device"),
            (torch, "set_default_tensor_type"),
            (torch.Tensor, "to"),
            (torch.Tensor, "type"),
            (torch.nn.Module, "to"),
            (defaults.DeviceContext, "__init__"),
        ):
            setattr(owner, name, self._on_the_cpu(getattr(owner, name), by_position=True))
        torch.Tensor.cuda = lambda tensor, *_, **__: tensor.to("cuda")
        torch.Tensor.pin_memory = lambda tensor, *_, **__: tensor
        torch.Tensor.record_stream = lambda *_: None

    def _redirect_classes(self, torch: Any) -> None:
        make = self._on_the_cpu(torch.Generator, by_position=True)
        torch.Generator = _made_by(make, torch.Generator, "torch")
        for name in ("Event", "Stream", "device"):
            setattr(
                torch.cuda, name, _made_by(self._timeline, getattr(torch.cuda, name), "torch.cuda")
            )
        for name in dir(torch.cuda):
            if re.fullmatch(r"\w+Tensor", name) and hasattr(torch, name):
                setattr(torch.cuda, name, getattr(torch, name))

    def _timeline(self, *_: Any, **__: Any) -> _Timeline:
        self.note(_NOTE)
        return _Timeline()

    def _answering(self, real: Callable[..., Any]) -> Callable[..., Any]:
        """The same function, but with a harmless answer where it would fail for want of a GPU."""
        name, kind = real.__name__, real.__annotations__.get("return")

        @functools.wraps(real)
        def call(*arguments: Any, **keywords: Any) -> Any:
            if name not in _ANSWERS:
                with contextlib.suppress(Exception):  # Which one depends on PyTorch's build.
                    return real(*arguments, **keywords)
            self.note(_NOTE)
            if name == "get_rng_state":
                return self.torch.get_rng_state()
            return _ANSWERS.get(name, _EMPTY.get(getattr(kind, "__name__", str(kind))))

        return call

    def _on_the_cpu(self, real: Any, *, by_position: bool = False) -> Callable[..., Any]:
        @functools.wraps(real, updated=())
        def call(*arguments: Any, **keywords: Any) -> Any:
            if "device" in keywords:
                keywords["device"] = self._device(keywords["device"])
            keywords.pop("pin_memory", None)
            return real(*(map(self._device, arguments) if by_position else arguments), **keywords)

        return call

    def _device(self, value: Any) -> Any:
        """The processor, for a GPU's name or number. Likewise for the name of a tensor's type."""
        name = str(value) if isinstance(value, str | self.torch.device) else ""
        if type(value) is int or _ABSENT.fullmatch(name):
            self.note(_NOTE)
            return "cpu"
        if name.startswith("torch.cuda."):
            self.note(_NOTE)
            return name.replace("cuda.", "")
        return value


def _made_by(make: Callable[..., Any], real: type, module: str) -> type:
    """A class that `make` makes the objects of. Libraries need a class, for `isinstance`."""
    members = {
        "__call__": lambda _, *arguments, **keywords: make(*arguments, **keywords),
        "__instancecheck__": lambda _, thing: isinstance(thing, real),
    }
    maker = type("Maker", (type(real),), members)
    made: type = maker(real.__name__, (real,), {"__module__": module})
    return made
