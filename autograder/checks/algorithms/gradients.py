"""A student's gradient against finite differences of the function that it belongs to."""

import contextlib
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from autograder.checks.core.bans import Names
from autograder.checks.core.blanks import returns_nothing
from autograder.checks.core.calls import Call, CallResults, Inputs, apply, generate, run
from autograder.checks.core.common_mistakes import Failure, with_cause
from autograder.checks.core.comparison import Comparison
from autograder.checks.core.differences import as_array, native, options
from autograder.checks.core.failure import Wrong
from autograder.checks.core.functions import check_inputs_kept, raised
from autograder.checks.core.patterns import flat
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
    keeps_inputs: bool = False,
) -> None:
    """Check that `actual(*args)` is the gradient of the number `loss(*args)`.

    `wrt` is the position of the argument to differentiate by: a number, an array or a dict of
    arrays. With several positions, `actual` returns one gradient for each. With
    `any_of(true_loss, students_loss)`, a mistake in their loss costs only once. At a kink, any
    slope between the two sides passes. The other options are those of `checks.function`.
    """
    done = run(actual, generate(inputs, trials), name, banned, allowed)
    first, *others = options(loss)

    wrong = _check_against(first, done, wrt, rtol)
    if wrong and not any(_also_fits(other, done, wrt, rtol) for other in others):
        raise _explained(wrong, first, done, wrt, rtol, mistakes or {})
    if done.error:
        raise _explained(raised(done, done.describe), first, done, wrt, rtol, {})
    if keeps_inputs:
        check_inputs_kept(done)


def _check_against(
    loss: Any, done: CallResults, wrt: int | tuple[int, ...], rtol: float
) -> Wrong | None:
    require(loss, "The loss function")
    slopes = run_in_student_process(_slopes, loss, done.calls[: len(done.results)], wrt)
    if slopes is None:
        return Wrong("The loss function should return one finite number.", "wrong type")
    if len(slopes) > 1 and not any(flat(slope).any() for slope, _ in slopes):
        return Wrong("The loss function does not depend on the weights.", "constant loss")
    for index, (result, (expected, slack)) in enumerate(zip(done.results, slopes, strict=True)):
        if result is None:
            raise returns_nothing(f"What {done.name} returns")
        if difference := _difference(result, expected, slack, rtol, "the gradient"):
            return Wrong(f"For {done.describe(index)}, {difference}", difference.mistake)
    return None


def _also_fits(loss: Any, done: CallResults, wrt: int | tuple[int, ...], rtol: float) -> bool:
    try:
        return not _check_against(loss, done, wrt, rtol)
    except Exception:  # It may be the student's own loss, and broken.
        return False


def _explained(
    wrong: Wrong,
    loss: Any,
    done: CallResults,
    wrt: int | tuple[int, ...],
    rtol: float,
    mistakes: Mapping[str, Any],
) -> Wrong:
    slopes = run_in_student_process(_slopes, loss, done.calls, wrt)
    if slopes is None:
        return wrong

    def judge(index: int, result: Any, expected: Any) -> Wrong | None:
        return _difference(result, expected, slopes[index][1], rtol, "")

    right = [slope for slope, _ in slopes]
    if label := _listed_mistake(done, mistakes) or _gradients_mistake(done, right):
        return named(label, wrong)
    failing = (at for at, result in enumerate(done.results) if judge(at, result, right[at]))
    index = next(failing, min(len(done.results), len(right) - 1))
    return with_cause(wrong, Failure(done, index, [right], judge))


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


def _gradients_mistake(done: CallResults, slopes: list[Any]) -> str:
    """The name of a mistake that any gradient can have, and other functions can't."""
    if done.error:
        return ""
    if Comparison(atol=np.inf).difference(done.results, slopes, ""):
        return "the rows' terms are not averaged" if _is_per_row(done, slopes) else ""
    pairs = zip(done.results, slopes, strict=True)
    with contextlib.suppress(TypeError, ValueError):  # The results may be no real numbers.
        if all(close(flat(a, b)[::-1], flat(b), rtol=1e-3, atol=1e-6) for a, b in pairs):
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
