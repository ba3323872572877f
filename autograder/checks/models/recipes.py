"""The steps that some columns should go through, and the features that those steps make."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from autograder.checks.core.differences import show
from autograder.checks.core.failure import Wrong
from autograder.checks.data import rows
from autograder.checks.data.rows import Array
from autograder.checks.models.fitted import Rows


@dataclass(frozen=True)
class Recipe:
    """Columns, and unfitted transformers to apply to them in turn."""

    columns: list[Any]
    steps: list[Any]

    def __post_init__(self) -> None:
        if not isinstance(self.steps, list) or any(isinstance(s, type) for s in self.steps):
            raise TypeError(f"Steps are a list such as [StandardScaler()], not {self.steps!r}.")

    @property
    def fills_gaps(self) -> bool:
        return any(_kind(step).endswith("Imputer") for step in self.steps)

    def features(self, source: Rows, probe: Any) -> Array:
        """What the steps make of `probe`, once they are fitted on `source`."""
        from sklearn.base import clone

        seen, made = source[0][self.columns], probe[self.columns]
        try:
            with warnings.catch_warnings(action="ignore"):
                for step in map(clone, self.steps):
                    if _kind(step).endswith("Vectorizer") and np.ndim(seen) == 2:
                        seen, made = np.ravel(seen), np.ravel(made)
                    seen, made = step.fit_transform(seen, source[1]), step.transform(made)
            return rows.grid(made, "The result").astype(float)
        except (TypeError, ValueError) as error:
            message = f"Your rows can't be transformed: {show(str(error))}"
            raise Wrong(message, "wrong features") from None

    def find(
        self, found: Array, source: Rows, probe: Any, doubtful: bool = False
    ) -> set[int] | None:
        """Which of the `found` features are this recipe's; None unless all of those are there.

        A `doubtful` recipe is a guess at a mistake, and may not suit these rows at all.
        """
        try:
            wanted = self.features(source, probe)
        except Wrong:
            if doubtful:
                return None
            raise
        last = _kind(self.steps[-1]) if self.steps else ""
        if last == "OneHotEncoder":
            return self._find_indicators(found, source, probe)
        # pandas divides by N - 1 where scikit-learn divides by N. Both standardise.
        scales = (1, np.sqrt(1 - 1 / len(source[0])))[: 1 + (last == "StandardScaler")]
        places = (_places(found, wanted * scale) for scale in scales)
        return next((set(each) for each in places if len(each) == wanted.shape[1]), None)

    def _find_indicators(self, found: Array, source: Rows, probe: Any) -> set[int] | None:
        """Indicators may be rescaled, and one of each column's may be dropped: nothing is lost."""
        places: set[int] = set()
        for column in self.columns:
            wanted = replace(self, columns=[column]).features(source, probe)
            here = _places(_unit(found), _unit(wanted))
            if len(here) < max(1, wanted.shape[1] - 1):
                return None
            places.update(here)
        return places

    def by_column(self, source: Rows, probe: Any) -> list["Recipe"]:
        """A recipe for each column, unless the steps mix the columns as PCA does."""
        parts = [replace(self, columns=[column]) for column in self.columns]
        whole = self.features(source, probe)
        separate = all(part.find(whole, source, probe, doubtful=True) for part in parts)
        return parts if separate else [self]


def near_misses(recipe: Recipe) -> Iterator[tuple[str, Recipe]]:
    """The recipe with one step left out, or swapped for a relative, and what to call that."""
    for at, step in enumerate(recipe.steps):
        before, after = recipe.steps[:at], recipe.steps[at + 1 :]
        if _kind(step).endswith("Imputer"):
            yield "gaps are not filled", replace(recipe, steps=before + after)
        else:
            yield f"the {_kind(step)} step is missing", replace(recipe, steps=before + after)
        for label, other in _relatives(step):
            yield label, replace(recipe, steps=[*before, other, *after])


def _relatives(step: Any) -> Iterator[tuple[str, Any]]:
    from sklearn import preprocessing
    from sklearn.impute import SimpleImputer

    if _kind(step).endswith("Imputer"):
        fillers = {"mean": "the mean", "median": "the median", "constant": "a constant"}
        for strategy, filler in (fillers | {"most_frequent": "the commonest value"}).items():
            yield f"gaps are filled with {filler}", SimpleImputer(strategy=strategy)
    if _kind(step) == "StandardScaler":
        yield "the mean is not subtracted", preprocessing.StandardScaler(with_mean=False)
        yield "it is not divided by its deviation", preprocessing.StandardScaler(with_std=False)
        yield "numbers are one-hot encoded", preprocessing.OneHotEncoder(handle_unknown="ignore")
    scalers = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler")
    for family in (scalers, ("OneHotEncoder", "OrdinalEncoder")):
        for other in family if _kind(step) in family else ():
            if other != _kind(step):
                yield f"{other} is used in place of {_kind(step)}", getattr(preprocessing, other)()


def _kind(step: Any) -> str:
    return type(step).__name__


def _unit(table: Array) -> Array:
    """Each column, stretched to run from 0 to 1."""
    return np.asarray((table - table.min(axis=0)) / np.maximum(np.ptp(table, axis=0), 1e-12))


def _places(found: Array, wanted: Array) -> list[int]:
    """For each wanted column that is among the found ones, where it is."""
    free, places = np.ones(found.shape[1], dtype=bool), []
    totals, sizes = np.nansum(found, axis=0), np.nansum(abs(found), axis=0) + len(found)
    for column in wanted.T:
        # Totals rule most columns out, so that a wide table is not compared with itself in full.
        for at in np.flatnonzero(free & (abs(totals - np.nansum(column)) <= 1e-4 * sizes)):
            if np.allclose(found[:, at], column, rtol=1e-5, atol=1e-5, equal_nan=True):
                free[at] = False
                places.append(int(at))
                break
    return places
