"""Whether anything in a model was learnt from the test rows. It is found out by experiment."""

import contextlib
import copy
from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from autograder.checks.core.differences import as_array
from autograder.checks.core.torch_values import is_tensor
from autograder.checks.core.values import require
from autograder.checks.data import rows
from autograder.checks.data.rows import Array
from autograder.checks.experiments import lab, tables
from autograder.checks.experiments.changes import Change
from autograder.checks.experiments.splits import Rows, Split, keys
from autograder.checks.experiments.watcher import Watcher
from autograder.checks.models import leak_names
from autograder.checks.models.batches import learns_from_its_input
from autograder.checks.models.predictors import output

# The most telling first: probabilities saturate, and labels are coarse.
_OUTPUTS = ("forward", "decision_function", "predict_proba", "predict", "transform")
_MOST_ROWS = 500


def no_leak(model: Any, *, test: Rows, train: Rows | None = None, name: str = "Your model") -> None:
    """Check that nothing in `model` was learnt from the student's own `test=(X, y)`.

    `model` is fitted, or is a function of rows, in any library or none. The grader runs the
    notebook again with other test rows, and the model must stay the same. With `train=(X, y)`, so
    must the training rows. In a student's own notebook, the model need only give an output.
    """
    if not lab.is_rerun():
        require(model, name)
        rows.count(test[0], "The test set's X")
        _output_on(model, _first_rows(test[0]))  # What gives no output can't be seen to leak.
    lab.run(find_leak, model, test, train, name)


@dataclass(frozen=True)
class _Learnt:
    """What a run has learnt: the model's output on fixed rows, and the training rows."""

    output: Array
    train: list[Array]

    def is_like(self, other: "_Learnt") -> bool:
        if not all(map(np.array_equal, self.train, other.train)):
            return False
        a, b = self.output, other.output
        if a.shape != b.shape or not (rows.is_numeric(a) and rows.is_numeric(b)):
            return np.array_equal(a, b)
        scale = np.abs(a[np.isfinite(a)], dtype=float).max(initial=0)
        return np.allclose(a, b, rtol=0, atol=1e-6 * scale, equal_nan=True)


class _Experiment:
    def __init__(self, split: Split, model: Any, test: Rows, train: Rows | None) -> None:
        self.split, self.train = split, train
        # A stand-in would not outlive this run.
        is_copy = tables.size_of(test[0])
        self.fixed = _first_rows(test[0] if is_copy else rows.local(test[0]))
        self.first = self._learnt(model, train)

    def _learnt(self, model: Any, train: Rows | None) -> _Learnt:
        found = as_array(_output_on(model, self.fixed))
        assert found is not None
        return _Learnt(found, keys(train))

    def run(self, change: Change) -> Generator[str, Any, tuple[_Learnt, Any] | None]:
        """What the notebook learns under this change, and its model; None if unknown."""
        arguments = yield change.to_json()
        with contextlib.suppress(Exception):
            model, test, train, _ = arguments
            if change.features != "none" and not self.split.stayed(change, test, train):
                return None
            if change.features != "none" and self._has_learnt_words(train):
                return _Learnt(np.zeros(0), keys(train)), model
            return self._learnt(model, train), model
        return None

    def _has_learnt_words(self, train: Rows | None) -> bool:
        """Whether sparse rows have gained columns, so that the model can't take the fixed ones."""
        is_sparse = train is not None and hasattr(train[0], "tocsr")
        return bool(train and is_sparse and train[0].shape[1] > self.fixed.shape[1])

    def _has_copies_of_test_rows(self, changed: _Learnt) -> bool:
        """Whether just those training rows changed that were equal to test rows."""
        if not changed.train:
            return False
        moved = self.first.train[0][self.first.train[0] != changed.train[0]]
        return bool(len(moved) and np.isin(moved, self.split.test[0]).all())

    def confirm(self, change: Change, name: str) -> lab.Steps:
        """Convict only if an unchanged run is as the first, and one with its draws is not."""
        control = yield from self.run(replace(change, features="none", labels=False))
        if control is None or not control[0].is_like(self.first):
            return None
        before = leak_names.history(control[1])
        trained = leak_names.trained_on_test_rows(self.fixed, name)
        learnt = leak_names.learnt_tables(change.test_size)
        used = leak_names.use_of_test_rows(control[1], change, self.train, name)
        weights = leak_names.weights_of(control[1])
        generators = lab.ask_watcher(Watcher.packed_generators) or ""
        changed = yield from self.run(replace(change, generators=generators))
        if changed is None or changed[0].is_like(self.first):
            return None
        if self._has_copies_of_test_rows(changed[0]):
            return leak_names.repeated_rows()
        if weights and weights == leak_names.weights_of(changed[1]):
            return leak_names.ran_in_training_mode(name)
        after = leak_names.history(changed[1])
        differing = leak_names.name_leak(before, after, change, len(self.split.covered), name)
        prepared = leak_names.trained_on_prepared_rows(learnt, after, name)
        return trained or differing or prepared or used or leak_names.unknown_leak(name)


def find_leak(model: Any, test: Rows, train: Rows | None, name: str) -> lab.Steps:
    """The experiment behind `no_leak`."""
    if (split := Split.of(test, train)) is None:
        return None
    experiment = _Experiment(split, model, test, train)
    if wrong := learns_from_its_input(model, experiment.fixed, name):
        return wrong
    # Far values show in any statistic. Mixed ones, with other labels, change what scores best.
    easy = split.easy(test)
    for choices in ((split.far, easy, split.numbers_only), (split.mixed, split.after_the_split)):
        for change in filter(None, choices):
            if (found := (yield from experiment.run(change))) is None:
                continue
            if not found[0].is_like(experiment.first):
                wrong = yield from experiment.confirm(change, name)
                if wrong:
                    return wrong
            if change is not easy:  # That one is too mild to stand in for the next.
                break
    return None


def _output_on(model: Any, X: Any) -> Any:
    return output(model, X, next((name for name in _OUTPUTS if hasattr(model, name)), "predict"))


def _first_rows(X: Any) -> Any:
    """A copy of the test rows, or of the first of very many."""
    part = X.iloc[:_MOST_ROWS] if hasattr(X, "iloc") else X[:_MOST_ROWS]
    return part.detach().clone() if is_tensor(part) else copy.deepcopy(part)
