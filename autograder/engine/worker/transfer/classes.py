"""In the judge, the classes of the student's objects and exceptions."""

import contextlib
import sys
import types
from collections.abc import Callable
from typing import Any

# A class's handle, its module, its name and the same of each of its bases.
Lineage = list[Any]

# These have no name in `builtins`. A library would take a stand-in of one for the real thing.
_UNNAMED = {
    kind.__qualname__: kind
    for kind in (*vars(types).values(), *map(type, ({}.keys(), {}.values(), {}.items())))
    if isinstance(kind, type) and kind.__module__ == "builtins"
}


def known(lineage: Lineage, *, unnamed: bool = False) -> type | None:
    """The judge's own class of this name, if it has loaded one."""
    _, module, name, _ = lineage
    if module == "__main__" or module.startswith("autograder") or module not in sys.modules:
        return None
    found = vars(sys.modules[module]).get(name)
    if unnamed and module == "builtins":
        found = found or _UNNAMED.get(name)
    return found if isinstance(found, type) else None


class CopiedClass(type):
    """The type of the judge's copy of a student's class. Using a copy uses the original."""

    def __getattribute__(cls, name: str) -> Any:
        original = original_of(cls)
        is_local = name.startswith(("__", "_abc_")) and name not in ("__init__", "__doc__")
        if original is None or is_local:
            return super().__getattribute__(name)
        return getattr(original, name)

    def __getattr__(cls, name: str) -> Any:
        if (original := original_of(cls)) is None or not name.startswith("__"):
            raise AttributeError(f"type object {cls.__name__!r} has no attribute {name!r}")
        return getattr(original, name)

    def __setattr__(cls, name: str, value: object) -> None:
        if (original := original_of(cls)) is None or name.startswith(("__", "_abc_")):
            super().__setattr__(name, value)
        else:
            setattr(original, name, value)

    def __call__(cls, /, *arguments: Any, **keywords: Any) -> Any:
        if (original := original_of(cls)) is None:
            raise TypeError("a sealed test can't make a subclass of the student's class")
        return original(*arguments, **keywords)

    def _apply_remotely(cls, function: Callable[..., Any], *arguments: Any) -> Any:
        return original_of(cls)._apply_remotely(function, *arguments)


def original_of(kind: type) -> Any:
    """The stand-in for the class that this one is a copy of; None if it is no copy."""
    return type.__getattribute__(kind, "__dict__").get("__original__", [None])[0]


def copy_class(lineage: Lineage, bases: list[type], original: object) -> type:
    """A class of the same name, with as many of the same bases as can be combined here."""
    _, module, name, _ = lineage
    held: list[object] = [None]  # Filled in last, since the bases' hooks look at a new class.
    body: dict[str, Any] = {"__module__": module, "__qualname__": name, "__original__": held}
    if any(issubclass(base, BaseException) for base in bases):
        body["__getattr__"] = _attribute_of_the_original
    made = CopiedClass(name.rpartition(".")[2], (), body)
    for count in range(len(bases), 0, -1):
        with contextlib.suppress(Exception):
            others = {type(base): None for base in bases[:count]}
            if not any(issubclass(each, CopiedClass) for each in others):
                others = {CopiedClass: None} | others
            needed = [a for a in others if not any(b is not a and issubclass(b, a) for b in others)]
            metaclass = needed[0] if len(needed) == 1 else type("CopiedClass", tuple(needed), {})
            made = metaclass(made.__name__, tuple(bases[:count]), dict(body))
            break
    held[0] = original
    return made


def _attribute_of_the_original(error: BaseException, name: str) -> Any:
    if name.startswith("__") or "raised" not in vars(error):
        raise AttributeError(name)
    return getattr(vars(error)["raised"].original, name)


def copy_exception(kind: Any, message: str, arguments: Any, attributes: Any) -> BaseException:
    """An exception of this class that reads the same, made without running any constructor."""
    if not (isinstance(kind, type) and issubclass(kind, BaseException)):
        return RuntimeError(message)
    maker: Any = next(base for base in kind.__mro__ if base.__module__ == "builtins")
    for args in (arguments, (message,)):
        with contextlib.suppress(Exception):
            error: BaseException = maker.__new__(kind, *args)
            error.args = args
            vars(error).update(attributes)
            if str(error) == message:
                return error
    metaclass: Any = type(kind)
    body = {"__module__": kind.__module__, "__str__": lambda _: message}
    with contextlib.suppress(Exception):
        error = maker.__new__(metaclass(kind.__name__, (kind,), body), *arguments)
        vars(error).update(attributes)
        return error  # type: ignore[no-any-return]
    return RuntimeError(message)
