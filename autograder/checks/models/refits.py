"""Models that are fitted again on the way to being scored."""

from typing import Any

import numpy as np

from autograder.checks.core.failure import Wrong
from autograder.checks.core.student_process import run_in_student_process
from autograder.checks.experiments import lab, tables
from autograder.checks.experiments.batch_history import Batch, comparable
from autograder.checks.experiments.splits import Rows, Split
from autograder.checks.experiments.watcher import Place, Watcher
from autograder.checks.models import introspection
from autograder.checks.models.predictors import LocalModel


def with_its_winner_fitted(model: Any, train: Rows | None) -> Any:
    """The model, or for a search with `refit=False`, its winner fitted on the training rows."""
    if train is None or getattr(model, "refit", True) or not hasattr(model, "best_params_"):
        return model
    return run_in_student_process(_fitted_winner, model, *train)


def _fitted_winner(search: Any, X: Any, y: Any) -> Any:
    from sklearn.base import clone

    return clone(search.estimator).set_params(**search.best_params_).fit(X, y)


def check_not_refitted(model: Any, test: Rows, train: Rows | None) -> None:
    """Fail if a later cell fitted the model on the test rows."""
    if train is not None and not isinstance(model, LocalModel):
        lab.run(_experiment, model, test, train)


def _experiment(model: Any, test: Rows, train: Rows) -> lab.Steps:
    place = lab.ask_watcher(_refit, model, test[0], train[0])
    if place is None or (split := Split.of(test, train)) is None:
        return None
    # Other test rows show that the fit takes them, and not some rows that happen to be the same.
    for change in (split.mixed, split.numbers_only):
        if arguments := (yield change.to_json()):
            model, test, train = arguments
            again = lab.ask_watcher(_refit, model, test[0], train[0])
            if again and split.stayed(change, test, train):
                return _refitted(place)
    return None


def _refit(watcher: Watcher, model: Any, X_test: Any, X_train: Any) -> Place | None:
    """Where it or a part was last fitted, if on test rows and after a fit in an earlier cell."""
    parts = [model, getattr(model, "best_estimator_", model), *introspection.stages(model)]
    first = next((fit for fit in watcher.fits if fit.estimator() is model), None)
    for last in filter(None, (watcher.last_fits.get(id(part)) for part in parts)):
        batches = last.history.batches if last.history else [Batch(last.X, last.y, last.place[0])]
        later = [each.X for each in batches if first and first.place[0] < each.cell]
        if later and (last.history or tables.size_of(last.X)) and _hold(later, X_test, X_train):
            return last.place
    return None


def _hold(fitted: list[Any], X_test: Any, X_train: Any) -> bool:
    """Whether these tables hold most of the rows that only the test set has."""
    try:
        given, test, train = (each.row_keys for each in comparable(fitted, [X_test], [X_train]))
    except (TypeError, ValueError):  # They are tables of another kind.
        return False
    held = test[~np.isin(test, train)]
    return bool(len(held) and np.isin(held, given).mean() > 0.5)


def _refitted(place: Place) -> Wrong:
    wrong = Wrong(
        "The model is fitted again on the test rows, so it has seen the rows that it is scored on. "
        "Score it as it was fitted on the training rows.",
        "fitted again on the test rows",
    )
    wrong.place = place[0], place[1]
    return wrong
