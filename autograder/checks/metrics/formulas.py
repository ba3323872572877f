"""The metrics that checks know by name, and what each one is mistaken for."""

import functools
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Formula = Callable[[Any, Any], Any]


@dataclass(frozen=True)
class Metric:
    """A metric's formula and range, and the formulas that students use for it by mistake."""

    title: str
    formula: Formula
    low: float = 0
    high: float = 1
    # The model's method whose output the formula takes.
    needs: str = "predict"
    mix_ups: dict[str, Formula] = field(default_factory=dict)
    # Any scores that rank the rows will do in place of probabilities.
    ranks: bool = False
    is_regression: bool = False
    # The class that it is about, where it takes the scores of one class.
    positive: Any = None
    # Whether it is a sum over the rows, divided by their number.
    is_mean: bool = False


def _library(function: str, **options: Any) -> Formula:
    def formula(truth: Any, guess: Any) -> Any:
        import sklearn.metrics

        with warnings.catch_warnings(action="ignore"):
            return getattr(sklearn.metrics, function)(truth, guess, **options)

    return formula


def _swapped(formula: Formula) -> Formula:
    return lambda truth, guess: formula(guess, truth)


def _accuracy(truth: Any, guess: Any) -> Any:
    return (truth == guess).reshape(len(truth), -1).all(axis=1).mean()


def _errors(truth: Any, guess: Any) -> Any:
    return np.subtract(truth, guess, dtype=float)


def _mse(truth: Any, guess: Any) -> Any:
    return np.mean(_errors(truth, guess) ** 2)


_BALANCED = _library("balanced_accuracy_score")
_R2 = _library("r2_score")
_FROM_LABELS = "this is computed from predicted labels, not from probabilities"
_SWAPPED = "the true and predicted values are swapped"

_REGRESSION: dict[str, tuple[str, Formula]] = {
    "mse": ("MSE", _mse),
    "rmse": ("RMSE", lambda t, g: _mse(t, g) ** 0.5),
    "mae": ("mean absolute error", lambda t, g: np.mean(abs(_errors(t, g)))),
    "mape": ("mean absolute percentage error", _library("mean_absolute_percentage_error")),
    "r2": ("R² score", _R2),
}
_REGRESSION_MIX_UPS: dict[str, dict[str, Formula]] = {
    "mse": {
        "this is the sum of the squared errors, without the 1/N": lambda t, g: _mse(t, g) * t.size,
        "this is half the MSE": lambda t, g: _mse(t, g) / 2,
        "this divides by N - 1, not by N": lambda t, g: _mse(t, g) * t.size / (t.size - 1),
        "this is the negative of the MSE": lambda t, g: -_mse(t, g),
        "the errors are averaged before they are squared": lambda t, g: np.mean(t - g) ** 2,
        "the errors are not squared": lambda t, g: np.mean(t - g),
        "the errors are summed before they are squared": lambda t, g: np.sum(t - g) ** 2 / t.size,
        "only the predictions are squared": lambda t, g: np.mean(t - g**2.0),
        "only the true values are squared": lambda t, g: np.mean(g - t**2.0),
        "the values are squared before they are subtracted": lambda t, g: np.mean(t**2.0 - g**2.0),
        "the errors are doubled, not squared": lambda t, g: np.mean(t - g) * 2,
        "this is the square of the mean absolute error": lambda t, g: np.mean(abs(t - g)) ** 2,
        "this is the square of the MSE": lambda t, g: _mse(t, g) ** 2,
        "this is the variance of the errors": lambda t, g: np.var(t - g),
        "this is the median of the squared errors": lambda t, g: np.median((t - g) ** 2),
        "this is the length of the errors, divided by N": lambda t, g: (_mse(t, g) / t.size) ** 0.5,
        "the mean is divided by N again": lambda t, g: _mse(t, g) / t.size,
        "the true values are compared with their mean": lambda t, g: np.var(t),
        "the predictions are rounded first": lambda t, g: _mse(t, np.round(g)),
        "the values are sorted first": lambda t, g: _mse(np.sort(t), np.sort(g)),
        "a column minus a flat array compares every row with every other": (
            lambda t, g: np.var(t) + np.var(g) + np.mean(t - g) ** 2
        ),
    },
    "rmse": {"the sum is not divided by N": lambda t, g: np.linalg.norm(t - g)},
    "mae": {
        "the sum is not divided by N": lambda t, g: np.sum(abs(t - g)),
        "the errors keep their signs": lambda t, g: np.mean(t - g),
        "this is the median absolute error": lambda t, g: np.median(abs(t - g)),
    },
    "mape": {_SWAPPED: _swapped(_REGRESSION["mape"][1])},
    "r2": {
        _SWAPPED: _swapped(_R2),
        "this is the correlation": lambda t, g: np.corrcoef(t, g)[0, 1],
        "this is the squared correlation": lambda t, g: np.corrcoef(t, g)[0, 1] ** 2,
    },
}
_RANKINGS = ("roc_auc", "average_precision")
_AVERAGES = ("macro", "weighted", "micro")


