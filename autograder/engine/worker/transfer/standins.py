"""In the judge, stand-ins for the objects that stay in the student's process.

A stand-in forwards each use, but an object is never trusted to say that it equals a test's value.
It is read as plain data, which the judge compares. Its own operators run only where the solution's
did, since there they are what the question asks for.
"""

import copy
import operator
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from autograder.engine.worker.transfer import readings

if TYPE_CHECKING:
    from autograder.engine.worker.transfer.link import Link

# Other special names stay here: `__array_interface__` would let a student name a memory address.
_FORWARDED = (
    "__name__", "__qualname__", "__module__", "__doc__", "__dict__", "__sklearn", "__code__",
    "__defaults__", "__annotations__", "__version__", "__wrapped__", "__dataclass_",
)  # fmt: skip
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_ARITHMETIC = (
    "add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor",
    "lshift", "rshift",
)  # fmt: skip
_BATCH, _LONGEST_LABEL = 1000, 100


class StandIn:
    """A proxy for an object in the student's process."""

    __slots__ = ("_description", "_for_data", "_label", "_link", "_readings")
    _link: "Link"
    # Its handle, its class's lineage, its special methods and its hash.
    _description: list[Any]
    # How the test came by it, such as `model.predict()`.
    _label: str
    # Whether the solution had plain data in its place.
    _for_data: bool
    _readings: dict[object, Any]

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._link.class_of(self._description[1])

    def _apply_remotely(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self._link.call(function, self, *arguments, on_copies=True)

    def _use(self, step: str, function: Callable[..., Any], *arguments: Any) -> Any:
        self._link.uses += 1
        label = self._label[-_LONGEST_LABEL:] + step
        return self._link.call(function, self, *arguments, label=label, for_data=self._for_data)

    def _reading(self, kind: type | None, *, equal: bool = False) -> Any:
        """The object as plain data, or None."""
        return kind and self._once(readings.read, kind, equal)

    def _once(self, function: Callable[..., Any], *arguments: object) -> Any:
        """Ask again only if the object may have changed, so it can't suit each comparison."""
        key = function, arguments, self._for_data or self._link.uses
        if key not in self._readings:
            found = self._link.call(function, self, *arguments, for_data=True)
            self._readings[key] = None if is_stand_in(found) else found
        return self._readings[key]

    def __getattribute__(self, name: str) -> Any:
        if name in ("__doc__", "__module__"):  # Every class has these of its own.
            raise AttributeError(name)
        return object.__getattribute__(self, name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and not (
            name.startswith(_FORWARDED) or name in self._description[2]
        ):
            raise AttributeError(name)
        found = self._use(f".{name}", getattr, name)
        if self._for_data and is_stand_in(found) and callable(found):
            return partial(self._call_as_data, name, found)
        return found

    def _call_as_data(self, name: str, method: Any, /, *arguments: Any, **keywords: Any) -> Any:
        """Call a method such as `equals` on the plain data, since it is given the test's values."""
        if not arguments and not keywords:
            return method()
        for kind in (np.ndarray, *readings.CONTAINERS, float):
            if hasattr(kind, name) and hasattr(reading := self._reading(kind), name):
                return getattr(reading, name)(*arguments, **keywords)
        raise TypeError(f"a {self.__class__.__name__} is not the kind of value that is asked for")

    def __setattr__(self, name: str, value: object) -> None:
        self._use("=", setattr, name, value)

    def __delattr__(self, name: str) -> None:
        self._use("=", delattr, name)

    def __dir__(self) -> list[str]:
        return list(self._link.call(dir, self))

    def __bool__(self) -> bool:
        return self._link.call(bool, self) is True

    def __hash__(self) -> int:
        if self._description[3] is None:
            raise TypeError(f"unhashable type: {self.__class__.__name__!r}")
        return int(self._description[3])

    def __repr__(self) -> str:
        return _text(self._link.call(repr, self))

    def __str__(self) -> str:
        return _text(self._link.call(str, self))

    def __format__(self, specification: str) -> str:
        return _text(self._link.call(format, self, specification))

    def __copy__(self) -> Any:
        return self._use("", copy.copy)

    def __deepcopy__(self, memo: object) -> Any:
        return self._use("", copy.deepcopy)


def is_stand_in(value: object) -> bool:
    return issubclass(type(value), StandIn)


def new_stand_in(link: "Link", description: list[Any], label: str, for_data: bool) -> StandIn:
    made: StandIn = object.__new__(_class_with(frozenset(description[2])))
    for name, value in zip(
        StandIn.__slots__, (description, for_data, label, link, {}), strict=True
    ):
        object.__setattr__(made, name, value)
    return made


@cache
def _class_with(methods: frozenset[str]) -> type:
    """A class of stand-ins with just these methods, since libraries ask what a class can do."""
    chosen = {name: method for name, method in OPTIONAL_METHODS.items() if name in methods}
    return type("StandIn", (StandIn,), {"__slots__": (), "__hash__": StandIn.__hash__, **chosen})


def _text(value: object) -> str:
    return value if type(value) is str else ""


def _operate(name: str, reflected: bool, self: StandIn, other: Any) -> Any:
    function, link = getattr(operator, f"__{name}__"), self._link
    own = link.use.operators and not self._for_data
    theirs = is_stand_in(other)
    if not theirs and (name in _COMPARISONS or not own):
        reading = self._reading(readings.kind_of(other), equal=name in ("eq", "ne"))
        if reading is not None:
            return function(other, reading) if reflected else function(reading, other)
    if not (own or theirs):
        return NotImplemented
    link.used_operators = True
    if link.call(readings.matches_anything, self) is True:
        raise readings.EqualsAnything
    operands = (other, self) if reflected else (self, other)
    return link.call(function, *operands, label=name, for_data=self._for_data)


def _contains(self: StandIn, item: object) -> bool:
    if self._link.use.operators and not self._for_data:
        self._link.used_operators = True
        return self._link.call(operator.contains, self, item) is True
    text = self._reading(str, equal=True) if isinstance(item, str) else None
    return item in (iter(self) if text is None else text)


def _iterate(self: StandIn) -> Any:
    iterator = self._use("[]", iter)
    return _in_batches(self._link, iterator) if self._for_data else iterator


def _in_batches(link: "Link", iterator: StandIn) -> Iterator[Any]:
    while batch := link.call(readings.take, iterator, _BATCH, for_data=True):
        yield from batch


def _number(kind: type, self: StandIn) -> Any:
    return self._once(kind)


def _as_array(self: StandIn, dtype: Any = None, copy: Any = None) -> Any:
    return np.array(self._once(readings.as_array), dtype)


def _special(value: object, name: str, /, *arguments: Any) -> Any:
    return getattr(type(value), name)(value, *arguments)


def _call(function: Any, arguments: tuple[Any, ...], keywords: Any) -> Any:
    return function(*arguments, **dict(keywords))


def _method(function: Callable[..., Any], *fixed: Any) -> Any:
    return lambda self, *arguments, **keywords: function(*fixed, self, *arguments, **keywords)


def _forwarded(name: str) -> Any:
    return lambda self, *arguments: self._use(f".{name}()", _special, name, *arguments)


# A stand-in has each of these only if its object does.
OPTIONAL_METHODS: dict[str, Any] = {
    "__call__": lambda self, /, *args, **kwargs: self._use("()", _call, args, (*kwargs.items(),)),
    "__contains__": _contains,
    "__iter__": _iterate,
    "__array__": _as_array,
    "__exit__": lambda self, kind, error, _: self._use("", _special, "__exit__", kind, error, None),
    **{f"__{kind.__name__}__": _method(_number, kind) for kind in (int, float, complex)},
    **{f"__{name}__": _method(_operate, name, False) for name in (*_COMPARISONS, *_ARITHMETIC)},
    **{f"__r{name}__": _method(_operate, name, True) for name in _ARITHMETIC},
    **{
        f"__{name}__": _forwarded(f"__{name}__")
        for name in (
            *("len", "getitem", "setitem", "delitem", "next", "reversed", "enter", "index"),
            *("abs", "neg", "pos", "invert", "round", "floor", "ceil", "trunc"),
        )
    },
}
