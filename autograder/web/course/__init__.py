"""The pages and the API of a served course."""

from autograder.web.course.server import serve_course

__all__ = ["serve_course"]
