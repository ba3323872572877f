"""A fitted model: its kind, its settings and the rows that it saw."""

from collections import ChainMap
from typing import Any

import numpy as np

from autograder.checks.core.differences import options, show, wrong_type
from autograder.checks.core.failure import Wrong
from autograder.checks.core.values import close, require
from autograder.checks.data import rows
from autograder.checks.experiments import lab
from autograder.checks.models import fits, introspection
from autograder.checks.models.introspection import Lineage
from autograder.checks.models.leaks import find_leak
from autograder.checks.models.rebuilds import is_of_the_training_rows_alone

_SCALERS = {"StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler"}
Rows = tuple[Any, Any]


def model(
    actual: Any,
    kind: Any = None,
    *,
    train: Rows | None = None,
    test: Rows | None = None,
    wrapped_in: Any = None,
    name: str = "Your model",
    **settings: Any,
) -> None:
    """Check that `actual` is a `kind` with these `settings`, fitted on exactly `train=(X, y)`.

    `kind` is a class, or a tuple to choose from; a scaler in front or a search around it is fine.
    A list gives a pipeline's steps, and may start with `...` for any steps. `wrapped_in` is the
    class of a wrapper around the model or pipeline. A setting is a value, an `any_of` or a
    predicate, and those not named are free. With `test`, it is checked as by `no_leak` too. Alone,
    `actual` must just be fitted.
    """
    if lab.is_rerun():
        return lab.run(find_leak, actual, test, train, name) if train and test else None
    require_fitted(actual, name)
    layers = [actual]
    if wrapped_in is not None:
        check_kind(actual, [..., wrapped_in], name)
        layers.append(introspection.unwrapped(actual))
    if kind is not None:
        check_kind(layers[-1], kind, name if wrapped_in is None else f"What {name} wraps")
        if changed := introspection.predicts_otherwise(actual, (test or train or [None])[0]):
            message = f"{name} should predict as a {changed} does, but your own code replaces that."
            raise Wrong(message, "replaced the model's predictions")
    if settings:
        _check_settings(layers, settings, name)
        fits.check_settings_were_used(layers[-1], list(settings), name)
    if train is not None:
        is_plain = isinstance(kind, type) and not any(map(_is_open, settings.values()))
        check_rows(actual, train, test, name, settings if is_plain else None)
    return None


def _is_open(setting: Any) -> bool:
    return callable(setting) or len(options(setting)) > 1


def require_fitted(actual: Any, name: str) -> None:
    require(actual, name)
    if isinstance(actual, type):
        raise Wrong(f"{name} is the class itself. Call it to make a model.", "wrong type")
    fitted = introspection.is_fitted(actual)
    if fitted is None:
        raise wrong_type(actual, "a fitted model", name)
    if not fitted:
        raise Wrong(f"{name} has not been fitted yet.", "not fitted")


def check_kind(actual: Any, kind: Any, name: str) -> None:
    found = introspection.lineages(actual)
    if isinstance(kind, list):
        if kind[0] is ...:
            kind = kind[1:]
            found = found[-len(kind) :]
        right = len(found) == len(kind) and all(map(_stage_is, found, kind))
    elif hasattr(kind, "named_steps"):
        right = isinstance(actual, kind)
    else:
        front = {introspection.title(member) for _, members in found[:-1] for member in members}
        right = _stage_is(found[-1], kind) and front <= _SCALERS
    if not right:
        mine = " followed by ".join(introspection.title(lineage) for lineage, _ in found)
        raise Wrong(f"{name} should be a {_title(kind)}, but is a {mine}.", "wrong kind of model")


def _title(kind: Any) -> str:
    if isinstance(kind, list | tuple):
        return (" followed by " if isinstance(kind, list) else " or ").join(map(_title, kind))
    return str(kind.__name__)


def _stage_is(stage: tuple[Lineage, list[Lineage]], kind: Any) -> bool:
    own, members = stage
    return _is_a(own, kind) or all(_is_a(member, kind) for member in members)


def _is_a(lineage: Lineage, kind: Any) -> bool:
    if isinstance(kind, tuple):
        return any(_is_a(lineage, option) for option in kind)
    if not isinstance(kind, type):
        raise TypeError(f"A model's kind is a class, such as {type(kind).__name__}, not {kind!r}.")
    if introspection.dotted(kind) not in lineage:
        return False
    # A student's subclass counts. A library's own, such as LogisticRegressionCV, is another model.
    library = kind.__module__.partition(".")[0] + "."
    nearest = next(base for base in lineage if base.startswith(library))
    is_base = kind.__name__.startswith("Base") or kind.__name__.endswith("Mixin")
    return is_base or nearest == introspection.dotted(kind)


def _check_settings(layers: list[Any], settings: dict[str, Any], name: str) -> None:
    found = ChainMap(*(introspection.settings(layer, list(settings)) for layer in layers))
    for key, wanted in settings.items():
        if key not in found:
            raise Wrong(f"{name} has no setting {key}.", "wrong kind of model")
        has = f"{name} has {key}={show(found[key])}"
        if callable(wanted):
            if not wanted(found[key]):
                raise Wrong(f"{has}, which the question does not allow.", f"wrong {key}")
        elif not close(found[key], wanted, atol=0):
            right = " or ".join(map(show, options(wanted)))
            raise Wrong(f"{has}, but should have {right}.", f"wrong {key}")


def labelled(pair: Rows, role: str) -> Rows:
    """A student's `(X, y)`, with `y` flat. Unsupervised rows are given as `(X,)`."""
    X = pair[0]
    size = rows.count(X, f"The {role} set's X")
    if len(pair) == 1:
        return X, None
    y = rows.column(pair[1], f"The {role} set's y")
    if size != len(y):
        raise Wrong(
            f"The {role} set has {size} rows of features but {len(y)} labels.", "wrong shape"
        )
    return X, y


def check_rows(
    actual: Any, train: Rows, test: Rows | None, name: str, fixed: dict[str, Any] | None = None
) -> None:
    """Check that it was fitted on the training rows, and learnt nothing from the test rows.

    `fixed` is the settings that the question lays down, if it lays down the class too.
    """
    X, y = labelled(train, "training")
    first = introspection.stages(actual)[0]
    features, shape = getattr(first, "n_features_in_", None), np.shape(X)
    if len(shape) == 2 and features not in (None, shape[1]):
        seen = f"{features} feature{'s' * (features != 1)}"
        message = f"{name} was fitted on {seen}, but your training set has {shape[1]}."
        raise Wrong(message, "wrong features")
    fits.check_fits(actual, X, y, test and test[0], name)
    if test is None:
        return
    if fixed is None or not is_of_the_training_rows_alone(actual, fixed, train, test[0]):
        lab.run(find_leak, actual, test, train, name)
