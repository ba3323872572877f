"""What people read: a feedback page per student, the class report, and the terminal's output."""

from autograder.report.concerns import open_flags
from autograder.report.feedback import sections_of
from autograder.report.pages import write_class_report, write_feedback_page, write_missing_pages
from autograder.report.rendering import Look, look_of, templates
from autograder.report.terminal import print_closing, progress_bar
from autograder.report.text import one_line

__all__ = [
    "Look",
    "look_of",
    "one_line",
    "open_flags",
    "print_closing",
    "progress_bar",
    "sections_of",
    "templates",
    "write_class_report",
    "write_feedback_page",
    "write_missing_pages",
]
