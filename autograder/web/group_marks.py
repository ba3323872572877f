"""Gives several answers the same points or comments."""

from msgspec import Struct

from autograder.errors import InputError
from autograder.gradebook import Gradebook, Mark, QuestionStanding
from autograder.model.assignment import Question
from autograder.web.answers import key_of


class GroupChange(Struct, frozen=True):
    """What to do to each answer of a group."""

    # The answers that the page showed, by key, so that nobody who joins later is marked unseen.
    revisions: dict[str, str]
    points: float | None = None
    # Whether `points` also goes to the answers that a person has scored already.
    replace: bool = False
    # Ids of the reusable comments to put on and to take off.
    add: tuple[int, ...] = ()
    remove: tuple[int, ...] = ()
    # A new reusable comment.
    text: str = ""
    comment_points: float = 0


def mark_group(book: Gradebook, question: Question, asked: GroupChange) -> int:
    """Save the marks within the caller's change, and return how many were saved."""
    index = book.assignment.questions.index(question)
    answers = {
        standing.student: standing.questions[index]
        for standing in book.standings()
        if asked.revisions.get(key_of(standing.student)) == standing.questions[index].revision
    }
    if len(answers) < len(asked.revisions):
        raise InputError(
            "Some of these answers or their marks have changed since the page was drawn, so "
            "nothing was saved. Look at them, and apply again."
        )
    add = asked.add
    if asked.text.strip() or asked.comment_points:
        add += (book.add_comment(question.name, asked.text, asked.comment_points).id,)
    marks = {
        student: mark
        for student, answer in answers.items()
        for mark in [_marked(answer, asked, add)]
        if mark and (mark != (answer.mark or Mark()) or answer.answer_changed)
    }
    if not marks:
        raise InputError("That would change no mark. Choose answers, and points or a comment.")
    for student, mark in marks.items():
        book.set_mark(student, question.name, mark)
    return len(marks)


def _marked(answer: QuestionStanding, asked: GroupChange, add: tuple[int, ...]) -> Mark | None:
    """The answer's new mark, or None to leave it alone."""
    mark, kept = answer.mark or Mark(), [c for c in answer.comments if c.id not in asked.remove]
    if asked.points is not None:
        if answer.has_marked_score and not asked.replace:
            return None
        # Their earlier deductions would make the same points into different scores.
        kept = [comment for comment in kept if not comment.points]
    elif not (add or asked.remove):
        return None
    ids = tuple(dict.fromkeys([*(comment.id for comment in kept), *add]))
    return Mark(mark.points if asked.points is None else asked.points, mark.text, ids)
