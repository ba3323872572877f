"""Marking in a browser: written answers, plots and overrides."""

from autograder.web.blueprint import marking_blueprint
from autograder.web.context import MarkingContext
from autograder.web.refresh import PageRefresher
from autograder.web.server import ReviewAddresses, serve_review

__all__ = [
    "MarkingContext",
    "PageRefresher",
    "ReviewAddresses",
    "marking_blueprint",
    "serve_review",
]
