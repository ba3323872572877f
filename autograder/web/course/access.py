"""Who may ask for what. A route that is not listed with its audience is refused to everyone."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from flask import abort, g, request, session
from flask_wtf.csrf import CSRFProtect

from autograder.serving.people import ROLES, Member
from autograder.serving.tokens import Kind
from autograder.web.course.site import course

Audience = frozenset[str]
# In an audience, someone who has not signed in.
NOBODY = "nobody"
MEMBERS: Audience = frozenset(ROLES)
ANYONE = MEMBERS | {NOBODY}
STUDENTS = frozenset({"student"})
STAFF = frozenset({"instructor", "assistant"})
INSTRUCTORS = frozenset({"instructor"})
# For the routes whose own protocol shows where a request came from.
WITHOUT_CSRF_TOKEN = ("lti_login", "lti_launch")


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    view: Callable[..., Any]
    audience: Audience


def is_api() -> bool:
    return request.path.startswith("/api/")


def admit(audiences: Mapping[str, Audience], csrf: CSRFProtect) -> None:
    """Refuse the request, unless its person is in the audience of its endpoint or blueprint."""
    g.arrived = datetime.now(UTC)
    token = _bearer_token()
    g.person = member = _person(token)
    audience = audiences.get(request.blueprint or request.endpoint or "", frozenset())
    if member is None and NOBODY not in audience:
        abort(401, "That token is not valid." if token else "Sign in first.")
    if request.routing_exception:
        raise request.routing_exception
    if member and member.role not in audience:
        abort(403, f"That is not open to the role {member.role}.")
    # `name` is always a released assignment's. An unreleased one looks like none at all.
    name = g.get("marking_prefix", request.view_args or {}).get("name")
    if name is not None and name not in course().released():
        abort(404, "No assignment of that name has been released.")
    if not (token and member) and request.endpoint not in WITHOUT_CSRF_TOKEN:
        csrf.protect()


def sign_in(member: Member) -> None:
    sign_out()
    session["token"] = course().tokens.issue(member, "session")
    session.permanent = True


def sign_out() -> None:
    if "token" in session:
        course().tokens.end(session["token"])
    session.clear()


def _bearer_token() -> str:
    given = request.authorization
    return (given.token or "") if given and given.type == "bearer" else ""


def _person(token: str) -> Member | None:
    if token or is_api():
        kinds: tuple[Kind, ...] = ("personal", "notebook") if is_api() else ("personal",)
        return course().tokens.holder(token, *kinds)
    return course().tokens.holder(session.get("token", ""), "session")
