"""Watches for calls into compiled extensions, which no profile hook sees."""

import ctypes
import functools
import gc
import sys
from collections.abc import Callable, Iterator
from importlib.machinery import EXTENSION_SUFFIXES
from types import BuiltinFunctionType, FrameType, FunctionType, MethodDescriptorType, ModuleType
from typing import Any

from autograder.checks.core.ban_families import exported


def compiled_members(name: str, target: Any, modules: list[ModuleType]) -> Iterator[Any]:
    """The compiled classes and functions that a ban on `target`, with its `modules`, covers."""
    if not isinstance(target, ModuleType):
        if _is_opaque(target) or isinstance(target, type):
            yield target
        return
    for module in modules:
        yield from filter(_is_opaque, exported(module) if "._" not in module.__name__ else ())
        if str(vars(module).get("__file__")).endswith(tuple(EXTENSION_SUFFIXES)):
            for member in list(vars(module).values()):
                if isinstance(member, type) or _is_opaque(member):
                    # Extensions hold what they import, too. A ufunc may name no module.
                    home = getattr(member, "__module__", None) or name
                    if f"{home}.".startswith(f"{name}."):
                        yield member


def modules_under(name: str) -> list[ModuleType]:
    prefix = f"{name}."
    found = (sys.modules[n] for n in list(sys.modules) if n.startswith(prefix) or n == name)
    return [module for module in found if isinstance(module, ModuleType)]


def _is_opaque(thing: Any) -> bool:
    """Whether a call of it runs no Python function and raises no profile event."""
    if type(thing).__module__.startswith("jax"):  # It runs its function later, or not at all.
        return callable(thing) and not isinstance(thing, type)
    visible = (type, FunctionType, BuiltinFunctionType, MethodDescriptorType)
    return (
        callable(thing)
        and not isinstance(thing, visible)
        and not isinstance(getattr(thing, "__wrapped__", None), FunctionType)
    )


class _Wrapper:
    """Stands in for a compiled function or method, and reports each call."""

    def __init__(self, original: Any, report: Callable[[FrameType], None]) -> None:
        self._original = original
        self._report = report

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        self._report(sys._getframe(1))
        return self._original(*args, **kwargs)

    def __get__(self, instance: Any, owner: type | None = None) -> "_Wrapper":
        bind = getattr(type(self._original), "__get__", None)
        return _Wrapper(bind(self._original, instance, owner), self._report) if bind else self

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)


class CompiledCallWatcher:
    """Puts reporting wrappers in place of compiled functions and methods, until `remove`."""

    def __init__(self, report: Callable[[Any, FrameType], None]) -> None:
        self._report = report
        self._functions: dict[int, _Wrapper] = {}
        self._classes: set[type] = set()
        self._wrapped_namespaces: set[int] = set()
        self._replaced: list[tuple[dict[str, Any], str, _Wrapper]] = []

    def add(self, thing: Any, tag: Any) -> None:
        """Report calls of this function, or of this class's compiled methods, with `tag`."""

        def report(caller: FrameType) -> None:
            self._report(tag, caller)

        if not isinstance(thing, type):
            if not isinstance(thing, _Wrapper):
                self._functions.setdefault(id(thing), _Wrapper(thing, report))
                self._wrapped_namespaces.clear()
        elif thing not in self._classes:
            # Wrapping the class itself catches every alias and every instance. A compiled class
            # refuses setattr, so we reach the dict behind its read-only view.
            self._classes.add(thing)
            (members,) = gc.get_referents(vars(thing))
            for name, member in list(members.items()):
                compiled = _is_opaque(member) or isinstance(member, MethodDescriptorType)
                if compiled and not name.startswith("_") and not isinstance(member, staticmethod):
                    self._replace(members, name, _Wrapper(member, report))
            _forget_cached_methods(thing)

    def enter(self, frame: FrameType) -> None:
        """Get ready for a function of the student's that is about to run."""
        if self._functions and frame.f_globals is not globals():
            self._wrap_in(frame.f_globals)
            # Arguments and closures can't be replaced, so passing a function in counts as a call.
            for item in frame.f_locals.values():
                given = item.func if type(item) is functools.partial else item
                if wrapper := self._functions.get(id(given)):
                    wrapper._report(frame)

    def _wrap_in(self, namespace: dict[str, Any]) -> None:
        """Wrap the added functions under whatever names this namespace gives them."""
        if id(namespace) not in self._wrapped_namespaces:
            self._wrapped_namespaces.add(id(namespace))
            for name in [n for n, member in namespace.items() if id(member) in self._functions]:
                self._replace(namespace, name, self._functions[id(namespace[name])])

    def cover_modules(self, modules: list[Any]) -> None:
        """Wrap the added functions in the public modules through which a student reaches them."""
        for module in modules if self._functions else ():
            if isinstance(module, ModuleType) and "._" not in module.__name__:
                self._wrap_in(vars(module))

    def remove(self) -> None:
        for namespace, name, wrapper in self._replaced:
            if namespace.get(name) is wrapper:
                namespace[name] = wrapper._original
        for wrapped in self._classes:
            _forget_cached_methods(wrapped)

    def _replace(self, namespace: dict[str, Any], name: str, wrapper: _Wrapper) -> None:
        self._replaced.append((namespace, name, wrapper))
        namespace[name] = wrapper


def _forget_cached_methods(changed: type) -> None:
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(changed))