def _classification(positive: Any) -> dict[str, tuple[str, Formula]]:
    def binary(function: str, side: bool = True) -> Formula:
        formula = _library(function, pos_label=side)
        return lambda truth, guess: formula(truth == positive, guess == positive)

    table = {
        "accuracy": ("accuracy", _accuracy),
        "error_rate": ("error rate", lambda t, g: 1 - _accuracy(t, g)),
        "specificity": ("specificity", binary("recall_score", False)),
    }
    for key, title in (("precision", "precision"), ("recall", "recall"), ("f1", "F1 score")):
        table[key] = title, binary(f"{key}_score")
    table["balanced_accuracy"] = "balanced accuracy", _BALANCED
    for key in ("precision", "recall", "f1"):
        table[f"{key}_negative"] = (
            f"{table[key][0]} of the other class",
            binary(f"{key}_score", False),
        )
        for average in _AVERAGES:
            formula = _library(f"{key}_score", average=average)
            table[f"{key}_{average}"] = f"{average} average of the {table[key][0]}", formula
    return table


def _ranking(key: str, positive: Any) -> Metric:
    """ROC AUC or average precision. Each takes class indices, and flat or per-class scores.

    With two classes, index 1 is the positive one.
    """

    def of_positive(scores: Any) -> Any:
        return scores if scores.ndim == 1 else scores[:, 1]

    def auc(truth: Any, scores: Any) -> Any:
        if scores.ndim == 2 and scores.shape[1] > 2:
            return _library("roc_auc_score", multi_class="ovr")(truth, scores)
        return _library("roc_auc_score")(truth, of_positive(scores))

    def precision(truth: Any, scores: Any) -> Any:
        several = scores.ndim == 2 and scores.shape[1] > 2
        return _library("average_precision_score")(
            truth, scores if several else of_positive(scores)
        )

    def trapezoids(truth: Any, scores: Any) -> Any:
        precisions, recalls, _ = _library("precision_recall_curve")(truth, of_positive(scores))
        return _library("auc")(recalls, precisions)

    family = {"roc_auc": ("ROC AUC", auc), "average_precision": ("average precision", precision)}
    title, formula = family.pop(key)
    mix_ups: dict[str, Formula] = {
        _FROM_LABELS: _on_labels(formula),
        "this uses the probability of the other class": lambda t, s: formula(t, -s),
        **{f"this is the {text}": other for text, other in family.values()},
        "this is the accuracy": lambda t, s: np.mean(t == s.argmax(axis=1)),
    }
    if key == "average_precision":
        mix_ups["this is the area under the curve by trapezoids"] = trapezoids
        mix_ups["this is the precision at one threshold"] = lambda t, s: _library(
            "precision_score"
        )(t, s.argmax(axis=1))
    return Metric(
        title, formula, needs="predict_proba", mix_ups=mix_ups, ranks=True, positive=positive
    )


