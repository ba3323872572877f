"""A course that is served: its people, released assignments, attempts, and the grading of those."""

from autograder.serving.course import Course
from autograder.serving.releasing import release

__all__ = ["Course", "release"]
