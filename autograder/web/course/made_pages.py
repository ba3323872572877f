"""Serves the pages that `grade` also writes. Here they are written only when they are asked for."""

from flask import Response, abort

from autograder.report import write_class_report, write_feedback_page
from autograder.similarity import PAGES
from autograder.web.course.site import course


def feedback_of(name: str, student: str) -> Response:
    book = course().book(name)
    with book.locked():
        if not book.counted_entry(student):
            abort(404, "That student has no graded attempt.")
        if not book.made.is_current(book.feedback_path(student)):
            write_feedback_page(book, student)
        return _page(book.feedback_path(student).read_bytes())


def class_report(name: str) -> Response:
    book = course().book(name)
    if not book.students():
        abort(404, "The class report starts with the first attempt that is graded.")
    # The search for copies is slow, so it is first done without the lock.
    if not book.made.is_current(book.report_path):
        write_class_report(book)
    with book.locked():
        if not book.made.is_current(book.report_path):
            write_class_report(book)
        return _page(book.report_path.read_bytes())


def similar_pair(name: str, pair: str) -> Response:
    pages = {path.stem: path for path in (course().book(name).folder / PAGES).glob("*.html")}
    if pair not in pages:
        abort(404, "That pair is no longer listed.")
    return _page(pages[pair].read_bytes())


def _page(content: bytes) -> Response:
    # Each carries the rest of its policy in itself.
    policy = {"Content-Security-Policy": "frame-ancestors 'none'"}
    return Response(content, mimetype="text/html", headers=policy)
