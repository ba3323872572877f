"""The one number that a training step or an evaluation returns."""

import numbers
from typing import Any

from autograder.checks.core.blanks import returns_nothing
from autograder.checks.core.differences import as_array
from autograder.checks.core.failure import Wrong

NOT_A_FLOAT = "not a float"
# The number, if it holds just one; and what it is, unless that is a plain number.
Returned = tuple[float | None, str]


def read(result: Any) -> Returned:
    """Call it in the student's process, so that no graph has to leave it."""
    array = as_array(result)
    is_one = array is not None and array.size == 1 and array.dtype.kind in "iuf"
    kind = "" if isinstance(result, numbers.Real) else type(result).__name__
    return float(array.item()) if is_one and array is not None else None, kind


def number(returned: Returned, name: str) -> float:
    value, kind = returned
    if kind == "NoneType":
        raise returns_nothing(f"What {name} returns")
    if value is None:
        hint = " Call `.item()`, with its brackets." if "method" in kind else ""
        raise Wrong(f"{name} should return one float, not a {kind or 'bool'}.{hint}", "wrong type")
    return value


def require_float(returned: Returned, name: str) -> None:
    if kind := returned[1]:
        raise Wrong(
            f"{name} returns a {kind}, but should return a float: use `.item()`.", NOT_A_FLOAT
        )
