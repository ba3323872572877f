"""The runner's side of postponing a question's tests until the notebook has finished."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autograder.engine.scratch import listing
from autograder.engine.worker.fingerprint import Fingerprint, Opaque
from autograder.engine.worker.footprint import open_figures
from autograder.engine.worker.pristine import Pristine
from autograder.engine.worker.randomness import Randomness

# Past this, walking the values twice costs more than a snapshot.
_LARGEST = 2**21


@dataclass(frozen=True)
class _Held:
    names: tuple[str, ...]
    reached: set[str]
    values: dict[str, Any]
    digest: bytes
    surroundings: tuple[Any, ...]
    randomness: Any


class Postponed:
    def __init__(
        self, namespace: dict[str, Any], scratch: Path, randomness: Randomness, pristine: Pristine
    ) -> None:
        self.namespace = namespace
        self.scratch = scratch
        self.randomness = randomness
        self.pristine = pristine
        self.held: dict[str, _Held] = {}

    def hold(self, question: str, names: tuple[str, ...]) -> bool:
        """Remember all that the tests can see, unless some of it can't be compared later."""
        files, _, figures = surroundings = self._surroundings()
        if figures:
            return False
        if any(path.endswith(".py") for path, _, _ in files):  # A module has globals of its own.
            return False
        try:
            found = Fingerprint(names, self.namespace, _LARGEST)
        except Opaque:
            return False
        values = {name: self.namespace[name] for name in found.reached if name in self.namespace}
        state = self.randomness.state()
        self.held[question] = _Held(names, found.reached, values, found.digest, surroundings, state)
        return True

    def resume(self, question: str) -> bool:
        """Bind the names as they were, and say whether nothing behind them has changed."""
        held = self.held.get(question)
        if held is None or held.surroundings != self._surroundings():
            return False
        for name in held.reached - held.values.keys():
            self.namespace.pop(name, None)
        self.namespace.update(held.values)
        self.randomness.restore(held.randomness)
        try:
            return Fingerprint(held.names, self.namespace, _LARGEST).digest == held.digest
        except Opaque:
            return False

    def _surroundings(self) -> tuple[Any, ...]:
        return listing(self.scratch), self.pristine.print_options(), open_figures()
