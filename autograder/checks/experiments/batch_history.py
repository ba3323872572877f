"""In the student's process: what one estimator has been given by `partial_fit`."""

import contextlib
import copy
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from autograder.checks.experiments import tables

# For each notebook cell: how many batches, and how many values in them.
_MOST_BATCHES, _MOST_VALUES = 2000, 1_000_000


class Batch(NamedTuple):
    X: Any
    y: Any
    # The ordinal of the notebook cell that gave it.
    cell: int


@dataclass
class BatchHistory:
    """Copies of each cell's first batches, since the estimator started afresh."""

    # The number of the notebook's call of `fit` with which it started.
    first_call: int
    # Whether the batches are all that it has learnt from.
    is_complete: bool
    batches: list[Batch] = field(default_factory=list)
    _counts: Counter[int] = field(default_factory=Counter)
    _values: Counter[int] = field(default_factory=Counter)

    def add(self, batch: Batch, room: int) -> int:
        """Keep a batch if it fits into `room` values, and return how many it took."""
        with contextlib.suppress(Exception):  # The batch may be an object of any kind.
            size = int((tables.size_of(batch.X) or (0, getattr(batch.X, "size", 0)))[1])
            room = min(room, _MOST_VALUES - self._values[batch.cell])
            if self._counts[batch.cell] < _MOST_BATCHES and size <= room:
                self.batches.append(copy.deepcopy(batch))
                self._counts[batch.cell] += 1
                self._values[batch.cell] += size
                return size
        self.is_complete = False
        return 0


def has_learnt(estimator: Any) -> bool:
    return any(key.endswith("_") for key in getattr(estimator, "__dict__", ()))


def comparable(*groups: Sequence[Any]) -> list[tables.Table]:
    """Each group of tables as one, so that equal rows have equal keys, be they sparse or dense."""
    if not any(hasattr(each, "tocsr") for group in groups for each in group):
        cells = ([tables.read(each).cells for each in group] for group in groups)
        return [tables.Table(np.concatenate(each)) for each in cells]
    from scipy.sparse import csr_matrix, vstack

    wholes = (vstack([csr_matrix(each, dtype=np.float32) for each in group]) for group in groups)
    return [tables.read(whole.tocsr().sorted_indices()) for whole in wholes]
