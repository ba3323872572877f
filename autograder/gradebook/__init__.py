"""Stored results, marks, the late policy, and export to an LMS."""

from autograder.gradebook.book import Gradebook, StaleMarkError
from autograder.gradebook.entries import digest, entry_of
from autograder.gradebook.records import (
    Comment,
    Course,
    Entry,
    Inputs,
    Lateness,
    Mark,
    QuestionStanding,
    Standing,
)
from autograder.gradebook.scores import format_points, overall_score
from autograder.gradebook.store import write_atomically

__all__ = [
    "Comment",
    "Course",
    "Entry",
    "Gradebook",
    "Inputs",
    "Lateness",
    "Mark",
    "QuestionStanding",
    "StaleMarkError",
    "Standing",
    "digest",
    "entry_of",
    "format_points",
    "overall_score",
    "write_atomically",
]
