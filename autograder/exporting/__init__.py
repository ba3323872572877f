"""Returns grades and feedback through an LMS."""

from autograder.exporting.fill import Export, export

__all__ = ["Export", "export"]
