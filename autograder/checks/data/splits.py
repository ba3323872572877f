"""Whether the parts of a split are, together, the data."""

from typing import Any

import numpy as np

from autograder.checks.core.failure import Wrong
from autograder.checks.data import rows, sampling, split_mistakes
from autograder.checks.data.rows import Array, Codes

_ROLES = {4: ("training", "test"), 6: ("training", "validation", "test")}


def split(
    *parts: Any,
    of: tuple[Any, Any] | None = None,
    test: float | None = None,
    validation: float | None = None,
    stratified: bool = False,
    groups: Any = None,
    time: Any = None,
    random: bool = True,
) -> None:
    """Check `X_train, X_test, y_train, y_test`, or six parts with validation in the middle.

    Together they must be the data `of=(X, y)`, each label with its row. `test` and `validation` are
    shares of all the rows, or numbers of rows. `groups` and `time` have a value for each row of
    `X`: no group may be divided, and no part may begin before the previous one ends. Without
    either, the rows must have been drawn at `random`. Without `of`, only the form is checked.
    """
    roles = _ROLES.get(len(parts))
    if roles is None:
        raise TypeError("checks.split takes four parts, or six for a three-way split.")
    if validation is not None and len(roles) == 2:
        raise TypeError("checks.split needs six parts to check a validation share.")
    Xs, ys = _tables(parts, roles)
    if of is None:
        return
    X, y = _reference(of)
    if (matched := _match(Xs, ys, X, y)) is None:
        names = getattr(parts[0], "columns", None), getattr(of[0], "columns", None)
        raise split_mistakes.explain(Xs, ys, X, y, names)
    keys, data_keys = matched
    drawn = sampling.SplitRows(dict(zip(roles, keys, strict=True)), data_keys, X, y)
    sampling.check_sizes(drawn, {"test": test, "validation": validation}, groups, time)
    if groups is not None:
        sampling.check_groups(drawn, groups)
    if time is not None:
        sampling.check_time(drawn, time)
    if stratified:
        sampling.check_strata(drawn, groups)
    if random and groups is None and time is None:
        sampling.check_random(drawn)


def _reference(of: tuple[Any, Any]) -> tuple[Array, Array]:
    try:
        X, y = rows.grid(of[0], "X"), rows.grid(of[1], "y")
    except Wrong as error:  # The test's fault, not the student's.
        raise ValueError(f"checks.split needs of=(X, y), but {error}") from None
    if len(X) != len(y):
        raise ValueError(f"checks.split was given {len(X)} rows with {len(y)} labels.")
    return X, y


def _tables(parts: tuple[Any, ...], roles: tuple[str, ...]) -> tuple[list[Array], list[Array]]:
    features, labels = rows.aligned(parts[: len(roles)]), parts[len(roles) :]
    Xs = [rows.grid(X, f"The {role} set's X") for X, role in zip(features, roles, strict=True)]
    ys = [rows.grid(y, f"The {role} set's y") for y, role in zip(labels, roles, strict=True)]
    if len(roles) == 2 and len(Xs[0]) == len(Xs[1]) != len(ys[0]) == len(ys[1]):
        raise Wrong(
            "The four parts are named in the wrong order. train_test_split returns both sets of "
            "features first, and then both sets of labels.",
            "parts named in the wrong order",
        )
    if len(roles) == 2 and len(Xs[0]) == len(ys[1]) != len(Xs[1]) == len(ys[0]):
        message = "The training labels and the test labels are named the wrong way round."
        raise Wrong(message, "parts named in the wrong order")
    for X, y, role in zip(Xs, ys, roles, strict=True):
        if len(X) != len(y):
            message = f"The {role} set has {len(X)} rows of features but {len(y)} labels."
            raise Wrong(message, "wrong shape")
        for kind, mine, first in (("features", X, Xs[0]), ("labels", y, ys[0])):
            if mine.shape[1] != first.shape[1]:
                raise Wrong(
                    f"The training {kind} have {first.shape[1]} columns, but the {role} {kind} "
                    f"have {mine.shape[1]}.",
                    "wrong shape",
                )
    return Xs, ys


def _match(
    Xs: list[Array], ys: list[Array], X: Array, y: Array
) -> tuple[list[Codes], Codes] | None:
    """A key for each labelled row of each part, and of the data, if they are the same."""
    cuts = np.cumsum([len(part) for part in Xs])[:-1]
    for width in rows.widths(*Xs, *ys):
        mine, my_labels = (np.vstack([rows.cell_codes(t, width) for t in ts]) for ts in (Xs, ys))
        theirs, labels = rows.cell_codes(X, width), rows.cell_codes(y, width)
        if mine.shape != theirs.shape or my_labels.shape != labels.shape:
            continue
        data_keys = rows.row_keys(np.hstack([theirs, labels]))
        keys = rows.row_keys(np.hstack([mine, my_labels]))
        if not rows.same(keys, data_keys):
            order = rows.column_order(
                mine, theirs, (rows.row_keys(my_labels), rows.row_keys(labels))
            )
            keys = keys if order is None else rows.row_keys(np.hstack([mine[:, order], my_labels]))
        if rows.same(keys, data_keys):
            return np.split(keys, cuts), data_keys
    return None
