"""A student's estimator class against a reference class, on generated problems."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from autograder.checks.core.bans import Names
from autograder.checks.core.blanks import returns_nothing
from autograder.checks.core.calls import Call, Inputs, apply, copy_result, generate, run
from autograder.checks.core.comparison import ATOL, Comparison
from autograder.checks.core.differences import options, show_together
from autograder.checks.core.failure import Wrong
from autograder.checks.core.functions import raise_if_wrong


def estimator(
    actual: Any,
    reference: Any,
    inputs: Inputs | None = None,
    *,
    compare: str | Iterable[str] | Mapping[str, str] = "predict",
    params: Mapping[str, Any] | None = None,
    refit: bool = True,
    returns_self: bool = False,
    name: str = "",
    mistakes: Mapping[str, Any] | None = None,
    banned: Names = (),
    allowed: Names = (),
    trials: int = 8,
    rtol: float | None = None,
    atol: float = ATOL,
) -> None:
    """Check that the class `actual`, made with `params` and fitted, behaves as `reference` does.

    `inputs(rng, size)` makes `(X, y, X_new)`, or `(X, X_new)` where `fit` takes no labels. By
    default the problems suit the reference: a classifier, a regressor or a transformer.
    `compare` names the methods to call on `X_new` and the attributes to read; a mapping gives the
    reference's name for each of the student's. With `refit`, a second `fit` must forget the first,
    and fitting another object must leave this one alone. With `returns_self`, `fit` must do so.
    The other options are those of `checks.function`.
    """
    members = [compare] if isinstance(compare, str) else list(compare)
    theirs = [compare[m] for m in members] if isinstance(compare, Mapping) else members
    settings = dict(params or {})
    problems = generate(inputs or _problems_for(options(reference)[0], settings), trials)
    # Each call lists the problems to fit in turn on one model, and then those for another model.
    plans: list[tuple[list[Any], list[Any]]] = [([args], []) for args, _ in problems]
    if refit and len(problems) > 1:
        small, large = problems[0][0], problems[-1][0]
        plans += [([large, small], []), ([large], [small])]
    driver = functools.partial(_fit_and_use, params=settings, members=members)
    done = run(actual, [(plan, {}) for plan in plans], name, banned, allowed, driver)
    comparison = Comparison(rtol, atol)

    def use(model_class: Any, call: Call) -> Any:
        fresh = functools.partial(_fit_and_use, model_class, params=settings, members=theirs)
        return apply(fresh, ((call[0][0][-1:], []), {}))

    def judge(index: int, result: Any, expected: Any) -> Wrong | None:
        own, others = plans[index]
        for member, found, wanted in zip(members, result[0], expected[0], strict=True):
            if wrong := comparison.difference(found, wanted, member):
                if others:
                    return _shared_state(str(wrong))
                if len(own) > 1:
                    return _earlier_state(str(wrong))
                return returns_nothing(member) if found is None else wrong
        return None

    def describe(index: int) -> str:
        own, others = plans[index]
        *data, new = show_together(own[-1])
        fitted = "fitted" if len(own) == 1 else "fitted a second time"
        later = " after another one was fitted" if others else ""
        return f"{done.name} {fitted} on ({', '.join(data)}) and used on {new}{later}"

    try:
        raise_if_wrong(done, reference, mistakes, judge, describe, use)
    except Wrong as wrong:
        if wrong.mistake == "raises an error" and plans[len(done.results)][1]:
            raise _shared_state(f"{str(wrong).rstrip('.')}.") from None
        if wrong.mistake == "raises an error" and len(plans[len(done.results)][0]) > 1:
            raise _earlier_state(f"{str(wrong).rstrip('.')}.") from None
        raise
    if returns_self and not all(is_self for _, is_self in done.results):
        message = f"{done.name}.fit should end with `return self`, so that calls can be chained."
        raise Wrong(message, "fit does not return self")


def _earlier_state(message: str) -> Wrong:
    return Wrong(f"{message} A new fit must forget the last.", "fit keeps earlier state")


def _shared_state(message: str) -> Wrong:
    advice = "Keep what fit learns on `self`, not on the class or in a global."
    return Wrong(f"{message} {advice}", "objects share their state")


def _fit_and_use(
    model_class: Any, own: list[Any], others: list[Any], params: dict[str, Any], members: list[str]
) -> tuple[list[Any], bool]:
    """The value of each member, and whether `fit` returned its object."""
    model = model_class(**params)
    returned = [model.fit(*problem[:-1]) for problem in own]
    for problem in others:
        model_class(**params).fit(*problem[:-1])
    found = [getattr(model, member) for member in members]
    values = [copy_result(item(own[-1][-1].copy()) if callable(item) else item) for item in found]
    return values, returned[0] is model


def _problems_for(reference: Any, params: dict[str, Any]) -> Inputs:
    from sklearn.base import ClassifierMixin, RegressorMixin

    model = reference(**params)
    if isinstance(model, ClassifierMixin):
        return _classification
    if isinstance(model, RegressorMixin):
        return _regression
    if hasattr(model, "transform"):
        return _unlabelled
    raise ValueError("Give `inputs`: the reference is no scikit-learn classifier or regressor.")


def _unlabelled(rng: np.random.Generator, size: int) -> tuple[Any, Any]:
    """Features on unlike scales, and new rows that are spread differently."""
    features = min(1 + size // 2, 5)
    scale, centre = rng.uniform(0.5, 4, features), rng.normal(0, 3, features)
    X = centre + scale * rng.normal(size=(6 + 2 * size, features))
    new = centre + 1.5 * scale * rng.normal(size=(2 * size, features))
    return X.round(2), new.round(2)


def _regression(rng: np.random.Generator, size: int) -> tuple[Any, Any, Any]:
    X, new = _unlabelled(rng, size)
    return X, (5 + X @ rng.normal(size=X.shape[1]) + rng.normal(size=len(X))).round(2), new


def _classification(rng: np.random.Generator, size: int) -> tuple[Any, Any, Any]:
    """Overlapping classes of unequal size and spread, so that every part of a model matters."""
    X, new = _unlabelled(rng, size)
    classes = 2 if size < 6 else 3
    shares = np.arange(classes, 0, -1) ** 2
    extra = rng.choice(classes, len(X) - 4 * classes, p=shares / shares.sum())
    y = rng.permutation(np.concatenate([np.repeat(np.arange(classes), 4), extra]))
    centre, spread = X.mean(axis=0), rng.uniform(0.6, 1.6, (classes, X.shape[1]))
    shift = 0.7 * X.std(axis=0) * rng.normal(size=spread.shape)
    return (centre + (X - centre) * spread[y] + shift[y]).round(2), y, new
