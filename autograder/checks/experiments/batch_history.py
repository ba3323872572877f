"""In the student's process: what one estimator has been given by `partial_fit`."""

import copy
from dataclasses import dataclass, field
from typing import Any

from autograder.checks.experiments import tables

_MOST_BATCHES, _MOST_CELLS = 2000, 1_000_000


@dataclass
class BatchHistory:
    """Copies of the first batches since the estimator started afresh."""

    # Whether they are all that it has learnt from.
    is_complete: bool
    batches: list[tuple[Any, Any]] = field(default_factory=list)
    cells: int = 0

    def add(self, X: Any, y: Any, room: int) -> int:
        """Keep a batch if it fits into `room` cells, and return how many it took."""
        cells = (tables.size_of(X) or (0, getattr(X, "size", 0)))[1]
        try:
            if len(self.batches) < _MOST_BATCHES and cells <= min(room, _MOST_CELLS - self.cells):
                self.batches.append(copy.deepcopy((X, y)))
                self.cells += cells
                return int(cells)
        except Exception:  # The batch may be an object of any kind.
            pass
        self.is_complete = False
        return 0
