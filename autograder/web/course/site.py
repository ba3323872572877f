"""What every route of a course's server needs: the course, the person, and a way to answer."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from functools import cache
from io import BytesIO
from typing import Any

from flask import (
    Response,
    abort,
    current_app,
    flash,
    g,
    get_flashed_messages,
    redirect,
    send_file,
    url_for,
)
from flask_wtf.csrf import generate_csrf
from werkzeug import Response as AnyResponse

from autograder.report import PageAssets, page_assets, templates
from autograder.serving import Course
from autograder.serving.attempts import Attempt
from autograder.serving.grader import Grader
from autograder.serving.people import Member
from autograder.web.course.release_runs import ReleaseRuns

PACKAGE = "autograder.web.course"


@dataclass(frozen=True)
class Site:
    course: Course
    grader: Grader
    releases: ReleaseRuns


def site() -> Site:
    found: Site = current_app.extensions["course"]
    return found


def course() -> Course:
    return site().course


def person() -> Member:
    member: Member = g.person
    return member


def own_attempt(id: str) -> Attempt:
    """An attempt that this person may see. Another student's looks like one that doesn't exist."""
    attempt = course().attempts.get(id)
    if attempt is None or not (person().is_staff or attempt.student == person().id):
        abort(404, "You have no such attempt.")
    return attempt


def zone_of(name: str) -> tzinfo:
    late = course().class_list(name).config.assignment.settings.late
    return (late and late.zone) or UTC


def when(time: datetime, name: str) -> str:
    """A time as the assignment's own time zone has it."""
    local = time.astimezone(zone_of(name))
    return f"{local:%a} {local.day} {local:%b %Y, %H:%M %Z}"


@cache
def assets() -> PageAssets:
    plain = page_assets("course.css", "course.js", PACKAGE)
    return replace(plain, policy=plain.policy.replace("form-action 'none'", "form-action 'self'"))


def render(page: str, **values: Any) -> str:
    return (
        templates(PACKAGE)
        .get_template(page)
        .render(
            assets=assets(),
            course=course(),
            me=g.get("person"),
            url=url_for,
            csrf_token=generate_csrf,
            flashed=get_flashed_messages,
            when=when,
            **values,
        )
    )


def go(endpoint: str, message: str = "", **values: Any) -> AnyResponse:
    """After a form, go to a page, which shows the message once."""
    if message:
        flash(message)
    return redirect(url_for(endpoint, **values), 303)


def download(content: bytes, name: str) -> Response:
    return send_file(BytesIO(content), "application/octet-stream", True, name)
