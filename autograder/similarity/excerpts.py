"""Finds the lines that two answers have in common, for their side-by-side page."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from autograder.similarity.answers import Answer, Ids, View
from autograder.similarity.holders import Holders
from autograder.similarity.pairs import Excerpt, Match, Part, largest_ring

# A line of code is marked if the other answer has more than this share of its features.
SHARE_OF_CODE = 2 / 3
# A paragraph is one line, and a copied sentence is only a part of it.
SHARE_OF_TEXT, FEATURES_IN_A_SENTENCE = 1 / 2, 24


def side_by_side(part: Part, a: Answer, b: Answer, views: Mapping[View, Holders]) -> Match:
    return Match(part, _excerpt(part, a, b, views), _excerpt(part, b, a, views))


def _excerpt(part: Part, answer: Answer, other: Answer, views: Mapping[View, Holders]) -> Excerpt:
    """Find the lines of `answer` that are mostly in `other` too, in any view."""
    shared_lines: set[int] = set()
    rare_lines: set[int] = set()
    for view, holders in views.items():
        ours, theirs = _with_counterparts(part, answer.features[view], other.features[view])
        features, lines = ours.T
        counts = holders.count(features)
        is_rare = (counts > 1) & (counts <= largest_ring(holders.class_size))
        is_rare &= _is_in(features, theirs[:, 0])
        shared_lines.update(lines.tolist())
        rare_lines.update(np.flatnonzero(np.bincount(lines[is_rare]) > 1).tolist())
    return Excerpt(answer.text, tuple(sorted(rare_lines)), tuple(sorted(shared_lines - rare_lines)))


def _with_counterparts(part: Part, ours: Ids, theirs: Ids) -> tuple[Ids, Ids]:
    """The rows of the lines that are mostly in the other answer, and in such a line of it."""
    ours, theirs = _mostly_in(part, ours, theirs), _mostly_in(part, theirs, ours)
    return _touching(ours, theirs), _touching(theirs, ours)


def _mostly_in(part: Part, table: Ids, other: Ids) -> Ids:
    features, lines = table.T
    shared, sizes = np.bincount(lines, _is_in(features, other[:, 0])), np.bincount(lines)
    if part.kind == "code":
        needed = SHARE_OF_CODE * sizes
    else:
        needed = SHARE_OF_TEXT * sizes.clip(max=FEATURES_IN_A_SENTENCE)
    rows: Ids = table[(shared > needed)[lines]]
    return rows


def _touching(table: Ids, other: Ids) -> Ids:
    features, lines = table.T
    return table[_is_in(lines, lines[_is_in(features, other[:, 0])])]


def _is_in(values: Ids, others: Ids) -> NDArray[np.bool_]:
    """`np.isin`, which is several times slower on so few values."""
    return np.fromiter(map(set(others.tolist()).__contains__, values.tolist()), bool, len(values))
