"""The course's application: its routes with their audiences, and its answers to errors."""

import logging
import secrets
from collections.abc import Iterable
from urllib.parse import urlsplit

from flask import Flask, Response, make_response, request
from flask_wtf.csrf import CSRFError, CSRFProtect
from werkzeug.exceptions import HTTPException

from autograder.errors import AutograderError, InputError
from autograder.gradebook import DamagedRecordError, digest
from autograder.serving.attempts import TooLargeError, TooOftenError
from autograder.serving.tokens import SESSION_SECONDS
from autograder.web.blueprint import marking_blueprint
from autograder.web.course import handing_in, made_pages, signing_in
from autograder.web.course import staff_pages as staff
from autograder.web.course import student_pages as student
from autograder.web.course.access import (
    ANYONE,
    INSTRUCTORS,
    MEMBERS,
    STAFF,
    STUDENTS,
    Route,
    admit,
    is_api,
)
from autograder.web.course.site import Site, assets, course, person, render
from autograder.web.server import MAX_REQUEST_BYTES


def home() -> str:
    return staff.staff_home() if person().is_staff else student.student_home()


ROUTES = (
    Route("GET", "/signin", signing_in.sign_in_page, ANYONE),
    Route("POST", "/signin", signing_in.sign_in, ANYONE),
    Route("POST", "/signout", signing_in.sign_out, MEMBERS),
    Route("GET", "/", home, MEMBERS),
    Route("POST", "/api/assignments/<name>/attempts", handing_in.api_hand_in, STUDENTS),
    Route("GET", "/api/attempts/<id>", handing_in.api_attempt, MEMBERS),
    Route("GET", "/assignments/<name>", student.assignment_page, STUDENTS),
    Route("GET", "/assignments/<name>/handout", student.handout, MEMBERS),
    Route("GET", "/assignments/<name>/cell", student.notebook_cell, STUDENTS),
    Route("POST", "/assignments/<name>/cell", student.notebook_cell, STUDENTS),
    Route("POST", "/assignments/<name>/attempts", handing_in.hand_in, STUDENTS),
    Route("GET", "/assignments/<name>/feedback", student.own_feedback, STUDENTS),
    Route("POST", "/assignments/<name>/regrades", student.ask_for_regrade, STUDENTS),
    Route("GET", "/assignments/<name>/leaderboard", student.leaderboard_page, MEMBERS),
    Route("POST", "/assignments/<name>/nickname", student.choose_nickname, STUDENTS),
    Route("GET", "/attempts/<id>", student.attempt_page, MEMBERS),
    Route("GET", "/attempts/<id>/file", student.attempt_file, MEMBERS),
    Route("POST", "/attempts/<id>/hints", student.take_hint, STUDENTS),
    Route("GET", "/staff/<name>/", staff.staff_page, STAFF),
    Route("GET", "/staff/<name>/report.html", made_pages.class_report, STAFF),
    Route("GET", "/staff/<name>/feedback/<student>.html", made_pages.feedback_of, STAFF),
    Route("GET", "/staff/<name>/similar/<pair>.html", made_pages.similar_pair, STAFF),
    Route("GET", "/staff/<name>/students/<student>", staff.student_page, STAFF),
    Route("POST", "/staff/<name>/regrades/<int:id>", staff.answer_regrade, STAFF),
    Route("POST", "/staff/<name>/students/<student>/due", staff.grant_extension, INSTRUCTORS),
    Route("POST", "/staff/<source>/release", staff.release, INSTRUCTORS),
    Route("POST", "/staff/<name>/publish", staff.publish, INSTRUCTORS),
    Route("POST", "/staff/<name>/unpublish", staff.unpublish, INSTRUCTORS),
    Route("GET", "/staff/<name>/grades.csv", staff.assignment_grades, INSTRUCTORS),
    Route("GET", "/grades.csv", staff.course_grades, INSTRUCTORS),
    Route("GET", "/people", signing_in.people, INSTRUCTORS),
    Route("POST", "/people/<id>/link", signing_in.new_link, INSTRUCTORS),
    Route("POST", "/people/<id>/revoke", signing_in.revoke, INSTRUCTORS),
)
NOT_SAVED = "The server can't save anything just now, so this was NOT saved. Try again shortly."


def course_application(site: Site, more_routes: Iterable[Route] = ()) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.extensions["course"] = site
    secret = site.course.database.lasting_fact("cookie key", secrets.token_hex)
    app.config.update(
        SECRET_KEY=secret,
        MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES,
        PERMANENT_SESSION_LIFETIME=SESSION_SECONDS,
        # Courses on one host share their cookies, whatever their ports.
        SESSION_COOKIE_NAME=f"course-{digest(secret)[:8]}",
        SESSION_COOKIE_PATH=urlsplit(site.course.url).path or "/",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=site.course.url.startswith("https://"),
        SESSION_REFRESH_EACH_REQUEST=False,
        # `admit` checks the token. It lasts as long as the session, and needs no Referer.
        WTF_CSRF_CHECK_DEFAULT=False,
        WTF_CSRF_TIME_LIMIT=None,
        WTF_CSRF_SSL_STRICT=False,
    )
    audiences, csrf = {"marking": STAFF}, CSRFProtect(app)
    for route in (*ROUTES, *more_routes):
        app.add_url_rule(route.path, view_func=route.view, methods=[route.method])
        if audiences.setdefault(route.view.__name__, route.audience) != route.audience:
            raise ValueError(f"{route.view.__name__} has two audiences.")
    marking = marking_blueprint(staff.marking_context)
    app.register_blueprint(marking, url_prefix="/staff/<name>/marking")
    app.before_request(handing_in.limit_size)
    app.before_request(lambda: admit(audiences, csrf))
    app.after_request(_restrict)
    for kind in (HTTPException, AutograderError, OSError):
        app.register_error_handler(kind, _refuse)
    return app


def _refuse(error: Exception) -> Response:
    status, message = _explained(error)
    if is_api() or "X-Tab" in request.headers:
        response = make_response({"error": message}, status)
    elif status == 401:
        response = make_response(signing_in.sign_in_page(), status)
    else:
        is_ours = (request.referrer or "").startswith(f"{course().url}/")
        back = request.referrer if is_ours and request.method == "POST" else None
        response = make_response(render("refused.html", message=message, back=back), status)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, TooOftenError):
        response.headers["Retry-After"] = str(error.seconds)
    return response


def _explained(error: Exception) -> tuple[int, str]:
    if isinstance(error, CSRFError):
        return 403, "That page is out of date, so nothing was saved. Reload it, and try again."
    if isinstance(error, HTTPException):
        return error.code or 500, error.description or ""
    # The message of a failed disk names the server's files, so it goes only to the log.
    is_storage = isinstance(error, DamagedRecordError) or not isinstance(
        error.__cause__, ValueError | None
    )
    if is_storage or not isinstance(error, InputError):
        logging.getLogger(__name__).error("%s", error)
        return (
            503,
            NOT_SAVED if request.method == "POST" else "The server can't show that just now.",
        )
    return {TooLargeError: 413, TooOftenError: 429}.get(type(error), 400), str(error)


def _restrict(response: Response) -> Response:
    headers = response.headers
    headers.setdefault("Content-Security-Policy", f"{assets().policy}; frame-ancestors 'none'")
    headers.setdefault("Referrer-Policy", "same-origin")
    headers.update({"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"})
    return response
