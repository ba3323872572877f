"""Stores results and marks, and works out each student's score under the late policy."""

from autograder.gradebook.book import Gradebook, StaleMarkError
from autograder.gradebook.classlist import ClassList
from autograder.gradebook.entries import digest, entry_of
from autograder.gradebook.folder import FOLDER_CONTENTS, open_for_grading
from autograder.gradebook.records import (
    Comment,
    GradebookEntry,
    GradingConfig,
    Inputs,
    Lateness,
    Mark,
    QuestionStanding,
    Standing,
)
from autograder.gradebook.score_changes import (
    ScoreChange,
    is_unfinished,
    remember_scores,
    take_score_changes,
)
from autograder.gradebook.store import replacing, write_atomically

__all__ = [
    "FOLDER_CONTENTS",
    "ClassList",
    "Comment",
    "Gradebook",
    "GradebookEntry",
    "GradingConfig",
    "Inputs",
    "Lateness",
    "Mark",
    "QuestionStanding",
    "ScoreChange",
    "StaleMarkError",
    "Standing",
    "digest",
    "entry_of",
    "is_unfinished",
    "open_for_grading",
    "remember_scores",
    "replacing",
    "take_score_changes",
    "write_atomically",
]
