"""Principal components, each with either sign."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from autograder.checks.core.failure import Wrong
from autograder.checks.core.values import named, require, shape
from autograder.checks.data import rows
from autograder.checks.data.rows import Array
from autograder.checks.unsupervised.scalings import scalings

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
    raise wrong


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
