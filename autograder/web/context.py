"""What the marking routes need from the application that mounts them, and from each request."""

import secrets
from dataclasses import dataclass

from flask import g, request

from autograder.gradebook import Gradebook
from autograder.model.assignment import Question
from autograder.web.refresh import PageRefresher


@dataclass(frozen=True)
class MarkingContext:
    """Whose request it is, and for which assignment."""

    # Open it once for each process, with `keep_standings=True`, and give it one refresher.
    book: Gradebook
    refresher: PageRefresher
    # The author of the marks.
    marker: str
    # Whether the first page offers a box for another name, which then comes as `?marker=`.
    asks_name: bool = False
    # Sent back with every request of the page's script, such as a CSRF token.
    headers: tuple[tuple[str, str], ...] = ()
    # The address of the application's own page for the assignment, if it has one.
    home: str = ""


def context() -> MarkingContext:
    current: MarkingContext = g.marking
    return current


def asked_question() -> Question:
    return context().book.question(request.args["question"])


def tab() -> str:
    """The id of the browser tab. A page that is loaded afresh gets a new one."""
    return str(g.setdefault("tab", request.headers.get("X-Tab", "")[:40] or secrets.token_hex(8)))
