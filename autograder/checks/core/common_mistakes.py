"""The causes that any function's wrong results can have, whatever it computes."""

import contextlib
import dis
import itertools
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any

import numpy as np
import pandas as pd

from autograder.checks.core.calls import Call, CallResults, apply, run
from autograder.checks.core.differences import as_array, options
from autograder.checks.core.failure import Wrong
from autograder.checks.core.student_process import run_in_student_process
from autograder.checks.core.values import close, is_named, is_rounded, named

_DATA = (np.ndarray, pd.DataFrame, pd.Series, np.number)
# One or two wrong numbers fit almost any pattern.
_FEWEST_CALLS = 3


def pattern(done: CallResults, reference: Any) -> str:
    """The phrase for a simple way in which all the results differ from the right ones, or ""."""
    if done.error or len(done.calls) < _FEWEST_CALLS:
        return ""
    for option in options(reference):
        # The results may be of any type, and a reference may fail on swapped arguments.
        with contextlib.suppress(Exception), np.errstate(all="ignore"):
            right = [apply(option, call) for call in done.calls]
            if label := _numeric_pattern(done.results, right):
                return label
        for pair in itertools.combinations(range(len(done.calls[0][0])), 2):
            with contextlib.suppress(Exception), np.errstate(all="ignore"):
                calls = zip(done.results, done.calls, strict=True)
                if all(close(got, apply(option, _swapped(call, *pair))) for got, call in calls):
                    return "two of the arguments are used in each other's place"
    return ""


def _numeric_pattern(results: list[Any], right: list[Any]) -> str:
    mine, theirs = (
        np.concatenate([np.ravel(np.asarray(as_array(each), float)) for each in side])
        for side in (results, right)
    )
    if mine.shape != theirs.shape or len(np.unique(theirs)) < _FEWEST_CALLS or not np.ptp(mine):
        return ""
    if close(mine, theirs):
        return ""
    found = {
        "the sign is reversed": close(mine, -theirs),
        "the result is rounded": is_rounded(mine, theirs),
        "every result is off by the same factor": close(
            mine, theirs * (mine @ theirs) / (theirs @ theirs)
        ),
        "every result is off by the same amount": close(mine, theirs + np.mean(mine - theirs)),
    }
    return next((label for label, fits in found.items() if fits), "")


def _swapped(call: Call, first: int, second: int) -> Call:
    args = list(call[0])
    args[first], args[second] = args[second], args[first]
    return tuple(args), call[1]


def with_cause(
    wrong: Wrong, actual: Any, done: CallResults, check: Callable[[CallResults], object]
) -> Wrong:
    """The failure, with its cause if that is integer input, or else any use of the notebook's data.

    `check` raises `Wrong` unless a run's results are right.
    """
    if is_named(wrong) or wrong.mistake not in ("", "raises an error"):
        return wrong
    if any(_is_integers(item) for args, _ in done.calls for item in args):
        floats = [
            (tuple(item.astype(float) if _is_integers(item) else item for item in args), keywords)
            for args, keywords in done.calls
        ]
        with contextlib.suppress(Exception):
            check(run(actual, floats, done.name))
            return named("it works for arrays of floats, but not of integers", wrong)
    return with_notebook_data(wrong, actual)


def _is_integers(item: Any) -> bool:
    return isinstance(item, np.ndarray) and item.dtype.kind in "iu"


def with_notebook_data(wrong: Wrong, actual: Any) -> Wrong:
    """The failure, saying which of the notebook's arrays the function or class reads."""
    if is_named(wrong) or not (names := run_in_student_process(_notebook_data, actual)):
        return wrong
    listed = " and ".join(f"`{name}`" for name in names[:3])
    note = f"Your code reads the notebook's own {listed}, whatever arguments it is given."
    return Wrong(f"{str(wrong).rstrip('.')}. {note}", wrong.mistake, wrong.credit)


def _notebook_data(subject: Any) -> list[str]:
    members = vars(subject).values() if isinstance(subject, type) else [subject]
    found = (
        name
        for each in members
        if isinstance(each, FunctionType) and each.__module__ == "__main__"
        for name in _global_names(each.__code__)
        if isinstance(each.__globals__.get(name), _DATA)
    )
    return list(dict.fromkeys(found))


def _global_names(code: CodeType) -> Iterator[str]:
    for step in dis.get_instructions(code):
        if step.opname == "LOAD_GLOBAL":
            yield step.argval
        elif isinstance(step.argval, CodeType):
            yield from _global_names(step.argval)
