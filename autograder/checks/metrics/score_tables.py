"""A table that gives one score for each of several models."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from autograder.checks.core.differences import wrong_type
from autograder.checks.core.failure import Wrong
from autograder.checks.core.values import named, require, unnamed
from autograder.checks.metrics.formulas import Formula, lookup
from autograder.checks.metrics.reported import agrees, metric, outcomes, score


def scores(
    actual: Any,
    kind: str | Formula,
    models: Mapping[str, Any] | Iterable[str],
    *,
    name: str = "Your table",
    **options: Any,
) -> None:
    """Check that a dict, Series or frame holds this `kind` of score for each of the named `models`.

    The options are those of `checks.metric`. Without `test`, the names alone will do as `models`.
    """
    require(actual, name)
    labels = list(models)
    table = _by_label(actual, {_plain(label) for label in labels}, name)
    for label in labels:
        if _plain(label) not in table:
            raise Wrong(f"{name} has no score called {label!r}.", "a model is missing")
        model = models[label] if isinstance(models, Mapping) else None
        try:
            metric(table[_plain(label)], kind, model, name=f"{name}[{label!r}]", **options)
        except Wrong as wrong:
            if _are_under_other_names(table, kind, models, options):
                plain = Wrong(re.split(" It uses| Look at", str(unnamed(wrong)))[0])
                raise named("the scores are under the wrong names", plain) from None
            raise


def _are_under_other_names(
    table: dict[str, Any], kind: str | Formula, models: Any, options: Mapping[str, Any]
) -> bool:
    measure = lookup(kind, options.get("positive", 1))
    try:
        right = [score(measure, *outcomes(measure, models[key], options["test"])) for key in models]
        pairs = zip(sorted(map(float, table.values())), sorted(right), strict=True)
        in_place = (
            agrees(float(table[_plain(k)]), r, 2) for k, r in zip(models, right, strict=True)
        )
        return all(agrees(found, wanted, 2) for found, wanted in pairs) and not all(in_place)
    except (Wrong, KeyError, TypeError, ValueError):
        return False


def _plain(label: Any) -> str:
    return str(label).strip().casefold()


def _by_label(actual: Any, labels: set[str], name: str) -> dict[str, Any]:
    if isinstance(actual, pd.DataFrame):
        actual = _score_column(actual, labels, name)
    if not isinstance(actual, Mapping | pd.Series):
        raise wrong_type(actual, "a Series, a data frame or a dict", name)
    return {_plain(label): score for label, score in actual.items()}


def _score_column(frame: Any, labels: set[str], name: str) -> Any:
    """The frame's scores by model. The names may be its index, its header or a column."""
    if labels & set(map(_plain, frame.columns)):
        frame = frame.T
    for title, cells in frame.items():
        if labels & set(map(_plain, cells)):
            frame = frame.set_index(title)
            break
    if frame.shape[1] > 1:
        frame = frame.loc[:, ["test" in _plain(title) for title in frame.columns]]
    if frame.shape[1] != 1:
        raise Wrong(f"{name} should have just one column of scores.", "wrong shape")
    return frame.iloc[:, 0]
