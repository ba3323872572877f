"""Finds the pairs of submissions that are more alike than the rest of their class explains.

`comparison.compare_class` does the work. It is not imported here, since it loads NumPy.
"""

from autograder.similarity.groups import Groups, submitting_groups
from autograder.similarity.pairs import PAGES, Match, SimilarPair, largest_ring

__all__ = ["PAGES", "Groups", "Match", "SimilarPair", "largest_ring", "submitting_groups"]
