"""What a call carries besides its arguments: seeds and modes one way, prints and warnings back."""

import contextlib
import io
import pickle
import random
import sys
import warnings
import zlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

_MOST_PRINTED, _MOST_WARNINGS = 10**6, 20


@dataclass(frozen=True)
class Modes:
    """The state that a test has set up around its call."""

    numpy_errors: Any
    # By library: the state of each global generator that the test has just seeded.
    generators: dict[str, Any]
    # The libraries whose generators the test has seeded, and so may be watching.
    watched: tuple[str, ...]
    with_gradients: bool


def current_modes(just_seeded: Collection[str], seeded: Collection[str]) -> Modes:
    torch = sys.modules.get("torch")
    states = {name: _generator(name).get() for name in just_seeded}
    return Modes(np.geterr(), states, tuple(sorted(seeded)), not torch or torch.is_grad_enabled())


class _Generator(NamedTuple):
    get: Callable[[], Any]
    set: Callable[[Any], object]
    seed: Callable[[int], object]

    def digest(self) -> int:
        state = self.get()
        return zlib.crc32(pickle.dumps(state.numpy() if hasattr(state, "numpy") else state))


def _generator(library: str) -> _Generator:
    """A library's global generator."""
    if library == "random":
        return _Generator(random.getstate, random.setstate, vars(random)["_inst"].seed)
    if library == "numpy":
        return _Generator(np.random.get_state, np.random.set_state, vars(np.random.mtrand)["seed"])
    own = sys.modules[library].default_generator
    return _Generator(own.get_state, own.set_state, own.manual_seed)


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
    torch = sys.modules.get("torch")
    for name, state in modes.generators.items():
        _generator(name).set(state)
    before = {name: _generator(name).digest() for name in modes.watched}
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
            after = {name: _generator(name).digest() for name in before}
            said.append(tuple(after.items() - before.items()))


def repeat(out: bytes, errors: bytes, warned: Any, drawn: Any) -> None:
    """In the judge: print, warn and disturb the generators as the student's code did."""
    for name, digest in drawn:
        # Not to the student's own state, which could make the test's next inputs all zeros.
        _generator(name if name in ("random", "torch") else "numpy").seed(int(digest) % 2**32)
    for stream, text in ((sys.stdout, out), (sys.stderr, errors)):
        if text:
            stream.write(text.decode(errors="replace"))
    for category, message in warned:
        warnings.warn(Warning.__new__(category, message), stacklevel=1)
