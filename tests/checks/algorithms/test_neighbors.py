import itertools
from collections import Counter
from statistics import multimode

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ml_samples import mistake
from scipy import stats
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import NearestNeighbors

from autograder import checks
from autograder.checks.algorithms.neighbor_problems import winners


def euclid(X, x):
    return np.sqrt(((X - x) ** 2).sum(axis=1))


def majority(labels):
    return Counter(labels).most_common(1)[0][0]


def build(distance=euclid, choose=lambda gaps, k: gaps.argsort()[:k], vote=majority):
    def knn(X, y, x, k=3):
        return vote(y[choose(distance(X, x), k)])

    return knn


def grows_k(X, y, x, k=3):
    ranked = y[euclid(X, x).argsort(kind="stable")]
    for size in range(k, len(y) + 1):
        first, *others = Counter(ranked[:size]).most_common(2)
        if not others or first[1] > others[0][1]:
            return first[0]
    return majority(ranked[:k])


RIGHT = {
    "plain": build(),
    "float32": build(lambda X, x: euclid(X.astype("float32"), x.astype("float32"))),
    "expanded square": build(lambda X, x: (X**2).sum(axis=1) - 2 * X @ x + x @ x),
    "library distances": build(lambda X, x: pairwise_distances(X, [x])[:, 0]),
    "last of equals": build(choose=lambda gaps, k: (-gaps).argsort(kind="stable")[-k:]),
    "all equals": build(choose=lambda gaps, k: gaps <= np.sort(gaps)[k - 1]),
    "farthest voter": build(vote=lambda labels: majority(labels[::-1])),
    "mode": build(vote=lambda labels: stats.mode(labels, keepdims=True).mode),
    "grows k": grows_k,
    "keyword only": lambda X, y, x, *, k=3: build()(X, y, x, k),
}
WRONG = {
    "k + 1": build(choose=lambda gaps, k: gaps.argsort()[: k + 1]),
    "k - 1": build(choose=lambda gaps, k: gaps.argsort()[: max(1, k - 1)]),
    "Manhattan": build(lambda X, x: abs(X - x).sum(axis=1)),
    "largest gap": build(lambda X, x: abs(X - x).max(axis=1)),
    "summed before": build(lambda X, x: (X - x).sum(axis=1) ** 2),
    "first two features": build(lambda X, x: euclid(X[:, :2], x[:2])),
    "first four features": build(lambda X, x: euclid(X[:, :4], x[:4])),
    "median label": build(vote=np.median),
    "largest label": build(vote=max),
    "k-th neighbour": build(vote=lambda labels: labels[-1]),
    "number of votes": build(vote=lambda labels: np.bincount(labels).max()),
    "position in the tally": build(vote=lambda v: np.unique(v, return_counts=True)[1].argmax()),
    "least common": build(vote=lambda labels: Counter(labels).most_common()[-1][0]),
    "classes 0 and 1": build(vote=lambda labels: int((labels == 1).sum() > (labels == 0).sum())),
    "returns nothing": build(vote=print),
    "wrong shape": build(vote=lambda labels: Counter(labels).most_common(1)),
    "sklearn.neighbors": lambda X, y, x, k=3: majority(
        y[NearestNeighbors().fit(X).kneighbors([x], k)[1][0]]
    ),
    "changes its arguments": build(lambda X, x: euclid(np.subtract(X, x, out=X), 0)),
    "does not default": lambda X, y, x, k=2: build()(X, y, x, k),
    "raises an error": lambda X, y, x, k: build()(X, y, x, k),
}
UNNAMED = {
    "nearest row on any tie": build(
        vote=lambda v: v[0] if len(multimode(v.tolist())) > 1 else majority(v)
    ),
    "k is capped": build(choose=lambda gaps, k: gaps.argsort()[: min(k, 30)]),
    "cubes": build(lambda X, x: (abs(X - x) ** 3).sum(axis=1)),
    "rounded distances": build(lambda X, x: euclid(X, x).round(2)),
    "standardised": build(lambda X, x: euclid((X - x) / (X.std(axis=0) + 1e-9), 0)),
    "absolute values": build(lambda X, x: euclid(abs(X), abs(x))),
    "no last feature": build(lambda X, x: euclid(X[:, :-1], x[:-1])),
    "no last row": build(lambda X, x: euclid(X[:-1], x)),
    "first hundred rows": build(lambda X, x: euclid(X[:100], x)),
    "no exact match": build(lambda X, x: np.where(euclid(X, x) > 0, euclid(X, x), np.inf)),
    "capped distance": build(lambda X, x: euclid(X, x).clip(max=9999)),
    "odd k only": build(choose=lambda gaps, k: gaps.argsort()[: k | 1]),
    "k at most 7": build(choose=lambda gaps, k: gaps.argsort()[: min(k, 7)]),
    "index of each distance": build(
        choose=lambda gaps, k: [list(gaps).index(gap) for gap in sorted(gaps)[:k]]
    ),
    "three classes": build(vote=lambda labels: np.bincount(labels, minlength=3)[:3].argmax()),
    "needs over half": build(
        vote=lambda v: majority(v) if np.bincount(v).max() > len(v) / 2 else v[0]
    ),
}


@pytest.mark.parametrize("way", RIGHT)
def test_every_valid_way_passes(way):
    for seed in range(3):
        checks.knn(RIGHT[way], default_k=3, seed=seed)


@pytest.mark.parametrize("label", WRONG)
def test_known_mistakes_are_named(label):
    assert label in mistake(checks.knn, WRONG[label], default_k=3)


@pytest.mark.parametrize("way", UNNAMED)
def test_other_mistakes_get_an_example(way):
    with pytest.raises(checks.Wrong, match="but should return"):
        checks.knn(UNNAMED[way], default_k=3)


def test_the_example_is_shrunk():
    with pytest.raises(checks.Wrong, match=r"y_train=\[\d+, \d+\], .* k=1"):
        checks.knn(UNNAMED["absolute values"])


def test_text_labels_and_an_instructors_own_mistake():
    checks.knn(build(), labels=["cat", "dog", "emu"])
    own = {"the gaps are cubed": UNNAMED["cubes"]}
    assert mistake(checks.knn, UNNAMED["cubes"], labels=["cat", "dog"], mistakes=own) in own


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3)), min_size=2, max_size=7), st.data())
def test_the_winner_of_every_choice_of_neighbours_is_accepted(points, data):
    gaps, labels = np.array(points).T
    k = data.draw(st.integers(1, len(points) - 1))
    possible = set()
    for chosen in map(list, itertools.combinations(range(len(points)), k)):
        if gaps[chosen].max() <= np.delete(gaps, chosen).min():
            votes = np.bincount(labels[chosen])
            possible.update(np.flatnonzero(votes == votes.max()))
    accepted = winners(gaps.astype(float), labels, k)
    assert possible <= accepted
    if len(possible) == 1 and (gaps <= np.sort(gaps)[k - 1]).sum() == k:
        assert accepted == possible
