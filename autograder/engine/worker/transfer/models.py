"""scikit-learn models simple enough to reach the judge as data, which saves it a snapshot."""

import sys
from importlib import import_module
from types import FunctionType
from typing import Any

# These predict in NumPy alone, so no forged state can reach compiled code.
_PLAIN = (
    "sklearn.naive_bayes",
    "sklearn.linear_model._base",
    "sklearn.linear_model._logistic",
    "sklearn.linear_model._ridge",
    "sklearn.preprocessing._data",
    "sklearn.pipeline",
)
# This one is only its training rows: the judge fits it again, to the same tree and the same ties.
_NEIGHBORS = "sklearn.neighbors._classification"


def are_as_installed() -> bool:
    """Whether scikit-learn's settings are its defaults, as they are in the judge."""
    config = sys.modules.get("sklearn._config")
    return config is not None and config.get_config() == config._global_config


def take_apart(model: Any) -> list[Any] | None:
    kind = type(model)
    if kind.__module__ not in (*_PLAIN, _NEIGHBORS) or is_customised(model):
        return None
    if kind.__module__ in _PLAIN:
        return [kind.__module__, kind.__name__, vars(model)]
    if not _is_as_fitted(model):
        return None
    state = {
        "settings": model.get_params(),
        "rows": model._fit_X,
        "labels": model.classes_[model._y],
        "columns": getattr(model, "feature_names_in_", None),
        "method": model._fit_method,
    }
    return [kind.__module__, kind.__name__, state]


def is_customised(model: Any) -> bool:
    """Whether the notebook has put code of its own into the model, its class or a base of that."""
    members = (each for base in type(model).__mro__[:-1] for each in vars(base).values())
    if any(type(each) is FunctionType and each.__module__ == "__main__" for each in members):
        return True
    return _overrides_methods(type(model), getattr(model, "__dict__", {}))


def _is_as_fitted(model: Any) -> bool:
    """Whether the model is Euclidean, has one label, and has kept the metric of its fit."""
    return (
        getattr(model, "effective_metric_", None) == "euclidean"
        and not model.outputs_2d_
        and (model.metric, model.p, model.metric_params) == ("minkowski", 2, None)
    )


def put_together(module: str, name: str, state: dict[str, Any]) -> object:
    kind = getattr(import_module(module), name) if module in (*_PLAIN, _NEIGHBORS) else None
    if not isinstance(kind, type) or kind.__module__ != module or not hasattr(kind, "get_params"):
        raise ValueError("not a model that we encode")
    if module == _NEIGHBORS:
        return _refitted(kind, **state)
    if _overrides_methods(kind, state):
        raise ValueError("not a plain model")
    model: object = object.__new__(kind)
    vars(model).update(state)
    return model


def _refitted(kind: type, settings: Any, rows: Any, labels: Any, columns: Any, method: str) -> Any:
    # Settings may have been changed since the fit, even to ones that a fit would refuse.
    model = kind(algorithm=method).set_params(leaf_size=settings["leaf_size"]).fit(rows, labels)
    if columns is not None:
        model.feature_names_in_ = columns
    return model.set_params(**settings)


def _overrides_methods(kind: type, state: dict[str, Any]) -> bool:
    return any(callable(getattr(kind, name, None)) for name in state)
