"""The table that a question is about, and the tables that students use for it by mistake."""

from typing import Any

import numpy as np

from autograder.checks.core.failure import Wrong
from autograder.checks.data import rows
from autograder.checks.data.rows import Array

MORE_FEATURES = "a column that is not one of the question's features went in too"


def scalings(X: Any, standardise: bool) -> tuple[Array, dict[str, Array]]:
    """The right table, and a phrase for each wrongly scaled one."""
    table = rows.grid(X, "The X that this answer depends on")
    if not rows.is_numeric(table) or not np.isfinite(table).all():
        raise Wrong("The rows should hold only numbers, with no gaps.", "wrong features")
    raw = table.astype(float)
    standard = _divided(raw - raw.mean(axis=0), raw.std(axis=0))
    if not standardise:
        return raw, {"the features were standardised": standard}
    return standard, {
        "the features were not standardised": raw,
        "the features were scaled from 0 to 1, not standardised": _divided(
            raw - raw.min(axis=0), np.ptp(raw, axis=0)
        ),
        "each row was scaled, not each feature": _divided(
            raw, np.linalg.norm(raw, axis=1, keepdims=True)
        ),
        "each row was standardised, not each feature": _divided(
            raw - raw.mean(axis=1, keepdims=True), raw.std(axis=1, keepdims=True)
        ),
        "the features were divided by their variances, not their standard deviations": _divided(
            standard, raw.std(axis=0)
        ),
        "the features were divided by their largest values": _divided(raw, abs(raw).max(axis=0)),
        "the features were divided by their means": _divided(raw, abs(raw.mean(axis=0))),
        "the features were scaled by their quartiles, not standardised": _divided(
            raw - np.median(raw, axis=0), np.ptp(np.percentile(raw, [25, 75], axis=0), axis=0)
        ),
    }


def which_table(given: Any, X: Any, standardise: bool) -> str | None:
    """How the rows that a model was `given` differ from the right ones: "" if not, None if unknown.

    Only distances count, so the table may be shifted, turned, or scaled as a whole.
    """
    table, others = scalings(X, standardise)
    try:
        mine = scalings(given, False)[0]
    except Wrong:
        return None
    if len(mine) != len(table):
        return f"it was fitted on {len(mine)} rows, not on these {len(table)}"
    for label, other in {"": table, **others}.items():
        if np.allclose(_spacing(mine), _spacing(other), atol=1e-4):
            return label
    if mine.shape[1] == table.shape[1]:
        return None
    alike = abs(np.corrcoef(mine.T, table.T)[: mine.shape[1], mine.shape[1] :]) > 0.9999
    if mine.shape[1] > table.shape[1]:
        return MORE_FEATURES
    if alike.any(axis=1).all():
        return "a feature is left out"
    return "it was given fewer features that were made from these, such as components"


def _spacing(table: Array) -> Array:
    """The distances between some pairs of rows, in units of their mean."""
    distances = np.linalg.norm(np.diff(table, axis=0), axis=1)
    return _divided(distances, distances.mean())


def _divided(table: Array, by: Array) -> Array:
    return np.asarray(table / np.where(by > 0, by, 1))
