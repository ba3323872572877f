"""The score by which a search chooses, told by what its scorer gives on a trial problem."""

import contextlib
import copy
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from autograder.checks.core.differences import show
from autograder.checks.core.failure import Wrong
from autograder.checks.core.student_process import run_in_student_process
from autograder.checks.core.values import named


def check_scoring(search: Any, scoring: str, name: str) -> None:
    """Check that the search chooses as scikit-learn's scorer of this name would."""
    from sklearn.metrics import get_scorer

    wanted = get_scorer(scoring)
    called, classes, given = run_in_student_process(_scoring, search, scoring)
    if called == scoring:
        return
    with warnings.catch_warnings(action="ignore"):
        model, X, y = _trial(None if classes is None else np.arange(classes))
        try:
            right = wanted(model, X, y)
        except (AttributeError, ValueError):  # A score of classifiers, for a regressor.
            right = np.nan
    if isinstance(given, float) and np.isclose(given, right):
        return
    found = show(called) if called else "another score"
    wrong = Wrong(f"{name} chooses by {found}, not by {scoring!r}.", "wrong scoring")
    if isinstance(given, float) and np.isclose(given, -right):
        raise named("the scorer has the wrong sign, so the worst candidate wins", wrong)
    if isinstance(given, float) and np.isclose(given, _on_labels(wanted, model, X, y)):
        raise named("the scorer is given predicted labels, where it needs scores", wrong)
    raise wrong


def _on_labels(scorer: Any, model: Any, X: Any, y: Any) -> float:
    """What the scorer gives if the model's probabilities are just its labels."""
    if not hasattr(model, "predict_proba"):
        return np.nan
    certain = copy.copy(model)

    def predict_proba(rows: Any) -> Any:
        return (model.predict(rows)[:, None] == model.classes_).astype(float)

    certain.predict_proba = predict_proba
    with contextlib.suppress(ValueError), warnings.catch_warnings(action="ignore"):
        return float(scorer(certain, X, y))
    return np.nan


def _scoring(search: Any, wanted: str) -> tuple[str, int | None, float | None]:
    """The scorer's name if it has one, the number of classes, and its score on the trial."""
    from sklearn.base import is_classifier

    scoring, scorer = search.scoring, search.scorer_
    if isinstance(scorer, Mapping):
        scorer = scorer.get(search.refit)
        scoring = scoring.get(search.refit) if isinstance(scoring, Mapping) else search.refit
    classifies = is_classifier(search.estimator)
    if scoring is None:
        scoring = "accuracy" if classifies else "r2"
    if scoring == wanted:
        return wanted, None, None
    classes = np.asarray(getattr(search, "classes_", (0, 1))) if classifies else None
    try:
        with warnings.catch_warnings(action="ignore"):
            given = float(scorer(*_trial(classes)))
    except Exception:  # The student's own scorer may need the student's own rows.
        given = None
    called = scoring if isinstance(scoring, str) else ""
    return called, None if classes is None else len(classes), given


def _trial(classes: Any) -> tuple[Any, Any, Any]:
    """A mediocre model and its rows, on which different scores give different numbers."""
    from sklearn.linear_model import LinearRegression
    from sklearn.naive_bayes import GaussianNB

    rng = np.random.default_rng(0)
    count = 2 if classes is None else len(classes)
    codes = rng.permutation(np.repeat(np.arange(count), np.linspace(67, 31, count).astype(int)))
    X = rng.normal(codes[:, None], 1.1, (len(codes), 2))
    if classes is None:
        y = codes + rng.uniform(5, 6, len(codes))
        return LinearRegression().fit(X, y), X, y
    return GaussianNB().fit(X, classes[codes]), X, classes[codes]
