"""The changes that an experiment can make to one test set, and whether a run took one as meant."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from autograder.checks.data.rows import Array
from autograder.checks.experiments import lab, tables
from autograder.checks.experiments.changes import MOST_CATEGORIES, Change
from autograder.checks.experiments.locating import locate

# `(X, y)`, or `(X,)` where there are no labels.
Rows = tuple[Any, ...]


@dataclass(frozen=True)
class Split:
    """A student's split as the first run left it, and where its test rows come from."""

    located: Change
    covered: Array
    # Whether no table was too large to be looked through for copies of the test rows.
    is_complete: bool
    test: list[Array]
    train: list[Array]

    @classmethod
    def of(cls, test: Rows, train: Rows | None) -> "Split | None":
        known = lab.current.located if lab.current else {}
        found = lab.ask_watcher(locate, test[0], test[1] if len(test) > 1 else None, list(known))
        if found is None:
            return None
        key, located, is_complete = found
        change, covered = known.setdefault(key, located)
        return cls(
            Change.from_json(change), np.array(covered), is_complete, keys(test), keys(train)
        )

    @property
    def far(self) -> Change:
        return replace(self.located, features="far")

    @property
    def mixed(self) -> Change:
        return replace(self.located, features="near", labels=True)

    @property
    def numbers_only(self) -> Change:
        """For a split that moves under the others, as one stratified by a feature does."""
        return replace(self.located, features="near", categories=False)

    @property
    def after_the_split(self) -> Change:
        size = self.located.test_size
        own = {key: each for key, each in self.located.targets.items() if each.length == size}
        return replace(self.mixed, targets=own)

    @property
    def relabelled(self) -> Change | None:
        """Every row gets another class's label, where no class has over half of the rows."""
        classes = self.test[-1][self.covered]
        largest = np.unique(classes, return_counts=True)[1].max()
        if len(self.test) < 2 or 2 * largest > len(classes):
            return None
        by_class, order = np.argsort(classes, kind="stable"), np.empty(len(classes), int)
        order[by_class] = np.roll(by_class, largest)
        return replace(self.located, labels=True, label_order=order.tolist())

    def is_unchanged(self, test: Rows) -> bool:
        return all(map(np.array_equal, self.test, keys(test)))

    def easy(self, test: Rows) -> Change | None:
        """Every row becomes the most typical of its class, so that a model scores well on them.

        It is for a notebook that trains until its test score is good, or asserts that it is.
        """
        classes = self.test[-1][self.covered]
        if len(self.test) < 2 or len(np.unique(classes)) > MOST_CATEGORIES:
            return None
        numbers = np.nan_to_num(tables.sketch(test[0]).numbers[self.covered])
        easiest = np.zeros(len(classes), int)
        for own in (np.flatnonzero(classes == each) for each in np.unique(classes)):
            easiest[own] = own[np.square(numbers[own] - numbers[own].mean(0)).sum(1).argmin()]
        return replace(self.located, features="easy", easiest=easiest.tolist())

    def stayed(self, change: Change, test: Rows, train: Rows | None) -> bool:
        """Whether a changed run made the same split, and the change reached its test rows."""
        new_test, new_train = keys(test), keys(train)
        before, after = self.test + self.train, new_test + new_train
        if list(map(len, before)) != list(map(len, after)):
            return False
        if len(self.train) > 1 and not np.array_equal(self.train[1], new_train[1]):
            return False
        moved = False
        if len(self.test) > 1 and not np.array_equal(self.test[1], new_test[1]):
            expected, order = self.test[1].copy(), change.order_of_labels(len(self.covered))
            expected[self.covered] = expected[self.covered[order]]
            if not (moved := change.labels and np.array_equal(expected, new_test[1])):
                return False
        reached = (self.test[0] != new_test[0])[self.covered].mean()
        is_direct = all(each.length == change.test_size for each in change.targets.values())
        return bool(reached > 0.5 or (is_direct and (reached or moved)))


def keys(part: Rows | None) -> list[Array]:
    """A code for each row of each table."""
    return [tables.sketch(each).row_keys for each in part or () if each is not None]
