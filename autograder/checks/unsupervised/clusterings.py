"""Cluster labels, however they are numbered."""

import functools
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from autograder.checks.core.differences import as_array, options, show
from autograder.checks.core.failure import Wrong
from autograder.checks.core.values import named, shape
from autograder.checks.data import rows
from autograder.checks.data.rows import Array
from autograder.checks.experiments.origins import origin_of
from autograder.checks.experiments.recomputing import Answer
from autograder.checks.experiments.slips import with_slip
from autograder.checks.metrics.reported import agrees, name_mix_up
from autograder.checks.unsupervised.scalings import scalings, which_table

# scikit-learn stops a little short of convergence, which leaves a few rows on a border.
_UNSETTLED = 0.01
_CLUSTERERS = "Means|Cluster|Mixture|DBSCAN|Birch"


def clusters(
    actual: Any,
    expected: Any,
    *,
    noise: Any = None,
    agreement: float = 1.0,
    name: str = "Your labels",
    mistakes: Mapping[str, Any] | None = None,
) -> None:
    """Check that `actual` groups the rows as the labels `expected` do, under any numbering.

    `agreement` is the share of rows that must agree. A `noise` label, such as DBSCAN's -1, can't be
    renumbered. `mistakes` maps a phrase to the labels that this mistake gives.
    """
    wanted = [np.ravel(labels) for labels in options(expected)]
    mine = _labels(actual, len(wanted[0]), name)

    def fits(labels: Any) -> bool:
        return _agreeing(mine, np.ravel(labels), noise) >= agreement * len(mine) - 1e-9

    if any(map(fits, wanted)):
        return
    count = len(mine) - _agreeing(mine, wanted[0], noise)
    wrong = _wrong_count(mine, len(set(wanted[0])), name) or Wrong(
        f"Under any numbering, {name} has {count} of {len(mine)} rows in the wrong cluster."
    )
    for label, mistaken in (mistakes or {}).items():
        if any(map(fits, options(mistaken))):
            raise named(label, wrong)
    raise wrong


def kmeans(
    actual: Any,
    X: Any,
    k: int,
    *,
    standardise: bool = False,
    name: str = "Your labels",
    mistakes: Mapping[str, Any] | None = None,
) -> None:
    """Check that `actual` labels the rows `X` with `k` clusters at which k-means comes to rest.

    Any start, and so any local optimum, passes. With `standardise`, distances are between
    standardised rows. `mistakes` maps a phrase to other rows that a student may have clustered.
    """
    table, others = scalings(X, standardise)
    _refuse_other_outputs(actual, table, k, name)
    labels = _labels(actual, len(table), name)
    allowed, strays = _UNSETTLED * len(table), _strays(labels, table)

    def is_right(result: Any) -> bool:
        found = _labels(result, len(table), name)
        return len(set(found)) == k and _strays(found, table) <= allowed

    if wrong := _wrong_count(labels, k, name):
        raise with_slip(wrong, name, actual, is_right) or wrong
    seen = _seen_mistake(name, X, standardise) if strays else ""
    if strays <= allowed and not seen:
        return
    wrong = Wrong(
        f"In {name}, {strays} of {len(table)} rows are nearer to the mean of another cluster than "
        "to that of their own, so k-means on these rows would not stop there.",
        "not k-means clusters",
    )
    for label, other in {**(mistakes or {}), **({} if seen else others)}.items():
        if _strays(labels, scalings(other, False)[0]) <= allowed:
            raise named(label, wrong)
    if seen:
        raise named(seen, wrong)
    if (np.diff(pd.factorize(labels)[0]) >= 0).all():
        said = "They come in one block for each cluster, as sorted labels or a table's classes do."
        raise Wrong(f"{wrong} {said}", wrong.mistake)
    advice = "If you wrote the loop yourself, repeat it until no row changes its cluster."
    raise with_slip(wrong, name, actual, is_right) or Wrong(f"{wrong} {advice}", wrong.mistake)


def _seen_mistake(name: str, X: Any, standardise: bool) -> str:
    """What is wrong with the one clustering that the labels came from, if the grader saw it."""
    fits = [fit for fit in origin_of(name, None).fits if re.search(_CLUSTERERS, fit.kind)]
    if len(fits) != 1:
        return ""
    if "KMeans" not in fits[0].kind:
        return f"these are the clusters of {fits[0].kind}, not of k-means"
    return "" if fits[0].is_pipeline else which_table(fits[0].X, X, standardise) or ""


