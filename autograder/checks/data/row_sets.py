"""Says which of a student's rows a table holds."""

from typing import Any

import numpy as np

from autograder.checks.core.failure import Wrong
from autograder.checks.data import rows
from autograder.checks.data.preparations import change_made
from autograder.checks.data.rows import Codes

TEST, TRAINING, ALL = "the test rows", "the training rows", "all the rows"
SOME_TEST, SOME_TRAINING = "some of the test rows", "some of the training rows"
MIXED = "a mix of training and test rows"
WITH_TEST_ROWS = (TEST, SOME_TEST, ALL, MIXED)


def which_rows(table: Any, X_test: Any, X_train: Any) -> str:
    """One of the phrases above, or such as "a scaled copy of the test rows"; or else ""."""
    try:
        mine = rows.grid(table, "X")
        named = {TEST: X_test, TRAINING: X_train}
        parts = {key: rows.grid(X, "X") for key, X in named.items() if X is not None}
    except Wrong:
        return ""
    keys, none = _keys(mine), np.zeros(0, np.uint64)
    test, train = (_keys(parts[key]) if key in parts else none for key in (TEST, TRAINING))
    for phrase, known in (
        (TRAINING, train),
        (TEST, test),
        (ALL, np.concatenate([test, train])),
    ):
        if rows.same(keys, known):
            return phrase
    for phrase, known in (
        (SOME_TRAINING, train),
        (SOME_TEST, test),
        (MIXED, np.concatenate([test, train])),
    ):
        if np.isin(keys, known).all():
            return phrase
    changes = ((change_made(mine, part), phrase) for phrase, part in parts.items())
    return next((f"a {change} copy of {phrase}" for change, phrase in changes if change), "")


def _keys(table: Any) -> Codes:
    return rows.loose_keys(rows.cell_codes(table, np.float32))
