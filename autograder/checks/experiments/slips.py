"""Names the slip behind a wrong value, by the one edit of its cell after which it is right."""

import contextlib
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from autograder.checks.core import repairs, values
from autograder.checks.core.calls import Call, CallResults
from autograder.checks.core.common_mistakes import is_unexplained
from autograder.checks.core.differences import as_array
from autograder.checks.core.failure import Wrong
from autograder.checks.experiments import lab
from autograder.checks.experiments.cell_functions import call_on_the_data, function_of

# Among a thousand edits, some give a count or a small fraction by chance.
_LEAST_NUMERATOR, _LEAST_SIZE = 1000, 3


class Variation(NamedTuple):
    """One of the notebook's tables, another for its place, and whether a result is then right."""

    old: Any
    new: Any
    is_right: Callable[[Any], bool]


def with_slip(
    wrong: Wrong,
    name: str,
    actual: Any,
    is_right: Callable[[Any], bool],
    given: tuple[Any, ...] = (),
    variations: Sequence[Variation] = (),
) -> Wrong | None:
    """The failure of the variable `name`, with its slip and line, if the grader can find them.

    The statements that make models and the `given` tables are taken to be right.
    """
    if lab.current is None:
        return None
    if name not in (answers := lab.current.answers):
        name = next((key for key, each in answers.items() if each is actual), name)
    if not name.isidentifier() or not repairs.may_search():
        return None
    function = None
    with contextlib.suppress(Exception):
        function = lab.current.call(function_of, name, given)
    if function is None:
        return None
    calls: list[Call] = [((), {}), *(((each.old, each.new), {}) for each in variations)]
    done = CallResults(name, calls, [], "", function, call_on_the_data)
    # Statements that draw random numbers, or change their input, don't run again as they did.
    if not any(values.close(each, actual) for each in repairs.unedited_results(done)[:1]):
        return None
    judges = [is_right, *(each.is_right for each in variations)]

    def are_right(results: Mapping[int, Any]) -> bool:
        is_sure = bool(variations) or _is_beyond_chance(results[0])
        with lab.set_aside():
            return is_sure and all(judges[at](result) for at, result in results.items())

    return repairs.with_repair(wrong, done, 0, are_right)


def explained(
    wrong: Wrong,
    name: str,
    actual: Any,
    compare: Callable[[Any], None],
    given: tuple[Any, ...] = (),
) -> Wrong:
    """The failure, with its slip if it has no cause yet. `compare` fails a wrong value."""

    def is_right(result: Any) -> bool:
        compare(result)
        return True

    return (
        with_slip(wrong, name, actual, is_right, given) if is_unexplained(wrong) else None
    ) or wrong


@functools.wraps(values.value)
def value(actual: Any, expected: Any, **options: Any) -> None:
    try:
        values.value(actual, expected, **options)
    except Wrong as wrong:
        plain: dict[str, Any] = options | {"mistakes": None}
        compare = functools.partial(values.value, expected=expected, **plain)
        raise explained(wrong, options.get("name", ""), actual, compare) from None


def _is_beyond_chance(result: Any) -> bool:
    found: Any = as_array(list(result.values()) if isinstance(result, dict) else result)
    if found.size >= _LEAST_SIZE and (found != found.flat[0]).any():
        return True
    return any(map(_has_many_digits, np.ravel(found).tolist()))


def _has_many_digits(number: float) -> bool:
    fraction = Fraction(number).limit_denominator(10**6)
    return abs(fraction.numerator) > _LEAST_NUMERATOR or not math.isclose(fraction, number)
