"""Otter's rules for sharing a question's points among its tests."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from autograder.model.assignment import Case, Question


@dataclass(frozen=True)
class WrittenCase:
    """A test as its author wrote it: it may have no name, and no points of its own."""

    source: str
    function: str
    hidden: bool
    points: Any = None
    name: str | None = None
    success_message: Any = None
    failure_message: Any = None
    is_cell: bool = False


def question_with_points(
    name: str, total: Any, written: Sequence[WrittenCase], all_or_nothing: bool
) -> Question:
    """The question with `total` shared among its tests. Raises ValueError if the points clash."""
    shares = share_points(total, [case.points for case in written])
    cases: dict[str, Case] = {}
    for position, (case, points) in enumerate(zip(written, shares, strict=True), 1):
        label = str(case.name or f"{name} - {position}")
        label = f"{label} ({position})" if label in cases else label
        cases[label] = Case(
            label,
            case.source,
            case.function,
            points,
            bool(case.hidden),
            success_message=str(case.success_message or ""),
            failure_message=str(case.failure_message or ""),
            cell="whole" if case.is_cell else "",
        )
    worth = round(math.fsum(shares), 9)
    return Question(name, worth, tuple(cases.values()), all_or_nothing=bool(all_or_nothing))


def share_points(total: Any, prices: Sequence[Any]) -> list[float]:
    """Each test's points. Those whose price is None share equally what is left of `total`."""
    if isinstance(total, dict):
        total = as_points(total.get("each", 1)) * len(prices)
    if isinstance(total, list):
        if len(total) != len(prices):
            raise ValueError(f"`points` lists {len(total)} values for {len(prices)} tests")
        total, prices = None, total

    priced = math.fsum(as_points(price) for price in prices if price is not None)
    if total is None:
        total = priced if any(prices) else 1
    # Rounded, since 0.1 + 0.2 is a little more than 0.3.
    left = round(as_points(total) - priced, 12)
    if left < 0:
        raise ValueError(f"its tests have {priced:g} points, more than the question's {total:g}")
    unpriced = sum(price is None for price in prices)
    return [left / unpriced if price is None else float(price) for price in prices]


def as_points(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(f"points must be a number, not {value!r}")
    return float(value)
