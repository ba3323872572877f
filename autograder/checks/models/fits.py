"""Which rows each `fit` of a model was given, as the grader saw while the notebook ran."""

import contextlib
from typing import Any, NamedTuple

import numpy as np

from autograder.checks.core.failure import Wrong
from autograder.checks.data import row_sets, rows
from autograder.checks.data.preparations import change_made
from autograder.checks.experiments import lab
from autograder.checks.experiments.watcher import Fit, Place, Watcher
from autograder.checks.models import introspection, leak_names
from autograder.checks.models.batch_fits import NOT_FITTED, check_batches
from autograder.checks.models.predictors import output


class _Fitted(NamedTuple):
    kind: str
    place: Place
    X: Any
    y: Any
    # Whether the same statement had fitted it before, as a loop does.
    is_repeated: bool


def check_fits(model: Any, X: Any, y: Any, X_test: Any, name: str) -> None:
    """Check that the model, or else each of its steps, was fitted on just these rows."""
    whole, *parts = lab.ask_watcher(_fits, model) or [None]
    if whole is not None:
        return _compare(_Fitted(*whole), X, y, X_test, name)
    raw = X
    for index, (stage, part) in enumerate(zip(introspection.stages(model), parts, strict=False)):
        if part is not None:
            _compare(_Fitted(*part), X, y, X_test, name, raw if index else None)
        elif hasattr(stage, "partial_fit"):
            check_batches(model, index, X, y, X_test, name)
        if index + 1 < len(parts):
            X, before = output(stage, X, "transform"), X_test
            with contextlib.suppress(Wrong):  # A broken test set is for another check to report.
                X_test = None
                X_test = output(stage, before, "transform")
    return None


def _fits(watcher: Watcher, model: Any) -> list[Any]:
    """The model's fit if it made every step, and then each step's. None is for one not seen."""

    def facts(fit: Fit | None) -> Any:
        if fit is None or fit.X is None:
            return None
        same = (f for f in watcher.fits if f.step == fit.step and f.estimator() is fit.estimator())
        return fit.kind, fit.place, fit.X, fit.y, any(each is not fit for each in same)

    whole = watcher.last_fits.get(id(model))
    parts = [watcher.last_fits.get(id(stage)) for stage in introspection.stages(model)]
    if whole and not whole.history and all(not part or part.call == whole.call for part in parts):
        return [facts(whole)]
    return [None, *map(facts, parts)]


def _compare(fit: _Fitted, X: Any, y: Any, X_test: Any, name: str, raw: Any = None) -> None:
    """`raw` is the training rows before the steps in front of this one, if there are any."""
    try:
        given, train = (rows.grid(each, "X") for each in rows.aligned([fit.X, X]))
        # A step that takes no labels may be given them, or not.
        labels = [
            rows.grid(each, "y") for each in (fit.y, y) if fit.y is not None and y is not None
        ]
    except Wrong:  # They are not tables, so only an experiment can tell.
        return
    if not (given.shape == train.shape and _is_same(given, train)):
        wrong = _skips_steps(fit, given, raw, name) or _other_rows(fit, given, train, X_test, name)
    elif labels and not _are_paired_alike(given, labels[0], train, labels[1]):
        message = f"{name} was fitted on your training rows, but not with their labels."
        if rows.same_rows(labels[:1], labels[1:]):
            message += " The labels are in another order than the rows."
        wrong = Wrong(message, "fitted with other labels")
    else:
        return
    wrong.place = fit.place
    raise wrong


def _is_same(given: Any, train: Any) -> bool:
    if rows.same_rows([given], [train]):
        return True
    # A scaler's fit_transform and transform may differ in the last bits.
    numeric = rows.is_numeric(given) and rows.is_numeric(train)
    return numeric and np.allclose(given, train, rtol=1e-6, atol=1e-9, equal_nan=True)


def _are_paired_alike(given: Any, given_y: Any, train: Any, y: Any) -> bool:
    if len(given_y) != len(given) or given_y.shape != y.shape:
        return False
    in_order = np.array_equal(given_y, y) and not rows.same_rows([given], [train])
    return in_order or rows.same_rows([given, given_y], [train, y])


def _skips_steps(fit: _Fitted, given: Any, raw: Any, name: str) -> Wrong | None:
    with contextlib.suppress(Wrong):
        before = rows.grid(raw, "X")
        if given.shape == before.shape and _is_same(given, before):
            said = f"{name}'s {fit.kind} was fitted on rows that had not been through the steps"
            return Wrong(f"{said} in front of it.", NOT_FITTED)
    return None


def _other_rows(fit: _Fitted, given: Any, train: Any, X_test: Any, name: str) -> Wrong:
    with contextlib.suppress(Wrong):
        test = rows.grid(rows.aligned([fit.X, X_test])[1], "The test set's X")
        if given.shape[1] == test.shape[1] == train.shape[1]:
            ours, theirs, held = (_keys(each) for each in (given, train, test))
            only_held = held[~np.isin(held, theirs)]
            if (seen := np.isin(only_held, ours)).any():
                return leak_names.saw_test_rows(fit.kind, len(given), len(test), all(seen), name)
            if change := change_made(given, np.vstack([train, test])):
                wrong = leak_names.saw_test_rows(fit.kind, len(given), len(test), True, name)
                return Wrong(f"{wrong} They had been {change} too.", wrong.mistake)
    found = row_sets.which_rows(given, X_test, train)
    if len(given) != len(train):
        message = f"{name} was fitted on {len(given)} rows, but your training set has {len(train)}."
        message += f" It was given {found}." if found else ""
        if fit.is_repeated:
            message += f" A loop fits the {fit.kind} again and again, and each fit starts afresh."
        return Wrong(message, NOT_FITTED)
    if found:
        found = (
            f"{found}, with the columns in another order" if found == row_sets.TRAINING else found
        )
        message = f"{name} was not fitted on your training rows, but on {found}."
        return Wrong(message, NOT_FITTED)
    return Wrong(
        f"{name} was not fitted on your training rows as they now stand. If you split again or "
        "changed them after fitting, fit again.",
        NOT_FITTED,
    )


def _keys(table: Any) -> Any:
    return rows.row_keys(rows.cell_codes(table, np.float32))


def check_settings_were_used(model: Any, keys: list[str], name: str) -> None:
    """Fail if one of these settings was changed only after the fit."""
    for key in lab.ask_watcher(_changed_settings, model, keys) or ():
        if key in keys:
            message = f"{name}'s {key} was changed after it was fitted. Fit it again."
            raise Wrong(message, "not fitted again")


def _changed_settings(watcher: Watcher, model: Any, keys: list[str]) -> list[str]:
    # Nearest neighbours use their settings only when they predict.
    stages = (each for each in introspection.stages(model) if not hasattr(each, "kneighbors"))
    fitted = ((each, watcher.last_fits.get(id(each))) for each in stages)
    return [
        key
        for stage, fit in fitted
        for key in keys
        if fit and key in fit.settings and repr(fit.settings[key]) != repr(vars(stage).get(key))
    ]