def _refuse_other_outputs(actual: Any, table: Array, k: int, name: str) -> None:
    found = np.shape(as_array(actual))  # type: ignore[arg-type]
    outputs = {
        (k, table.shape[1]): "these are the centres, not the labels",
        (len(table), k): "these are the distances to the centres, not the labels",
    }
    if k > 1 and found in outputs:
        wrong = Wrong(f"{name} has shape {found}, but should have one label for each row.")
        raise Wrong(str(named(outputs[found], wrong)), "wrong shape")


def silhouette(
    actual: Any,
    labels: Any,
    X: Any,
    *,
    standardise: bool = False,
    digits: int | None = 2,
    computed: bool = True,
    name: str = "Your score",
) -> None:
    """Check that `actual` is the mean silhouette of the student's own `labels` on the rows `X`.

    If `X` is the notebook's own table, the grader changes it, and a `computed` score must follow.
    """
    shape(actual, (), name=name)
    number = float(rows.grid([actual], name).real.item())
    compare = functools.partial(_compare_silhouette, labels, X, standardise, digits, name)
    Answer(number, compare, name, (X,) if computed else None, "rows").check()


def _compare_silhouette(
    labels: Any, X: Any, standardise: bool, digits: int | None, name: str, number: float
) -> None:
    from sklearn import metrics

    table, others = scalings(X, standardise)
    codes = pd.factorize(_labels(labels, len(table), "The labels that this answer depends on"))[0]
    if not 1 < codes.max() + 1 < len(table):
        message = "A silhouette needs two clusters or more, and fewer clusters than rows."
        raise Wrong(message, "wrong number of clusters")
    expected = float(metrics.silhouette_score(table, codes))
    if agrees(number, expected, digits):
        return
    known = {label: metrics.silhouette_score(other, codes) for label, other in others.items()}
    known["this is the Davies-Bouldin index"] = metrics.davies_bouldin_score(table, codes)
    known["this is the Calinski-Harabasz index"] = metrics.calinski_harabasz_score(table, codes)
    known["this is the inertia"] = _distances(codes, table)[np.arange(len(codes)), codes].sum()
    message = f"{name} is {show(number)}, but the silhouette of your clusters is {show(expected)}."
    raise name_mix_up(Wrong(message), number, known.items())


def _labels(actual: Any, size: int, name: str) -> Array:
    labels = rows.column(actual, name)
    if labels.shape != (size,):
        message = (
            f"{name} has shape {labels.shape}, but should have one label for each of {size} rows."
        )
        raise Wrong(message, "wrong shape")
    if pd.isna(labels).any():
        raise Wrong(f"{name} has gaps: every row needs a label.", "not finite")
    return labels


def _wrong_count(labels: Array, k: int, name: str) -> Wrong | None:
    if (found := len(set(labels))) == k:
        return None
    said = f"{name} has {found} cluster{'s' * (found != 1)}, but should have {k}."
    return Wrong(said, "wrong number of clusters")


def _agreeing(mine: Array, theirs: Array, noise: Any) -> int:
    """How many rows agree under the best pairing of my clusters with theirs."""
    from scipy.optimize import linear_sum_assignment

    my_noise, their_noise = (labels.astype(object) == noise for labels in (mine, theirs))
    kept = ~my_noise & ~their_noise
    counts = pd.crosstab(mine[kept], theirs[kept]).to_numpy()
    paired = counts[linear_sum_assignment(counts, maximize=True)].sum()
    return int(paired + (my_noise & their_noise).sum())


def _distances(codes: Array, table: Array) -> Array:
    """The squared distance from each row to the mean of each cluster."""
    means = [table[codes == code].mean(axis=0) for code in range(codes.max() + 1)]
    return np.column_stack([((table - mean) ** 2).sum(axis=1) for mean in means])


def _strays(labels: Array, table: Array) -> int:
    codes = pd.factorize(labels)[0]
    distances = _distances(codes, table)
    return int((distances[np.arange(len(codes)), codes] > distances.min(axis=1) * 1.0001).sum())
