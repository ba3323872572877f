"""Numbers, arrays, frames and containers, against an expected value or an expected shape."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from autograder.checks.core.comparison import ATOL, Comparison
from autograder.checks.core.differences import AnyOf, as_array, missing, options, wrong_type
from autograder.checks.core.failure import Wrong
from autograder.checks.core.patterns import pattern


def value(
    actual: Any,
    expected: Any,
    *,
    name: str = "Your answer",
    mistakes: Mapping[str, Any] | None = None,
    rtol: float | None = None,
    atol: float = ATOL,
    ordered: bool | None = None,
) -> None:
    """Check that `actual` is `expected`, to within `atol + rtol * abs(expected)`.

    By default `rtol` is 1e-5, and whole numbers must be exact. Lists, arrays and frames are alike.
    Labelled rows and columns are matched by label and others by position: `ordered=True` demands
    the order of labelled rows too, and `ordered=False` accepts any rows in any order.

    `mistakes` maps a phrase, such as "this is the root of the MSE", to the value which that mistake
    gives, or to a function that says whether it sees the mistake in `actual`.
    """
    comparison = Comparison(rtol, atol, ordered)
    wrong = comparison.difference(actual, expected, name)
    if not wrong:
        return
    if not missing(actual, name):
        for label, sign in (mistakes or {}).items():
            if _shows(actual, sign, comparison):
                raise named(label, wrong)
    if not wrong.mistake and is_rounded(actual, expected):
        raise Wrong(f"{wrong} It has been rounded: keep all its digits.", "the value is rounded")
    labels = (pattern([actual], [right]) for right in options(expected) if not wrong.mistake)
    raise named(label, wrong) if (label := next(filter(None, labels), "")) else wrong


def shape(
    actual: Any, expected: tuple[int | None, ...], *, name: str = "Your answer", finite: bool = True
) -> None:
    """Check that `actual` is numbers in this shape: () is one number, and None any length.

    It gives no answer away, so it suits a public test. NaN and infinity fail if `finite`.
    """
    require(actual, name)
    sizes = str(tuple(expected)).replace("None", "any")
    wanted = f"an array of numbers of shape {sizes}" if expected else "one number"
    array = as_array(actual)
    if array is None:
        raise wrong_type(actual, wanted, name)
    if array.dtype.kind not in "biufc":
        raise Wrong(f"{name} should hold only numbers.", "wrong type")
    fits = array.ndim == len(expected) and all(
        size in (None, found) for size, found in zip(expected, array.shape, strict=True)
    )
    if not fits and (expected or array.size != 1):
        raise Wrong(f"{name} should be {wanted}, but has shape {array.shape}.", "wrong shape")
    if finite and not np.isfinite(array).all():
        raise Wrong(f"{name} holds NaN or infinity.", "not finite")


def any_of(*options: Any) -> AnyOf:
    """Several right answers, or several references. A failure is explained against the first."""
    if not options:
        raise ValueError("any_of needs at least one option.")
    return AnyOf(options)


def close(actual: Any, expected: Any, *, rtol: float | None = None, atol: float = ATOL) -> bool:
    """Whether `value` would pass."""
    return not Comparison(rtol, atol).difference(actual, expected, "")


def is_rounded(actual: Any, expected: Any) -> bool:
    """Whether `actual` is the `expected` floats, rounded, with too many digits left for chance."""
    for option in options(expected):
        right = as_array(option)
        if right is None or right.dtype.kind != "f" or not np.isfinite(right).all():
            continue
        for rounded in (right.round(places) for places in range(7)):
            kept = np.abs(rounded - right).sum() < 0.02 * np.abs(right).sum()
            if kept and close(actual, rounded, rtol=1e-12, atol=0):
                return True
    return False


def require(actual: Any, name: str) -> None:
    """Fail if the student has not defined this yet."""
    if wrong := missing(actual, name):
        raise wrong


def named(label: str, wrong: Wrong) -> Wrong:
    """The same failure, with the mistake behind it."""
    return Wrong(f"{wrong} Likely mistake: {label.rstrip('.')}.", label, wrong.credit)


def unnamed(wrong: Wrong) -> Wrong:
    return Wrong(str(wrong).partition(" Likely mistake")[0])


def is_named(wrong: Wrong) -> bool:
    """Whether it comes from `named`, and so gives a cause and not only a symptom."""
    return str(wrong).endswith(f" Likely mistake: {wrong.mistake.rstrip('.')}.")


def _shows(actual: Any, sign: Any, comparison: Comparison) -> bool:
    if not callable(sign):
        return not comparison.difference(actual, sign, "")
    try:
        return bool(sign(actual))
    except Exception:  # It was written for an answer of the right type and shape.
        return False
