"""Joins intake, the engine, the gradebook and the pages: for one submission, and for a class."""

from autograder.grading.config import config_for
from autograder.grading.settings import settings_by_source
from autograder.grading.submission import grade_submission
from autograder.grading.whole_class import GradingSummary, grade

__all__ = ["GradingSummary", "config_for", "grade", "grade_submission", "settings_by_source"]
