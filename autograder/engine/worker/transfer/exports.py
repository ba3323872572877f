"""The student's side of a sealed test: hands over values and makes the judge's calls."""

import contextlib
import io
import pickle
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from autograder.engine.protocol import messages as m
from autograder.engine.worker.notebook.tracebacks import describe, places
from autograder.engine.worker.transfer import models
from autograder.engine.worker.transfer.shared import SharedValues
from autograder.engine.worker.transfer.standins import OPTIONAL_METHODS
from autograder.engine.worker.transfer.surroundings import under
from autograder.engine.worker.transfer.values import Encoder

NAMESPACE_HANDLE = 1
_MOST_TABLES = 12


class Exports:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.libraries: tuple[str, ...] = ()
        self.forget()

    def forget(self) -> None:
        self.objects: dict[int, object] = {NAMESPACE_HANDLE: self.namespace}
        self.shared = SharedValues()
        self._fetched: dict[str, object] = {}

    def encode_names(self, request: m.Fetch) -> tuple[dict[str, bytes], bool]:
        """The named values, and whether any of them is an object that has to stay here."""
        self.libraries = request.libraries
        found = {name: self.namespace[name] for name in request.export if name in self.namespace}
        # A copy of a model is only as good as the model where no code can run beside it.
        for with_models in (True, False)[not (request.models and models.are_as_installed()) :]:
            self.forget()
            encoder = Encoder(self._refer, self.shared, self.libraries, with_models)
            encoded = {name: encoder.encode(value) for name, value in found.items()}
            if not {"object", "model"} <= encoder.kinds:
                break
        self._fetched = found
        return encoded, "object" in encoder.kinds

    def apply(self, call: bytes) -> m.Applied:
        """Make a call that the judge pickled, and encode its result or its error."""
        said: list[Any] = []
        sharing = False
        try:
            # Unpickling is safe in this direction: the judge is trusted.
            unpickler = _Unpickler(call, self)
            sharing, modes, unused, changes, function, arguments = unpickler.load()
            for handle, value in unpickler.load():
                self.shared.add(handle, value)
            self._catch_up(unused, changes)
            with under(modes, said):
                outcome = True, function(*arguments)
        except BaseException as error:
            outcome = False, _facts(error)
        encoder = Encoder(self._refer, self.shared if sharing else None, self.libraries)
        changed = self.shared.changes() if sharing else ()
        parts = [encoder.encode(part) for part in (changed, outcome[1], tuple(said))]
        now = {name: self.namespace.get(name, old) for name, old in self._fetched.items()}
        rebound = {
            n: value for n, value in now.items() if sharing and value is not self._fetched[n]
        }
        self._fetched |= rebound
        encoded = {name: encoder.encode(value) for name, value in rebound.items()}
        self.shared.save_new()
        return m.Applied(outcome[0], parts[0], parts[1], parts[2], encoded)

    def _catch_up(self, unused: Iterable[int], changes: Any) -> None:
        self.shared.apply(changes)
        for handle in unused:
            self.shared.remove(handle)
        self.shared.save_new()

    def _refer(self, value: object) -> list[object]:
        """What the judge needs for a stand-in: its handle, class, special methods and hash."""
        self.objects[id(value)] = value
        hashed = None
        with contextlib.suppress(Exception):
            hashed = hash(value)
        kind: Any = type(value)
        itself = self._lineage(value) if issubclass(kind, type) else None
        return [
            id(value),
            self._lineage_of(value),
            _special_methods(kind),
            hashed,
            itself,
        ]

    def _lineage_of(self, value: object) -> list[object]:
        """Its class's lineage, unless it is a library's model with its predictions replaced."""
        kind = type(value)
        if not (hasattr(kind, "get_params") and models.is_customised(value)):
            return self._lineage(kind)
        from autograder.checks.models.introspection import replaced_class

        tables = [v for v in self.namespace.values() if hasattr(type(v), "ndim") and v.ndim == 2]
        if (library := replaced_class(value, tables[-_MOST_TABLES:])) is None:
            return self._lineage(kind)
        bases = [self._lineage(base) for base in library.__bases__ if base is not object]
        return [-id(kind), "__main__", f"Changed{library.__name__}", bases]

    def _lineage(self, kind: Any) -> list[object]:
        self.objects[id(kind)] = kind
        bases = [self._lineage(base) for base in kind.__bases__ if base is not object]
        return [id(kind), str(kind.__module__), kind.__qualname__, bases]


@lru_cache(maxsize=256)
def _special_methods(kind: Any) -> tuple[str, ...]:
    defined = {name: value for base in kind.__mro__[::-1] for name, value in vars(base).items()}
    return tuple(name for name in OPTIONAL_METHODS if defined.get(name) is not None)


def _facts(error: BaseException) -> tuple[object, ...]:
    lacking = error.name if isinstance(error, NameError | ImportError) else None
    place = next(reversed(places(error)), None)
    return error, type(error), describe(error), error.args, dict(vars(error)), place, lacking or ""


class _Unpickler(pickle.Unpickler):
    def __init__(self, call: bytes, exports: Exports) -> None:
        super().__init__(io.BytesIO(call))
        self.exports = exports

    def persistent_load(self, handle: int) -> object:
        shared = self.exports.shared.values
        return shared[handle] if handle in shared else self.exports.objects[handle]
