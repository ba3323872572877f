"""The two pages: the list of questions, and one answer beside the model answer."""

from collections.abc import Sequence
from typing import Any

from flask import Blueprint, abort, request, url_for
from markupsafe import escape

from autograder.errors import InputError
from autograder.gradebook import Gradebook
from autograder.report import PageAssets, page_assets, sections_of, templates
from autograder.web.answers import FILTERS, Answer, after, answers_to, before, named
from autograder.web.marking import mark_state

PACKAGE = "autograder.web"
MATCHES_SHOWN = 30


def review_assets() -> PageAssets:
    return page_assets("review.css", "review.js", PACKAGE)


def page_routes(gradebook: Gradebook) -> Blueprint:
    routes = Blueprint("pages", __name__)

    @routes.get("/")
    def questions() -> str:
        standings = [s for s in gradebook.standings() if s.status == "graded"]
        rows = [
            {
                "question": question,
                "waiting": sum(a.score is None for a in answers),
                "changed": sum(a.answer_changed for a in answers),
                "marked": sum(a.mark is not None for a in answers),
            }
            for index, question in enumerate(gradebook.assignment.questions)
            for answers in [[standing.questions[index] for standing in standings]]
        ]
        return _render(gradebook, "questions.html", rows=rows, graded=len(standings))

    @routes.get("/answers")
    def answer() -> str:
        question = gradebook.question(request.args["question"])
        answers = answers_to(gradebook.assignment.questions.index(question), gradebook.standings())
        groups = {name: list(filter(kind.admits, answers)) for name, kind in FILTERS.items()}
        show = request.args.get("show", "all")
        if show not in groups:
            abort(404)
        matches = named(answers, request.args["find"]) if "find" in request.args else None
        current = _chosen(answers, groups, show, matches)
        names = "names" in request.args or matches is not None

        def link(to: Answer | None, **changes: Any) -> str:
            kept = {"question": question.name, "show": show, "names": 1 if names else None}
            query: dict[str, Any] = {**kept, "at": to and to.key, **changes}
            return url_for(".answer", **query)

        context = {"question": question, "groups": groups, "show": show, "names": names}
        return _render(
            gradebook,
            "answer.html" if current else "no_answer.html",
            **context,
            **(_around(current, groups, show) | _work(gradebook, current) if current else {}),
            filters=FILTERS,
            matches=matches and matches[:MATCHES_SHOWN],
            current=current,
            link=link,
        )

    @routes.errorhandler(InputError)
    def refuse(error: InputError) -> tuple[str, int]:
        return str(escape(error)), 404

    return routes


def _chosen(
    answers: Sequence[Answer],
    groups: dict[str, list[Answer]],
    show: str,
    matches: Sequence[Answer] | None,
) -> Answer | None:
    if matches is not None:
        return matches[0] if len(matches) == 1 else None
    if key := request.args.get("at"):
        return next((answer for answer in answers if answer.key == key), None)
    # Marking goes on where it stopped.
    return next(iter((show == "all" and groups["waiting"]) or groups[show]), None)


def _around(current: Answer, groups: dict[str, list[Answer]], show: str) -> dict[str, object]:
    key = current.key
    others_waiting = [answer for answer in groups["waiting"] if answer.key != key]
    peers = groups["all" if current.graded else "unread"]
    return {
        "number": sum(answer.key <= key for answer in peers),
        "count": len(peers),
        "previous": before(groups[show], current),
        "next": after(groups[show], current),
        "next_waiting": after(others_waiting, current) or next(iter(others_waiting), None),
        "others_waiting": len(others_waiting),
    }


def _work(gradebook: Gradebook, current: Answer) -> dict[str, object]:
    name = current.question.name
    result = gradebook.result(current.standing.student)
    sections = sections_of(current.standing, result)
    own = next(section for section in sections if section.question is current.question)
    # Without a handout to match against, as with Otter's zip, a question has no cells of its own.
    whole = "whole" in request.args or not any(s.work for s in sections if s.question)
    everything = sorted((shown for s in sections for shown in s.work), key=lambda c: c.index)
    handed_out = {cell.source.strip() for cell in gradebook.assignment.handout}
    untouched = all(shown.cell.source.strip() in handed_out for shown in own.work)
    elsewhere = [
        shown
        for shown in everything
        if shown.cell.kind == "markdown" and shown.cell.source.strip() not in handed_out
    ]
    return {
        "whole": whole,
        "elsewhere": elsewhere if current.question.manual and untouched and not whole else [],
        "work": everything if whole else own.work,
        "feedback": own.feedback,
        "cases": [c for q in result.questions if q.name == name for c in q.cases if c.detail],
        "prompt": gradebook.prompt(name),
        "model_answer": gradebook.model_answer(name),
        "state": mark_state(gradebook, current.question),
    }


def _render(gradebook: Gradebook, page: str, **context: Any) -> str:
    template = templates(PACKAGE).get_template(page)
    return template.render(
        assets=review_assets(), assignment=gradebook.assignment, url_for=url_for, **context
    )
