"""Stored results, marks, the late policy, and export to an LMS."""

from autograder.gradebook.book import Gradebook, StaleMarkError
from autograder.gradebook.classlist import ClassList
from autograder.gradebook.entries import digest, entry_of
from autograder.gradebook.folder import FOLDER_CONTENTS, open_for_grading
from autograder.gradebook.moves import Move, is_unfinished, remember_scores, take_moves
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
from autograder.gradebook.store import replacing, write_atomically

__all__ = [
    "FOLDER_CONTENTS",
    "ClassList",
    "Comment",
    "Course",
    "Entry",
    "Gradebook",
    "Inputs",
    "Lateness",
    "Mark",
    "Move",
    "QuestionStanding",
    "StaleMarkError",
    "Standing",
    "digest",
    "entry_of",
    "format_points",
    "is_unfinished",
    "open_for_grading",
    "overall_score",
    "remember_scores",
    "replacing",
    "take_moves",
    "write_atomically",
]
