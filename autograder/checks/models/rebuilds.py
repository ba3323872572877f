"""Spares the search for a leak where a model can be built again from untouched training rows."""

from typing import Any

import numpy as np

from autograder.checks.experiments import lab, tables
from autograder.checks.experiments.splits import Rows
from autograder.checks.experiments.watcher import Watcher
from autograder.checks.models.predictors import as_input


def is_of_the_training_rows_alone(model: Any, fixed: dict[str, Any], train: Rows, X: Any) -> bool:
    """Whether a new model of its class, with only the `fixed` settings, agrees on the rows `X`.

    The training rows must be whole rows of the set-up's data, and no rival may have been fitted.
    Then nothing was left for the test rows to decide.
    """
    return bool(lab.ask_watcher(_is_rebuilt, model, fixed, train, X))


def _is_rebuilt(watcher: Watcher, model: Any, fixed: dict[str, Any], train: Rows, X: Any) -> bool:
    kind = type(model)
    own = [fit for fit in watcher.fits if fit.kind == kind.__name__]
    try:
        if len(own) != 1 or own[0].others or not kind.__module__.startswith("sklearn."):
            return False
        if not _are_as_given(watcher, train):
            return False
        with watcher.inside_a_library():
            new = kind(**fixed).fit(train[0], np.ravel(train[1]))
        if repr(new.get_params()) != repr(model.get_params()):
            return False
        method = "predict_proba" if hasattr(new, "predict_proba") else "predict"
        first, second = (getattr(each, method)(as_input(each, X)) for each in (model, new))
        return np.array_equal(first, second)
    except Exception:  # Then the experiment decides.
        return False


def _are_as_given(watcher: Watcher, train: Rows) -> bool:
    X, y = (tables.read(each) for each in train)
    both = tables.Table(np.column_stack([X.cells, y.cells]))
    given = [seen.table for seen in watcher.seen if not seen.step and not seen.table.kept]
    joined = (
        tables.Table(np.column_stack([features.cells, labels.cells]))
        for features in given
        for labels in given
        if (len(labels), labels.width, features.width) == (len(features), y.width, X.width)
    )
    whole = (table for table in (*given, *joined) if table.width == both.width)
    return any(np.isin(both.row_keys, table.row_keys).all() for table in whole)
