"""Name the mistake in a k-NN function: the one that accounts for all of its answers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from autograder.checks.algorithms.neighbor_problems import Problem, winners

# The answers that a function with this mistake could give.
Mistake = Callable[[Problem], Iterable[Any]]


def diagnose(
    batch: Sequence[Problem], answers: list[Any], extra: Mapping[str, Callable[..., Any]]
) -> str:
    """The mistake's phrase, or "". `extra` holds an instructor's own mistaken functions."""
    known = {label: _as_mistake(mistaken) for label, mistaken in extra.items()} | _MISTAKES
    return next((label for label in known if _explains(known[label], batch, answers)), "")


def _explains(mistake: Mistake, batch: Sequence[Problem], answers: list[Any]) -> bool:
    pairs = zip(batch, answers, strict=True)
    try:
        return all(answer in mistake(p) for p, answer in pairs if not p.by_default)
    except (ArithmeticError, LookupError, TypeError, ValueError):  # Text labels have no mean.
        return False


def _as_mistake(mistaken: Callable[..., Any]) -> Mistake:
    return lambda p: [mistaken(p.X.copy(), p.y.copy(), p.query.copy(), p.k)]


def _with_k(choose: Callable[[Problem], int]) -> Mistake:
    return lambda p: winners(p.distances, p.y, min(max(choose(p), 1), len(p.y)))


def _with_distance(of_gaps: Callable[[Any], Any]) -> Mistake:
    return lambda p: winners(of_gaps(p.X - p.query), p.y, p.k)


def _from_nearest(decide: Callable[[Any, Any], Iterable[Any]]) -> Mistake:
    """A faulty vote among the right neighbours. Where they are in doubt, it rules nothing out."""

    def mistake(p: Problem) -> Any:
        order = np.argsort(p.distances)
        if np.isclose(*p.distances[order[p.k - 1 : p.k + 1]]):
            return range(1000)
        return decide(p.y[order[: p.k]], p.distances[order[: p.k]])

    return mistake


def _weighted(y: Any, distances: Any) -> Any:
    totals = {label: sum(1 / (distances[y == label] + 1e-12)) for label in y}
    return [label for label, total in totals.items() if total >= 0.99 * max(totals.values())]


def _keyed_by_distance(p: Problem) -> Any:
    """A dict from distance to label keeps only the last row at each distance."""
    kept = dict(zip(p.distances, p.y, strict=True))
    return winners(np.array(list(kept)), np.array(list(kept.values())), min(p.k, len(kept)))


def _found_by_distance(p: Problem) -> Any:
    """`list.index` finds the first row at each distance, again and again."""
    first = (p.distances[:, None] == p.distances).argmax(axis=1)
    return winners(p.distances, p.y[first], p.k)


def _tally(y: Any) -> Any:
    return np.unique(y, return_counts=True)[1]


_MISTAKES: dict[str, Mistake] = {
    "k is ignored, and only the nearest row votes": _with_k(lambda p: 1),
    "k is ignored, and three rows always vote": _with_k(lambda p: 3),
    "k is ignored, and five rows always vote": _with_k(lambda p: 5),
    "k is ignored, and every row votes": _with_k(lambda p: len(p.y)),
    "k + 1 rows vote": _with_k(lambda p: p.k + 1),
    "k - 1 rows vote": _with_k(lambda p: p.k - 1),
    "the nearest row is skipped": lambda p: {
        label
        for row in np.flatnonzero(np.isclose(p.distances, p.distances.min()))
        for label in winners(np.delete(p.distances, row), np.delete(p.y, row), p.k)
    },
    "the farthest rows vote, not the nearest": lambda p: winners(-p.distances, p.y, p.k),
    "this is Manhattan distance, not Euclidean": _with_distance(lambda g: abs(g).sum(axis=1)),
    "the distance is the largest gap, not Euclidean": _with_distance(lambda g: abs(g).max(axis=1)),
    "the gaps are summed before they are squared": _with_distance(lambda g: abs(g.sum(axis=1))),
    "the gaps are not squared": _with_distance(lambda g: g.sum(axis=1)),
    **{
        f"only the first {word} used": _with_distance(lambda g, d=d: (g[:, :d] ** 2).sum(axis=1))  # type: ignore[misc]
        for d, word in ((1, "feature is"), (2, "two features are"), (4, "four features are"))
    },
    "the labels are averaged, not counted": _from_nearest(
        lambda y, _: [y.mean(), round(y.mean()), int(y.mean())]
    ),
    "this is the median label, not the most common": _from_nearest(
        lambda y, _: [np.median(y), int(np.median(y))]
    ),
    "this is the largest label, not the most common": _from_nearest(lambda y, _: [y.max()]),
    "this is the k-th neighbour's label, with no vote": _from_nearest(
        lambda y, distances: y[np.isclose(distances, distances[-1])]
    ),
    "this is the number of votes, not the label": _from_nearest(lambda y, _: [_tally(y).max()]),
    "this is the winner's position in the tally, not its label": _from_nearest(
        lambda y, _: np.flatnonzero(_tally(y) == _tally(y).max())
    ),
    "this is the winner's position among the classes, not its label": lambda p: np.searchsorted(
        np.unique(p.y), list(p.answers)
    ),
    "the least common label wins": _from_nearest(
        lambda y, _: np.unique(y)[_tally(y) == _tally(y).min()]
    ),
    "votes are weighted by distance": _from_nearest(_weighted),
    "rows at the same distance replace each other, as keys of a dict do": _keyed_by_distance,
    "of rows at the same distance, the first is counted for them all": _found_by_distance,
    "only the classes 0 and 1 are handled": lambda p: p.answers if p.y.max() < 2 else (0, 1),
}
