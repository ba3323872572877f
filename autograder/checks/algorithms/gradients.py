"""A student's gradient against finite differences of the function that it belongs to."""

import contextlib
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from autograder.checks.core.bans import Names
from autograder.checks.core.blanks import returns_nothing
from autograder.checks.core.calls import Call, CallResults, Inputs, apply, generate, run
from autograder.checks.core.common_mistakes import with_cause
from autograder.checks.core.comparison import Comparison
from autograder.checks.core.differences import as_array, native, options
from autograder.checks.core.failure import Wrong
from autograder.checks.core.functions import raise_error
from autograder.checks.core.student_process import run_in_student_process
from autograder.checks.core.torch_values import is_tensor
from autograder.checks.core.values import close, named, require

_STEP = 1e-6
_ROUNDING = 64 * np.finfo(float).eps


def gradient(
    actual: Any,
    loss: Any,
    inputs: Inputs,
    *,
    wrt: int | tuple[int, ...] = 0,
    name: str = "",
    mistakes: Mapping[str, Any] | None = None,
    banned: Names = (),
    allowed: Names = (),
    trials: int = 8,
    rtol: float = 1e-4,
) -> None:
    """Check that `actual(*args)` is the gradient of the number `loss(*args)`.

    `wrt` is the position of the argument to differentiate by: a number, an array or a dict of
    arrays. With several positions, `actual` returns one gradient for each. With
    `any_of(true_loss, students_loss)`, a mistake in their loss costs only once. At a kink, any
    slope between the two sides passes. The other options are those of `checks.function`.
    """
    done = run(actual, generate(inputs, trials), name, banned, allowed)
    first, *others = options(loss)

    def check(ran: CallResults) -> None:
        wrong = _check_against(first, ran, wrt, rtol, mistakes or {})
        if wrong and not any(_also_fits(other, ran, wrt, rtol) for other in others):
            raise wrong
        raise_error(ran, ran.describe)

    try:
        check(done)
    except Wrong as wrong:
        raise with_cause(wrong, actual, done, check) from None


def _check_against(
    loss: Any,
    done: CallResults,
    wrt: int | tuple[int, ...],
    rtol: float,
    mistakes: Mapping[str, Any],
) -> Wrong | None:
    require(loss, "The loss function")
    slopes = run_in_student_process(_slopes, loss, done.calls[: len(done.results)], wrt)
    if slopes is None:
        return Wrong("The loss function should return one finite number.", "wrong type")
    right = [slope for slope, _ in slopes]
    if len(right) > 1 and not any(_flat(slope, slope).any() for slope in right):
        return Wrong("The loss function does not depend on the weights.", "constant loss")
    for index, (result, (expected, slack)) in enumerate(zip(done.results, slopes, strict=True)):
        if result is None:
            raise returns_nothing(f"What {done.name} returns")
        if difference := _difference(result, expected, slack, rtol, "the gradient"):
            wrong = Wrong(f"For {done.describe(index)}, {difference}", difference.mistake)
            label = _listed_mistake(done, mistakes) or _common_mistake(done, right, _positions(wrt))
            return named(label, wrong) if label else wrong
    return None


def _also_fits(loss: Any, done: CallResults, wrt: int | tuple[int, ...], rtol: float) -> bool:
    try:
        return not _check_against(loss, done, wrt, rtol, {})
    except Exception:  # It may be the student's own loss, and broken.
        return False


def _positions(wrt: int | tuple[int, ...]) -> tuple[int, ...]:
    return (wrt,) if isinstance(wrt, int) else wrt


def _slopes(loss: Any, calls: list[Call], wrt: int | tuple[int, ...]) -> list[Any] | None:
    """For each call, the slopes and how far off each may be. Runs in the process of `loss`."""
    found = []
    for args, keywords in calls:
        point, at_point = list(args), _on_arrays(loss, args)
        for position in _positions(wrt):
            point[position] = _as_floats(point[position])
        try:
            pairs = [_differentiate(point[at], at_point, point, keywords) for at in _positions(wrt)]
        except FloatingPointError:
            return None
        found.append(pairs[0] if isinstance(wrt, int) else tuple(zip(*pairs, strict=True)))
    return found


def _on_arrays(loss: Any, args: tuple[Any, ...]) -> Any:
    """`loss`, given tensors and JAX arrays where `args` has them. Small steps need 64 bits."""

    def like(value: Any, original: Any) -> Any:
        if isinstance(original, dict):
            return {key: like(value[key], item) for key, item in original.items()}
        if is_tensor(original) and original.is_floating_point():
            return sys.modules["torch"].tensor(np.asarray(native(value), float))
        if type(original).__module__.startswith("jax") and original.dtype.kind == "f":
            return sys.modules["jax"].numpy.asarray(value, float)
        return value

    def call(*point: Any, **keywords: Any) -> Any:
        jax = sys.modules.get("jax")
        with jax.enable_x64(True) if jax else contextlib.nullcontext():
            return loss(*map(like, point, args), **{k: like(v, v) for k, v in keywords.items()})

    return call


def _as_floats(weights: Any) -> Any:
    if isinstance(weights, Mapping):
        return {key: _as_floats(item) for key, item in weights.items()}
    return np.array(native(weights), dtype=float)


