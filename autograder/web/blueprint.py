"""The marking routes, as one blueprint that an application can mount under any prefix."""

from collections.abc import Callable
from typing import Any

from flask import Blueprint, Response, g, request

from autograder.errors import InputError
from autograder.web import answer_page, group_pages, saving, student_page, views
from autograder.web.context import MarkingContext

ROUTES: tuple[tuple[str, str, Callable[[], Any]], ...] = (
    ("GET", "/", views.questions),
    ("GET", "/answers", answer_page.answer),
    ("GET", "/groups", group_pages.groups),
    ("GET", "/group", group_pages.group),
    ("GET", "/student", student_page.student),
    ("GET", "/file", student_page.file),
    ("POST", "/mark", saving.save_mark),
    ("POST", "/comment", saving.save_comment),
    ("DELETE", "/comment", saving.delete_comment),
    ("POST", "/start", saving.save_start),
    ("POST", "/group", saving.save_group),
    ("POST", "/undo", saving.undo),
    ("POST", "/claim", saving.renew_claim),
    ("DELETE", "/claim", saving.release_claim),
)


def marking_blueprint(context_for: Callable[..., MarkingContext]) -> Blueprint:
    """Make the marking routes. They admit anyone, so `context_for` or the application must refuse.

    `context_for` is called before each request, with the variables of the prefix: under
    `/<assignment>/marking`, as `context_for(assignment="hw1")`.
    """
    routes = Blueprint("marking", __name__)
    for method, path, view in ROUTES:
        routes.add_url_rule(path, view_func=view, methods=[method])

    @routes.url_value_preprocessor
    def take_prefix(_endpoint: str | None, values: dict[str, Any] | None) -> None:
        g.marking_prefix = dict(values or {})
        if values:
            values.clear()

    @routes.url_defaults
    def add_prefix(_endpoint: str, values: dict[str, Any]) -> None:
        values.update(g.get("marking_prefix", {}) | values)

    @routes.before_request
    def set_context() -> None:
        g.marking = context_for(**g.marking_prefix)

    @routes.errorhandler(InputError)
    def refuse(error: InputError) -> tuple[dict[str, str] | str, int]:
        if request.method != "GET":
            return {"error": str(error)}, 400
        return views.render("refusal.html", message=str(error)), 404

    routes.after_request(_restrict)
    return routes


def _restrict(response: Response) -> Response:
    response.headers.update(
        {
            "Content-Security-Policy": f"{views.review_assets().policy}; frame-ancestors 'none'",
            "Cache-Control": "no-store",
            "Referrer-Policy": "no-referrer",
            "X-Content-Type-Options": "nosniff",
        }
    )
    return response
