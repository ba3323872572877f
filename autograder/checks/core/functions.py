"""A student's function against a reference, on generated inputs."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from autograder.checks.core.bans import Names
from autograder.checks.core.blanks import returns_nothing
from autograder.checks.core.calls import Call, CallResults, Inputs, apply, generate, run
from autograder.checks.core.common_mistakes import pattern, with_cause
from autograder.checks.core.comparison import ATOL, Comparison
from autograder.checks.core.differences import Unusable, as_array, options
from autograder.checks.core.failure import Wrong
from autograder.checks.core.values import named, require, shape

# Given the position of a call and the right result, says how the student's differs.
Judge = Callable[[int, Any], Wrong | None]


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
) -> None:
    """Check that `actual` returns what `reference` does, compared as `checks.value` compares.

    `inputs(rng, size)` makes the arguments of one call, for `trials` sizes from 2 to 30; a list of
    such arguments will do too. With `any_of(one, other)` the student must agree with one reference
    throughout, while a reference that returns `any_of(...)` allows several results for that call.

    `mistakes` maps a phrase to a function that makes that mistake. `banned` names the modules,
    classes and functions that must not run, and `allowed` the exceptions among them.
    """
    done = run(actual, generate(inputs, trials), name, banned, allowed)
    comparison = Comparison(rtol, atol, ordered)

    def check(ran: CallResults, known: Mapping[str, Any] | None = None) -> None:
        def judge(index: int, expected: Any) -> Wrong | None:
            result = ran.results[index]
            wrong = comparison.difference(result, expected, "the result")
            return returns_nothing("the result") if wrong and result is None else wrong

        raise_if_wrong(ran, reference, known, judge, ran.describe)

    try:
        check(done, mistakes)
    except Unusable:
        raise
    except Wrong as wrong:
        if not wrong.mistake and (label := pattern(done, reference)):
            raise named(label, wrong) from None
        raise with_cause(wrong, actual, done, check) from None


def call(actual: Any, /, *args: Any, name: str = "", banned: Names = (), **keywords: Any) -> Any:
    """Call the student's function on a copy of these arguments, and give back its result.

    It fails in plain words if the function is not written yet, raises or returns nothing.
    """
    done = run(actual, [(args, keywords)], name, banned)
    raise_error(done, done.describe)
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
) -> None:
    """Pass if the results agree with a reference, or fail on the smallest input that differs."""

    def first_failure(candidate: Any) -> tuple[int, Wrong] | None:
        for index in range(len(done.results)):
            if wrong := judge(index, call(candidate, done.calls[index])):
                return index, wrong
        return None

    failures: list[tuple[int, Wrong]] = []
    for option in options(reference):
        try:
            failure = first_failure(option)
        except Unusable:
            if failures:
                continue
            raise
        if not failure:
            raise_error(done, describe)
            return
        failures.append(failure)

    # The reference that the student followed furthest is the one that they meant.
    index, difference = max(failures, key=lambda failure: failure[0])
    wrong = Wrong(f"For {describe(index)}, {difference}", difference.mistake)
    for label, mistaken in (mistakes or {}).items():
        for option in options(mistaken):
            try:
                with np.errstate(all="ignore"):
                    explains = not first_failure(option)
            except Exception:  # It fails on an input that the student's code could handle.
                explains = False
            if explains:
                raise named(label, wrong)
    raise wrong


def raise_error(done: CallResults, describe: Callable[[int], str]) -> None:
    """Fail if one of the calls raised an exception."""
    if done.error:
        message = f"For {describe(len(done.results))}, your code raised {done.error}"
        raise Wrong(message, "raises an error")
