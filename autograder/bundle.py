"""Loads an assignment for grading. A bundle takes milliseconds, and imports no Otter."""

from autograder.build import load_assignment, read_bundle, read_handout

__all__ = ["load_assignment", "read_bundle", "read_handout"]
