"""Ask a student's model for its output, in the form of input that it was fitted on."""

import abc
import copy
import inspect
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from autograder.checks.core.blanks import is_blank, not_written, returns_nothing
from autograder.checks.core.differences import as_array, native, show, wrong_type
from autograder.checks.core.failure import Wrong, in_one_line
from autograder.checks.core.student_process import run_in_student_process
from autograder.checks.core.torch_values import is_module
from autograder.checks.core.values import require
from autograder.checks.data import rows
from autograder.checks.data.rows import Array
from autograder.checks.models.network_outputs import network_output

# These treat a frame as its array, and take several times longer to validate the frame.
_ARRAY_MODULES = (
    "sklearn.naive_bayes",
    "sklearn.linear_model",
    "sklearn.neighbors",
    "sklearn.tree",
)


class LocalModel(abc.ABC):
    """A model that a check makes of a student's work. It stays in the test's process."""

    @abc.abstractmethod
    def predict(self, X: Any) -> Array: ...


@dataclass(frozen=True)
class Predictor(LocalModel):
    """A student's `function(X_train, y_train, x_new)`, as a model."""

    function: Any
    X: Array
    y: Array
    options: dict[str, Any]
    name: str

    def predict(self, X: Any) -> Array:
        queries = _floats(rows.grid(X, "The test set's X"))
        calls = [(self.X, self.y, query, self.options) for query in queries]
        return np.array(
            [
                one_label(got, self.name)
                for got in run_in_student_process(call_each, self.function, calls)
            ]
        )


def predictor(
    function: Any, X_train: Any, y_train: Any, *, name: str = "Your function", **options: Any
) -> Predictor:
    """Make a model, for other checks, of a `function(X_train, y_train, x_new, **options)`."""
    require_function(function, name)
    X, y = rows.grid(X_train, "The training set's X"), rows.column(y_train, "The training set's y")
    return Predictor(function, _floats(X), y, options, name)


def _floats(table: Array) -> Array:
    return table.astype(float) if table.dtype.kind in "biu" else table


def require_function(function: Any, name: str) -> None:
    require(function, name)
    if not callable(function):
        raise wrong_type(function, "a function", name)
    if run_in_student_process(is_blank, function):
        raise not_written(name)


def call_each(function: Callable[..., Any], calls: list[Any]) -> list[Any]:
    """Call it on copies of each `(X, y, x_new, options)`."""
    call = caller(function)
    return [plain(call(X.copy(), y.copy(), x.copy(), options)) for X, y, x, options in calls]


def plain(label: Any) -> Any:
    """A NumPy scalar as Python's own, which is much faster to send between processes."""
    return label.item() if isinstance(label, np.generic) else label


def caller(function: Callable[..., Any]) -> Callable[..., Any]:
    """A wrapper that passes options by name, by position if renamed, or omits any not accepted."""
    try:
        parameters = dict(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        parameters = {}
    fixed = parameters and all(p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters.values())

    def call(X: Array, y: Array, query: Array, options: dict[str, Any]) -> Any:
        if fixed and not options.keys() <= parameters.keys():
            return function(X, y, query, *list(options.values())[: len(parameters) - 3])
        return function(X, y, query, **options)

    return call


def one_label(returned: Any, name: str) -> Any:
    """The single label in what a function returned. Fails if there is not exactly one."""
    if returned is None or returned is ...:
        raise Wrong(f"{name} returns {returned}: it should return a label.", "returns nothing")
    if isinstance(returned, str | int | np.generic):
        return returned
    array = as_array(returned)
    if array is None or array.size != 1:
        raise Wrong(f"{name} should return one label, but returns {show(returned)}.", "wrong shape")
    return array.item()


def output(model: Any, X: Any, method: str = "predict") -> Any:
    """What the model gives for these rows. A plain function is called on them."""
    require(model, "The model that this answer depends on")
    require(X, "The X that this answer depends on")
    if isinstance(model, LocalModel):
        return model.predict(X)
    result, problem = run_in_student_process(_apply, model, X, method)
    if problem:
        raise Wrong(f"Calling {method} on your model fails: {problem}", "the model can't predict")
    if result is None:
        blank = run_in_student_process(is_blank, model)
        raise not_written("Your model") if blank else returns_nothing("What your model returns")
    return result


def predict(model: Any, X: Any) -> Array:
    """What a student's model predicts for these rows, given just the columns that it knows."""
    return rows.column(output(model, X), "The model's prediction")


def probabilities(model: Any, X: Any, label: Any) -> Array:
    """The probability that the model gives this class, for each row."""
    table = rows.grid(output(model, X, "predict_proba"), "The model's probabilities")
    if not rows.is_numeric(table) or len(table) != rows.count(X, "X"):
        raise Wrong("Your model should give probabilities for each row.", "wrong shape")
    if table.shape[1] == 1 and not hasattr(model, "classes_"):
        return table[:, 0]
    chosen = np.asarray(getattr(model, "classes_", range(table.shape[1]))) == label
    if not chosen.any():
        raise Wrong(f"Your model knows no class {show(label)}.", "wrong labels")
    return table[:, chosen.argmax()]


def _apply(model: Any, X: Any, method: str) -> tuple[Any, str]:
    is_network = is_module(model)
    if callable(model) and not (is_network or hasattr(model, "fit") or hasattr(model, method)):
        return model(copy.deepcopy(X)), ""
    try:
        with warnings.catch_warnings(action="ignore"):
            if is_network:
                return network_output(model, X, method), ""
            return getattr(model, method)(as_input(model, X)), ""
    except Exception as error:  # The model and the rows are both the student's.
        return None, in_one_line(error)


def as_input(model: Any, X: Any) -> Any:
    """The rows with the columns that the model knows, in its order."""
    names, X = getattr(model, "feature_names_in_", None), native(X)
    if isinstance(X, pd.DataFrame):
        X = X if names is None else rows.select(X, names)
        return X.to_numpy() if model.__class__.__module__.startswith(_ARRAY_MODULES) else X
    if hasattr(X, "tocsr") or (array := as_array(X)) is None:
        return X
    if array.ndim == 1 and hasattr(model, "n_features_in_"):
        array = array.reshape(-1, 1)
    if names is not None and array.shape[1:] == names.shape:
        return pd.DataFrame(array, columns=names).infer_objects()
    return array
