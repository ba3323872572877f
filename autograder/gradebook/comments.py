"""The methods of a gradebook that save reusable comments."""

import math

from msgspec import structs

from autograder.errors import InputError
from autograder.gradebook.marking import MarkWriter
from autograder.gradebook.records import Comment, Mark, StoredMark
from autograder.model.points import format_points


class CommentWriter(MarkWriter):
    def add_comment(
        self, question: str, text: str, points: float = 0, *, author: str | None = None
    ) -> Comment:
        """Add a comment, or return the one that has this text and these points already."""
        with self.changing(author) as change:
            _check_comment(text, points, self.question(question).points)
            for comment in self.comments(question):
                if (comment.text.strip(), comment.points) == (text.strip(), points):
                    return comment
            self._set_start_if_first(question, points)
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
            if self.starting_score(question) is None:
                self._set_start_if_first(question, points)
            holders = self._holders(id, question)
            self._discard_outputs(holders)
            self.store.add("comments", change.id, id, question, text, points)
            for student, (mark, stored) in holders.items():
                # A remark that gains points gives a score to the answers that had none.
                if (scored := self._with_mark(question, stored, mark)) != stored:
                    self._store_mark(student, question, scored)
        self._write_if_committed(list(holders))
        return Comment(id, question, text, points)

    def delete_comment(self, id: int, *, author: str | None = None) -> None:
        """Delete a comment, and take it off every mark that has it."""
        with self.changing(author) as change:
            question = self._comment(id).question
            holders = self._holders(id, question)
            for student, (mark, stored) in holders.items():
                others = tuple(other for other in mark.comment_ids if other != id)
                without = structs.replace(mark, comment_ids=others)
                self._store_mark(student, question, self._with_mark(question, stored, without))
            self.store.add("comments", change.id, id, question, None, 0)
        self._write_if_committed(list(holders))

    def _set_start_if_first(self, question: str, points: float) -> None:
        """Let the question's first comment with points set its start, unless a person has."""
        if not points or any(comment.points for comment in self.comments(question)):
            return
        sql = "SELECT chosen FROM starts WHERE question = ? ORDER BY id DESC LIMIT 1"
        if self.store.run(sql, question) != [(True,)]:
            with self.changing() as change:
                start = "zero" if points > 0 else "full"
                self.store.add("starts", change.id, question, start, False)

    def _comment(self, id: int) -> Comment:
        for comment in self.comments():
            if comment.id == id:
                return comment
        raise InputError("That comment has been deleted.")

    def _holders(self, id: int, question: str) -> dict[str, tuple[Mark, StoredMark]]:
        """The marks that have the comment, by student. Dropped students are among them."""
        rows = self.store.run("SELECT * FROM current_marks WHERE question = ?", question)
        marks = ((row[0], self.history.mark_from(*row)) for row in rows)
        return {who: (s.mark, s) for who, s in marks if s.mark and id in s.mark.comment_ids}


def _check_comment(text: str, points: float, possible: float) -> None:
    if not text.strip():
        raise InputError("A comment needs some text.")
    if not (math.isfinite(points) and abs(points) <= possible):
        limit = format_points(possible)
        raise InputError(f"A comment's points are from -{limit} to {limit}.")
