"""What a call carries besides its arguments: seeds and modes one way, prints and warnings back."""

import contextlib
import io
import random
import sys
import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

_MOST_PRINTED, _MOST_WARNINGS = 10**6, 20


@dataclass(frozen=True)
class Modes:
    """The state that a test has set up around its call."""

    numpy_errors: Any
    # By library: the state of each global generator that the test has just seeded.
    generators: dict[str, Any]
    with_gradients: bool


def current_modes(seeded: Collection[str]) -> Modes:
    torch = sys.modules.get("torch")
    getters: dict[str, Any] = {"random": random.getstate, "numpy": np.random.get_state}
    states = {name: (getters.get(name) or sys.modules[name].get_rng_state)() for name in seeded}
    return Modes(np.geterr(), states, torch is None or torch.is_grad_enabled())


class _Printed(io.StringIO):
    def write(self, text: str) -> int:
        return super().write(text) if self.tell() < _MOST_PRINTED else len(text)

    @property
    def buffer(self) -> Any:
        return io.BytesIO()

    def fileno(self) -> int:
        return 1


@contextlib.contextmanager
def under(modes: Modes, said: list[Any]) -> Iterator[None]:
    """In the student's process: take on the modes, and put what the block said in `said`."""
    setters: dict[str, Any] = {"random": random.setstate, "numpy": np.random.set_state}
    torch = sys.modules.get("torch")
    for name, state in modes.generators.items():
        (setters.get(name) or sys.modules[name].set_rng_state)(state)
    out, errors = _Printed(), _Printed()
    with (
        np.errstate(**modes.numpy_errors),
        torch.no_grad() if torch and not modes.with_gradients else contextlib.nullcontext(),
        warnings.catch_warnings(record=True, action="default") as warned,
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(errors),
    ):
        try:
            yield
        finally:
            texts = (each.getvalue().encode(errors="replace") for each in (out, errors))
            said += (*texts, tuple((w.category, str(w.message)) for w in warned[:_MOST_WARNINGS]))


def repeat(out: bytes, errors: bytes, warned: tuple[tuple[type[Warning], str], ...]) -> None:
    """In the judge: print and warn as the student's code did."""
    for stream, text in ((sys.stdout, out), (sys.stderr, errors)):
        if text:
            stream.write(text.decode(errors="replace"))
    for category, message in warned:
        warnings.warn(Warning.__new__(category, message), stacklevel=1)
