"""A model that was fitted again, on the test rows, on the way to being scored on them."""

from typing import Any

import numpy as np

from autograder.checks.core.failure import Wrong
from autograder.checks.experiments import lab, tables
from autograder.checks.experiments.splits import Rows, Split
from autograder.checks.experiments.watcher import Place, Watcher
from autograder.checks.models.predictors import LocalModel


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
    """Where the model was last fitted, if on test rows and after a fit in an earlier cell."""
    fits = [fit for fit in watcher.fits if fit.estimator() is model]
    last = watcher.last_fits.get(id(model))
    if not (fits and last and fits[0].place[0] < last.place[0] and tables.size_of(last.X)):
        return None
    given, test, train = (tables.read(each).row_keys for each in (last.X, X_test, X_train))
    held = test[~np.isin(test, train)]
    return last.place if len(held) and np.isin(held, given).mean() > 0.5 else None


def _refitted(place: Place) -> Wrong:
    wrong = Wrong(
        "The model is fitted again on the test rows, so it has seen the rows that it is scored on. "
        "Score it as it was fitted on the training rows.",
        "fitted again on the test rows",
    )
    wrong.place = place[0], place[1]
    return wrong
