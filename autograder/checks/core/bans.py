"""Find, by what runs, that a student's code used a banned module, class or function.

A profile hook sees Python functions and built-ins. Compiled extensions raise no such event, so
`CompiledCallWatcher` wraps them.
"""

import builtins
import contextlib
import functools
import inspect
import pkgutil
import sys
import threading
from collections.abc import Iterable, Iterator
from types import BuiltinFunctionType, FrameType, MethodDescriptorType, ModuleType
from typing import Any

from autograder.checks.core.ban_families import NOT_DIFFERENTIATION, exported, family
from autograder.checks.core.compiled_calls import (
    CompiledCallWatcher,
    compiled_members,
    modules_under,
)
from autograder.checks.core.failure import Wrong

Names = str | Iterable[str]
# These ship with a handout, and can work out the answers that their checks expect.
_REFERENCES = tuple(f"autograder.checks.{f}." for f in ("algorithms", "metrics", "unsupervised"))
_OWN_CODE = "the grader's own code"


def dotted(names: Names) -> tuple[str, ...]:
    """Names to ban or allow, ready to send to the student's process. A misspelt one is refused."""
    return tuple(map(_checked, [names] if isinstance(names, str) else names))


@contextlib.contextmanager
def watch(banned: Names, allowed: Names = ()) -> Iterator[list[str]]:
    """Collect the banned names that the block uses. Enter it in the student's process.

    A function counts when the student's own code calls it, or has a library call it. A module or
    class also counts when it is reached through the rest of its library, as a model is through a
    pipeline. Importing is not using, and whatever an allowed helper does is allowed. Any ban covers
    our own references too.
    """
    watcher = _Watcher(banned, allowed)
    if not watcher.banned:
        yield watcher.used
        return
    earlier, earlier_in_threads = sys.getprofile(), threading.getprofile()
    jax = sys.modules.get("jax")
    try:
        # A function that JAX has compiled would otherwise run none of its Python.
        with jax.disable_jit() if jax else contextlib.nullcontext():
            watcher.wrap_compiled()
            threading.setprofile(watcher.on_event)
            sys.setprofile(watcher.on_event)
            try:
                yield watcher.used
            finally:
                sys.setprofile(None)
    finally:
        sys.setprofile(earlier if callable(earlier) else None)
        if enable := getattr(earlier, "enable", None):
            enable()  # cProfile, which has its own way to be switched back on.
        threading.setprofile(earlier_in_threads)
        watcher.compiled_calls.remove()


def refuse(used: Iterable[str], name: str) -> None:
    """Fail if `watch` collected anything."""
    for banned in used:
        raise Wrong(
            f"{name} uses {banned}, which this question does not allow: write that part yourself.",
            f"uses {banned}",
        )


@functools.cache
def _checked(name: str) -> str:
    # A library that nobody has loaded may be slow to import, or not installed here.
    if name.partition(".")[0] in sys.modules:
        try:
            pkgutil.resolve_name(name)
        except (ImportError, AttributeError):
            raise ValueError(f"{name!r} can't be banned or allowed: no such name.") from None
    return name


def _loaded(name: str) -> Any:
    """What the name refers to, or None until its module has been imported."""
    top, *rest = name.split(".")
    found = sys.modules.get(top, vars(builtins).get(top))
    for part in rest:
        lookup = vars(found).get if isinstance(found, ModuleType) else None
        found = lookup(part) if lookup else getattr(found, part, None)
    return found


def _builtin_key(function: Any) -> tuple[str | None, str]:
    return getattr(function, "__module__", None), function.__qualname__


