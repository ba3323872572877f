"""Whether the batches that `partial_fit` was given were the training rows.

Epochs repeat rows, and sampling or a validation part leaves some out, so only a clear gap fails.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograder.checks.core.failure import Wrong
from autograder.checks.data import rows
from autograder.checks.experiments import lab, tables
from autograder.checks.experiments.batch_history import BatchHistory
from autograder.checks.experiments.tables import Table
from autograder.checks.experiments.watcher import Watcher
from autograder.checks.models.leak_names import trained

_NOT_FITTED = "not fitted on the training rows"
_SAMPLE = 10


def check_batches(estimator: Any, X: Any, y: Any, X_test: Any, name: str) -> None:
    """Check an estimator whose last fit was a `partial_fit`."""
    if found := lab.ask_watcher(_mistake, estimator, X, y, X_test, name):
        message, mistake, place = found
        wrong = Wrong(message, mistake)
        wrong.place = place
        raise wrong


def _mistake(watcher: Watcher, estimator: Any, X: Any, y: Any, X_test: Any, name: str) -> Any:
    fit = watcher.last_fits.get(id(estimator))
    if not (fit and fit.history and fit.history.batches):
        return None
    try:
        wrong = _compare(fit.history, X, y, X_test, name)
    except Exception:  # They are not tables, so only an experiment can tell.
        return None
    return (str(wrong), wrong.mistake, fit.place) if wrong else None


def _compare(history: BatchHistory, X: Any, y: Any, X_test: Any, name: str) -> Wrong | None:
    features, labels = zip(*history.batches, strict=True)
    X, X_test, *batches = rows.aligned([X, X_test, *features])
    sparse = any(hasattr(each, "tocsr") for each in (X, *batches))
    stacked, training = _stacked(batches, sparse), _stacked([X], sparse)
    given, train = stacked.row_keys, training.row_keys
    if X_test is not None:
        held = np.setdiff1d(_stacked([X_test], sparse).row_keys, train)
        if np.isin(held, given).sum() > len(held) / 20:
            return trained(name, None)
    is_training = np.isin(given, train)
    if is_training.mean() < 0.5 and not _are_near(stacked, training):
        said = f"{name} was given batches that are not your training rows as they now stand."
        return Wrong(f"{said} Cut them from the prepared training set.", _NOT_FITTED)
    if is_training.any() and y is not None and all(each is not None for each in labels):
        pairs = (rows.mix(given) + _stacked(labels).row_keys)[is_training]
        if np.isin(pairs, rows.mix(train) + _stacked([y]).row_keys, invert=True).mean() > 0.01:
            said = f"{name} was given your training rows, but not with their labels."
            advice = "Cut each batch's rows and labels at the same positions."
            return Wrong(f"{said} {advice}", "fitted with other labels")
    used = int(np.isin(train, given).sum())
    if history.is_complete and is_training.all() and used < len(train) / 2:
        said = f"{name} has learnt from only {used} of your {len(train)} training rows."
        return Wrong(f"{said} Make it once, and then give it every batch.", _NOT_FITTED)
    return None


def _stacked(parts: Sequence[Any], sparse: bool = False) -> Table:
    if sparse:
        from scipy.sparse import csr_matrix, vstack

        whole = vstack([csr_matrix(each, dtype=np.float32) for each in parts])
        return tables.read(whole.tocsr().sorted_indices())
    return Table(np.concatenate([tables.read(each).cells for each in parts]))


def _are_near(given: Table, train: Table) -> bool:
    """Whether most of a sample are training rows but for rounding, as when scaled in float32."""
    reach = 0.02 * np.nanstd(train.numbers, axis=0) + 1e-6
    sample = given.numbers[:: max(1, len(given) // _SAMPLE)]
    near = [(~(abs(train.numbers - row) > reach)).all(axis=1).any() for row in sample]
    return bool(np.mean(near) > 0.5)
