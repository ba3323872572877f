"""A search over settings, and the choice that a student reads from it."""

import functools
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from autograder.checks.core.differences import show
from autograder.checks.core.failure import Wrong
from autograder.checks.core.student_process import run_in_student_process
from autograder.checks.core.values import any_of, named, value
from autograder.checks.experiments import lab
from autograder.checks.experiments.origins import origin_of
from autograder.checks.experiments.recomputing import Answer
from autograder.checks.models import introspection
from autograder.checks.models import search_spaces as spaces
from autograder.checks.models.fitted import Rows, check_kind, check_rows, labelled, require_fitted
from autograder.checks.models.leaks import find_leak
from autograder.checks.models.predictors import as_input
from autograder.checks.models.scorers import check_scoring

OVERLAP = "the held-out parts are drawn at random and overlap, so they are not folds"


def search(
    actual: Any,
    kind: Any = None,
    grid: Mapping[str, Any] | None = None,
    *,
    train: Rows | None = None,
    test: Rows | None = None,
    folds: int | None = None,
    scoring: str | None = None,
    randomised: bool | None = None,
    n_iter: int | Callable[[int], bool] | None = None,
    varies: str | Iterable[str] = (),
    name: str = "Your search",
) -> None:
    """Check that `actual` cross-validated a `kind` over just this `grid`, on `train=(X, y)` alone.

    `kind`, `train` and `test` are as in `checks.model`. The grid's keys need no pipeline prefix.
    A `randomised` search must draw from the grid's lists and distributions. `n_iter` is the number
    of candidates, or a predicate. `varies` names settings to search, whatever else is searched.
    """
    if lab.is_rerun() and train and test:
        lab.run(find_leak, actual, test, train, name)
    if lab.is_rerun():
        return
    _require_search(actual, name)
    if kind is not None:
        check_kind(getattr(actual, "best_estimator_", actual.estimator), kind, f"{name}'s model")
    _check_space(actual, grid, randomised, name)
    if varies:
        spaces.check_varies(actual, [varies] if isinstance(varies, str) else varies, name)
    if n_iter is not None:
        _check_count(actual, n_iter, name)
    if folds is not None and actual.n_splits_ != folds:
        message = f"{name} uses {actual.n_splits_} folds, but should use {folds}."
        raise Wrong(message, "wrong number of folds")
    if folds is not None and run_in_student_process(_holds_a_row_out_twice, actual):
        raise named(OVERLAP, Wrong(f"{name} should hold each row out just once."))
    if scoring is not None:
        check_scoring(actual, scoring, name)
    if train is None:
        return
    if not hasattr(actual, "best_estimator_"):
        _check_fold_scores(actual, train, name)
        return
    try:
        check_rows(actual, train, test, name)
    except Wrong as wrong:
        if "the test rows" in wrong.mistake:
            message = f"{wrong} Settings chosen with the test rows make the test score too hopeful."
            raise Wrong(message, "tuning saw the test rows") from None
        raise


def best(
    actual: Any,
    searched: Any,
    setting: str,
    *,
    train: Rows | None = None,
    name: str = "Your choice",
) -> None:
    """Check that `actual` is the `setting` that won the student's own search, or tied for it.

    With `train=(X, y)`, the grader changes those rows, and it must follow the new winner.
    """
    compare = functools.partial(_compare_with_winners, searched, setting, name)
    Answer(actual, compare, name, train, "training rows").check()


