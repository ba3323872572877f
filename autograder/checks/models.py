"""A fitted model: its kind, its settings and the rows that it saw."""

from typing import Any

import numpy as np

from . import rows
from .boundary import beside
from .differences import options, show, wrong_type
from .failure import Wrong
from .predictors import as_input, output
from .training import fitted_on, refit_agrees, rows_seen
from .values import close, require

_SCALERS = {"StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler"}
Rows = tuple[Any, Any]


def model(
    actual: Any,
    kind: Any = None,
    *,
    train: Rows | None = None,
    test: Rows | None = None,
    name: str = "Your model",
    **settings: Any,
) -> None:
    """Check that `actual` is a `kind` with these `settings`, fitted on exactly `train=(X, y)`.

    `kind` is a class, or a tuple to choose from; a scaler in front or a search around it is fine.
    A list gives a pipeline's steps. A setting is a value, an `any_of` or a predicate, and those not
    named are free. `test` only serves to name a leak. Alone, `actual` must just be fitted.
    """
    require_fitted(actual, name)
    actual = getattr(actual, "best_estimator_", actual)
    if kind is not None:
        check_kind(actual, kind, name)
    check_settings(actual, settings, name)
    if train is not None:
        check_rows(actual, train, test, name)


def require_fitted(actual: Any, name: str) -> None:
    require(actual, name)
    if isinstance(actual, type):
        raise Wrong(f"{name} is the class itself. Call it to make a model.", "wrong type")
    if not hasattr(actual, "fit"):
        raise wrong_type(actual, "a fitted model", name)
    if not hasattr(stages(actual)[-1], "n_features_in_") and not beside(_is_fitted, actual):
        raise Wrong(f"{name} has not been fitted yet.", "not fitted")


def _is_fitted(actual: Any) -> bool:
    last = stages(actual)[-1]
    if hasattr(last, "__sklearn_is_fitted__"):
        return bool(last.__sklearn_is_fitted__())
    return any(key.endswith("_") for key in getattr(last, "__dict__", ()))


def stages(actual: Any) -> list[Any]:
    """The steps of a pipeline, however nested; any other model is its own only step."""
    actual = getattr(actual, "best_estimator_", actual)
    if not hasattr(actual, "steps") or not hasattr(actual, "named_steps"):
        return [actual]
    steps = [step for _, step in actual.steps if step is not None and not isinstance(step, str)]
    return [stage for step in steps for stage in stages(step)] or [actual]


def _members(stage: Any) -> list[Any]:
    """What a ColumnTransformer applies to its columns; any other stage stands for itself."""
    if not hasattr(stage, "transformers_"):
        return [stage]
    return [
        each
        for _, part, columns in stage.transformers_
        if np.size(columns)
        for each in stages(part)
    ]


def _title(thing: Any) -> str:
    if isinstance(thing, tuple):
        return " or ".join(map(_title, thing))
    if isinstance(thing, list):
        return " followed by ".join(map(_title, thing))
    return str(thing.__name__ if isinstance(thing, type) else thing.__class__.__name__)


def _is_a(stage: Any, kind: Any) -> bool:
    if isinstance(kind, tuple):
        return any(_is_a(stage, option) for option in kind)
    if not isinstance(stage, kind):
        members = _members(stage)
        return hasattr(stage, "transformers_") and all(_is_a(each, kind) for each in members)
    # A student's subclass counts. A library's own, such as LogisticRegressionCV, is another model.
    library = kind.__module__.partition(".")[0] + "."
    nearest = next((c for c in stage.__class__.__mro__ if c.__module__.startswith(library)), kind)
    return nearest is kind or kind.__name__.startswith("Base") or kind.__name__.endswith("Mixin")


def check_kind(actual: Any, kind: Any, name: str) -> None:
    found = stages(actual)
    if isinstance(kind, list):
        right = len(found) == len(kind) and all(map(_is_a, found, kind))
    else:
        front = {_title(each) for stage in found[:-1] for each in _members(stage)}
        right = isinstance(actual, kind) if hasattr(kind, "named_steps") else False
        right = right or (_is_a(found[-1], kind) and front <= _SCALERS)
    if not right:
        message = f"{name} should be a {_title(kind)}, but is a {_title(found)}."
        raise Wrong(message, "wrong kind of model")


