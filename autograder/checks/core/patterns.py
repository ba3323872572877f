"""Simple ways in which wrong numbers follow from the right ones, such as a sign or a factor."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from autograder.checks.core.differences import as_array

# Fewer wrong numbers fit almost any pattern, unless they have many digits.
_FEWEST_NUMBERS = 3


def pattern(found: Sequence[Any], right: Sequence[Any], rows: Sequence[int] = ()) -> str:
    """The mistake that turns each right result into the one that was found, or "".

    `rows` is how many rows of data each came from. In a tuple, some parts may be right.
    """
    with contextlib.suppress(TypeError, ValueError, LookupError), np.errstate(all="ignore"):
        if label := _mistake(found, right, rows):
            return label
        if all(isinstance(each, tuple) for each in right):
            parts = zip(zip(*found, strict=True), zip(*right, strict=True), strict=True)
            labels = {_mistake(*part, rows) for part in parts if not _agree(*map(flat, part))}
            return "" if "" in labels else "; and ".join(sorted(labels))
    return ""


def constant_error(found: Sequence[Any], right: Sequence[Any]) -> str:
    """Says so if one factor or one amount is all that is wrong, which narrows the search."""
    with contextlib.suppress(TypeError, ValueError, LookupError), np.errstate(all="ignore"):
        mine, theirs = flat(found, right), flat(right)
        if len(np.unique(theirs)) < _FEWEST_NUMBERS or not np.ptp(mine) or _agree(mine, theirs):
            return ""
        if _agree(mine, theirs * (mine @ theirs) / (theirs @ theirs)):
            return "every result is off by the same factor"
        if _agree(mine - theirs, np.full_like(mine, np.mean(mine - theirs))):
            return "every result is off by the same amount"
    return ""


def _mistake(found: Sequence[Any], right: Sequence[Any], rows: Sequence[int]) -> str:
    mine, theirs = flat(found, right), flat(right)
    if _agree(mine, theirs) or not _is_beyond_chance(mine):
        return ""
    each = list(map(flat, right))
    n = np.repeat(np.array(rows, float), list(map(len, each))) if rows else np.nan
    fitting = (label for label, wrong in _mistaken(theirs, each, n) if _agree(mine, wrong))
    return next(fitting, "")


def _mistaken(x: Any, each: list[Any], n: Any) -> Iterator[tuple[str, Any]]:
    yield "the sign is reversed", -x
    yield "the sign is lost", abs(x)
    yield "a factor of 2 is missing", x / 2
    yield "there is an extra factor of 2", x * 2
    yield "the sign is reversed, and a factor of 2 is missing", -x / 2
    yield "the terms are summed, not averaged", x * n
    yield "the terms are summed, not averaged, and a factor of 2 is missing", x * n / 2
    yield "the terms are summed, not averaged, and the sign is reversed", -x * n
    yield "it is divided by the number of rows once too often", x / n
    yield "it divides by n - 1 where it should divide by n", x * n / (n - 1)
    yield "it divides by n where it should divide by n - 1", x * (n - 1) / n
    yield "this is a percentage, not a share", x * 100
    yield "this is a share, not a percentage", x / 100
    yield "this is the square of the right result, so a square root is missing", x**2
    yield "this is the square root of the right result", np.sqrt(x)
    yield "this is one over the right result, so a fraction is upside down", 1 / x
    yield "this is one minus the right result", 1 - x
    yield "the logarithm is missing", np.exp(x)
    yield "this is the logarithm of the right result", np.log(x)
    for base in (2, 10):
        yield "the logarithm has the wrong base", x / np.log(base)
        yield "the logarithm has the wrong base", x * np.log(base)
    yield "the fractions are cut off, as by `//` or by an array of integers", np.trunc(x)
    yield "the numbers are in reverse order", np.concatenate([one[::-1] for one in each])
    for sign in (1, -1):
        in_order = np.concatenate([sign * np.sort(sign * one) for one in each])
        yield "the numbers are sorted, and have lost their places", in_order


def _is_beyond_chance(numbers: Any) -> bool:
    """Whether nobody would have come by these numbers through a guess or a count."""
    has_many_digits = any(float(f"{each:.4g}") != float(f"{each:.9g}") for each in numbers[:9])
    return has_many_digits or len(np.unique(numbers)) > _FEWEST_NUMBERS


def _agree(mine: Any, theirs: Any) -> bool:
    if not np.isfinite(theirs).all():
        return False
    # Single precision and finite differences leave noise that follows the largest entry.
    return bool(np.all(abs(mine - theirs) <= 2e-5 * abs(theirs) + 1e-6 * abs(theirs).max()))


def flat(result: Any, like: Any = None) -> Any:
    """All its numbers in one row. It raises unless they are laid out as those of `like` are."""
    like = result if like is None else like
    if isinstance(like, Mapping):
        return np.concatenate([flat(result[key], like[key]) for key in like])
    if isinstance(like, tuple | list) and not np.isscalar(like[0]):
        return np.concatenate([flat(*pair) for pair in zip(result, like, strict=True)])
    mine, theirs = as_array(result), as_array(like)
    if mine is None or theirs is None or mine.squeeze().shape != theirs.squeeze().shape:
        raise ValueError
    if mine.dtype.kind not in "biuf":
        raise TypeError
    return mine.astype(float).ravel()
