"""Takes an attempt from a page or through the API, and says what became of it."""

from typing import Any

from flask import abort, g, request, url_for
from msgspec import to_builtins
from werkzeug import Response

from autograder.serving.attempts import MB, Attempt, too_large
from autograder.web.course.site import course, go, own_attempt, person, site

# Room for the rest of a form, beside its file.
FORM_BYTES = 100_000


def hand_in(name: str) -> Response:
    return go("attempt_page", id=_accepted(name).id)


def api_hand_in(name: str) -> dict[str, Any]:
    return _described(_accepted(name))


def api_attempt(id: str) -> dict[str, Any]:
    attempt = own_attempt(id)
    described = _described(attempt)
    name, book = attempt.assignment, course().book(attempt.assignment)
    if course().is_published_for(name, attempt.student) and counts(attempt):
        scores = {q.name: q.score for q in book.standing(attempt.student).questions}
        for question in described["questions"]:
            question["score"] = scores.get(question["name"])
    return described


def counts(attempt: Attempt) -> bool:
    book, student = course().book(attempt.assignment), attempt.student
    return bool(book.counted_entry(student)) and book.counted_version(student) == attempt.version


def limit_size() -> None:
    """Refuse a request that is too large, before any of it is parsed."""
    limits = course().settings.limits
    if request.endpoint not in ("hand_in", "api_hand_in"):
        return
    request.max_content_length = limits.attempt_mb * MB + FORM_BYTES
    if (request.content_length or 0) > request.max_content_length:
        raise too_large(limits)


def _accepted(name: str) -> Attempt:
    student, files = person().id, request.files.getlist("file")
    if course().is_published_for(name, student):
        abort(409, f"The grades of {name} are published, so it takes no more attempts.")
    if len(files) != 1 or not files[0].filename:
        abort(400, "Send one notebook, script or zip, as the form field `file`.")
    work = files[0].filename, files[0].read(), g.arrived
    attempt = course().attempts.add(name, student, *work, course().settings.limits)
    site().grader.wake()
    return attempt


def _described(attempt: Attempt) -> dict[str, Any]:
    receipt = {
        "id": attempt.id,
        "assignment": attempt.assignment,
        "number": attempt.number,
        "arrived": attempt.arrived.isoformat(),
        "page": course().url
        + url_for("attempt_page", id=attempt.id).removeprefix(request.script_root),
    }
    results = dict(to_builtins(attempt.public))
    del results["tests"]
    return receipt | results | {"earlier_tests": course().ran_earlier_tests(attempt)}
