"""The judge's side of a sealed test: calls the student's process, and decodes its answers."""

import io
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import count
from types import FrameType, FunctionType
from typing import Any

import cloudpickle

from autograder.engine.protocol import messages as m
from autograder.engine.worker.transfer import classes, surroundings, tensors
from autograder.engine.worker.transfer.exports import NAMESPACE_HANDLE
from autograder.engine.worker.transfer.shared import (
    SharedValues,
    is_mutable_data,
    is_plain_instance,
)
from autograder.engine.worker.transfer.standins import StandIn, is_stand_in, new_stand_in
from autograder.engine.worker.transfer.values import Decoder
from autograder.model.assignment import SolutionUse

# A class of these, or of the assignment's libraries, arrives as the judge's own.
_ALWAYS_TRUSTED = ("builtins", "collections", "numpy", "pandas")


class Stopped(BaseException):
    """The student's process gave no usable answer. No test may catch this and carry on."""


@dataclass(frozen=True)
class Raised:
    """Where an exception arose in the student's process. It is attached to the judge's copy."""

    place: tuple[int, int] | None
    # The name or module that was missing, if that is what went wrong.
    lacking: str
    # The stand-in for the exception itself.
    original: object = None


class Link:
    """The judge's connection to one copy of the student's process."""

    def __init__(
        self,
        exchange: Callable[[bytes], m.Applied],
        before_call: Callable[[], Collection[str]],
        libraries: Collection[str],
    ) -> None:
        """`before_call` returns the libraries whose generators the test has seeded."""
        self.exchange = exchange
        self.before_call = before_call
        self.libraries = libraries
        self.shared = SharedValues()
        # Told of each fetched name to which student code gives a new value.
        self.on_rebound: Callable[[str, Any], object] = lambda name, value: None
        self._own_handles = count(-1, -1)
        self._stand_ins: dict[int, StandIn] = {}
        self._classes: dict[int, type] = {}
        self._objects_decoded = 0
        # How often the tests have used an object in a way that could change one.
        self.uses = 0
        # By label: whether every value there was plain data.
        self.was_data: dict[str, bool] = {}
        # The computed tensors: those that came from the student's process, and have a graph there.
        self._computed: set[int] = set()
        self.begin_case(SolutionUse())

    def begin_case(self, use: SolutionUse, *, is_plain: bool = False) -> None:
        self.use, self.is_plain = use, is_plain
        # Why the test can't go on in the judge, if it can't.
        self.refusal = ""
        self._seeded: set[str] = set()
        self.stopped = self.used_operators = self._called = False

    def observed_use(self) -> SolutionUse:
        labels = sorted(label for label, was_data in self.was_data.items() if was_data and label)
        return SolutionUse(tuple(labels), self.used_operators, self._called)

    def decode(self, data: bytes, label: str = "", *, for_data: bool = False) -> Any:
        for_data = for_data or label in self.use.data
        stand_in, before = partial(self._stand_in, label, for_data), self._objects_decoded
        try:
            value = Decoder(
                stand_in, self.shared, self.libraries, self._attach, self._class_named
            ).decode(data)
            self.shared.save_new()
        except Exception as error:
            self.stopped = True
            raise Stopped from error
        self.was_data[label] = self.was_data.get(label, True) and self._objects_decoded == before
        return value

    def call(
        self,
        function: Callable[..., Any],
        /,
        *arguments: Any,
        label: str = "",
        for_data: bool = False,
        on_copies: bool = False,
    ) -> Any:
        """Call a function in the student's process. With `on_copies`, it can't change ours."""
        if self.stopped:
            raise Stopped
        self._called = True
        reply = self.exchange(self._request(function, arguments, not (on_copies or _in_checks())))
        changes = self.decode(reply.changes)
        if reply.returned:
            result = self.decode(reply.outcome, label, for_data=for_data)
        else:
            result = self.decode(reply.outcome)
        said = self.decode(reply.said)
        for name, data in reply.rebound.items():
            self.on_rebound(name, self.decode(data, name))
        try:
            self.shared.apply(changes)
            error = None if reply.returned else _exception(*result)
        except Exception as fault:
            self.stopped = True
            raise Stopped from fault
        if said:
            surroundings.repeat(*said)
        if error is not None:
            raise error
        return result

    def _request(self, function: Callable[..., Any], arguments: Any, sharing: bool) -> bytes:
        self._seeded.update(just_seeded := self.before_call())
        modes = surroundings.current_modes(just_seeded, self._seeded)
        # In this order, since a test may change a list that it doesn't keep: `a.items.append(1)`.
        changes = self.shared.changes() if sharing else ()
        unused = self.shared.remove_unused() if sharing else []
        request = io.BytesIO()
        pickler = _Pickler(request, self.shared if sharing else None)
        pickler.dump((sharing, modes, tuple(unused), changes, function, arguments))
        if pickler.stream and self.is_plain:
            self.refusal = f"it hands over a {pickler.stream}, of which only a copy would be used"
            self.stopped = True
            raise Stopped
        # A second pickle refers to the first, so the student's process learns which copy is which.
        new = tuple((next(self._own_handles), value) for value in pickler.mutable.values())
        pickler.shared = None
        pickler.dump(new)
        for handle, value in new:
            self.shared.add(handle, value)
        self.shared.save_new()
        return request.getvalue()

    def _stand_in(self, label: str, for_data: bool, description: list[Any]) -> object:
        self._objects_decoded += 1
        handle, _, _, _, as_class = description
        if as_class and not for_data:
            own, library = classes.known(as_class), as_class[1].partition(".")[0]
            trusted = library in (*_ALWAYS_TRUSTED, *self.libraries)
            if own is None or trusted or issubclass(own, BaseException):
                return self.class_of(as_class)
        if for_data:
            return new_stand_in(self, description, label, for_data=True)
        if handle not in self._stand_ins:
            self._stand_ins[handle] = new_stand_in(self, description, label, for_data=False)
        return self._stand_ins[handle]

    def class_of(self, lineage: classes.Lineage) -> type:
        """The judge's own class of that name, or else a copy of the student's."""
        handle, _, name, bases = lineage
        if handle not in self._classes:
            self._classes[handle] = classes.known(lineage) or classes.copy_class(
                lineage,
                [self.class_of(base) for base in bases],
                self._bare(handle, f"class {name}"),
            )
        return self._classes[handle]

    def _class_named(self, description: list[Any]) -> type:
        return self.class_of(description[4])

    def _bare(self, handle: int, label: str) -> StandIn:
        methods = ["__call__", "__getitem__", "__iter__", "__len__"]
        lineage = [0, "builtins", "object", []]
        return new_stand_in(self, [handle, lineage, methods, handle, None], label, for_data=False)

    def _attach(self, tensor: Any, description: list[Any]) -> Any:
        original = self._bare(description[0], "")
        self._computed.add(description[0])
        held = (value for key, value in self.shared.values.items() if key not in self._computed)
        inputs = [value for value in held if tensors.is_dense_tensor(value) and value.requires_grad]
        return tensors.attached(
            tensor, inputs, lambda gradient: self.call(tensors.backward, original, gradient, inputs)
        )


