"""The table that a question is about, and the tables that students use for it by mistake."""

from typing import Any

import numpy as np

from autograder.checks.core.failure import Wrong
from autograder.checks.data import rows
from autograder.checks.data.rows import Array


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
    }


def _divided(table: Array, by: Array) -> Array:
    return np.asarray(table / np.where(by > 0, by, 1))
