"""Indexes which students hold each feature, and sums what each two of them share."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from autograder.similarity.answers import Ids, View, Work
from autograder.similarity.pairs import Part, largest_ring

Matrix = NDArray[np.float32]


@dataclass(frozen=True)
class Holders:
    """The features of one view of one part of the assignment, across the class."""

    class_size: int
    # The positions in the class of those who have any feature here.
    students: Ids
    # Sorted, each with the number of students who hold it.
    features: Ids
    counts: Ids
    # The holders of each feature in turn, as positions in `students`.
    rows: Ids

    def count(self, features: Ids) -> Ids:
        """How many hold each of `features`; 0 for one that is not counted here."""
        at = np.searchsorted(self.features, features).clip(max=len(self.features) - 1)
        return np.where(self.features[at] == features, self.counts[at], 0)

    def overlaps(self) -> tuple[Matrix, Matrix]:
        """For each two students, the cosine of their weighted features, and their rare ones."""
        size, ring = len(self.students), largest_ring(self.class_size)
        counts = np.repeat(self.counts, self.counts)
        weights = np.log((self.class_size + 1) / counts)
        is_common = (counts > ring) | (counts == self.class_size)

        # Common features are few, so they fit a dense table. Rare ones each touch few pairs.
        _, columns = np.unique(
            np.repeat(self.features, self.counts)[is_common], return_inverse=True
        )
        table = np.zeros((size, columns.max(initial=0) + 1), np.float32)
        table[self.rows[is_common], columns] = np.sqrt(weights[is_common])
        shared, rare = table @ table.T, np.zeros((size, size), np.float32)
        for count in np.unique(counts[~is_common & (counts > 1)]):
            groups = self.rows[counts == count].reshape(-1, count)
            pairs = (groups[:, :, None] * size + groups[:, None, :]).ravel()
            np.add.at(shared.ravel(), pairs, np.float32(math.log((self.class_size + 1) / count)))
            np.add.at(rare.ravel(), pairs, np.float32(1 - ((count - 2) / (ring - 1)) ** 2))
        lengths = np.sqrt(np.bincount(self.rows, weights), dtype=np.float32)
        return shared / lengths / lengths[:, None], rare

    def sizes(self) -> Matrix:
        """How many features each student has."""
        return np.bincount(self.rows).astype(np.float32)


Index = dict[Part, dict[View, Holders]]


def index_class(works: Sequence[Work]) -> Index:
    """Index every part. A habit counts once: each feature belongs to the part with most of it."""
    held: dict[View, dict[Part, dict[int, Ids]]] = defaultdict(lambda: defaultdict(dict))
    for student, work in enumerate(works):
        for part, answer in work.items():
            for view, table in answer.features.items():
                held[view][part][student] = np.fromiter(set(table[:, 0].tolist()), np.int64)
    index: Index = defaultdict(dict)
    for view, parts in held.items():
        whole = {part: _holders(len(works), parts[part]) for part in sorted(parts)}
        for (part, holders), keep in zip(whole.items(), _homes([*whole.values()]), strict=True):
            if (holders.counts[keep] > 1).any():
                index[part][view] = _only(holders, keep)
    return dict(index)


def _holders(class_size: int, held: dict[int, Ids]) -> Holders:
    every = np.concatenate(list(held.values()))
    rows = np.repeat(np.arange(len(held)), [len(own) for own in held.values()])
    features, counts = np.unique(every, return_counts=True)
    return Holders(class_size, np.array(list(held)), features, counts, rows[np.argsort(every)])


def _homes(parts: Sequence[Holders]) -> list[NDArray[np.bool_]]:
    """For each part, which of its features no other part has more holders of."""
    features = np.concatenate([part.features for part in parts])
    by_count = np.argsort(-np.concatenate([part.counts for part in parts]), kind="stable")
    is_home = np.zeros(len(features), bool)
    is_home[by_count[np.unique(features[by_count], return_index=True)[1]]] = True
    return np.split(is_home, np.cumsum([len(part.features) for part in parts[:-1]], dtype=int))


def _only(holders: Holders, keep: NDArray[np.bool_]) -> Holders:
    present, rows = np.unique(holders.rows[np.repeat(keep, holders.counts)], return_inverse=True)
    students = holders.students[present]
    return Holders(holders.class_size, students, holders.features[keep], holders.counts[keep], rows)
