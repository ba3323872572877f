"""Saves marks and reusable comments. A change made from an out-of-date page is refused."""

from typing import TypeVar

import msgspec
from flask import request

from autograder.errors import InputError
from autograder.gradebook import Change, Claim, Comment, Mark, StaleMarkError, Start
from autograder.web.answers import student_at
from autograder.web.context import asked_question, context, tab
from autograder.web.group_marks import GroupChange, mark_group
from autograder.web.panel_state import Json, panel_state

T = TypeVar("T")


class NewComment(msgspec.Struct, frozen=True):
    text: str
    points: float


class MarkChange(msgspec.Struct, frozen=True):
    mark: Mark
    # The revision of the mark and the answer that the page showed.
    revision: str
    start: Start | None = None
    # Added to the question and to the mark, so that one undo takes back both.
    comment: NewComment | None = None


class CommentChange(NewComment, frozen=True):
    # The comment as the page showed it.
    was: Comment


def save_mark() -> tuple[Json, int]:
    book, question, student = context().book, asked_question().name, _student()
    asked = _body(MarkChange)
    try:
        with book.changing(context().marker) as change:
            # Another marker may have deleted a comment since the page was drawn.
            existing = {comment.id for comment in book.comments()}
            ids = [id for id in asked.mark.comment_ids if id in existing]
            if len(ids) < len(asked.mark.comment_ids):
                raise StaleMarkError(book.question_standing(student, question))
            if new := asked.comment:
                ids.append(book.add_comment(question, new.text, new.points).id)
            mark = msgspec.structs.replace(asked.mark, comment_ids=tuple(dict.fromkeys(ids)))
            book.set_mark(student, question, mark, revision=asked.revision, start=asked.start)
    except StaleMarkError:
        return panel_state(book, question, student), 409
    return _saved(change, student), 200


def save_comment() -> Json:
    book, asked, student = context().book, _body(CommentChange), _student()
    with book.changing(context().marker, "comment edited") as change:
        _check_unchanged(asked.was)
        book.edit_comment(asked.was.id, asked.text, asked.points)
    return _saved(change, student, others_changed=True)


def delete_comment() -> Json:
    book, comment, student = context().book, _body(Comment), _student()
    with book.changing(context().marker, "comment deleted") as change:
        _check_unchanged(comment)
        book.delete_comment(comment.id)
    return _saved(change, student, others_changed=True)


def save_start() -> Json:
    book, student = context().book, _student()
    with book.changing(context().marker) as change:
        book.set_starting_score(asked_question().name, _body(Start))  # type: ignore[arg-type]
    return _saved(change, student)


def save_group() -> Json:
    book, asked = context().book, _body(GroupChange)
    with book.changing(context().marker, "with a group") as change:
        marked = mark_group(book, asked_question(), asked)
    context().refresher.refresh()
    return {"change": change.id, "marked": marked}


def undo() -> Json:
    undone = context().book.undo(_body(int), author=context().marker)
    context().refresher.refresh()
    return {"restored": len(undone.restored), "left": len(undone.left)}


def renew_claim() -> Json:
    book, question, student = context().book, asked_question().name, _student()
    book.claims.take(Claim(tab(), context().marker, question, student))
    return {"other": book.claims.of_others(tab(), question).get(student)}


def release_claim() -> Json:
    context().book.claims.release(tab())
    return {}


def _student() -> str:
    return student_at(context().book, request.args["at"])


def _check_unchanged(comment: Comment) -> None:
    if comment not in context().book.comments():
        raise InputError("This comment was changed in another tab. Look at it, and try again.")


def _saved(change: Change, student: str, others_changed: bool = False) -> Json:
    context().refresher.refresh(None if others_changed else student)
    return panel_state(context().book, asked_question().name, student) | {"change": change.id}


def _body(kind: type[T]) -> T:
    try:
        return msgspec.json.decode(request.get_data(), type=kind)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(f"The request can't be read: {error}") from error
