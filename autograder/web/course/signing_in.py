"""Signing in with a personal link, and the instructor's page of people."""

from flask import abort, current_app, request
from werkzeug import Response

from autograder.serving.people import Member
from autograder.web.course import access
from autograder.web.course.site import course, go, render


def sign_in_page() -> str:
    return render("sign_in.html", has_hub="hub_login" in current_app.view_functions)


def sign_in() -> Response:
    token = request.form.get("token", "").strip().rpartition("#")[2]
    if (member := course().tokens.holder(token, "personal")) is None:
        abort(
            403, "That link is not valid, or has been revoked. Ask your instructor for a new one."
        )
    access.sign_in(member)
    return go("home")


def sign_out() -> Response:
    access.sign_out()
    return go("sign_in_page", "You are signed out.")


def people() -> str:
    return render("people.html", people=[m for m in course().people.everyone() if m.active])


def new_link(id: str) -> str:
    member = _member(id)
    link = course().link(course().tokens.issue(member, "personal"))
    return render("link.html", member=member, link=link)


def revoke(id: str) -> Response:
    course().tokens.revoke(member := _member(id))
    return go("people", f"{member.name} is signed out, and their links no longer work.")


def _member(id: str) -> Member:
    member = course().people.get(id)
    if member is None or not member.active:
        abort(404, "The course has no such person.")
    return member
