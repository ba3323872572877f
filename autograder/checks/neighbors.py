"""A k-nearest-neighbours function written from scratch."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from . import bans
from .boundary import beside
from .failure import Wrong
from .neighbor_problems import Problem, problems, winners
from .predictors import caller, one_label, require_function
from .values import named

READY_MADE = (
    "sklearn.neighbors",
    "sklearn.metrics.pairwise_distances_argmin",
    "sklearn.metrics.pairwise_distances_argmin_min",
    "scipy.spatial.KDTree",
    "scipy.spatial.cKDTree",
    "scipy.cluster.vq",
    "annoy",
    "faiss",
    "hnswlib",
    "pynndescent",
)
Mistake = Callable[[Problem], Iterable[Any]]


def knn(
    function: Any,
    *,
    default_k: int | None = None,
    labels: Sequence[Any] = (0, 1, 2, 3, 4, 7, 12),
    banned: bans.Names = READY_MADE,
    seed: int = 0,
    name: str = "Your function",
    mistakes: Mapping[str, Callable[..., Any]] | None = None,
) -> None:
    """Check `function(X_train, y_train, x_new, k)`: a majority vote, by Euclidean distance.

    It is called on generated problems whose classes come from `labels`, and every valid way to
    break a tie passes. `mistakes` maps a phrase to a function that makes that mistake.
    """
    require_function(function, name)
    if len(set(labels)) < 2:
        raise ValueError("checks.knn needs at least two labels.")
    batch = problems(seed, default_k, tuple(labels))
    returned, changed, used = beside(_run, function, _calls(batch), bans.dotted(banned))
    bans.refuse(used, name)
    answers = [one_label(label, name) for label in returned]
    if len(answers) != len(batch):
        raise Wrong(f"{name} did not answer every problem.")
    failed = [
        (p, answer) for p, answer in zip(batch, answers, strict=True) if answer not in p.answers
    ]
    if failed:
        wrong = _example(*_shrink(function, *failed[0], name), name)
        if all(problem.by_default for problem, _ in failed):
            raise named(f"k does not default to {default_k}", wrong)
        own = {label: _as_mistake(mistaken) for label, mistaken in (mistakes or {}).items()}
        for label, mistake in (own | _MISTAKES).items():
            if _explains(mistake, batch, answers):
                raise named(label, wrong)
        raise wrong
    if changed:
        raise Wrong(
            f"{name} changes the arrays that it is given, which spoils them for the next call.",
            "changes its arguments",
        )


def _calls(batch: Iterable[Problem]) -> list[Any]:
    return [(p.X, p.y, p.query, {} if p.by_default else {"k": p.k}) for p in batch]


def _run(
    function: Any, calls: list[Any], banned: tuple[str, ...]
) -> tuple[list[Any], bool, list[str]]:
    call, returned, changed = caller(function), [], False
    # Watching slows every call, so only a sample from small to large is watched.
    with bans.watch(banned) as used:
        for *arrays, options in [
            *calls[:: len(calls) // 4 + 1],
            max(calls, key=lambda c: c[0].size),
        ]:
            call(*(array.copy() for array in arrays), options)
            if used:
                return [], False, used
    for *arrays, options in calls:
        copies = [array.copy() for array in arrays]
        returned.append(call(*copies, options))
        changed = changed or any(
            a.tobytes() != b.tobytes() for a, b in zip(arrays, copies, strict=True)
        )
    return returned, changed, used


def _shrink(function: Any, problem: Problem, answer: Any, name: str) -> tuple[Problem, Any]:
    while simpler := problem.smaller():
        try:
            returned = beside(_run, function, _calls(simpler), ())[0]
            tried = [
                (p, one_label(label, name)) for p, label in zip(simpler, returned, strict=True)
            ]
        except Exception:  # The failure in hand is still a true one.
            break
        failing = [(p, label) for p, label in tried if label not in p.answers]
        if not failing:
            break
        problem, answer = failing[0]
    return problem, answer


def _example(problem: Problem, answer: Any, name: str) -> Wrong:
    k = "k left out" if problem.by_default else f"k={problem.k}"
    given = f"{len(problem.y)} training rows of {problem.query.size} features"
    if problem.X.size <= 40:
        X, query = (np.round(array, 6).tolist() for array in (problem.X, problem.query))
        given = f"X_train={X}, y_train={problem.y.tolist()}, x_new={query}"
    right = " or ".join(map(str, sorted(problem.answers)))
    return Wrong(f"With {given} and {k}, {name} returns {answer}, but should return {right}.")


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
    "only the classes 0 and 1 are handled": lambda p: p.answers if p.y.max() < 2 else (0, 1),
}
