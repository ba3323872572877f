"""What a changed run does to the test rows."""

import json
import zlib
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from autograder.checks.data.rows import Array
from autograder.checks.experiments import tables
from autograder.checks.experiments.tables import Table

# A column with no more values than this holds categories.
MOST_CATEGORIES = 20


@dataclass(frozen=True)
class Target:
    """Where the test rows are in one table, and which of its columns are what."""

    length: int
    # In the order of the test set.
    positions: list[int]
    features: list[int]
    labels: list[int]


@dataclass(frozen=True)
class Change:
    """One run of an experiment. Tables are known by their fingerprints, in whichever cell."""

    targets: dict[str, Target] = field(default_factory=dict)
    test_size: int = 0
    # "far" moves numbers out of their range. "near" mixes the test rows' own values, which any
    # filter that they passed will pass. "none" writes them back as they are, for a control.
    # "easy" gives each row the features of the test row that `easiest` names for it.
    features: Literal["far", "near", "easy", "none"] = "none"
    easiest: list[int] = field(default_factory=list)
    categories: bool = True
    # Whether the labels are shuffled, once the split is made: a stratified one would move.
    labels: bool = False
    # The order to put them in, if not a random one.
    label_order: list[int] = field(default_factory=list)
    # From a control, the generators' states after each statement; see `Watcher`.
    generators: str = ""

    def order_of_labels(self, count: int) -> Array:
        return np.array(self.label_order or np.random.default_rng(count).permutation(count))

    def to_json(self) -> str:
        return json.dumps(self, default=vars, sort_keys=True)

    @classmethod
    def from_json(cls, text: str) -> "Change":
        fields = json.loads(text)
        targets = {key: Target(**each) for key, each in fields.pop("targets").items()}
        return cls(targets, **fields)


class Changer:
    """Makes a change, alike in each table that holds the same values."""

    def __init__(self, change: Change) -> None:
        self.change = change
        self._donors: dict[int, Array] = {}

    def change_features(self, value: Any, table: Table, target: Target) -> Any:
        """Change the table, and return it as `tables.write` does."""
        positions = np.array(target.positions)
        if not table.kept:
            new = {column: self._cells(table, column, positions) for column in target.features}
            return tables.write(value, positions, new)
        step = max(1, tables.LARGEST_COPY // len(table))
        for start in range(0, len(target.features), step):
            part = tables.read_columns(value, target.features[start : start + step])
            new = {c: self._cells(part, at, positions) for at, c in enumerate(part.columns)}
            value = tables.write(value, positions, new)
        return value

    def change_labels(self, value: Any, target: Target) -> Any:
        positions = np.array(target.positions)
        order = positions[self.change.order_of_labels(len(positions))]
        new = {c: tables.read_columns(value, [c]).cells[order, 0] for c in target.labels}
        return tables.write(value, positions, new)

    def _cells(self, table: Table, column: int, positions: Array) -> Array:
        cells: Array = table.cells[positions, column]
        if self.change.features == "easy":
            return cells[self.change.easiest]
        numbers = table.numbers[positions, column]
        kinds = pd.factorize(table.codes[positions, column])[0]
        is_number = np.array_equal(np.isnan(numbers), pd.isna(cells)) and _is_numeric(cells)
        is_category = kinds.max() < min(MOST_CATEGORIES, len(kinds) / 2) or not is_number
        is_category = is_category and not (is_number and (numbers % 1 > 0).any())
        if self.change.features == "none" or (is_category and not self.change.categories):
            return cells
        key = zlib.crc32(kinds.tobytes() + np.argsort(numbers, kind="stable").tobytes())
        if key not in self._donors:
            rng = np.random.default_rng(key)
            pick = _other_categories if is_category else _other_numbers
            self._donors[key] = pick(table, column, positions, rng)
        new: Array = cells[self._donors[key]]
        if self.change.features == "near" or (is_number and np.isnan(numbers).all()):
            return new
        if not is_number:  # Free text gains a word, which a vocabulary must not learn.
            is_free = kinds.max() >= max(MOST_CATEGORIES, len(kinds) / 2)
            return np.array(
                [f"{c} unheardof" if is_free and _is_text(c) else c for c in new], object
            )
        if is_category or (cells.dtype.itemsize < 4 and cells.dtype.kind != "f"):
            return new
        distance = 2 * (np.nanmax(numbers) - np.nanmin(numbers))
        is_whole = not (numbers % 1 > 0).any()
        present = ~np.isnan(numbers)
        new[present] = new[present] + (int(distance) if is_whole else distance)
        return new


def _is_numeric(cells: Array) -> bool:
    kinds = ("floating", "integer", "mixed-integer-float", "boolean", "empty")
    return pd.api.types.infer_dtype(cells, skipna=True) in kinds


def _is_text(cell: object) -> bool:
    return isinstance(cell, str) and cell.count(" ") > 2


def _other_numbers(table: Table, column: int, positions: Array, rng: np.random.Generator) -> Array:
    """For each test row, another whose number it takes. Gaps stay; large ones are preferred."""
    numbers, donors = table.numbers[positions, column], np.arange(len(positions))
    present = np.flatnonzero(~np.isnan(numbers))
    ranked = present[np.argsort(numbers[present], kind="stable")]
    donors[present] = ranked[(rng.random(len(present)) ** 0.6 * len(present)).astype(int)]
    return donors


def _other_categories(
    table: Table, column: int, positions: Array, rng: np.random.Generator
) -> Array:
    """For each test row, another whose category it takes. Rarer ones are preferred.

    Each category still appears first where it did, so an encoding of the whole table stays.
    """
    kinds = pd.factorize(table.codes[:, column])[0]
    first_at = np.unique(kinds, return_index=True)[1][kinds[positions]]
    present = ~pd.isna(table.cells[positions, column])
    weights = present / np.bincount(kinds)[kinds[positions]] ** 2.0
    by_first = np.argsort(first_at, kind="stable")
    totals = np.cumsum(weights[by_first])
    earlier = np.searchsorted(first_at[by_first], positions)
    drawn = np.searchsorted(totals, rng.random(len(positions)) * totals[earlier - 1], "right")
    is_free = present & (first_at < positions)
    return np.where(
        is_free, by_first[np.minimum(drawn, len(totals) - 1)], np.arange(len(positions))
    )
