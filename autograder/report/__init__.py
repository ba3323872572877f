"""The pages that people read: each student's feedback, and the class report."""

from autograder.report.feedback import sections_of
from autograder.report.needs_attention import open_flags
from autograder.report.pages import (
    find_similar,
    prepare_pages,
    write_class_report,
    write_feedback_page,
    write_missing_pages,
)
from autograder.report.rendering import PageAssets, page_assets, templates
from autograder.report.text import one_line

__all__ = [
    "PageAssets",
    "find_similar",
    "one_line",
    "open_flags",
    "page_assets",
    "prepare_pages",
    "sections_of",
    "templates",
    "write_class_report",
    "write_feedback_page",
    "write_missing_pages",
]
