"""The folds that a notebook really used, as shown by the rows that each `fit` was given."""

import contextlib
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from autograder.checks.core.failure import Wrong
from autograder.checks.core.values import close
from autograder.checks.data.rows import Array
from autograder.checks.experiments import lab, tables
from autograder.checks.experiments.watcher import Watcher
from autograder.checks.metrics.folds import Fold, Validator
from autograder.checks.metrics.reported import agrees
from autograder.checks.models import introspection
from autograder.checks.models.fitted import Rows
from autograder.checks.models.predictors import output

_MOST_ROUNDS = 4


def seen_folds(X: Any) -> list[list[Fold]]:
    """The last few cross-validations of these rows. Fits in other processes are not seen."""
    rounds = lab.ask_watcher(_rounds, X) or []
    return [
        [(np.flatnonzero(fold_of != n), np.flatnonzero(fold_of == n)) for n in np.unique(fold_of)]
        for fold_of in map(np.asarray, rounds)
    ]


def is_of_rows_prepared_once(number: float, validator: Validator, train: Rows) -> bool:
    """Whether it is the score of a pipeline's last step alone, on what its fitted steps make."""
    *front, last = introspection.stages(validator.model)
    X, alone = train[0], replace(validator, model=last)
    with contextlib.suppress(Wrong):
        for stage in front:
            X = output(stage, X, "transform")
        for folds in seen_folds(X) if front else ():
            if agrees(number, alone.scores((X, train[1]), folds).mean(), 3):
                # Steps that learn nothing from the rows may well be run once.
                once, anew = alone.outcomes((X, train[1]), folds), validator.outcomes(train, folds)
                return not all(close(a[1], b[1]) for a, b in zip(once, anew, strict=True))
    return False


def are_drawn_apart(fitted: list[Any], X: Any) -> bool:
    """Whether these are equally many of the rows `X` each time, with a row left out twice."""
    if not all(map(tables.size_of, (X, *fitted))):
        return False
    every, *given = (Counter(tables.read(each).row_keys.tolist()) for each in (X, *fitted))
    if len({each.total() for each in given}) > 1 or not all(each < every for each in given):
        return False
    return not sum((every - each for each in given), Counter[int]()) <= every


def _rounds(watcher: Watcher, X: Any) -> list[list[int]]:
    """For each run of fits that leaves every row out just once, the fold of each row."""
    if not tables.size_of(X):
        return []
    keys = tables.read(X).row_keys.tolist()
    every = Counter(keys)
    # By class of estimator: what each fit of the run so far has left out.
    runs: dict[str, list[Counter[int]]] = defaultdict(list)
    found: list[list[int]] = []
    for fit in watcher.fits:
        if not 0 < (tables.size_of(fit.X) or (0,))[0] < len(keys):
            continue
        given = Counter(tables.read(fit.X).row_keys.tolist())
        if not given <= every:
            continue
        run = runs[fit.kind]
        run.append(every - given)
        while not (left_out := sum(run, Counter[int]())) <= every:
            del run[0]
        if left_out == every:
            found.append(_fold_of_each(keys, runs.pop(fit.kind)).tolist())
    return found[::-1][:_MOST_ROUNDS]


def _fold_of_each(keys: list[int], run: list[Counter[int]]) -> Array:
    """Equal rows can't be told apart, so they go to their folds in order."""
    folds: dict[int, list[int]] = defaultdict(list)
    for number, held in enumerate(run):
        for key in held.elements():
            folds[key].append(number)
    return np.array([folds[key].pop(0) for key in keys])
