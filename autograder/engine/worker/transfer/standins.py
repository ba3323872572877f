"""In the judge, stand-ins for the objects that stay in the student's process."""

import builtins
import copy
import io
import operator
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import cloudpickle
import numpy as np

from autograder.engine.worker.transfer import values
from autograder.engine.worker.transfer.exports import NAMESPACE_HANDLE

# Other special names stay here: `__array_interface__` would let a student name a memory address.
_FORWARDED = ("__name__", "__qualname__", "__module__", "__doc__", "__dict__", "__sklearn")


class Stopped(BaseException):
    """The student's process gave no usable answer. No test may catch this and carry on."""


@dataclass(frozen=True)
class Raised:
    """The details of an exception in the student's process, attached to its copy in the judge."""

    kind: str
    message: str
    place: tuple[int, int] | None
    lacking: str


class Link:
    """The judge's way to call the student's process and decode its answers."""

    def __init__(self, exchange: Callable[[bytes], bytes], prepare: Callable[[], None]) -> None:
        self.prepare = prepare
        self.exchange = exchange
        self.stopped = False

    def decode(self, data: bytes) -> Any:
        try:
            return values.decode(data, self._stand_in)
        except Exception as error:
            self.stopped = True
            raise Stopped from error

    def call(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        if self.stopped:
            raise Stopped
        self.prepare()
        request = io.BytesIO()
        _Pickler(request).dump((function, arguments, keywords))
        match self.decode(self.exchange(request.getvalue())):
            case (True, result):
                return result
            case (False, (str(builtin), str(kind), str(message), list(places), lacking)):
                error = _exception(builtin, message)
                place = (int(places[0][0]), int(places[0][1])) if places else None
                vars(error)["raised"] = Raised(kind, message, place, str(lacking or ""))
                raise error
        self.stopped = True
        raise Stopped

    def _stand_in(self, handle: int, classes: list[list[str]], is_callable: bool) -> "StandIn":
        return (CallableStandIn if is_callable else StandIn)(self, handle, classes)


def _exception(name: str, message: str) -> Exception:
    kind = getattr(builtins, name, None)
    if not (isinstance(kind, type) and issubclass(kind, Exception)):
        return RuntimeError(message)
    error: Exception = kind.__new__(kind)
    error.args = (message,)
    return error


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def persistent_id(self, value: object) -> int | None:
        return value._handle if type(value) in (StandIn, CallableStandIn) else None  # type: ignore[attr-defined]


class StandIn:
    """A proxy for an object in the student's process.

    It forwards use, but never a comparison, so an object can't claim to equal the answer.
    """

    __slots__ = ("_classes", "_handle", "_link")
    _classes: list[list[str]]
    _handle: int
    _link: Link

    def __init__(self, link: Link, handle: int, classes: list[list[str]]) -> None:
        for name, value in zip(StandIn.__slots__, (classes, handle, link), strict=True):
            object.__setattr__(self, name, value)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """The nearest class that the judge has too, which makes `isinstance` work."""
        for module, name in self._classes:
            found = vars(sys.modules[module]).get(name) if module in sys.modules else None
            if isinstance(found, type) and module != "__main__":
                return found
        return object

    def _apply_remotely(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self._link.call(function, self, *arguments)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and not name.startswith(_FORWARDED):
            raise AttributeError(name)
        return self._link.call(getattr, self, name)

    def __setattr__(self, name: str, value: object) -> None:
        self._link.call(setattr, self, name, value)

    def __getitem__(self, key: object) -> Any:
        return self._link.call(operator.getitem, self, key)

    def __iter__(self) -> Iterator[Any]:
        iterator: Iterator[Any] = self._link.call(iter, self)
        return iterator

    def __next__(self) -> Any:
        return self._link.call(next, self)

    def __len__(self) -> int:
        return int(self._link.call(len, self))

    def __bool__(self) -> bool:
        return self._link.call(bool, self) is True

    def __float__(self) -> float:
        return float(self._link.call(float, self))

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return np.asarray(self._link.call(np.asarray, self), dtype)

    def __deepcopy__(self, memo: object) -> Any:
        return self._link.call(copy.deepcopy, self)

    def __repr__(self) -> str:
        return str(self._link.call(repr, self))[:500]

    def __eq__(self, other: object) -> bool:
        """A subclass of a container is compared here by its contents; all else by identity."""
        for plain in (dict, list, tuple, set):
            if ["builtins", plain.__name__] in self._classes:
                contents = self._link.call(plain, self)
                return type(contents) is plain and bool(contents == other)
        return type(other) is type(self) and other._handle == self._handle

    def __hash__(self) -> int:
        return hash(self._handle)


class CallableStandIn(StandIn):
    __slots__ = ()

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._link.call(self, *arguments, **keywords)


class Namespace(Mapping[str, Any]):
    """A sealed test's `env`."""

    def __init__(self, link: Link) -> None:
        self._names = StandIn(link, NAMESPACE_HANDLE, [])

    def __getitem__(self, name: str) -> Any:
        return self._names[name]

    def __iter__(self) -> Iterator[str]:
        names: list[str] = self._names._apply_remotely(list)
        return iter(names)

    def __len__(self) -> int:
        return len(self._names)
