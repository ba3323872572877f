"""What people read: a feedback page per student, the class report, and the terminal's output."""

from autograder.report.concerns import open_flags
from autograder.report.pages import (
    content_policy,
    templates,
    write_class_report,
    write_feedback_page,
    write_missing_pages,
)
from autograder.report.terminal import print_closing, progress_bar

__all__ = [
    "content_policy",
    "open_flags",
    "print_closing",
    "progress_bar",
    "templates",
    "write_class_report",
    "write_feedback_page",
    "write_missing_pages",
]
