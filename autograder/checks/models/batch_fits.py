"""Whether the batches that `partial_fit` was given were the training rows.

Epochs repeat rows, and sampling or a validation part leaves some out, so only a clear gap fails.
"""

from typing import Any

import numpy as np

from autograder.checks.core.failure import Wrong
from autograder.checks.data import rows
from autograder.checks.experiments import lab
from autograder.checks.experiments.batch_history import BatchHistory, comparable, has_learnt
from autograder.checks.experiments.tables import Table
from autograder.checks.experiments.watcher import Watcher
from autograder.checks.models import introspection
from autograder.checks.models.leak_names import trained

NOT_FITTED = "not fitted on the training rows"
_GO_ON = "Make it once, before the loop, and give it every batch."
_SAMPLE = 10


def check_batches(model: Any, index: int, X: Any, y: Any, X_test: Any, name: str) -> None:
    """Check the model's step at `index`, if its last fit was a `partial_fit`."""
    if found := lab.ask_watcher(_mistake, model, index, (X, y, X_test), name):
        message, mistake, place = found
        wrong = Wrong(message, mistake)
        wrong.place = place
        raise wrong


def _mistake(
    watcher: Watcher, model: Any, index: int, data: tuple[Any, Any, Any], name: str
) -> Any:
    stages = introspection.stages(model)
    fit = watcher.last_fits.get(id(stages[index]))
    if not (fit and fit.history and fit.history.batches):
        return None
    for stage in stages[:index]:
        last = watcher.last_fits.get(id(stage))
        if last.call > fit.history.first_call if last else has_learnt(stage):
            return None  # That step may have handed on other values than it would now.
    try:
        wrong = _compare(fit.history, *data, f"{name}'s {fit.kind}" if stages[1:] else name)
    except Exception:  # They are not tables, so only an experiment can tell.
        return None
    return (str(wrong), wrong.mistake, fit.place) if wrong else None


def _compare(history: BatchHistory, X: Any, y: Any, X_test: Any, name: str) -> Wrong | None:
    features, labels, _ = zip(*history.batches, strict=True)
    X, X_test, *batches = rows.aligned([X, X_test, *features])
    stacked, training, test = comparable(batches, [X], [X if X_test is None else X_test])
    given, train = stacked.row_keys, training.row_keys
    held = np.setdiff1d(test.row_keys, train)
    if np.isin(held, given).sum() > len(held) / 20:
        return trained(name, None)
    is_training = np.isin(given, train)
    if is_training.mean() < 0.5 and not _are_near(stacked, training):
        said = f"{name} was given batches that are not your training rows as they now stand."
        advice = "Each batch needs the same scaling and other steps as the whole training set."
        return Wrong(f"{said} {advice}", NOT_FITTED)
    if is_training.any() and y is not None and all(each is not None for each in labels):
        ours, theirs = (each.row_keys for each in comparable(labels, [y]))
        pairs = (rows.mix(given) + ours)[is_training]
        if np.isin(pairs, rows.mix(train) + theirs, invert=True).mean() > 0.01:
            said = f"{name} was given your training rows, but not with their labels."
            advice = "Cut each batch's rows and labels at the same positions."
            return Wrong(f"{said} {advice}", "fitted with other labels")
    used = int(np.isin(train, given).sum())
    if history.is_complete and is_training.all() and used < len(train) / 2:
        said = f"{name} has learnt from only {used} of your {len(train)} training rows."
        is_repeated = len(given) >= 2 * used
        advice = "It gets the same rows again and again." if is_repeated else _GO_ON
        return Wrong(f"{said} {advice}", NOT_FITTED)
    return None


def _are_near(given: Table, train: Table) -> bool:
    """Whether most of a sample are training rows but for rounding, as when scaled in float32."""
    reach = 0.02 * np.nanstd(train.numbers, axis=0) + 1e-6
    sample = given.numbers[:: max(1, len(given) // _SAMPLE)]
    near = [(~(abs(train.numbers - row) > reach)).all(axis=1).any() for row in sample]
    return bool(np.mean(near) > 0.5)
