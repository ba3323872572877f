"""Checks how the rows of a valid split were chosen: sizes, strata, groups, time and chance."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from autograder.checks.core.failure import Wrong
from autograder.checks.data import rows
from autograder.checks.data.rows import Array, Codes

# A pattern is held against a student only if chance would give it less often than this.
_NEGLIGIBLE = 1e-9
_BLOCK = "one unbroken block of the table"


@dataclass(frozen=True)
class SplitRows:
    """The key of each row in each part, and in the data `X, y`, which holds the same keys."""

    parts: dict[str, Codes]
    data: Codes
    X: Array
    y: Array

    @property
    def cuts(self) -> int:
        """The number of boundaries between parts, each of which may round its own way."""
        return len(self.parts) - 1

    def ranks(self, values: Any) -> Array:
        """For each row of the data, the rank of its value among the distinct values."""
        if len(values) != len(self.data):
            raise ValueError(f"groups and time need a value for each of the {len(self.data)} rows.")
        return np.asarray(pd.factorize(np.ravel(values), sort=True, use_na_sentinel=False)[0])

    def spans(self, ranks: Array) -> dict[str, tuple[Array, Array]]:
        """The least and greatest rank that each part's rows may have, as equal rows share a key."""
        order = np.lexsort((ranks, self.data))
        keys, ranks = self.data[order], ranks[order]
        # Sorted, the look-ups walk through memory once.
        parts = {role: np.sort(part) for role, part in self.parts.items()}
        return {
            role: (ranks[keys.searchsorted(part)], ranks[keys.searchsorted(part, "right") - 1])
            for role, part in parts.items()
        }

    def class_counts(self) -> tuple[dict[str, Array], Array]:
        """The size of each class in each part, and in the data."""
        classes = self.ranks(self.y[:, 0])
        totals, spans = np.bincount(classes), self.spans(classes)
        return {role: np.bincount(spans[role][0], minlength=len(totals)) for role in spans}, totals


def check_sizes(drawn: SplitRows, shares: dict[str, float | None], groups: Any, time: Any) -> None:
    total = len(drawn.data)
    for role, asked in shares.items():
        if asked is None:
            continue
        size, share = len(drawn.parts[role]), asked / total if asked >= 1 else asked
        slack = drawn.cuts + _NEGLIGIBLE if asked < 1 else _NEGLIGIBLE
        if abs(size - share * total) <= slack or _rounded_in_blocks(
            drawn, role, share, groups, time
        ):
            continue
        message = (
            f"The {role} set has {size} of the {total} rows ({size / total:.1%}), but should have "
            f"{round(share * total)} ({share:.0%})."
        )
        if abs(len(drawn.parts["training"]) - share * total) <= slack:
            raise Wrong(
                f"{message} The training and {role} sets are the wrong way round: check which "
                "of them your size is for, and the order of the results.",
                f"training and {role} sets are swapped",
            )
        raise Wrong(message, f"wrong {role} share")


def _rounded_in_blocks(drawn: SplitRows, role: str, share: float, groups: Any, time: Any) -> bool:
    """Whether the share is right once whole groups, moments or classes are rounded."""
    blocks = time if groups is None else groups
    if blocks is None:
        counts, totals = drawn.class_counts()
        few_classes = len(totals) <= len(drawn.data) / 10
        return few_classes and bool((abs(counts[role] - share * totals) < drawn.cuts).all())
    ranks = drawn.ranks(blocks)
    sizes = np.bincount(ranks)
    taken = len(np.unique(drawn.spans(ranks)[role][0]))
    by_blocks = abs(taken - share * len(sizes)) <= drawn.cuts + _NEGLIGIBLE
    by_rows = abs(len(drawn.parts[role]) - share * len(ranks)) <= drawn.cuts * sizes.max()
    return bool(by_blocks or by_rows)


