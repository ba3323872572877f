"""The methods of a gradebook that save marks and reusable comments."""

import math
from collections.abc import Mapping

from msgspec import json

from autograder.errors import InputError
from autograder.gradebook.records import Comment, GradingConfig, Mark, QuestionStanding, StoredMark
from autograder.gradebook.scores import NOT_RUN, UNMARKED
from autograder.gradebook.writer import GradebookWriter
from autograder.model.points import format_points


class StaleMarkError(InputError):
    """The mark or the answer changed after it was shown. Nothing was saved."""

    def __init__(self, current: QuestionStanding) -> None:
        super().__init__(f"The mark or the answer for {current.name} has changed. Look again.")
        self.current = current


class MarkWriter(GradebookWriter):
    def set_mark(
        self,
        student: str,
        question: str,
        mark: Mark | None,
        *,
        revision: str | None = None,
        author: str | None = None,
    ) -> QuestionStanding:
        """Save a mark or an override; None clears it. Saving it again confirms a flagged mark."""
        with self.changing(author) as change:
            possible = self.question(question).points
            current = self._question_standing(student, question)
            if revision is not None and revision != current.revision:
                raise StaleMarkError(current)
            if mark:
                self._check_mark(mark, question, possible)
            where = "WHERE student = ? AND question = ?"
            rows = self.store.run(f"SELECT * FROM current_marks {where}", student, question)
            saves = (self.history.mark_from(*rows[0]) if rows else UNMARKED).saves
            answer = self._entry(student).outcomes.get(question, NOT_RUN).answer
            stored = StoredMark(None if mark == Mark() else mark, saves + 1, answer, possible)
            self._discard_outputs([student])
            self.store.add("marks", change.id, student, question, json.encode(stored))
            saved = self._question_standing(student, question)
        self._write_if_committed()
        return saved

    def add_comment(
        self, question: str, text: str, points: float = 0, *, author: str | None = None
    ) -> Comment:
        with self.changing(author) as change:
            _check_comment(text, points, self.question(question).points)
            [(id,)] = self.store.run("SELECT coalesce(max(comment), 0) + 1 FROM comments")
            self.store.add("comments", change.id, id, question, text, points)
            return self._comment(id)

    def edit_comment(
        self, id: int, text: str, points: float, *, author: str | None = None
    ) -> Comment:
        """Change a comment, and with it the score of everyone who has it."""
        with self.changing(author) as change:
            question = self._comment(id).question
            _check_comment(text, points, self.question(question).points)
            self._discard_outputs(self._students_with(id))
            self.store.add("comments", change.id, id, question, text, points)
        self._write_if_committed()
        return Comment(id, question, text, points)

    def delete_comment(self, id: int, *, author: str | None = None) -> None:
        with self.changing(author) as change:
            if users := self._students_with(id):
                raise InputError(f"{len(users)} marks use this comment. Take it off them first.")
            self.store.add("comments", change.id, id, self._comment(id).question, None, 0)

    def _move_marks(self, config: GradingConfig, renamed: Mapping[str, str]) -> None:
        """File marks and comments, with their history, under their questions' new names.

        Those of a removed question, whose new name is "", count again if it comes back.
        """
        note = ", ".join(
            f"renamed {old} to {new}" if new else f"removed {old}" for old, new in renamed.items()
        )
        in_use = {question.name for question in config.assignment.questions}
        with self.changing(note=note) as change:
            # A name that passes to another question must not bring its earlier marks along.
            passed_on = in_use.intersection([*renamed, *renamed.values()])
            names = {name: f"{name} (until change {change.id})" for name in passed_on}
            names |= {old: new for old, new in renamed.items() if new}
            cases = " ".join(["WHEN ? THEN ?"] * len(names))
            values = [name for pair in names.items() for name in pair]
            for table in ("marks", "comments") if names else ():
                sql = f"UPDATE {table} SET question = CASE question {cases} ELSE question END"
                self.store.run(sql, *values)

    def _question_standing(self, student: str, question: str) -> QuestionStanding:
        return next(q for q in self.standing(student).questions if q.name == question)

    def _comment(self, id: int) -> Comment:
        for comment in self.comments():
            if comment.id == id:
                return comment
        raise InputError("That comment has been deleted.")

    def _students_with(self, comment_id: int) -> list[str]:
        return [
            standing.student
            for standing in self.standings()
            if any(c.id == comment_id for q in standing.questions for c in q.comments)
        ]

    def _check_mark(self, mark: Mark, question: str, possible: float) -> None:
        if mark.points is not None and not 0 <= mark.points <= possible:
            raise InputError(f"A mark for {question} is from 0 to {format_points(possible)}.")
        if len(set(mark.comment_ids)) < len(mark.comment_ids):
            raise InputError("A mark can use each comment only once.")
        if any(self._comment(id).question != question for id in mark.comment_ids):
            raise InputError(f"That comment does not belong to {question}.")


def _check_comment(text: str, points: float, possible: float) -> None:
    if not text.strip():
        raise InputError("A comment needs some text.")
    if not (math.isfinite(points) and abs(points) <= possible):
        limit = format_points(possible)
        raise InputError(f"A comment's points are from -{limit} to {limit}.")
