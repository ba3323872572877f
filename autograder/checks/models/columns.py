"""Which columns get which steps, judged by the features that come out."""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from autograder.checks.core.differences import options, show, wrong_type
from autograder.checks.core.failure import Wrong, in_one_line
from autograder.checks.core.student_process import run_in_student_process
from autograder.checks.core.values import named, require
from autograder.checks.data import rows
from autograder.checks.data.rows import Array
from autograder.checks.models import introspection
from autograder.checks.models.fitted import Rows, labelled, require_fitted
from autograder.checks.models.predictors import as_input
from autograder.checks.models.recipes import Recipe, near_misses

_PROBE_ROWS = 500


def columns(
    actual: Any,
    steps: Mapping[Any, Any],
    *,
    train: Rows,
    test: Rows | None = None,
    name: str = "Your pipeline",
) -> None:
    """Check that a fitted pipeline or transformer puts each column through its `steps`.

    `steps` maps a column, or a tuple of them, to a list of unfitted transformers or an `any_of`
    such lists. An empty list passes the columns through, and those not named must be dropped. What
    counts is the features that come out, in any order. `test` only serves to name a leak.
    """
    require_fitted(actual, name)
    X, y = _frame(train, "training")
    choices = [
        [Recipe(list(key) if isinstance(key, tuple) else [key], each) for each in options(wanted)]
        for key, wanted in steps.items()
    ]
    for column in (column for choice in choices for column in choice[0].columns):
        if column not in X:
            raise Wrong(f"Your training set has no column {show(column)}.", "wrong features")
    filled = [column for first, *_ in choices if first.fills_gaps for column in first.columns]
    probe = _probe(X, filled)
    found = _probed(actual, probe, X, filled, name)
    unused = set(range(found.shape[1]))
    for choice in choices:
        matches = (recipe.find(found, (X, y), probe) for recipe in choice)
        match = next((match for match in matches if match is not None), None)
        if match is None:
            raise _explain(actual, choice[0], found, (X, y), test, probe, name)
        unused -= match
    if unused:
        message = f"{name} makes {found.shape[1]} features: {len(unused)} more than was asked for."
        for column in _with_a_gap_category(actual, [choice[0] for choice in choices], X, name):
            message += f" A gap in {show(column)} is not filled with the commonest value,"
            message += " or it gets an indicator column too."
        message += _about_extra_numbers(found[:, sorted(unused)], probe)
        raise Wrong(message, "extra features")


def _about_extra_numbers(extra: Array, probe: Any) -> str:
    for column, cells in probe.select_dtypes("number").items():
        present = cells.notna().to_numpy()
        if np.isclose(extra[present].T, cells[present].to_numpy(float)).all(axis=1).any():
            return (
                f" {show(column)} reaches the model a second time, or as it is. Steps that should "
                "follow each other belong in one pipeline."
            )
        if ((np.ptp(extra[present], axis=0) == 0) & (np.ptp(extra, axis=0) > 0)).any():
            return f" One of them marks the gaps in {show(column)}, as `add_indicator` does."
    return ""


def _with_a_gap_category(actual: Any, recipes: list[Recipe], X: Any, name: str) -> Iterator[Any]:
    """The columns in which a gap should look like the commonest value, but is told from it."""
    for recipe in recipes:
        if any(getattr(step, "strategy", "") == "most_frequent" for step in recipe.steps):
            for column in recipe.columns:
                pair = X[X[column].isin(X[column].mode()[:1])].iloc[[0, 0]].reset_index(drop=True)
                pair[column] = pair[column].mask(pair.index == 1)
                commonest, gap = _features(actual, pair, name)
                if not np.allclose(commonest, gap, equal_nan=True):
                    yield column


def _frame(pair: Rows, role: str) -> Rows:
    X, y = labelled(pair, role)
    return X if isinstance(X, pd.DataFrame) else pd.DataFrame(rows.grid(X, "X")).infer_objects(), y


