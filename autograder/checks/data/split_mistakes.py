"""Why the parts of a split are not, together, the data."""

from typing import Any

import numpy as np
import pandas as pd

from autograder.checks.core.differences import show
from autograder.checks.core.failure import Wrong
from autograder.checks.data import rows
from autograder.checks.data.preparations import SENTENCES, change_made
from autograder.checks.data.rows import Array, Codes

_CHANGED = "the features are not the data's"
_LEAKS = {"filled": "imputing before the split", "scaled": "scaling before the split"}


def explain(Xs: list[Array], ys: list[Array], X: Array, y: Array, names: tuple[Any, Any]) -> Wrong:
    """`names` are those of the student's columns and of the data's, where they have any."""
    width = rows.widths(*Xs, *ys)[-1]
    mine, my_labels = (np.vstack([rows.cell_codes(t, width) for t in ts]) for ts in (Xs, ys))
    theirs, labels = rows.cell_codes(X, width), rows.cell_codes(y, width)
    wrong = _wrong_columns(mine, my_labels, theirs, labels) or _wrong_rows(
        mine, my_labels, theirs, labels, len(mine) - len(Xs[-1])
    )
    detail = ""
    if wrong.mistake in (_CHANGED, "wrong features"):
        change = change_made(np.vstack(Xs, dtype=object), X)
        detail = SENTENCES.get(change) or _other_columns(*names)
        wrong.mistake = _LEAKS.get(change, wrong.mistake)
    elif wrong.mistake == "rows are left out":
        detail = _left_out(X, ~np.isin(rows.loose_keys(theirs), rows.loose_keys(mine)))
    elif wrong.mistake == "wrong labels":
        detail = _other_labels(np.vstack(ys, dtype=object), y)
    return Wrong(f"{wrong} {detail}".rstrip(), wrong.mistake)


def _other_columns(mine: Any, theirs: Any) -> str:
    if mine is None or theirs is None or not set(mine) & set(theirs):
        return ""
    lists = {
        "They lack": [name for name in theirs if name not in mine],
        "They should not have": [name for name in mine if name not in theirs],
    }
    return " ".join(
        f"{verb} {', '.join(map(show, odd[:8]))}." for verb, odd in lists.items() if odd
    )


def _left_out(X: Array, is_lost: Array) -> str:
    if not is_lost.any():
        return "Rows that repeat others were dropped."
    gaps = pd.isna(X[is_lost])
    if gaps.any(axis=1).all():
        return "Rows with gaps were dropped."
    is_rare = (np.where(pd.isna(X), 1, X) == 0).mean(axis=0) < 0.5
    zeros = (np.where(gaps, 0, X[is_lost]) == 0)[:, is_rare]
    return "Rows with zeros were dropped." if len(zeros) > 3 and zeros.any(axis=1).all() else ""


def _other_labels(mine: Array, theirs: Array) -> str:
    ours, others = (pd.Series(each[:, 0]).value_counts() for each in (mine, theirs))
    if ours.tolist() != others.tolist():
        return f"They have {len(ours)} different values, and it has {len(others)}."
    if set(ours.index) == set(others.index):
        return "The classes are swapped."
    return "The classes have been given other names."


def _wrong_columns(mine: Codes, my_labels: Codes, theirs: Codes, labels: Codes) -> Wrong | None:
    def copies_of_label(features: Codes, target: Codes) -> int:
        return int((features == target[:, :1]).all(axis=0).sum())

    if my_labels.shape[1] != labels.shape[1]:
        message = (
            f"The labels have {my_labels.shape[1]} columns, but should have {labels.shape[1]}."
        )
        return Wrong(message, "wrong shape")
    right_labels = rows.surplus(my_labels[:, 0], labels[:, 0]) < len(labels) / 2
    if right_labels and copies_of_label(mine, my_labels) > copies_of_label(theirs, labels):
        return Wrong(
            "The label is among the features, so a model could read the answer off its input.",
            "the label is among the features",
        )
    if mine.shape[1] != theirs.shape[1]:
        message = f"The features have {mine.shape[1]} columns, but should have {theirs.shape[1]}."
        return Wrong(message, "wrong features")
    return None


def _wrong_rows(mine: Codes, my_labels: Codes, theirs: Codes, labels: Codes, cut: int) -> Wrong:
    keys, data_keys = rows.loose_keys(mine), rows.loose_keys(theirs)
    foreign = np.count_nonzero(~np.isin(keys, data_keys))
    if foreign and len(keys) > len(data_keys) and np.isin(data_keys, keys).all():
        message = (
            f"You split a larger table: it has the data's {len(data_keys)} rows and {foreign} more."
        )
        return Wrong(message, "a larger table is split")
    if foreign:
        return Wrong(
            f"{foreign} of your {len(keys)} rows are not rows of the data. Split the features that "
            "the question names, with their values as they were given.",
            _CHANGED,
        )
    if repeats := rows.surplus(keys, data_keys):
        if shared := min(repeats, int(np.isin(keys[cut:], keys[:cut]).sum())):
            return Wrong(
                f"{shared} of the {len(keys) - cut} test rows are not held out: they are among "
                "your other rows too.",
                "test rows are also training rows",
            )
        return Wrong(f"{repeats} rows are used more than once.", "rows are repeated")
    if lost := len(data_keys) - len(keys):
        message = f"{lost} of the {len(data_keys)} rows are in no part of your split."
        return Wrong(message, "rows are left out")
    if rows.column_order(mine, theirs) is None:
        return Wrong("The parts have their columns in different orders.", "columns are mixed up")
    if not rows.same(rows.row_keys(my_labels), rows.row_keys(labels)):
        return Wrong("Your labels are not the data's target column.", "wrong labels")
    return Wrong(
        "The labels no longer belong to their rows. Features and labels must be shuffled together.",
        "labels are shuffled apart from their rows",
    )
