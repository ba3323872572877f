"""Small k-NN problems, and every answer that some way of breaking ties makes right."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from autograder.checks.data.rows import Array

# Distances this close may fall either way, as they do in float32 or with the square expanded.
_TIE = 1e-4


@dataclass(frozen=True, eq=False)
class Problem:
    """One k-NN query, with its training rows."""

    X: Array
    y: Array
    query: Array
    k: int
    # The call leaves k out.
    by_default: bool = False

    @functools.cached_property
    def distances(self) -> Array:
        return np.asarray(np.linalg.norm(self.X - self.query, axis=1))

    @functools.cached_property
    def answers(self) -> frozenset[Any]:
        return winners(self.distances, self.y, self.k)

    @property
    def call(self) -> tuple[Array, Array, Array, dict[str, int]]:
        """The arguments of the call, copied so that no two calls share one."""
        options = {} if self.by_default else {"k": self.k}
        return self.X.copy(), self.y.copy(), self.query.copy(), options

    def smaller(self) -> tuple["Problem", ...]:
        """Problems one step simpler than this one, the largest steps first."""
        n, d = self.X.shape
        near = np.sort(np.argsort(self.distances)[: self.k + 1])
        kept = [near, np.arange(n // 2), np.arange(n // 2, n)]
        kept += [np.delete(np.arange(n), row) for row in range(min(n, 16))]
        found = [replace(self, X=self.X[i], y=self.y[i]) for i in kept if self.k < len(i) < n]
        if not self.by_default:
            found += [replace(self, k=k) for k in range(1, min(self.k, 6))]
        for j in range(d if d > 1 else 0):
            found.append(replace(self, X=np.delete(self.X, j, 1), query=np.delete(self.query, j)))
        return tuple(found)


def winners(distances: Array, y: Array, k: int) -> frozenset[Any]:
    """The labels that can win the vote, over every way to break ties."""
    labels, codes = np.unique(y, return_inverse=True)
    order = np.argsort(distances, kind="stable")
    edge = distances[order[k - 1]]
    on_edge = abs(distances - edge) <= _TIE * abs(edge)
    sure = np.bincount(codes[(distances < edge) & ~on_edge], minlength=len(labels))
    tied = np.bincount(codes[on_edge], minlength=len(labels))
    places = k - sure.sum()
    # A label's best case: it fills all the open places it can, and no other label has to pass it.
    taken = np.minimum(tied, places)
    best = sure + taken
    room = np.minimum(tied, best[:, None] - sure)
    wins = (best >= sure.max()) & (room.sum(axis=1) >= places)
    # Every row tied with the k-th may vote too, and k may grow until the vote is settled.
    wins |= sure + tied == (sure + tied).max()
    votes = np.cumsum(np.eye(len(labels))[codes[order]], axis=0)[k - 1 :]
    settled = (votes == votes.max(axis=1, keepdims=True)).sum(axis=1) == 1
    if settled.any():
        wins[votes[settled.argmax()].argmax()] = True
    return frozenset(labels[wins].tolist())


@functools.lru_cache(maxsize=8)
def problems(seed: int, default_k: int | None, labels: tuple[Any, ...]) -> tuple[Problem, ...]:
    """The same problems for every student, smallest first."""
    rng = np.random.default_rng(seed)
    pool = np.array(labels)
    found = []
    for index in range(48):
        # Most candidates prove little: keep the one that most near misses would get wrong.
        candidates = [_draw(rng, index, pool) for _ in range(3)]
        found.append(max(candidates, key=_near_misses_caught))
    found += _edge_cases(pool)
    if default_k:
        found += _for_default(default_k, pool)
    return tuple(sorted(found, key=lambda problem: (problem.by_default, problem.X.size, problem.k)))


def _draw(rng: np.random.Generator, index: int, pool: Array) -> Problem:
    k = (1, 3, 5, 2, 3, 4, 7, 6, 9)[index % 9]
    n, d = k + int(rng.integers(2, 9)), (1, 2, 2, 3, 4, 2, 6, 9)[index % 8]
    if index % 24 == 23:
        n, d, k = 130, 12, int(rng.integers(11, 30))
    # Whole numbers give ties; the rest bring fractions, and very small, large and uneven scales.
    style = index % 7
    points = rng.integers(-3, 4, (n + 1, d)).astype(float)
    if style > 1:
        scale = (1, 1, 1e-3, 1e4, 10.0 ** rng.integers(-1, 2, d))[style - 2]
        points = rng.integers(-40, 90, (n + 1, d)) * scale / 10
    if index % 10 == 9:
        points[-1] = points[rng.integers(n)]
    count = int(rng.integers(2, 6))
    classes = pool[:count] if index % 2 else rng.permutation(pool)[:count]
    return Problem(points[:-1], rng.choice(classes, n), points[-1], k)


def _near_misses_caught(problem: Problem) -> int:
    gaps = abs(problem.X - problem.query)
    ranked = problem.y[np.argsort(problem.distances)]
    near_misses = [ranked[:1], ranked[: problem.k + 1], ranked[: max(1, problem.k - 1)], ranked]
    for distances in (gaps.sum(axis=1), gaps.max(axis=1)):
        near_misses.append(problem.y[np.argsort(distances)[: problem.k]])
    votes = [near.tolist() for near in near_misses]
    return sum(max(vote, key=vote.count) not in problem.answers for vote in votes)


def _line(positions: Any, y: Any, k: int, by_default: bool = False) -> Problem:
    X = np.array(positions, dtype=float)[:, None]
    return Problem(X, np.array(y), np.zeros(1), k, by_default)


def _edge_cases(pool: Array) -> list[Problem]:
    """Hard cases that random problems might miss, each with the labels both ways round."""
    found = []
    for a, b in (pool[:2], pool[1::-1]):
        found += [
            # Rows at one distance are still separate rows, as are copies of a row.
            _line([1, -1, 2, 3, 4], [a, a, b, b, b], 3),
            _line([1, 1, 2, 3, 4], [a, a, b, b, b], 3),
            _line([1, -1, 1, 5], [b, a, a, b], 3),
            _line([1, 1, -1, 5], [a, a, b, b], 3),
            # The first row, the last row and a row equal to the query all count.
            _line([1, 2, 3], [a, b, b], 1),
            _line([3, 2, 1], [b, b, a], 1),
            _line([2, 0, 3], [b, a, b], 1),
            # So does the end of a long table, and the last of many features.
            _line(np.arange(260, 0, -1), [b] * 258 + [a, a], 3),
            Problem(np.outer([2, 1, 3], np.eye(40)[-1]), np.array([b, a, b]), np.zeros(40), 1),
            # An even k is not an odd one.
            _line([1, 2, 3, 4, 5, 6], [b, a, a, pool[-1], b, b], 4),
            _line([1, 2, 3, 4, 5, 6], [b, pool[-1], a, a, b, b], 4),
            # A tie is between the most common labels, and the nearest row need not have one.
            _line([1, 2, 3, 4, 5, 6], [pool[-1], a, a, b, b, a], 5),
            # A large k is as good as a small one.
            _line(np.arange(1, 63), [b] * 30 + [a] * 31 + [b], 61),
            # Fractions matter.
            _line([0.4, 0.1, 0.3], [b, a, b], 1),
            # The distances between whole numbers are not whole numbers.
            Problem(np.array([[2, 2], [2, 1], [-2, 2]]), np.array([b, a, b]), np.zeros(2, int), 1),
            # Euclidean distance differs here from the sum of the gaps, and from higher powers.
            Problem(np.array([[5.0, 0], [3, 3]]), np.array([b, a]), np.zeros(2), 1),
            Problem(np.array([[5.0, 5], [7, 0]]), np.array([b, a]), np.zeros(2), 1),
        ]
    return found


def _for_default(k: int, pool: Array) -> list[Problem]:
    """Problems that test the default k: their labels alternate so that no nearby k votes alike."""
    found = []
    for a, b in (pool[:2], pool[1::-1]):
        losers, tail = [b] * ((k - 1) // 2), [b] * (k + 4)
        majority = [a] * (k - len(losers))
        for y in (losers + majority + tail, majority[1:] + losers + [a] + tail):
            found.append(_line(np.arange(1, len(y) + 1), y, k, by_default=True))
    return found
