"""Cross-validates copies of a student's model, in the process where it lives."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograder.checks.core.failure import Wrong, in_one_line
from autograder.checks.core.student_process import run_in_student_process
from autograder.checks.data.rows import Array
from autograder.checks.metrics.formulas import Formula, lookup
from autograder.checks.metrics.reported import outcomes
from autograder.checks.models.fitted import Rows, labelled
from autograder.checks.models.predictors import as_input

# The positions of the rows to fit on, and of those to score.
Fold = tuple[Array, Array]


@dataclass(frozen=True)
class Validator:
    """A model, and the metric by which to score it."""

    model: Any
    kind: str | Formula
    positive: Any

    def outcomes(self, pair: Rows, folds: list[Fold], kind: str | None = None) -> list[Rows]:
        """For each fold, the truth and the guess of a copy that was fitted on the other rows."""
        X, y = labelled(pair, "training")
        found, problem = run_in_student_process(
            _outcomes, self.model, X, y, folds, kind or self.kind, self.positive
        )
        if problem:
            message = f"Your model can't be cross-validated: {problem}"
            raise Wrong(message, "the model can't be fitted")
        return list(found)

    def scores(self, pair: Rows, folds: list[Fold], kind: str | None = None) -> Array:
        formula = lookup(kind or self.kind, self.positive).formula
        return np.array([formula(*each) for each in self.outcomes(pair, folds, kind)], dtype=float)


def make_folds(y: Array, count: int, stratified: bool, seed: int | None = None) -> list[Fold]:
    """scikit-learn's folds: in the order of the rows, or shuffled by a seed."""
    from sklearn.model_selection import KFold, StratifiedKFold

    kind = StratifiedKFold if stratified else KFold
    try:
        with warnings.catch_warnings(action="ignore"):
            return list(kind(count, shuffle=seed is not None, random_state=seed).split(y, y))
    except (TypeError, ValueError) as error:
        raise Wrong(f"Your rows can't be cut into folds: {error}", "wrong labels") from None


def _outcomes(
    model: Any, X: Any, y: Array, folds: list[Fold], kind: Any, positive: Any
) -> tuple[list[Rows], str]:
    from sklearn.base import clone

    found = []
    try:
        X = as_input(model, X)
        rows = X.iloc if hasattr(X, "iloc") else X
        with warnings.catch_warnings(action="ignore"):
            for seen, held in folds:
                fitted = clone(model, safe=False)
                fitted.fit(rows[seen], y[seen])
                found.append(outcomes(lookup(kind, positive), fitted, (rows[held], y[held])))
    except Exception as error:  # The model and the rows are both the student's.
        return [], in_one_line(error)
    return found, ""