def _probe(X: Any, filled: list[Any]) -> Any:
    """Training rows, and one more with a gap in each column that should have its gaps filled."""
    # One row of each category, however rare, and then a sample.
    few = [cells for _, cells in X.items() if cells.nunique() <= _PROBE_ROWS]
    kept = np.arange(len(X)) % (len(X) // _PROBE_ROWS + 1) == 0
    for column in few:
        kept |= ~column.duplicated().to_numpy()
    probe = X.iloc[[*np.flatnonzero(kept), *[0] * len(filled)]].reset_index(drop=True)
    for row, column in enumerate(filled, kept.sum()):
        probe[column] = probe[column].mask(probe.index == row)
    return probe


def _probed(actual: Any, probe: Any, X: Any, filled: list[Any], name: str) -> Array:
    try:
        return _features(actual, probe, name)
    except Wrong:
        _features(actual, X.iloc[:_PROBE_ROWS], name)
        for row, column in enumerate(filled, len(probe) - len(filled)):
            if run_in_student_process(_transformed, actual, probe.iloc[[row]])[1]:
                message = f"{name} fails on a row that has a gap in {show(column)}."
                raise Wrong(message, "gaps are not filled") from None
        raise


def _features(actual: Any, X: Any, name: str) -> Array:
    result, problem = run_in_student_process(_transformed, actual, X)
    if problem:
        raise Wrong(f"{name} can't transform your rows: {problem}", "the model can't predict")
    require(result, f"What {name} makes of your rows")
    table = rows.grid(result, f"What {name} makes of your rows")
    if not rows.is_numeric(table) or len(table) != len(X):
        raise wrong_type(result, "numbers, in one row for each row", f"What {name} makes")
    return table.astype(float)


def _transformed(model: Any, X: Any) -> tuple[Any, str]:
    """The rows as they reach the final model. Runs in the student's process."""
    *front, last = introspection.stages(model)
    try:
        with warnings.catch_warnings(action="ignore"):
            for stage in front if hasattr(last, "predict") else [*front, last]:
                # A resampler acts only while fitting.
                X = stage.transform(as_input(stage, X)) if hasattr(stage, "transform") else X
    except Exception as error:  # The model and the rows are both the student's.
        return None, in_one_line(error)
    return X, ""


def _explain(
    actual: Any, recipe: Recipe, found: Array, train: Rows, test: Rows | None, probe: Any, name: str
) -> Wrong:
    """The first column of the recipe that is treated otherwise, and how."""
    parts = recipe.by_column(train, probe)
    part = next((part for part in parts if part.find(found, train, probe) is None), recipe)
    listed = ", ".join(map(show, part.columns))
    moved = probe.copy()
    for column in part.columns:
        moved[column] = probe[column].iloc[::-1].set_axis(probe.index)
    if np.array_equal(_features(actual, moved, name), found, equal_nan=True):
        return Wrong(f"{name} makes no use of {listed}.", "a column is left out")
    wrong = Wrong(f"{name} does not treat {listed} as the question asks.", "wrong preprocessing")
    for label, other, source in _other_ways(part, train, test):
        if other.find(found, source, probe, doubtful=True) is not None:
            return named(label, wrong)
    label = _what_differs(part, found, train, probe)
    return named(label, wrong) if label else wrong


def _what_differs(recipe: Recipe, found: Array, train: Rows, probe: Any) -> str:
    """Whether a column of numbers is scaled otherwise, or only has its gaps filled otherwise."""
    wanted, is_gap = recipe.features(train, probe), probe[recipe.columns].isna().any(axis=1)
    if wanted.shape[1] != 1 or not np.ptp(wanted[~is_gap]):
        return ""

    def follows(among: Any) -> bool:
        with np.errstate(all="ignore"):
            alike = np.corrcoef(wanted[among].T, found[among].T)[0, 1:]
        return bool((alike > 1 - 1e-9).any())

    if follows(slice(None)):
        return "it is scaled in another way, or by other rows"
    return "gaps are filled in another way" if follows(~is_gap.to_numpy()) else ""


def _other_ways(
    recipe: Recipe, train: Rows, test: Rows | None
) -> Iterator[tuple[str, Recipe, Rows]]:
    for label, other in near_misses(recipe):
        yield label, other, train
    if test is not None:
        held = _frame(test, "test")
        both = rows.stack(train[0], held[0]), rows.stack(train[1], held[1])
        yield "preprocessing saw the test rows", recipe, both
        yield "preprocessing was fitted on the test rows", recipe, held
