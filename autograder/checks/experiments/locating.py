"""Finds the test rows in the tables that they came from, through whatever was done on the way."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from autograder.checks.data import rows
from autograder.checks.data.rows import Array
from autograder.checks.experiments import tables
from autograder.checks.experiments.changes import MOST_CATEGORIES, Change, Target
from autograder.checks.experiments.tables import Table
from autograder.checks.experiments.watcher import Watcher

_MOST_COLUMNS, _MOST_ROWS = 24, 400
_ALIKE, _MOST_OF = 0.99, 0.9


@dataclass(frozen=True)
class Located:
    """A table that holds the test rows. A position is -1 where a row can't be told from a twin."""

    table: Table
    positions: Array


def locate(
    watcher: Watcher, X_test: Any, y_test: Any, known: Collection[str]
) -> tuple[str, tuple[str, list[int]] | None, bool] | None:
    """A key for the tables, their `_change` unless the key is `known`, and if all were kept."""
    if not tables.size_of(X_test):
        return None
    test = tables.sketch(X_test)
    y = tables.read(y_test) if tables.size_of(y_test) else None
    candidates = _made_before(watcher, test)
    key = "; ".join(each.fingerprint if each else "" for each in (test, y, *candidates))
    return key, None if key in known else _change(test, y, candidates), watcher.is_complete


def _change(test: Table, y: Table | None, candidates: list[Table]) -> tuple[str, list[int]]:
    """Where the test rows are, as a change, and the rows that it covers."""
    if any(table.kept for table in candidates):
        test, *candidates = map(tables.narrowed, (test, *candidates))
    found = _ancestors(test, candidates)
    kept = np.flatnonzero(np.all([each.positions >= 0 for each in found], axis=0))
    if len(kept) < len(test) / 2:
        found, kept = found[:1], np.arange(len(test))
    targets = {each.table.fingerprint: _target(each, kept, test, y) for each in found}
    for table in candidates if y else ():
        # A table of labels alone has no feature by which to find the rows.
        for each in (each for each in found if len(each.table) == len(table)):
            if table.copy.shape[1] == 1 and y and _same_classes(table, 0, each.positions, kept, y):
                targets[table.fingerprint] = Target(
                    len(table), each.positions[kept].tolist(), [], [0]
                )
    return Change(targets, len(test)).to_json(), kept.tolist()


def _made_before(watcher: Watcher, test: Table) -> list[Table]:
    """The tables that the test set may come from, and those that a library read later."""
    sized = [seen for seen in watcher.seen if len(seen.table) == len(test)]
    same = [seen for seen in sized if seen.table.fingerprint == test.fingerprint]
    last = next((seen.step for seen in same or sized[-1:]), watcher.step)
    early = (seen for seen in watcher.seen if not seen.name or seen.step <= last)
    found = {s.table.fingerprint: s.table for s in early if len(s.table) >= len(test)}
    return list(found.values())[::-1]


def _ancestors(test: Table, candidates: list[Table]) -> list[Located]:
    found = [Located(test, np.arange(len(test)))]
    waiting = [table for table in candidates if table.fingerprint != test.fingerprint]
    for known in found:
        for table in list(waiting):
            if (positions := _positions_in(table, known)) is not None:
                found.append(Located(table, positions))
                waiting.remove(table)
    return found


def _positions_in(table: Table, known: Located) -> Array | None:
    same_length = len(table) == len(known.table)
    if same_length and _share_a_column(table, known.table):
        return known.positions
    if (positions := _by_their_values(table, known)) is not None:
        return positions
    return known.positions if same_length and _vary_together(table, known.table) else None


def _telling_columns(table: Table) -> list[int]:
    """The columns with the most different values first."""
    sample = np.sort(table.codes[:_MOST_ROWS], axis=0)
    variety = (sample[1:] != sample[:-1]).sum(axis=0)
    return [c for c in np.argsort(-variety, kind="stable")[:_MOST_COLUMNS].tolist() if variety[c]]


def _share_a_column(a: Table, b: Table) -> bool:
    """Whether a column with some variety, in no sorted order, is the same in both."""
    weights = rows.mix(np.arange(len(a), dtype=np.uint64))
    theirs = set((weights @ b.codes).tolist())
    return any(
        (weights @ a.codes[:, column]).item() in theirs
        and len(np.unique(a.codes[:, column])) > 2
        and not _is_sorted(a.numbers[:, column])
        for column in _telling_columns(a)
    )


def _is_sorted(numbers: Array) -> bool:
    """Whether it follows the rows' order, as a counter or a trend does in any part of a table."""
    return bool(abs(_correlations(np.arange(len(numbers))[:, None], numbers[:, None])[0, 0]) > 0.9)


def _by_their_values(table: Table, known: Located) -> Array | None:
    """Find each test row by the columns that both tables have."""
    present = known.positions >= 0
    wanted = known.table.codes[known.positions]
    for pairs in _column_pairs(table, known.table, wanted[present]):
        ours, theirs = (list(side) for side in zip(*pairs, strict=True))
        keys, sought = rows.row_keys(table.codes[:, theirs]), rows.row_keys(wanted[:, ours])
        distinct, first, counts = np.unique(keys, return_index=True, return_counts=True)
        at = np.minimum(np.searchsorted(distinct, sought), len(distinct) - 1)
        is_there = present & (distinct[at] == sought)
        if is_there.sum() < _MOST_OF * present.sum():
            continue
        labelled = _by_their_index(table, known)
        if labelled is not None and (keys[labelled] == sought)[is_there].all():
            return np.where(present, labelled, -1)
        # Of twins, some may be training rows.
        is_sure = (
            is_there & (counts[at] == 1) & ~pd.Series(sought).duplicated(keep=False).to_numpy()
        )
        if is_sure.sum() >= present.sum() / 2:
            return np.where(is_sure, first[at], -1)
    return None


