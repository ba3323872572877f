"""Weighs the evidence of copying for every pair at once, with the class as the measure of chance.

Evidence is the natural logarithm of a ratio: how much likelier a likeness is if one student copied
than if both worked alone. It is an estimate, good for ranking and for one threshold. The constants
were set on classes from `benchmarks/copied_work`, so run that after changing one.
"""

import math

import numpy as np
from numpy.typing import NDArray

from autograder.similarity.answers import View
from autograder.similarity.holders import Holders, Index, Matrix, largest_ring

Pairs = NDArray[np.bool_]

# What a pair needs beyond the logarithm of the number of pairs, any of which might match by chance.
MARGIN = 2.0
# Likeness is the cosine to this power, so that only near copies count.
SHARPNESS = 5
# The cosine that one more classmate might have had.
CHANCE_COSINE = 0.45
# The rare features that make one unit of evidence, where nobody else shares any.
FEATURES_PER_UNIT: dict[View, float] = {
    "structure": 2.2,
    "tokens": 1.7,
    "comments": 1,
    "terms": 0.9,
    "phrases": 0.6,
    "values": 1,
}
# So many units are put down to chance, and an answer of so many features counts for half.
FREE_UNITS, SHORT_ANSWER = 1.5, 60
# In a class of this size, code that looks rare is as likely to be usual.
SMALL_CLASS = 7


def suspect_pairs(index: Index, size: int, students: int) -> dict[tuple[int, int], float]:
    """The evidence beyond the threshold, for each pair among the first `students` that has any."""
    threshold = math.log(students * (students - 1) / 2) + MARGIN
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
            nearness = _nearness(cosine, likely[block])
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


def _nearness(cosine: Matrix, set_aside: Pairs) -> Matrix:
    """How many times more like each row's answer each column's is than the average classmate's."""
    likeness = cosine.clip(min=0.01) ** SHARPNESS
    np.fill_diagonal(likeness, CHANCE_COSINE**SHARPNESS)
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
    if view in ("structure", "tokens"):
        # Honest code has rare turns too, so code must be nearly the same, and rare throughout.
        amount = rare * cosine**4 * rare / (holders.sizes() + SHORT_ANSWER)
        unit *= 1 + SMALL_CLASS / holders.class_size
    else:
        amount = rare * cosine**2 * rare / (rare + SHORT_ANSWER / 2)
    # The unit grows with what classmates share among themselves, beyond what this row has.
    between_others = np.where(set_aside, 0, amount)
    np.fill_diagonal(between_others, 0)
    by_chance = (between_others.max(axis=1) - amount).clip(min=0).mean(axis=1, keepdims=True)
    units: Matrix = (amount / (unit + by_chance) - FREE_UNITS).clip(0, 60)
    return units
