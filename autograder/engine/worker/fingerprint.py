"""A digest of values and of all that they lead to, which changes when any of it does."""

import hashlib
import math
import pickle
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from autograder.engine.reading import REACHES_ANY_NAME


class Opaque(Exception):
    """The values hold, or can reach, something that can't be compared."""


class _Digest:
    def __init__(self, limit: float) -> None:
        self.hash = hashlib.sha256()
        self.room = limit

    def write(self, data: Any) -> None:
        self.room -= memoryview(data).nbytes
        if self.room < 0:
            raise Opaque
        self.hash.update(pickle.PickleBuffer(data).raw())


class Fingerprint(pickle.Pickler):
    """Nothing is ever loaded from this pickle; it is only a way to walk any object."""

    def __init__(
        self, names: Iterable[str], namespace: dict[str, Any], limit: float = math.inf
    ) -> None:
        sink = _Digest(limit)
        super().__init__(sink, protocol=5)
        self.namespace = namespace
        # These names, and the globals that the notebook's functions among them use.
        self.reached: set[str] = set()
        try:
            self.dump(self._values_of(names))
        except Exception as error:
            raise Opaque from error
        self.digest = sink.hash.digest()

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if value is tuple:
            return NotImplemented
        if kind is FunctionType and value.__globals__ is self.namespace:
            closure = [cell.cell_contents for cell in value.__closure__ or ()]
            used = self._values_of(_names_in(value.__code__))
            own = value.__defaults__, value.__kwdefaults__, vars(value), id(value.__code__)
            return _by_identity(value, (own, closure, used))
        if kind is FunctionType:
            # A library's decorator may hold one of the notebook's functions.
            return _by_identity(value, getattr(value, "__wrapped__", None))
        if isinstance(value, type) and value.__module__ == "__main__":
            members = [each for each in vars(value).items() if each[0] not in _BOOKKEEPING]
            return _by_identity(value, (value.__bases__, members))
        if isinstance(value, type | ModuleType):
            return _by_identity(value, None)
        if kind is property:
            return _by_identity(value, (value.fget, value.fset))
        if kind is staticmethod or kind is classmethod:
            return _by_identity(value, value.__func__)
        if hasattr(kind, "cache_info"):  # Pickled by name, with its contents left out.
            raise Opaque
        return NotImplemented

    def _values_of(self, names: Iterable[str]) -> list[tuple[str, Any]]:
        names = sorted(set(names))
        if not REACHES_ANY_NAME.isdisjoint(names):
            raise Opaque
        self.reached.update(names)
        return [(name, self.namespace[name]) for name in names if name in self.namespace]


_BOOKKEEPING = ("_abc_impl", "__slotnames__", "__dataclass_fields__", "__dataclass_params__")


def _by_identity(value: object, contents: object) -> tuple[Any, ...]:
    return tuple, ((id(value),),), contents


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
