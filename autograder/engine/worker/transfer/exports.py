"""The student's side of a sealed test: hands over values and makes the judge's calls."""

import builtins
import io
import pickle
from typing import Any

from autograder.engine.protocol import messages as m
from autograder.engine.worker.notebook.tracebacks import describe, places
from autograder.engine.worker.transfer import values

NAMESPACE_HANDLE = 0


class Exports:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.objects: dict[int, object] = {}
        self.forget()

    def forget(self) -> None:
        self.objects = {NAMESPACE_HANDLE: self.namespace}

    def fetch(self, request: m.Fetch) -> m.Values:
        self.forget()
        known = self.namespace
        return m.Values(
            {
                name: values.encode(known[name], self._refer)
                for name in request.export
                if name in known
            },
            undefined=tuple(name for name in request.names if name not in known),
            placeholders=tuple(name for name in request.names if known.get(name) is Ellipsis),
        )

    def apply(self, call: bytes) -> bytes:
        """Make a call that the judge pickled, and encode its result or its error."""
        # Unpickling is safe in this direction: the judge is trusted.
        try:
            function, arguments, keywords = _Unpickler(call, self.objects).load()
            return values.encode((True, function(*arguments, **keywords)), self._refer)
        except BaseException as error:
            kind = type(error)
            builtin = next(c for c in kind.__mro__ if getattr(builtins, c.__name__, None) is c)
            lacking = error.name if isinstance(error, NameError) else None
            facts = (builtin.__name__, kind.__name__, describe(error), places(error)[-1:], lacking)
            return values.encode((False, facts), self._refer)

    def _refer(self, value: object) -> list[object]:
        self.objects[id(value)] = value
        classes = [[str(each.__module__), each.__qualname__] for each in type(value).__mro__]
        return [id(value), classes, callable(value)]


class _Unpickler(pickle.Unpickler):
    def __init__(self, call: bytes, objects: dict[int, object]) -> None:
        super().__init__(io.BytesIO(call))
        self.objects = objects

    def persistent_load(self, handle: int) -> object:
        return self.objects[handle]
