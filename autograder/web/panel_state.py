"""What the marking panel shows of one answer, as JSON for the page's script."""

from collections import Counter
from typing import Any

import msgspec

from autograder.gradebook import Gradebook, Mark, QuestionStanding
from autograder.web.answers import is_marked

Json = dict[str, Any]


def panel_state(book: Gradebook, question: str, student: str) -> Json:
    index = book.assignment.questions.index(book.question(question))
    with book.store.lock:
        own, standings = book.question_standing(student, question), list(book.standings())
        history, comments = book.history.marks(student, question), book.comments(question)
    marked = [s.questions[index] for s in standings if s.questions[index].mark]
    answers = [s.questions[index] for s in standings if s.status == "graded"]
    state: Json = msgspec.to_builtins(
        {
            "mark": own.mark or Mark(),
            "revision": own.revision,
            "score": own.score,
            "start": own.start,
            "possible": own.possible,
            "automatic": own.automatic,
            "changed": own.answer_changed,
            "rule": book.starting_score(question),
            "comments": comments,
            "holders": Counter(str(c.id) for answer in marked for c in answer.comments),
            "sole": Counter(filter(None, map(_sole_comment, marked))),
            "counts": {
                "waiting": sum(a.needs_marking for a in answers),
                "lost": sum(a.lost_points for a in answers),
                "marked": sum(map(is_marked, marked)),
            },
            # Without the student's name, which the page must not hold.
            "history": [{"change": r.change, "mark": r.mark, "start": r.start} for r in history],
        }
    )
    return state


def _sole_comment(answer: QuestionStanding) -> str:
    """The id of the comment without which the answer would have no score, or ""."""
    if answer.score is None or answer.automatic is not None:
        return ""
    if answer.mark and answer.mark.points is not None:
        return ""
    scoring = [comment for comment in answer.comments if comment.points] or answer.comments
    return str(scoring[0].id) if len(scoring) == 1 else ""