def _on_labels(formula: Formula) -> Formula:
    return lambda truth, scores: formula(truth, np.eye(scores.shape[1])[scores.argmax(axis=1)])


def _log_loss() -> Metric:
    """It takes class indices, and a column of probabilities for each class."""

    def loss(truth: Any, scores: Any) -> Any:
        return _library("log_loss", labels=range(scores.shape[1]))(truth, scores)

    mix_ups = {
        _FROM_LABELS: _on_labels(loss),
        "the sum is not divided by N": lambda t, s: loss(t, s) * len(t),
        "the minus sign is missing": lambda t, s: -loss(t, s),
        "this uses logarithms to base 2": lambda t, s: loss(t, s) / np.log(2),
    }
    return Metric("log loss", loss, high=np.inf, needs="predict_proba", mix_ups=mix_ups)


@functools.lru_cache(maxsize=64)
def lookup(kind: str | Formula, positive: Any = 1) -> Metric:
    """The metric of this name, or one made of a `function(y_true, y_predicted)`."""
    if callable(kind):
        return Metric("score", kind, -np.inf, np.inf)
    if kind in _RANKINGS:
        return _ranking(kind, positive)
    if kind == "log_loss":
        return _log_loss()
    family = _REGRESSION if kind in _REGRESSION else _classification(positive)
    if kind not in family:
        known = ", ".join([*_classification(1), *_RANKINGS, "log_loss", *_REGRESSION])
        raise ValueError(f"No metric is called {kind!r}. Pass a function, or one of: {known}.")
    title, formula = family[kind]
    others = {f"this is the {text}": other for key, (text, other) in family.items() if key != kind}
    if kind in _REGRESSION:
        low, high = (-np.inf, 1) if kind == "r2" else (0, np.inf)
        mix_ups = others | _REGRESSION_MIX_UPS[kind]
        return Metric(
            title,
            formula,
            low,
            high,
            mix_ups=mix_ups,
            is_regression=True,
            is_mean=kind in ("mse", "mae"),
        )
    mix_ups = others | _slips(kind, formula, positive) | {_SWAPPED: _swapped(formula)}
    return Metric(title, formula, mix_ups=mix_ups, is_mean=kind in ("accuracy", "error_rate"))


def _slips(kind: str, formula: Formula, positive: Any) -> dict[str, Formula]:
    """Mistakes in working a score out from the counts."""

    def hits(truth: Any, guess: Any) -> Any:
        return np.sum((truth == positive) & (guess == positive))

    slips: dict[str, Formula] = {
        "this is the number of right predictions, not their share": lambda t, g: np.sum(t == g),
        "this is one minus the score": lambda t, g: 1 - formula(t, g),
        "this is the share of the rows that are predicted positive": lambda t, g: np.mean(
            g == positive
        ),
        "this is the share of the rows that are truly positive": lambda t, g: np.mean(
            t == positive
        ),
        "this is the share of the commonest class": lambda t, g: (
            np.unique(t, return_counts=True)[1].max() / len(t)
        ),
        "the true positives are divided by all the rows": lambda t, g: hits(t, g) / len(t),
        "a column against a flat array compares every row with every other": (
            lambda t, g: sum(np.mean(t == each) * np.mean(g == each) for each in np.unique(t))
        ),
    }
    if kind in ("accuracy", "error_rate"):
        slips["this divides by N - 1, not by N"] = lambda t, g: (
            formula(t, g) * len(t) / (len(t) - 1)
        )
        return slips
    return slips | {
        "the true positives are divided by all the right predictions": lambda t, g: (
            int(hits(t, g)) / int(np.sum(t == g))
        ),
        "this is the false positive rate": lambda t, g: np.mean(g[t != positive] == positive),
    }
