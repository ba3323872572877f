"""Names a wrong result by what it was computed from: another model, other rows or other labels."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from autograder.checks.core.differences import as_array
from autograder.checks.core.failure import Wrong
from autograder.checks.core.values import close, named
from autograder.checks.data import row_sets, rows
from autograder.checks.experiments.origins import Origin, origin_of
from autograder.checks.models.fitted import Rows
from autograder.checks.models.predictors import LocalModel, Predictor, predict
from autograder.checks.models.thresholds import Thresholded

# Whether a model gives the student's result on these rows and labels.
Gives = Callable[[Any, Rows], bool]

SEARCH_SCORE = "this is the search's best score over the folds of the training rows"
ANOTHER_MODEL = "it comes from another model"
_WHERE = {
    row_sets.TRAINING: "the training set",
    row_sets.TEST: "the right values in another order",
}


@dataclass(frozen=True)
class Sources:
    """A result, and the model and rows that it should come from. `test` may lack labels.

    Only what the student's own statements use is tried, so that nothing is named by chance.
    """

    name: str
    value: Any
    # Such as "accuracy".
    title: str
    model: Any
    test: Rows
    train: Rows | None

    @property
    def own_model(self) -> Any:
        """The notebook's object, if the model is one."""
        model = self.model.model if isinstance(self.model, Thresholded) else self.model
        return None if isinstance(model, LocalModel) else model

    @cached_property
    def origin(self) -> Origin:
        return origin_of(self.name, self.value, self.own_model, (*self.test, *self._train))

    @property
    def _train(self) -> Rows:
        own = (self.model.X, self.model.y) if isinstance(self.model, Predictor) else (None, None)
        return self.train or own

    def reproduced(self, wrong: Wrong, gives: Gives) -> Wrong | None:
        """The failure, if some other use of what the student used gives their result."""
        for label, sentence, model, pair in self._mix_ups():
            with contextlib.suppress(Wrong, TypeError, ValueError, IndexError):
                if gives(model, pair):
                    return named(label, Wrong(f"{wrong} {sentence}".rstrip()))
        return None

    def misplaced(self, wrong: Wrong) -> Wrong | None:
        """The failure, if the student's statements use something that has no place in them."""
        for fit in self.origin.fits if self.train else ():
            if (found := self._rows(fit.X)) in row_sets.WITH_TEST_ROWS:
                return named(f"it comes from a model that was fitted on {found}", wrong)
        if "best_score_" in self.origin.words and "predict" not in self.origin.words:
            return named(SEARCH_SCORE, wrong)
        if any(word.startswith("cross_val") for word in self.origin.words):
            return named("it comes from cross-validation, not from the fitted model", wrong)
        if self.origin.other_models and not self.origin.uses_the_model:
            said = f"{wrong} It uses `{next(iter(self.origin.other_models))}`."
            return named(ANOTHER_MODEL, Wrong(said))
        if self.origin.fits and not self.origin.uses_the_model:
            return named("it comes from a new model, not from the one that was asked about", wrong)
        is_function = isinstance(self.model, Predictor)
        for variable, table in self.origin.tables.items():
            is_training = any(close(table, part) for part in self._train if part is not None)
            # Without the model, the training rows may have served to fit one by hand.
            is_misused = is_training and not is_function and self.origin.uses_the_model
            if self._rows(table) == row_sets.ALL or is_misused:
                what = "the training set" if is_training else row_sets.ALL
                return named(f"it is computed with {what}", Wrong(f"{wrong} It uses `{variable}`."))
        return None

    def _rows(self, table: Any) -> str:
        return row_sets.which_rows(table, self.test[0], self._train[0])

    def _mix_ups(self) -> Iterator[tuple[str, str, Any, Rows]]:
        """A label, a sentence, and the model and rows that this mistake would use."""
        title, (X_test, y_test) = self.title, self.test
        for variable, model in self.origin.other_models.items():
            yield f"this is the {title} of another model", self._about(variable), model, self.test
        for variable, pair in self._pairs():
            found = self._rows(pair[0]) or "other rows"
            # Any rows score perfectly against their own predictions.
            if not close(pair[0], X_test) and (found in _WHERE or not self._are_predictions(pair)):
                where = _WHERE.get(found, found)
                yield f"this is the {title} on {where}", f"It uses `{variable}`.", self.model, pair
            if isinstance(self.model, Predictor) and pair[1] is not None:
                other = replace(self.model, X=np.asarray(pair[0]), y=np.ravel(pair[1]))
                label = f"the function is given {found} to learn from"
                yield label, f"It uses `{variable}`.", other, self.test
        if y_test is None or not self.origin.is_known:
            return
        with contextlib.suppress(Wrong):
            own = X_test, predict(self.model, X_test)
            if not any(close(table, y_test) for table in self.origin.tables.values()):
                label = "the predictions are compared with predictions, not with the true labels"
                yield from [(label, "", self.model, own)] * self.origin.uses_the_model
            for variable, labels in self._labels(len(own[1])):
                label = "the predictions are not compared with their own rows' labels"
                if not (close(labels, own[1]) or close(labels, y_test)):
                    yield label, f"It uses `{variable}`.", self.model, (X_test, labels)

    def _are_predictions(self, pair: Rows) -> bool:
        with contextlib.suppress(Wrong):
            return pair[1] is not None and close(pair[1], predict(self.model, pair[0]))
        return False

    def _about(self, variable: str) -> str:
        seen = {self._rows(fit.X) for fit in self.origin.fits}
        is_leak = self.train and len(self.origin.other_models) == len(seen) == 1
        leak = is_leak and next((each for each in seen if each in row_sets.WITH_TEST_ROWS), "")
        return f"It uses `{variable}`{f', which was fitted on {leak}' if leak else ''}."

    def _pairs(self) -> Iterator[tuple[str, Rows]]:
        for variable, table in self.origin.tables.items():
            if _shape(table)[1:] == _shape(self.test[0])[1:]:
                labels = [each for _, each in self._labels(rows.count(table, variable))]
                yield from ((variable, (table, each)) for each in labels or [None])

    def _labels(self, count: int) -> Iterator[tuple[str, Any]]:
        for variable, table in self.origin.tables.items():
            if _shape(table) in ((count,), (count, 1)):
                yield variable, table


def _shape(table: Any) -> tuple[int, ...]:
    return tuple(getattr(table, "shape", None) or getattr(as_array(table), "shape", ()))
