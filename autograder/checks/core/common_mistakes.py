"""The causes that any function's wrong results can have, whatever it computes."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import numpy as np
import pandas as pd

from autograder.checks.core.calls import Call, CallResults, run
from autograder.checks.core.differences import AnyOf
from autograder.checks.core.failure import Wrong
from autograder.checks.core.patterns import constant_error, flat, pattern
from autograder.checks.core.repairs import global_names, with_repair
from autograder.checks.core.student_process import run_in_student_process
from autograder.checks.core.torch_values import is_tensor
from autograder.checks.core.values import close, is_named, is_rounded, named

# Given a call's position, a result and the right one, says how they differ.
Judge = Callable[[int, Any, Any], Wrong | None]

_DATA = (np.ndarray, pd.DataFrame, pd.Series, np.number)
# One or two wrong results fit almost any explanation.
_FEWEST_CALLS = 3
# These say what is wrong with a result, and not why.
_SYMPTOMS = ("", "raises an error", "wrong shape", "wrong type", "transposed")


@dataclass(frozen=True)
class Failure:
    """A run that went wrong, and the means to judge other runs on the same inputs."""

    done: CallResults
    # The position of the first call that went wrong.
    index: int
    # For each reference, the right result of each call.
    right: Sequence[Sequence[Any]]
    judge: Judge

    def are_right(self, results: Mapping[int, Any]) -> bool:
        return any(
            not any(self.judge(at, found, right[at]) for at, found in results.items())
            for right in self.right
        )

    def is_cured_by(self, change: Callable[[Call], Call]) -> bool:
        """Whether the student's code is right once each call is changed in this way."""
        done = self.done
        with contextlib.suppress(Exception):
            again = run(done.subject, list(map(change, done.calls)), done.name, driver=done.driver)
            return not again.error and self.are_right(dict(enumerate(again.results)))
        return False


def is_unexplained(wrong: Wrong) -> bool:
    return not is_named(wrong) and wrong.mistake in _SYMPTOMS


def with_cause(wrong: Wrong, failure: Failure) -> Wrong:
    """The same failure, with its cause if one explains every call."""
    if not is_unexplained(wrong):
        return wrong
    done = failure.done
    if _has_integers(done) and failure.is_cured_by(_with_floats):
        return named("it works for arrays of floats, but not of integers", wrong)
    for lengths in _lengths(done) or [[]]:
        if label := _in_the_results(failure, functools.partial(pattern, rows=lengths)):
            return named(label, wrong)
    if len(done.calls) >= _FEWEST_CALLS:
        if label := _in_the_results(failure, _rounding):
            return named(label, wrong)
        if _varies(failure):
            label = "it keeps something from one call to the next, or draws random numbers"
            return named(label, wrong)
        if repaired := with_repair(wrong, done, failure.index, failure.are_right):
            return repaired
        if _swaps_arguments(failure):
            return named("two of the arguments are used in each other's place", wrong)
    if names := run_in_student_process(_notebook_data, done.subject):
        listed = " and ".join(f"`{name}`" for name in names[:3])
        note = f"Your code reads the notebook's own {listed}, whatever arguments it is given."
        return Wrong(f"{str(wrong).rstrip('.')}. {note}", wrong.mistake)
    label = _in_the_results(failure, constant_error)
    return named(label, wrong) if label else wrong


def _in_the_results(failure: Failure, find: Callable[[Any, Any], str]) -> str:
    done = failure.done
    if done.error:
        return ""
    plain = (right for right in failure.right if not any(isinstance(r, AnyOf) for r in right))
    return next(filter(None, (find(done.results, right) for right in plain)), "")


def _rounding(found: Sequence[Any], right: Sequence[Any]) -> str:
    with contextlib.suppress(TypeError, ValueError):
        mine, theirs = (np.concatenate(list(map(np.ravel, side))) for side in (found, right))
        return "the result is rounded" if is_rounded(mine, theirs) else ""
    return ""


def _lengths(done: CallResults) -> list[list[int]]:
    """For each argument that is always an array, its length in each call."""
    columns = zip(*(args for args, _ in done.calls), strict=False)
    arrays = (items for items in columns if all(getattr(item, "shape", None) for item in items))
    return [[item.shape[0] for item in items] for items in arrays]


def _varies(failure: Failure) -> bool:
    """Whether the call that went wrong gives other numbers each time."""
    done = failure.done
    with contextlib.suppress(Exception):
        calls = [done.calls[failure.index]] * 2
        first, second = map(flat, run(done.subject, calls, done.name, driver=done.driver).results)
        return not close(first, second)
    return False


def _swaps_arguments(failure: Failure) -> bool:
    def swapping(first: int, second: int) -> Callable[[Call], Call]:
        def swapped(call: Call) -> Call:
            args = list(call[0])
            args[first], args[second] = args[second], args[first]
            return tuple(args), call[1]

        return swapped

    done = failure.done
    pairs = itertools.combinations(range(len(done.calls[0][0])), 2)
    return not done.driver and any(failure.is_cured_by(swapping(*pair)) for pair in pairs)


def _has_integers(done: CallResults) -> bool:
    return any(_is_integers(item) for args, _ in done.calls for item in args)


def _is_integers(item: Any) -> bool:
    return isinstance(item, np.ndarray) and item.dtype.kind in "iu"


def _with_floats(call: Call) -> Call:
    return tuple(item.astype(float) if _is_integers(item) else item for item in call[0]), call[1]


def _notebook_data(subject: Any) -> list[str]:
    members = vars(subject).values() if isinstance(subject, type) else [subject]
    found = (
        name
        for each in members
        if isinstance(each, FunctionType) and each.__module__ == "__main__"
        for name in global_names(each.__code__)
        if isinstance(each.__globals__.get(name), _DATA) or is_tensor(each.__globals__.get(name))
    )
    return list(dict.fromkeys(found))