def check_settings(actual: Any, settings: dict[str, Any], name: str) -> None:
    for key, wanted in settings.items():
        owners = [
            each for stage in stages(actual) for each in _members(stage) if hasattr(each, key)
        ]
        if not owners:
            raise Wrong(f"{name} has no setting {key}.", "wrong kind of model")
        found = getattr(owners[-1], key)
        if callable(wanted):
            if not wanted(found):
                message = f"{name} has {key}={show(found)}, which the question does not allow."
                raise Wrong(message, f"wrong {key}")
        elif not close(found, wanted, atol=0):
            right = " or ".join(map(show, options(wanted)))
            message = f"{name} has {key}={show(found)}, but should have {right}."
            raise Wrong(message, f"wrong {key}")


def labelled(pair: Rows, role: str) -> Rows:
    """A student's `(X, y)`, with `y` flat. Unsupervised rows are given as `(X,)`."""
    X = pair[0]
    require(X, f"The {role} set's X")
    size = X.shape[0] if getattr(X, "ndim", 0) else len(rows.grid(X, f"The {role} set's X"))
    if len(pair) == 1:
        return X, None
    y = rows.column(pair[1], f"The {role} set's y")
    if size != len(y):
        raise Wrong(
            f"The {role} set has {size} rows of features but {len(y)} labels.", "wrong shape"
        )
    return X, y


def check_rows(actual: Any, train: Rows, test: Rows | None, name: str) -> None:
    """Follow the training rows through the steps, so as to say which step saw other rows."""
    X, y = labelled(train, "training")
    steps = stages(actual)
    features, shape = getattr(steps[0], "n_features_in_", None), np.shape(X)
    if len(shape) == 2 and features not in (None, shape[1]):
        message = f"{name} was fitted on {features} features, but your training set has {shape[1]}."
        raise Wrong(message, "wrong features")
    for index, stage in enumerate(steps):
        if not fitted_on(stage, X, y):
            # Resamplers and target encoders hand on other rows while fitting than afterwards.
            irregular = any(hasattr(s, "fit_resample") or hasattr(s, "cv") for s in steps[:-1])
            if irregular and refit_agrees(actual, as_input(actual, train[0]), y):
                return
            who = name if len(steps) == 1 else f"The {_title(stage)} in {name}"
            raise _other_rows(stage, (X, y), _test_rows(steps[:index], test), who)
        if index + 1 < len(steps):
            X = output(stage, X, "transform")


def _test_rows(earlier: list[Any], test: Rows | None) -> Rows | None:
    if test is None:
        return None
    try:
        X, y = labelled(test, "test")
        for stage in earlier:
            X = output(stage, X, "transform")
    except Wrong:  # A broken test set is another check's business.
        return None
    return X, y


def _other_rows(stage: Any, train: Rows, test: Rows | None, who: str) -> Wrong:
    shape, seen = np.shape(as_input(stage, train[0])), rows_seen(stage)
    if test and np.shape(as_input(stage, test[0]))[1:] == shape[1:]:
        held = np.shape(test[0])[0]
        both = [
            rows.stack(as_input(stage, train[0]), as_input(stage, test[0])),
            rows.stack(train[1], test[1]),
        ]
        if seen == shape[0] + held or (seen is None and fitted_on(stage, *both)):
            what = "the model" if hasattr(stage, "predict") else "preprocessing"
            return Wrong(
                f"{who} was fitted on all {shape[0] + held} rows, so {what} saw the {held} test "
                "rows. Fit on the training rows only.",
                f"{what} saw the test rows",
            )
        if fitted_on(stage, *test):
            message = f"{who} was fitted on the {held} test rows. Fit on the training rows."
            return Wrong(message, "fitted on the test rows")
    if seen not in (None, shape[0]):
        message = f"{who} was fitted on {seen} rows, but your training set has {shape[0]}."
        return Wrong(message, "not fitted on the training rows")
    return Wrong(
        f"{who} was not fitted on your training rows and their labels as they now stand. If you "
        "split again or changed a setting after fitting, fit again.",
        "not fitted on the training rows",
    )
