"""Stores results and marks, and works out each student's score under the late policy."""

from autograder.gradebook.atomic_files import replacing, write_atomically
from autograder.gradebook.book import Gradebook
from autograder.gradebook.claims import Claim
from autograder.gradebook.classlist import ClassList
from autograder.gradebook.entries import digest, entry_of
from autograder.gradebook.folder import FOLDER_CONTENTS, open_for_grading
from autograder.gradebook.marking import StaleMarkError
from autograder.gradebook.records import (
    Change,
    Comment,
    CommentRecord,
    ExtraTime,
    GradebookEntry,
    GradingConfig,
    Inputs,
    Lateness,
    Mark,
    MarkRecord,
    QuestionStanding,
    Standing,
    Start,
    Version,
)
from autograder.gradebook.repair import repair
from autograder.gradebook.score_changes import (
    ScoreChange,
    is_unfinished,
    remember_scores,
    take_score_changes,
)
from autograder.gradebook.store import DATABASE, DamagedRecordError
from autograder.gradebook.writer import login

__all__ = [
    "DATABASE",
    "FOLDER_CONTENTS",
    "Change",
    "Claim",
    "ClassList",
    "Comment",
    "CommentRecord",
    "DamagedRecordError",
    "ExtraTime",
    "Gradebook",
    "GradebookEntry",
    "GradingConfig",
    "Inputs",
    "Lateness",
    "Mark",
    "MarkRecord",
    "QuestionStanding",
    "ScoreChange",
    "StaleMarkError",
    "Standing",
    "Start",
    "Version",
    "digest",
    "entry_of",
    "is_unfinished",
    "login",
    "open_for_grading",
    "remember_scores",
    "repair",
    "replacing",
    "take_score_changes",
    "write_atomically",
]