def check_strata(drawn: SplitRows, groups: Any) -> None:
    block = 1 if groups is None else np.bincount(drawn.ranks(groups)).max()
    parts, totals = drawn.class_counts()
    for role, counts in reversed(parts.items()):
        due = totals * counts.sum() / len(drawn.data)
        # Rounding each class apart also moves the part's size, and with it what is due.
        slack = drawn.cuts * block * (1 + totals / totals.sum() * (len(totals) - 1))
        worst = (abs(counts - due) - slack).argmax()
        # Some one share must give every class its count, rounded up or down.
        step = drawn.cuts * block
        has_no_share = ((counts - step) / totals).max() >= ((counts + step) / totals).min()
        if abs(counts - due)[worst] > slack[worst] or (has_no_share and len(totals) == 2):
            label = drawn.y[drawn.ranks(drawn.y[:, 0]) == worst, 0].tolist()[0]
            raise Wrong(
                f"The split is not stratified: the {role} set has {counts[worst]} rows of class "
                f"{label}, where its share of the data would be {due[worst]:.0f}.",
                "not stratified",
            )


def check_groups(drawn: SplitRows, groups: Any) -> None:
    spans = drawn.spans(drawn.ranks(groups))
    members = {role: low[low == high] for role, (low, high) in spans.items()}
    for first, second in itertools.combinations(members, 2):
        if shared := len(np.intersect1d(members[first], members[second])):
            raise Wrong(
                f"{shared} groups have rows in both the {first} and the {second} set. Each group "
                "must stay whole.",
                "a group is divided",
            )


def check_time(drawn: SplitRows, time: Any) -> None:
    spans = drawn.spans(drawn.ranks(time))
    for earlier, later in itertools.pairwise(spans):
        if ahead := np.count_nonzero(spans[earlier][0] > spans[later][1].min()):
            raise Wrong(
                f"{ahead} {earlier} rows are later than the first {later} row, so the model would "
                "learn from the future.",
                "not in time order",
            )


def check_random(drawn: SplitRows) -> None:
    for role, part in list(drawn.parts.items())[:0:-1]:
        if (
            pattern := _by_position(part, drawn.data)
            or _by_value(part, drawn)
            or _by_class(part, drawn)
        ):
            raise Wrong(
                f"The split is not random: the {role} rows are {pattern}. Shuffle first.",
                "not random",
            )


def _by_position(part: Codes, data: Codes) -> str:
    total, size, wanted = len(data), len(part), part.sum()
    # Few distinct rows, or few rows, could fall into a pattern by chance.
    distinct = len(pd.unique(data))
    taken = min(size, total - size) * distinct // total
    if math.comb(distinct, min(taken, 30)) * _NEGLIGIBLE < total:
        return ""
    running = np.concatenate([np.zeros(1, np.uint64), data.cumsum()])
    if (running[size:] - running[:-size] == wanted).any():
        return _BLOCK
    step = round(total / size)
    if any(rows.same(data[start::step], part) for start in range(min(step, 100))):
        return "evenly spaced through the table"
    return ""


def _by_value(part: Codes, drawn: SplitRows) -> str:
    chosen = pd.Index(drawn.data).isin(part)
    for table in (drawn.X, drawn.y):
        if rows.is_numeric(table):
            columns, picked = table.T.copy(), table[chosen].T.copy()
            low, high = picked.min(axis=1, keepdims=True), picked.max(axis=1, keepdims=True)
            share = 1 - ((columns < low) | (columns > high)).mean(axis=1)
            if (share ** len(part) * len(part) < _NEGLIGIBLE).any():
                return "a slice of the table sorted by one column"
    return ""


def _by_class(part: Codes, drawn: SplitRows) -> str:
    """The pattern of stratified folds that were not shuffled."""
    classes = drawn.ranks(drawn.y[:, 0])
    if classes.max() >= len(part) / 5:
        return ""
    chosen = pd.Index(drawn.data).isin(part)
    each = (classes == kind for kind in np.unique(classes[chosen]))
    blocks = (_by_position(drawn.data[own & chosen], drawn.data[own]) for own in each)
    return "an unbroken block of the rows of a class" if _BLOCK in blocks else ""