class _Rule:
    """One banned or allowed name."""

    def __init__(self, name: str, label: str) -> None:
        self.name = name
        # The name in the test, of whose family this is one.
        self.label = label
        self.library = name.partition(".")[0]
        self.target = _loaded(name)
        self.is_module = isinstance(self.target, ModuleType)
        self.is_class = isinstance(self.target, type)
        self.is_builtin = isinstance(self.target, BuiltinFunctionType | MethodDescriptorType)
        self.is_function = callable(self.target) and not self.is_class
        self.inner = inspect.unwrap(self.target) if self.is_function else None
        self.code = getattr(self.inner, "__code__", None)
        self.wrapper_code = getattr(self.target, "__code__", None)
        self.exported = {id(each): each for each in exported(self.target)} if self.is_module else {}
        self.exported_code = {getattr(each, "__code__", None) for each in self.exported.values()}

    def covers(self, module: str | None) -> bool:
        if self.name == "torch.autograd" and str(module).startswith(NOT_DIFFERENTIATION):
            return False
        return self.is_module and f"{module}.".startswith(f"{self.name}.")

    def matches_frame(self, frame: FrameType) -> bool:
        code = frame.f_code
        if self.code:
            # All functions under one decorator share the wrapper's code.
            return code is self.code or (
                code is self.wrapper_code and any(v is self.inner for v in frame.f_locals.values())
            )
        if self.is_module:
            if code in self.exported_code:
                return True
            return code.co_name != "__getattr__" and self.covers(frame.f_globals.get("__name__"))
        if self.target is None or code.co_varnames[:1] != ("self",):
            return False
        # The target may be an instance, as each of scipy.stats' distributions is.
        owner = frame.f_locals.get("self")
        return owner is self.target or any(base is self.target for base in type(owner).__mro__)

    def is_argument_of(self, frame: FrameType) -> bool:
        """Whether the frame was handed it to call, as `np.apply_along_axis(np.median, ...)` is."""
        code = frame.f_code
        names = code.co_varnames[: code.co_argcount]
        return any(frame.f_locals.get(name) is self.target for name in names)

    def matches_compiled(self, thing: Any) -> bool:
        if id(thing) in self.exported:
            return True
        if isinstance(self.target, MethodDescriptorType) and isinstance(thing, BuiltinFunctionType):
            # Once bound, it is named after its object's class, which may be a subclass.
            is_ours = isinstance(thing.__self__, self.target.__objclass__)
            return is_ours and thing.__name__ == self.target.__name__
        if self.is_builtin and isinstance(thing, BuiltinFunctionType):
            return _builtin_key(thing) == _builtin_key(self.target)
        return thing is self.target or self.covers(getattr(thing, "__module__", None))


def _rules(names: list[str]) -> list[_Rule]:
    rules = [_Rule(each, name) for name in names for each in family(name)]
    # One that is not loaded yet may be later, and keeps the watch going.
    return [rule for rule in rules if rule.target is not None or rule.name == rule.label]


class _Watcher:
    def __init__(self, banned: Names, allowed: Names) -> None:
        self.names = [[n] if isinstance(n, str) else list(n) for n in (banned, allowed)]
        self.used: list[str] = []
        self.compiled_calls = CompiledCallWatcher(self.report)
        self.libraries: dict[str | None, str] = {}
        self.resolve()

    def resolve(self) -> None:
        self.banned, self.allowed = map(_rules, self.names)
        self.module_count = len(sys.modules)

    def wrap_compiled(self) -> None:
        for rule in self.banned:
            if rule.target is None:
                continue
            modules = modules_under(rule.name) if rule.is_module else []
            for thing in compiled_members(rule.name, rule.target, modules):
                if not any(allowed.matches_compiled(thing) for allowed in self.allowed):
                    self.compiled_calls.add(thing, rule)
            self.compiled_calls.cover_modules(modules or [_loaded(rule.name.rpartition(".")[0])])

    def library_of(self, frame: FrameType) -> str:
        """The installed package whose code this is; "" for the student's code and the check's."""
        module = frame.f_globals.get("__name__")
        if module not in self.libraries:
            top = str(module).partition(".")[0]
            installed = "-packages" in str(frame.f_globals.get("__file__"))
            ours = str(module).startswith("autograder.checks.")
            is_library = (installed or top in sys.stdlib_module_names) and not ours
            self.libraries[module] = top if is_library else ""
        return self.libraries[module]

    def on_event(self, frame: FrameType, event: str, argument: Any) -> None:
        if event == "call":
            if not self.library_of(frame):
                self.compiled_calls.enter(frame)
                if str(frame.f_globals.get("__name__")).startswith(_REFERENCES):
                    self.report_reference(frame.f_back)
                return
            for rule in self.banned:
                if rule.matches_frame(frame):
                    self.report(rule, frame.f_back, frame)
        elif event == "c_call":
            if not self.library_of(frame):
                for rule in self.banned:
                    if rule.matches_compiled(argument) and not any(
                        allowed.matches_compiled(argument) for allowed in self.allowed
                    ):
                        self.report(rule, frame)
        elif len(sys.modules) != self.module_count and not self.library_of(frame.f_back or frame):
            # An import inside the student's function has just finished.
            self.resolve()
            self.wrap_compiled()

    def report_reference(self, caller: FrameType | None) -> None:
        """Count a use of a check's reference code, unless a check is what called it."""
        while caller and self.library_of(caller):
            caller = caller.f_back
        ours = caller and str(caller.f_globals.get("__name__")).startswith("autograder.")
        if not ours and _OWN_CODE not in self.used:
            self.used.append(_OWN_CODE)

    def report(self, rule: _Rule, caller: FrameType | None, entry: FrameType | None = None) -> None:
        """Count a use, if the student's code is what asked for it."""
        if rule.label in self.used:
            return
        direct = True
        while caller and (library := self.library_of(caller)):
            direct = direct and not rule.is_function and library == rule.library
            entry, caller = caller, caller.f_back
        if not direct and not (entry and rule.is_function and rule.is_argument_of(entry)):
            return
        if not (entry and any(allowed.matches_frame(entry) for allowed in self.allowed)):
            self.used.append(rule.label)