def _by_their_index(table: Table, known: Located) -> Array | None:
    ours, theirs = (getattr(each.copy, "index", None) for each in (known.table, table))
    if ours is None or theirs is None or not theirs.is_unique:
        return None
    positions: Array = theirs.get_indexer(ours[known.positions])
    return positions if (positions >= 0).all() else None


def _column_pairs(table: Table, known: Table, wanted: Array) -> Iterator[list[tuple[int, int]]]:
    """Ways in which the known table's columns may be among this one's, the likeliest first."""
    width = known.copy.shape[1]
    if table.copy.shape[1] == width:
        yield [(c, c) for c in range(width)]
    pairs, by_column = [], np.ascontiguousarray(table.codes.T)
    for column in _telling_columns(known):
        values = np.unique(wanted[:, column])
        # The table may lack a few of the rows, such as those with gaps.
        low, middle, high = (by_column == values[at] for at in (0, len(values) // 2, -1))
        likely = np.flatnonzero((low | middle | high).any(axis=1))
        shares = {
            c: _is_among(wanted[:, column], by_column[c]).mean()
            for c in likely[:_MOST_COLUMNS].tolist()
        }
        holders = [c for c, share in shares.items() if share >= max(_MOST_OF, *shares.values())]
        named = [c for c in holders if _name(table, c) == _name(known, column)]
        if len(chosen := named if len(holders) > 1 else holders) == 1:
            pairs.append((column, chosen[0]))
    if pairs:
        yield pairs


def _is_among(codes: Array, others: Array) -> Array:
    """As `np.isin`, which takes several times as long on a small table."""
    others = np.sort(others)
    return np.asarray(others[np.searchsorted(others[:-1], codes)] == codes)


def _name(table: Table, column: int) -> object:
    return table.copy.columns[column] if isinstance(table.copy, pd.DataFrame) else column


def _vary_together(source: Table, made: Table) -> bool:
    """Whether `made` is a row-by-row function of `source`, as after scaling or a projection."""
    if made.is_sparse and not rows.is_numeric(source.cells):
        return bool(np.isnan(source.numbers).all(axis=0).any())  # Texts, as counts of words.
    columns = [c for c in _telling_columns(made) if not _is_sorted(made.numbers[:, c])]
    if not columns:
        return False
    a, b = source.numbers[:_MOST_ROWS], made.numbers[:_MOST_ROWS, columns]
    ranks = (pd.DataFrame(each).rank().to_numpy() for each in (a[:, _telling_columns(source)], b))
    if (abs(_correlations(*ranks)) > _ALIKE).any():
        return True
    a, b = _centred(a), _centred(b)
    if not 1 < a.shape[1] < len(a) / 3:
        return False
    left = b - a @ np.linalg.lstsq(a, b, rcond=None)[0]
    return bool(((left**2).sum(axis=0) < (1 - _ALIKE) * (b**2).sum(axis=0)).any())


def _centred(numbers: Array) -> Array:
    finite = np.isfinite(numbers)
    means = np.where(finite, numbers, 0).sum(axis=0) / np.maximum(finite.sum(axis=0), 1)
    return np.where(finite, numbers - means, 0)


def _correlations(a: Array, b: Array) -> Array:
    a, b = _centred(a), _centred(b)
    lengths = np.outer(np.linalg.norm(a, axis=0), np.linalg.norm(b, axis=0))
    return np.asarray(a.T @ b / np.where(lengths > 0, lengths, np.inf))


def _target(located: Located, kept: Array, test: Table, y: Table | None) -> Target:
    table, positions = located.table, located.positions
    columns = list(range(table.copy.shape[1]))
    if y is None or table is test or table.is_sparse or len(columns) > 4 * _MOST_COLUMNS:
        return Target(len(table), positions[kept].tolist(), list(range(table.width)), [])
    own = set((test.codes[kept].sum(axis=0)).tolist())
    others = [c for c in columns if table.codes[positions[kept], c].sum().item() not in own]
    labels = [c for c in others if _same_classes(table, c, positions, kept, y)]
    # The labels may be made from a column, by a threshold or a logarithm.
    sources = [c for c in others if _decides(table.numbers[positions[kept], c], y, kept)]
    is_feature = abs(_correlations(table.numbers[positions[kept]], test.numbers[kept])) > _ALIKE
    left_alone = {*labels, *(c for c in sources if not is_feature[c].any())}
    features = sorted(set(range(table.width)) - {table.columns[c] for c in left_alone})
    return Target(
        len(table), positions[kept].tolist(), features, [table.columns[c] for c in labels]
    )


def _same_classes(table: Table, column: int, positions: Array, kept: Array, y: Table) -> bool:
    """Whether the column holds the test labels, under the same names or others."""
    ours, theirs = table.codes[positions[kept], column], y.row_keys[kept]
    if y.copy.shape[1] == 1 and np.array_equal(ours, y.codes[kept, 0]):
        return True
    kinds = len(np.unique(ours))
    pairs = len(np.unique(rows.mix(ours) + theirs))
    return len(np.unique(theirs)) > 1 and pairs == kinds <= min(MOST_CATEGORIES, len(kept) / 3)


def _decides(numbers: Array, y: Table, kept: Array) -> bool:
    """Whether sorting by these numbers sorts the labels."""
    if np.isnan(numbers).any():
        return False
    order = kept[np.argsort(numbers, kind="stable")]
    classes = len(np.unique(y.row_keys[kept]))
    if classes <= MOST_CATEGORIES:
        return bool((np.diff(y.row_keys[order]) != 0).sum() < classes)
    steps = np.diff(y.numbers[order, 0])
    return bool((steps >= 0).all() or (steps <= 0).all())
