"""A student's function against a reference, on generated inputs."""

import contextlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from autograder.checks.core.bans import Names
from autograder.checks.core.blanks import returns_nothing
from autograder.checks.core.calls import Call, CallResults, Inputs, apply, generate, run
from autograder.checks.core.common_mistakes import Failure, Judge, with_cause
from autograder.checks.core.comparison import ATOL, Comparison
from autograder.checks.core.differences import Unusable, as_array, is_sequence, native, options
from autograder.checks.core.failure import Wrong
from autograder.checks.core.values import close, named, require, shape


def function(
    actual: Any,
    reference: Any,
    inputs: Inputs,
    *,
    name: str = "",
    mistakes: Mapping[str, Any] | None = None,
    banned: Names = (),
    allowed: Names = (),
    trials: int = 20,
    rtol: float | None = None,
    atol: float = ATOL,
    ordered: bool | None = None,
    keeps_inputs: bool = False,
) -> None:
    """Check that `actual` returns what `reference` does, compared as `checks.value` compares.

    `inputs(rng, size)` makes the arguments of one call, for `trials` sizes from 2 to 30; a list of
    such arguments will do too. With `any_of(one, other)` the student must agree with one reference
    throughout, while a reference that returns `any_of(...)` allows several results for that call.

    `mistakes` maps a phrase to a function that makes that mistake. `banned` names the modules,
    classes and functions that must not run, and `allowed` the exceptions among them. With
    `keeps_inputs`, it must leave its arguments as they were.
    """
    done = run(actual, generate(inputs, trials), name, banned, allowed)
    comparison = Comparison(rtol, atol, ordered)

    def judge(_: int, result: Any, expected: Any) -> Wrong | None:
        wrong = comparison.difference(result, expected, "the result")
        return returns_nothing("the result") if wrong and result is None else wrong

    raise_if_wrong(done, reference, mistakes, judge, done.describe)
    if keeps_inputs:
        check_inputs_kept(done)


def check_inputs_kept(done: CallResults) -> None:
    """Fail if one of the calls changes an argument in place."""
    after = run(done.subject, done.calls, done.name, driver=_arguments_after)
    for index, (found, (args, keywords)) in enumerate(zip(after.results, done.calls, strict=False)):
        pairs = zip(found, [*args, *keywords.values()], strict=True)
        data = (pair for pair in pairs if isinstance(pair[1], dict) or is_sequence(native(pair[1])))
        if not all(close(now, before) for now, before in data):
            raise Wrong(
                f"For {done.describe(index)}, the result is right, but an argument is changed in "
                "place, which spoils the caller's data. Work on a copy: `a -= b` changes `a` "
                "itself, whereas `a = a - b` makes a new one.",
                "changes its input",
            )


def _arguments_after(function: Any, *args: Any, **keywords: Any) -> list[Any]:
    function(*args, **keywords)
    return [*args, *keywords.values()]


def call(actual: Any, /, *args: Any, name: str = "", banned: Names = (), **keywords: Any) -> Any:
    """Call the student's function on a copy of these arguments, and give back its result.

    It fails in plain words if the function is not written yet, raises or returns nothing.
    """
    done = run(actual, [(args, keywords)], name, banned)
    if done.error:
        raise raised(done, done.describe)
    if done.results[0] is None:
        raise returns_nothing(f"What {done.name} returns")
    return done.results[0]


def earlier(actual: Any, name: str, returns: Any = ()) -> Callable[..., Any]:
    """The student's earlier function, to build a reference on, in a bundle of format 1.

    `returns` is the shape of its result, as in `checks.shape`, or a list of shapes for several
    results. They come back as arrays. Where the function fails or returns anything else, the
    reference fails with it, and the others of an `any_of` remain.
    """

    def numbers(result: Any, expected: Any) -> Any:
        shape(result, expected, name=f"What {name} returns", finite=False)
        array: Any = as_array(result)
        return array if expected else array.item()

    def call(*args: Any, **keywords: Any) -> Any:
        try:
            require(actual, name)
            result = apply(actual, (args, keywords))
            if not isinstance(returns, list):
                return numbers(result, returns)
            if not isinstance(result, tuple | list) or len(result) != len(returns):
                raise Wrong(f"{name} should return {len(returns)} results.", "wrong shape")
            return tuple(map(numbers, result, returns))
        except Wrong as wrong:
            raise Unusable(str(wrong), wrong.mistake) from None
        except Exception as error:
            message = f"{name} raised {type(error).__name__}: {error}"
            raise Unusable(message[:300], "raises an error") from error

    return call


def raise_if_wrong(
    done: CallResults,
    reference: Any,
    mistakes: Mapping[str, Any] | None,
    judge: Judge,
    describe: Callable[[int], str],
    call: Callable[[Any, Call], Any] = apply,
    *,
    seeks_cause: bool = True,
) -> None:
    """Pass if the results agree with a reference, or fail on the smallest input that differs."""

    def first_failure(candidate: Any) -> tuple[int, Wrong] | None:
        for index, result in enumerate(done.results):
            if wrong := judge(index, result, call(candidate, done.calls[index])):
                return index, Wrong(f"For {describe(index)}, {wrong}", wrong.mistake)
        return None

    def explained(index: int, wrong: Wrong) -> Wrong:
        if not seeks_cause:
            return wrong
        right = []
        for option in options(reference):
            with contextlib.suppress(Exception):  # One of several may not suit every input.
                right.append([call(option, each) for each in done.calls])
        return with_cause(wrong, Failure(done, index, right, judge))

    failures: list[tuple[int, Wrong]] = []
    for option in options(reference):
        try:
            failure = first_failure(option)
        except Unusable:
            if failures:
                continue
            raise
        if not failure:
            if done.error:
                raise explained(len(done.results), raised(done, describe))
            return
        failures.append(failure)

    # The reference that the student followed furthest is the one that they meant.
    index, wrong = max(failures, key=lambda failure: failure[0])
    for label, mistaken in (mistakes or {}).items():
        for option in options(mistaken):
            try:
                with np.errstate(all="ignore"):
                    explains = not first_failure(option)
            except Exception:  # It fails on an input that the student's code could handle.
                explains = False
            if explains:
                raise named(label, wrong)
    raise explained(index, wrong)


def raised(done: CallResults, describe: Callable[[int], str]) -> Wrong:
    """The failure of a run that ended in an exception."""
    message = f"For {describe(len(done.results))}, your code raised {done.error}"
    return Wrong(message, "raises an error")
