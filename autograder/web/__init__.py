"""Marking in a browser: written answers, plots and overrides."""

from autograder.web.server import Review, serve_review

__all__ = ["Review", "serve_review"]
