"""Grading a class: the one call that joins intake, the engine, the gradebook and the reports."""

from autograder.gradebook import Move
from autograder.grading.run import Run, grade

__all__ = ["Move", "Run", "grade"]
