"""Marking in a browser: written answers, plots and overrides."""

from autograder.web.server import ReviewAddresses, serve_review

__all__ = ["ReviewAddresses", "serve_review"]