def _in_checks() -> bool:
    """Whether one of our checks is making this call. They work on copies, which is faster."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    return frame is not None and frame.f_globals.get("__name__", "").startswith("autograder.checks")


def _exception(
    original: Any,
    kind: Any,
    message: str,
    arguments: Any,
    attributes: Any,
    place: Any,
    lacking: str,
) -> BaseException:
    error = classes.copy_exception(kind, str(message), arguments, attributes)
    vars(error)["raised"] = Raised(place and (int(place[0]), int(place[1])), str(lacking), original)
    return error


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles what the student's process has by its handle, and notes the other mutable values."""

    def __init__(self, file: io.BytesIO, shared: SharedValues | None) -> None:
        super().__init__(file, protocol=4)  # Under this one, a copied array owns its memory.
        self.shared = shared
        self.mutable: dict[int, object] = {}
        # The class of an object whose state we can't keep alike, if there is one.
        self.stream = ""
        self._libraries_own: set[int] = set()

    def persistent_id(self, value: Any) -> int | None:
        kind = type(value)
        if kind in (str, int, float, tuple):
            return None
        if issubclass(kind, classes.CopiedClass):
            value = classes.original_of(value)
        if is_stand_in(value):
            return int(value._description[0])
        if self.shared is None:
            return None
        if handle := self.shared.handles.get(id(value)):
            return handle
        if issubclass(kind, io.IOBase | Iterator):
            self.stream = kind.__name__
        elif kind is FunctionType and "<" in value.__qualname__:
            # It goes with its globals, and a library's must outlast this student unchanged.
            if "-packages" in value.__code__.co_filename:
                self._libraries_own.update(map(id, value.__globals__.values()))
        elif id(value) not in self._libraries_own and (
            is_mutable_data(value) or is_plain_instance(value)
        ):
            self.mutable[id(value)] = value
        return None


class Namespace(Mapping[str, Any]):
    """A sealed test's `env`. The `fetched` names are known here, with a value or without one."""

    def __init__(self, link: Link, known: Mapping[str, Any], fetched: Collection[str]) -> None:
        self._link, self._known, self._fetched = link, known, fetched
        self._names = link._bare(NAMESPACE_HANDLE, "")

    def __getitem__(self, name: str) -> Any:
        if name in self._known or name in self._fetched:
            return self._known[name]
        return self._link.call(dict.__getitem__, self._names, name, label=name)

    def __iter__(self) -> Iterator[str]:
        yield from self._link.call(tuple, self._names)

    def __len__(self) -> int:
        return int(self._link.call(len, self._names))
