"""Saves marks and reusable comments. A change made from an out-of-date page is refused."""

import threading
from typing import Any, TypeVar

import msgspec
from flask import Blueprint, request

from autograder.errors import InputError
from autograder.gradebook import Comment, Gradebook, Mark, QuestionStanding, StaleMarkError
from autograder.web.answers import key_of
from autograder.web.refresh import PageRefresher

Json = dict[str, Any]
T = TypeVar("T")


class MarkChange(msgspec.Struct, frozen=True):
    mark: Mark
    # The revision of the mark and the answer that the page showed.
    revision: str


class CommentChange(msgspec.Struct, frozen=True):
    text: str
    points: float
    # The comment as the page showed it; None for a new one.
    was: Comment | None = None


def mark_state(gradebook: Gradebook, question: QuestionStanding) -> Json:
    """What the marking panel shows."""
    state = {
        "mark": question.mark or Mark(),
        "revision": question.revision,
        "score": question.score,
        "possible": question.possible,
        "automatic": question.automatic,
        "changed": question.answer_changed,
        "comments": gradebook.comments(question.name),
    }
    return {name: msgspec.to_builtins(value) for name, value in state.items()}


def marking_routes(gradebook: Gradebook, refresher: PageRefresher) -> Blueprint:
    """Make the routes that save marks and comments.

    Each address names an answer, by `question` and `at`, and returns its new state.
    """
    routes = Blueprint("marking", __name__)
    editing = threading.Lock()

    def student() -> str:
        key = request.args["at"]
        for candidate in gradebook.students():
            if key_of(candidate) == key:
                return candidate
        raise InputError("That submission is not in this folder.")

    def state() -> Json:
        question = gradebook.question(request.args["question"])
        position = gradebook.assignment.questions.index(question)
        return mark_state(gradebook, gradebook.standing(student()).questions[position])

    def check_unchanged(comment: Comment) -> None:
        if comment not in gradebook.comments():
            raise InputError("This comment was changed in another tab. The list is now current.")

    @routes.post("/mark")
    def save_mark() -> Json:
        change, who = _body(MarkChange), student()
        question = request.args["question"]
        saved = gradebook.set_mark(who, question, change.mark, revision=change.revision)
        refresher.refresh(who)
        return mark_state(gradebook, saved)

    @routes.post("/comment")
    def save_comment() -> Json:
        change = _body(CommentChange)
        if change.was is None:
            saved = gradebook.add_comment(request.args["question"], change.text, change.points)
        else:
            with editing:
                check_unchanged(change.was)
                saved = gradebook.edit_comment(change.was.id, change.text, change.points)
            refresher.refresh(student())
        return state() | {"saved": saved.id}

    @routes.delete("/comment")
    def delete_comment() -> Json:
        comment = _body(Comment)
        with editing:
            check_unchanged(comment)
            gradebook.delete_comment(comment.id)
        return state()

    @routes.errorhandler(StaleMarkError)
    def conflict(error: StaleMarkError) -> tuple[Json, int]:
        return mark_state(gradebook, error.current), 409

    @routes.errorhandler(InputError)
    def refuse(error: InputError) -> tuple[Json, int]:
        comments = gradebook.comments(request.args["question"])
        return {"error": str(error), "comments": msgspec.to_builtins(comments)}, 400

    return routes


def _body(kind: type[T]) -> T:
    try:
        return msgspec.json.decode(request.get_data(), type=kind)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(f"The request can't be read: {error}") from error
