"""Weighs the evidence of copying for every pair at once, with the class as the measure of chance.

Evidence is the natural logarithm of a ratio: how much likelier a likeness is if one student copied
than if both worked alone. It is an estimate, good for ranking and for one threshold. The constants
were set on classes from `benchmarks/copied_work`, so run that after changing one.
"""

import math

import numpy as np
from numpy.typing import NDArray

from autograder.similarity.answers import View
from autograder.similarity.holders import Holders, Index, Matrix
from autograder.similarity.pairs import largest_ring

Pairs = NDArray[np.bool_]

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
    nobody = np.zeros((size, size), bool)
    evidence = _class_evidence(index, nobody, nobody)
    # Copies make their own answers look usual. So weigh again, with the likely ones set aside.
    if (likely := evidence > math.log(students) + 0.5).any():
        evidence = _class_evidence(index, likely, evidence > threshold)
    excess = np.triu(evidence[:students, :students] - threshold, 1)
    return {(int(a), int(b)): float(excess[a, b]) for a, b in np.argwhere(excess > 0)}


def _class_evidence(index: Index, likely: Pairs, listed: Pairs) -> Matrix:
    """Add up the parts, supposing in turn that nearly all, half, or one of them was copied."""
    size = len(likely)
    shares = (0.9, 0.5, 1 / (len(index) + 1))
    totals = np.zeros((len(shares), size, size), np.float32)
    for views in index.values():
        ratio = np.zeros((size, size), np.float32)
        for view, holders in views.items():
            block = np.ix_(holders.students, holders.students)
            cosine, rare = holders.overlaps()
            nearness = np.maximum(*(_nearness(cosine, likely[block], *way) for way in LIKENESSES))
            units = _rare_units(view, holders, cosine, rare, listed[block])
            ratio[block] = np.maximum(ratio[block], np.maximum(nearness, units > 0) * np.exp(units))
        ratio[ratio == 0] = 1  # An answer that either lacks says nothing.
        for total, share in zip(totals, shares, strict=True):
            total += np.log(1 - share + share * ratio)
    evidence: Matrix = totals.max(axis=0)
    np.fill_diagonal(evidence, -np.inf)
    # A likeness that more than a ring of classmates have too is the usual answer.
    evidence -= np.sort(evidence, axis=1)[:, -largest_ring(size), None].clip(min=0)
    return np.maximum(evidence, evidence.T)


def _nearness(cosine: Matrix, set_aside: Pairs, power: int, chance_cosine: float) -> Matrix:
    """How many times more like each row's answer each column's is than the average classmate's."""
    likeness = cosine.clip(min=0.1) ** power
    np.fill_diagonal(likeness, chance_cosine**power)
    total = np.where(set_aside, 0, likeness).sum(axis=1, keepdims=True) + set_aside * likeness
    count = (~set_aside).sum(axis=1, keepdims=True, dtype=np.float32) + set_aside
    nearness: Matrix = likeness * count / total
    return nearness


def _rare_units(
    view: View, holders: Holders, cosine: Matrix, rare: Matrix, set_aside: Pairs
) -> Matrix:
    """The evidence in how much rare work two answers share.

    Nearness can't exceed the class's size, so this is what finds one answer, or a copy among three.
    """
    unit = FEATURES_PER_UNIT[view]
    if view in ("structure", "spelling", "tokens"):
        # Honest code has rare turns too, so code must be nearly the same, and rare throughout.
        amount = rare * cosine**4 * (rare / (holders.sizes() + SHORT_CODE)) ** 3
        unit *= 1 + SMALL_CLASS / holders.class_size
    else:
        amount = rare * cosine**2 * rare / (rare + SHORT_TEXT)
    # The unit grows with what classmates share among themselves, beyond what this row has.
    between_others = np.where(set_aside, 0, amount)
    np.fill_diagonal(between_others, 0)
    by_chance = (between_others.max(axis=1) - amount).clip(min=0).mean(axis=1, keepdims=True)
    units: Matrix = (amount / (unit + by_chance) - FREE_UNITS).clip(0, 60)
    return units