def _compare_with_winners(searched: Any, setting: str, name: str, actual: Any) -> None:
    _require_search(searched, "The search that this answer depends on")
    results = searched.cv_results_
    key = "mean_test_score" if "mean_test_score" in results else f"mean_test_{searched.refit}"
    tried = [spaces.unprefixed(params).get(setting) for params in results["params"]]
    if key not in results or all(option is None for option in tried):
        raise Wrong(f"Your search does not choose {setting}.", "wrong grid")
    scores, index = np.nan_to_num(results[key], nan=-np.inf), int(searched.best_index_)
    winners = [tried[i] for i in (index, *np.flatnonzero(abs(scores - scores[index]) < 1e-12))]
    mistakes: dict[str, Any] = {
        "this is the winner's position in the grid, not its value": index,
        "this is the best score, not the setting that gave it": scores[index],
        "these are all the winning settings: take the one that is asked for": lambda got: (
            dict(got) == searched.best_params_
        ),
        "this is the setting with the worst score": tried[int(scores.argmin())],
    }
    if "mean_train_score" in results:
        label = "this is the setting with the best score on the rows that it was fitted on"
        mistakes[label] = tried[int(np.argmax(results["mean_train_score"]))]
    unsearched = introspection.settings(searched.estimator, [setting])
    if setting in unsearched:
        mistakes["this is the setting of the model that was given to the search"] = unsearched[
            setting
        ]
    try:
        value(actual, any_of(*winners), name=name, mistakes=mistakes)
    except Wrong as wrong:
        # A small whole number is easily one of those by chance, if it has nothing from the search.
        origin = origin_of(name, actual, searched)
        if origin.fits and not origin.uses_the_model:
            said = Wrong(f"{name} is {show(actual)}, which is not the winner of your search.")
            raise named(
                "it was chosen by fitting other models, and not by the search", said
            ) from wrong
        raise


def _holds_a_row_out_twice(actual: Any) -> bool:
    from sklearn.model_selection import BaseShuffleSplit

    return isinstance(getattr(actual, "cv", None), BaseShuffleSplit)


def _require_search(actual: Any, name: str) -> None:
    require_fitted(actual, name)
    if not hasattr(actual, "cv_results_"):
        message = f"{name} should be the fitted search itself, not a {actual.__class__.__name__}."
        raise Wrong(message, "not a search")


def _check_space(
    actual: Any, grid: Mapping[str, Any] | None, randomised: bool | None, name: str
) -> None:
    if any(hasattr(values, "rvs") for values in (grid or {}).values()):
        randomised = True
    if randomised not in (None, spaces.is_randomised(actual)):
        does = "draw its candidates at random" if randomised else "try every point of a grid"
        raise Wrong(f"{name} should {does}.", "wrong kind of search")
    if grid is not None and randomised:
        spaces.check_distributions(actual, grid, name)
    elif grid is not None:
        spaces.check_grid(actual.cv_results_["params"], grid, name)


def _check_count(actual: Any, n_iter: int | Callable[[int], bool], name: str) -> None:
    count = len(actual.cv_results_["params"])
    if not (n_iter(count) if callable(n_iter) else count == n_iter):
        right = "which the question does not allow" if callable(n_iter) else f"not {n_iter}"
        tried = f"{count} candidate{'s' * (count != 1)}"
        raise Wrong(f"{name} tried {tried}, {right}.", "wrong number of candidates")


def _check_fold_scores(actual: Any, train: Rows, name: str) -> None:
    """Check the rows by running the winner's folds again, since refit=False keeps no model."""
    X, y = labelled(train, "training")
    kept, first, second = run_in_student_process(_fold_scores, actual, as_input(actual, X), y)
    if np.allclose(first, second) and not np.allclose(kept, first):
        message = f"{name} was not run on just your training rows."
        raise Wrong(message, "not fitted on the training rows")
    if not np.allclose(first, second):
        raise Wrong(
            f"{name} keeps no model and can't be repeated, so nothing shows which rows it saw. "
            "Leave refit=True, or set random_state.",
            "the search can't be repeated",
        )


def _fold_scores(actual: Any, X: Any, y: Any) -> list[Any]:
    from sklearn.base import clone
    from sklearn.model_selection import cross_val_score

    folds = range(actual.n_splits_)
    try:
        kept = [actual.cv_results_[f"split{i}_test_score"][actual.best_index_] for i in folds]
        winner = clone(actual.estimator).set_params(**actual.best_params_)
        with warnings.catch_warnings(action="ignore"):
            runs = [
                cross_val_score(winner, X, y, cv=actual.cv, scoring=actual.scoring) for _ in "12"
            ]
    except Exception:  # Its folds need more than the rows: groups, say.
        return [0, 0, 1]
    return [kept, *runs]
