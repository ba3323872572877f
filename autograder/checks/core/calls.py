"""Generate inputs, and call a student's code on all of them in one round trip."""

import copy
import functools
import inspect
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from autograder.checks.core import bans
from autograder.checks.core.blanks import is_blank, not_written
from autograder.checks.core.differences import native, show_together
from autograder.checks.core.failure import Wrong
from autograder.checks.core.student_process import run_in_student_process
from autograder.checks.core.torch_values import is_tensor
from autograder.checks.core.values import require
from autograder.checks.core.wrappers import run_beside_wrapped

# Each input is a tuple of arguments, a dict of keyword arguments, or one argument.
Inputs = Callable[[np.random.Generator, int], Any] | Iterable[Any]
Call = tuple[tuple[Any, ...], dict[str, Any]]

SMALLEST, LARGEST = 2, 30


@dataclass(frozen=True)
class CallResults:
    """What the student's code returned, call by call, up to its first exception."""

    name: str
    calls: list[Call]
    results: list[Any]
    error: str
    # What was called, as `run` was given it.
    subject: Any
    driver: Callable[..., Any] | None

    def describe(self, index: int) -> str:
        args, keywords = self.calls[index]
        starts = [""] * len(args) + [f"{key}=" for key in keywords]
        shown = map(str.__add__, starts, show_together([*args, *keywords.values()]))
        return f"{self.name}({', '.join(shown)})"


def generate(inputs: Inputs, trials: int) -> list[Call]:
    """The calls to make: the same every time, and smallest first so that a failure is simple."""
    if callable(inputs):
        rng = np.random.default_rng(0)
        sizes = np.geomspace(SMALLEST, LARGEST, trials).round()
        inputs = [inputs(rng, int(size)) for size in sizes]
    calls = [_as_call(item) for item in inputs]
    if not calls:
        raise ValueError("A check needs at least one input.")
    return sorted(calls, key=lambda call: _size([*call[0], *call[1].values()]))


def apply(function: Any, call: Call) -> Any:
    """Call it on a copy of the input, which it may then change freely."""
    args, keywords = copy.deepcopy(call)
    return function(*args, **keywords)


def run(
    subject: Any,
    calls: list[Call],
    name: str,
    banned: bans.Names = (),
    allowed: bans.Names = (),
    driver: Callable[..., Any] | None = None,
) -> CallResults:
    """Make each call of `subject`, or of `driver(subject, ...)`. Fail if anything banned ran."""
    require(subject, name or "Your code")
    calls = [(tuple(map(_leaf, a)), {key: _leaf(k[key]) for key in k}) for a, k in calls]
    send = run_beside_wrapped if banned else run_in_student_process
    own_name, blank, results, error, used = send(
        _gather, subject, calls, bans.dotted(banned), bans.dotted(allowed), driver
    )
    name = name or str(own_name)
    if blank:
        raise not_written(name)
    if results is None:
        raise Wrong(f"{name} should be something that can be called.", "wrong type")
    bans.refuse(used, name)
    if not error and len(results) != len(calls):
        raise Wrong(f"{name} did not answer every call.")
    return CallResults(name, calls, list(results), str(error), subject, driver)


def _leaf(argument: Any) -> Any:
    """A computed tensor without its graph, which can be neither copied nor sent."""
    is_computed = is_tensor(argument) and not argument.is_leaf
    return argument.detach().requires_grad_() if is_computed else argument


def _gather(
    subject: Any,
    calls: list[Call],
    banned: tuple[str, ...],
    allowed: tuple[str, ...],
    driver: Callable[..., Any] | None,
) -> tuple[str, bool, list[Any] | None, str, list[str]]:
    """Make the calls, in the student's process: its name, blankness, results, error and bans."""
    name = getattr(subject, "__name__", "Your code")
    if is_blank(subject) or not callable(subject):
        return name, is_blank(subject), None, "", []
    function = functools.partial(driver, subject) if driver else subject
    copies = [copy.deepcopy(call) for call in calls]
    results, error = [], ""
    with bans.watch(banned, allowed) as used:
        try:
            for args, keywords in copies:
                results.append(_result(function, args, keywords))
        except NameError:
            raise  # Usually an earlier cell failed, and the engine can say which.
        except Exception as raised:
            error = _explain(raised)
    return name, False, results, error, used


def _result(function: Any, args: Any, keywords: Any) -> Any:
    # A frame of its own, so that the watch sees a banned function handed in as the answer itself.
    return copy_result(function(*args, **keywords))


def copy_result(result: Any) -> Any:
    """A copy of the result, since a later call may fill the same array or list again."""
    if isinstance(result, np.ndarray | list | dict):
        return copy.copy(result)
    if type(result) is tuple:
        return tuple(map(copy_result, result))
    return list(result) if inspect.isgenerator(result) else result


def _explain(error: Exception) -> str:
    text = f"{type(error).__name__}: {error}"[:300]
    frames = list(traceback.walk_tb(error.__traceback__))
    in_modules = [(path, line) for frame, line in frames if (path := _own_module(frame))]
    if in_modules and not isinstance(error, SyntaxError):  # That one names its own place.
        return "{} ({}, line {})".format(text, *in_modules[-1])
    theirs = [at for at in frames if at[0].f_globals.get("__name__") == "__main__"]
    lines = [frame.line for frame in traceback.StackSummary.extract(iter(theirs[-1:]))]
    return f"{text} (at `{lines[0]}`)" if lines and lines[0] else text


def _own_module(frame: FrameType) -> str:
    """The path of the frame's module, if that lies in the notebook's folder and is no library."""
    file, folder = Path(frame.f_code.co_filename), Path.cwd()
    is_own = file.is_relative_to(folder) and "site-packages" not in file.parts and file.is_file()
    return file.relative_to(folder).as_posix() if is_own else ""


def _as_call(item: Any) -> Call:
    if isinstance(item, Mapping):
        return (), dict(item)
    return (item if isinstance(item, tuple) else (item,)), {}


def _size(arguments: list[Any]) -> int:
    return sum(
        len(item) if isinstance(item, list | tuple | str | dict) else getattr(item, "size", 1)
        for item in map(native, arguments)
    )