def _differentiate(
    weights: Any, loss: Any, point: list[Any], keywords: dict[str, Any]
) -> tuple[Any, Any]:
    """Finite-difference slopes, and their errors, for `weights`, which is a part of `point`."""
    if isinstance(weights, dict):
        pairs = {key: _differentiate(item, loss, point, keywords) for key, item in weights.items()}
        return {k: pair[0] for k, pair in pairs.items()}, {k: pair[1] for k, pair in pairs.items()}

    def loss_value() -> float:
        found = as_array(loss(*map(_copied, point), **keywords))
        if found is None or found.size != 1 or found.dtype.kind not in "iuf":
            raise FloatingPointError
        if not np.isfinite(found).all():
            raise FloatingPointError
        return float(found.item())

    here = loss_value()
    slope, slack = np.empty_like(weights), np.empty_like(weights)
    for at in np.ndindex(weights.shape):
        start = weights[at]
        step = _STEP * max(1, abs(start))
        weights[at] = start + step
        ahead = (loss_value() - here) / step
        weights[at] = start - step
        behind = (here - loss_value()) / step
        weights[at] = start
        slope[at] = (ahead + behind) / 2
        slack[at] = abs(ahead - behind) / 2 + _ROUNDING * abs(here) / step + 1e-9
    return slope, slack


def _copied(argument: Any) -> Any:
    if isinstance(argument, dict):
        return {key: _copied(item) for key, item in argument.items()}
    if isinstance(argument, np.ndarray):
        return argument.copy() if argument.ndim else argument.item()
    return argument


def _difference(actual: Any, expected: Any, slack: Any, rtol: float, name: str) -> Wrong | None:
    # The right containers are compared first, whatever numbers they hold.
    wrong = Comparison(atol=np.inf).difference(actual, expected, name)
    if wrong or isinstance(expected, np.ndarray):
        if getattr(native(actual), "dtype", None) == np.float32:
            slack = slack + 1e-6 * np.abs(expected).max(initial=1)
        return wrong or Comparison(rtol, slack).difference(actual, expected, name)
    keys = list(expected) if isinstance(expected, dict) else list(range(len(expected)))
    if isinstance(expected, tuple) and not isinstance(actual, tuple | list):
        actual = as_array(actual)  # By position, whatever labels a series has.
    parts = (_difference(actual[k], expected[k], slack[k], rtol, f"{name}[{k!r}]") for k in keys)
    return next(filter(None, parts), None)


def _listed_mistake(done: CallResults, mistakes: Mapping[str, Any]) -> str:
    for label, mistaken in mistakes.items():
        for option in options(mistaken):
            pairs = zip(done.results, done.calls, strict=False)
            if all(close(result, apply(option, call)) for result, call in pairs):
                return label
    return ""


def _common_mistake(done: CallResults, slopes: list[Any], wrt: tuple[int, ...]) -> str:
    """The name of a mistake that any gradient can have."""
    if Comparison(atol=np.inf).difference(done.results, slopes, ""):
        return "the rows' terms are not averaged" if _is_per_row(done, slopes) else ""
    mine = [_flat(result, like) for result, like in zip(done.results, slopes, strict=True)]
    right = [_flat(slope, slope) for slope in slopes]
    rows = [_rows(args, wrt) for args, _ in done.calls]

    def scaled_by(factors: list[float]) -> bool:
        return all(
            np.allclose(found, factor * wanted, rtol=1e-3, atol=1e-6)
            for found, wanted, factor in zip(mine, right, factors, strict=False)
        )

    for label, factors in {
        "the sign is reversed": [-1.0] * len(rows),
        "a factor of 2 is missing": [0.5] * len(rows),
        "there is an extra factor of 2": [2.0] * len(rows),
        "the terms are summed, not averaged": [float(n) for n in rows],
        "the terms are summed, not averaged, and a factor of 2 is missing": [n / 2 for n in rows],
        "the sign is reversed, and a factor of 2 is missing": [-0.5] * len(rows),
        "it is divided by the number of rows once too often": [1 / n for n in rows],
    }.items():
        if scaled_by(factors):
            return label
    if all(close(a[::-1], b, rtol=1e-3, atol=1e-6) for a, b in zip(mine, right, strict=True)):
        return "the partial derivatives are in the wrong order"
    return ""


def _is_per_row(done: CallResults, slopes: list[Any]) -> bool:
    """Whether the results become right once they are averaged along their first or last axis."""
    arrays = [as_array(result) for result in done.results]
    tables = [a for a in arrays if a is not None and a.ndim and a.size and a.dtype.kind in "iuf"]
    return len(tables) == len(arrays) and any(
        close([table.mean(axis=axis) for table in tables], slopes, rtol=1e-3, atol=1e-6)
        for axis in (0, -1)
    )


def _flat(result: Any, like: Any) -> Any:
    if isinstance(like, dict):
        return np.concatenate([_flat(result[key], like[key]) for key in like])
    if isinstance(like, tuple):
        return np.concatenate([_flat(*pair) for pair in zip(result, like, strict=True)])
    return np.ravel(np.asarray(as_array(result), dtype=float))


def _rows(args: tuple[Any, ...], wrt: tuple[int, ...]) -> int:
    """How many rows of data a call has."""
    data = (item for at, item in enumerate(args) if at not in wrt and getattr(item, "shape", None))
    return max(map(len, data), default=1)
