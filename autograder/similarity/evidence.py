"""Weighs the evidence of copying for every pair at once, with the class as the measure of chance.

Evidence is the natural logarithm of a ratio: how much likelier a likeness is if one student copied
than if both worked alone. It is an estimate, good for ranking and for one threshold. The constants
were set on classes from `benchmarks/copied_work`, so run that after changing one.
"""

import math

import numpy as np

from autograder.similarity.answers import Ids, View
from autograder.similarity.holders import Holders, Index, Matrix
from autograder.similarity.pairs import largest_ring

# The rows and the columns of a few pairs.
Pairs = tuple[Ids, ...]

# Likeness is the cosine to a power: a low one for a disguised copy, and a high one for an exact
# copy. Beside each is the cosine that one more classmate might have had.
LIKENESSES = ((5, 0.45), (24, 0.85))
# The rare features that make one unit of evidence, where nobody else shares any.
FEATURES_PER_UNIT: dict[View, float] = {
    "structure": 0.3,
    "spelling": 0.2,
    "tokens": 0.6,
    "comments": 1,
    "terms": 0.6,
    "phrases": 0.4,
    "values": 1,
}
# So many units are put down to chance.
FREE_UNITS = 1.5
# Code and text of so many features are short, and count for much less.
SHORT_CODE, SHORT_TEXT = 60, 30
# In a class of this size, code that looks rare is as likely to be usual.
SMALL_CLASS = 7


def suspect_pairs(index: Index, size: int, students: int) -> dict[tuple[int, int], float]:
    """The evidence beyond the threshold, for each pair among the first `students` that has any."""
    # Any classmate might match by chance. The lower bar is for classes too small to give much.
    threshold = min(math.log(students) + 7, 3 * math.log(students))
    nobody = np.empty(0, np.int64), np.empty(0, np.int64)
    evidence = _class_evidence(index, size, nobody, nobody)
    # Copies make their own answers look usual. So weigh again, with the likely ones set aside.
    if (likely := evidence > math.log(students) + 0.5).any():
        evidence = _class_evidence(index, size, likely.nonzero(), (evidence > threshold).nonzero())
    excess = np.triu(evidence[:students, :students] - threshold, 1)
    return {(int(a), int(b)): float(excess[a, b]) for a, b in np.argwhere(excess > 0)}


def _class_evidence(index: Index, size: int, likely: Pairs, listed: Pairs) -> Matrix:
    """Add up the parts, supposing in turn that nearly all, half, or one of them was copied."""
    shares = (0.9, 0.5, 1 / (len(index) + 1))
    totals = np.zeros((len(shares), size, size), np.float32)
    for views in index.values():
        ratio = np.zeros((size, size), np.float32)
        for view, holders in views.items():
            np.maximum(ratio, _ratio(view, holders, likely, listed), out=ratio)
        ratio[ratio == 0] = 1  # An answer that either lacks says nothing.
        for total, share in zip(totals, shares, strict=True):
            total += np.log(1 - share + share * ratio)
    evidence: Matrix = totals.max(axis=0)
    np.fill_diagonal(evidence, -np.inf)
    # A likeness that more than a ring of classmates have too is the usual answer.
    evidence -= np.sort(evidence, axis=1)[:, -largest_ring(size), None].clip(min=0)
    return np.maximum(evidence, evidence.T)


def _ratio(view: View, holders: Holders, likely: Pairs, listed: Pairs) -> Matrix:
    """What one view says of each pair in the class; 0 where either has no feature in it."""
    place = np.full(holders.class_size, -1)
    place[holders.students] = np.arange(len(holders.students))
    likely, listed = _among(place, likely), _among(place, listed)
    cosine, rare = holders.overlaps()
    ratio: Matrix = np.maximum(*(_nearness(cosine, likely, *way) for way in LIKENESSES))
    units = _rare_units(view, holders, cosine, rare, listed)
    telling = np.flatnonzero(units > 0)
    ratio.put(telling, ratio.take(telling).clip(min=1) * np.exp(units.take(telling)))
    if len(ratio) == holders.class_size:
        return ratio
    return np.pad(ratio, (0, 1)).take(place, axis=0).take(place, axis=1)


def _among(place: Ids, pairs: Pairs) -> Pairs:
    """The pairs of which both have a place, by their places."""
    both = place[np.stack(pairs)]
    return tuple(both[:, (both >= 0).all(axis=0)])


def _nearness(cosine: Matrix, set_aside: Pairs, power: int, chance_cosine: float) -> Matrix:
    """How many times more like each row's answer each column's is than the average classmate's."""
    likeness: Matrix = cosine.clip(min=0.1)
    likeness **= power
    np.fill_diagonal(likeness, chance_cosine**power)
    rows, own = set_aside[0], likeness[set_aside]
    likeness[set_aside] = 0
    total = likeness.sum(axis=1)
    count = (len(cosine) - np.bincount(rows, minlength=len(cosine))).astype(np.float32)
    likeness *= count[:, None]
    likeness /= total[:, None]
    # A pair that is set aside counts in its own average alone.
    likeness[set_aside] = own * (count[rows] + 1) / (total[rows] + own)
    return likeness


def _rare_units(
    view: View, holders: Holders, cosine: Matrix, rare: Matrix, set_aside: Pairs
) -> Matrix:
    """The evidence in how much rare work two answers share, where it is above 0.

    Nearness can't exceed the class's size, so this is what finds one answer, or a copy among three.
    """
    unit = FEATURES_PER_UNIT[view]
    # Most pairs share nothing rare.
    at = np.flatnonzero(rare > 0)
    shared, alike, amount = rare.take(at), cosine.take(at), np.zeros_like(rare)
    if view in ("structure", "spelling", "tokens"):
        # Honest code has rare turns too, so code must be nearly the same, and rare throughout.
        sizes = holders.sizes()[at // len(rare)]
        amount.put(at, shared * alike**4 * (shared / (sizes + SHORT_CODE)) ** 3)
        unit *= 1 + SMALL_CLASS / holders.class_size
    else:
        amount.put(at, shared * alike**2 * shared / (shared + SHORT_TEXT))
    # The unit grows with what classmates share among themselves, beyond what this row has.
    between_others = amount.copy()
    between_others[set_aside] = 0
    np.fill_diagonal(between_others, 0)
    by_chance = (between_others.max(axis=1) - amount).clip(min=0).mean(axis=1, keepdims=True)
    units: Matrix = (amount / (unit + by_chance) - FREE_UNITS).clip(max=60)
    return units
