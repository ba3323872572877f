"""Principal components, each with either sign."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from autograder.checks.core.differences import as_array
from autograder.checks.core.failure import Wrong
from autograder.checks.core.values import named, require, shape
from autograder.checks.data import rows
from autograder.checks.data.rows import Array
from autograder.checks.experiments.origins import origin_of
from autograder.checks.unsupervised.scalings import MORE_FEATURES, scalings, which_table

# As a share of a component's length. It allows for float32 and for a randomised solver.
_TOLERANCE = 1e-3


def components(
    actual: Any,
    X: Any,
    n: int,
    *,
    standardise: bool = False,
    directions: bool = False,
    name: str = "Your components",
    mistakes: Mapping[str, Any] | None = None,
) -> None:
    """Check that `actual` is the rows `X` projected on their first `n` principal components.

    Each column may have either sign. With `directions`, `actual` is the components themselves, one
    to a row, as in `PCA.components_`. `mistakes` maps a phrase to what that mistake gives.
    """
    table, others = scalings(X, standardise)
    if not 0 < n <= min(table.shape):
        raise ValueError(f"Rows of shape {table.shape} don't have {n} principal components.")

    def of(data: Array, chosen: slice = slice(n), centre: bool = True) -> Array:
        """The answer for these rows, with a column for each component."""
        data = data - data.mean(axis=0) * centre
        axes = np.linalg.svd(data, full_matrices=False)[2][chosen].T
        return axes if directions else data @ axes

    expected = of(table)
    if not directions:
        _refuse_other_outputs(actual, table, n, name)
    mine = _read(actual, expected.T.shape if directions else expected.shape, directions, name)
    # pandas divides by N - 1 where scikit-learn divides by N. Both standardise.
    scales = (1, np.sqrt(1 - 1 / len(table)))[: 1 + (standardise and not directions)]
    if any(_agree(mine, expected * scale).all() for scale in scales):
        return
    first = _agree(mine, expected).argmin() + 1
    wrong = Wrong(f"Component {first} in {name} is not the right one, with either sign.")

    def known() -> Iterator[tuple[str, Any]]:
        for label, mistaken in (mistakes or {}).items():
            yield label, np.transpose(mistaken) if directions else np.asarray(mistaken)
        yield from ((label, of(other)) for label, other in others.items())
        yield "the components are in the wrong order", expected[:, ::-1]
        yield "these are the last components, not the first", of(table, slice(-n, None))
        yield "these are the last components, not the first", of(table, slice(None, -n - 1, -1))
        yield "the features were not centred", of(table, centre=False)
        if not directions:
            yield "the components are whitened", expected / expected.std(axis=0, ddof=1)
            for raw in (of(other) for other in others.values() if standardise):
                for ddof in (0, 1):
                    label = "the components were standardised, in place of the features"
                    yield label, raw / raw.std(axis=0, ddof=ddof)
            yield "these are the first features, not components", table[:, :n]

    for label, mistaken in known():
        if any(_agree(mine, mistaken * scale).all() for scale in scales):
            raise named(label, wrong)
    label = "" if directions else _how_it_was_projected(mine, X, table, expected)
    label = label or _other_input(name, X, standardise)
    raise named(label, wrong) if label else wrong


def _other_input(name: str, X: Any, standardise: bool) -> str:
    """What is wrong with the table that was decomposed, if the grader saw it."""
    origin = origin_of(name, None)
    for fit in reversed(origin.fits):
        if fit.kind in ("PCA", "TruncatedSVD") and not fit.is_pipeline:
            return which_table(fit.X, X, standardise) or ""
    found = [which_table(table, X, standardise) for table in origin.tables.values()]
    return MORE_FEATURES if MORE_FEATURES in found and "" not in found else ""


def _how_it_was_projected(mine: Array, X: Any, table: Array, expected: Array) -> str:
    """The mistake, as shown by the weights that give these columns from the right table."""
    centred, n = table - table.mean(axis=0), mine.shape[1]
    moved = mine - mine.mean(axis=0)
    weights = np.linalg.lstsq(centred, moved, rcond=None)[0]
    if not _agree(centred @ weights, moved).all():
        is_shuffled = _agree(np.sort(abs(mine), axis=0), np.sort(abs(expected), axis=0)).all()
        return "the rows are in another order" if is_shuffled else ""
    if not (lengths := np.linalg.norm(weights, axis=0)).all():
        return ""
    units, axes = weights / lengths, np.linalg.svd(centred, full_matrices=False)[2].T
    overlaps = abs(axes.T @ units)
    if (overlaps.max(axis=0) > 1 - 1e-6).all():
        if (found := overlaps.argmax(axis=0).tolist()) != list(range(n)):
            return "these are other components than the first, which have the most variance"
        is_scaled = not np.allclose(lengths[found], 1, atol=0.01)
        return "the components are rescaled" if is_scaled else "the features were not centred"
    spread = scalings(X, False)[0].std(axis=0)[:, None]
    raw = weights / np.where(spread > 0, spread, 1)
    if _agree(raw, axes[:, :n]).all():
        return "the directions are right, but the rows projected on them were not standardised"
    # In a row of the matrix, each entry has the sign and the place of another eigenvector.
    sizes = np.sort(abs(axes), axis=1)
    if axes.shape[0] == axes.shape[1] and all(
        np.isclose(sizes, np.sort(abs(unit)), atol=1e-3).all(axis=1).any() for unit in units.T
    ):
        return "the matrix of directions is transposed: its rows are taken for its columns"
    if (abs(units) < 1e-6).all(axis=1).any():
        return "a feature is left out"
    unscaled = scalings(X, False)[0]
    others = np.linalg.svd(unscaled - unscaled.mean(axis=0), full_matrices=False)[2][:n].T
    return (
        "the directions are those of the unscaled features" if _agree(units, others).all() else ""
    )


def _refuse_other_outputs(actual: Any, table: Array, n: int, name: str) -> None:
    found, (length, width) = np.shape(as_array(actual)), table.shape  # type: ignore[arg-type]
    outputs = {
        (n, width): "these are the directions, not the rows projected on them",
        (width, n): "these are the directions, not the rows projected on them",
        (n, length): "it is transposed",
        (length, width): "every component is kept",
    }
    if found != (length, n) and found in outputs:
        wrong = Wrong(f"{name} has shape {found}, but should have shape {(length, n)}.")
        raise Wrong(str(named(outputs[found], wrong)), "wrong shape")


def _read(actual: Any, expected: tuple[int, ...], directions: bool, name: str) -> Array:
    """The answer with a column for each component. A single one may be flat."""
    require(actual, name)
    table = rows.grid(actual, name)
    table = table.T if directions and expected[0] == 1 == table.shape[1] else table
    shape(table, expected, name=name)
    return (table.T if directions else table).real.astype(float)


def _agree(mine: Array, theirs: Array) -> Array:
    """Whether each column is the other's, or its negative."""
    gaps = np.minimum(*(np.linalg.norm(mine - sign * theirs, axis=0) for sign in (1, -1)))
    lengths = np.linalg.norm(theirs, axis=0)
    return np.asarray(gaps <= _TOLERANCE * lengths + 1e-9 * lengths.max())
