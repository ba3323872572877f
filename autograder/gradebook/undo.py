"""Undoes a change of marks, comments or a starting score, by adding a change that reverses it."""

from dataclasses import dataclass

from msgspec import structs

from autograder.errors import InputError
from autograder.gradebook.comments import CommentWriter
from autograder.gradebook.scores import UNMARKED


@dataclass(frozen=True)
class Undone:
    """The students whose marks were put back, and those left because they changed since."""

    restored: tuple[str, ...]
    left: tuple[str, ...]


class UndoWriter(CommentWriter):
    def undo(self, change: int, *, author: str | None = None) -> Undone:
        """Put back what `change` replaced. What anyone has saved over it since then stays."""
        with self.changing(author, note="undo"):
            if not self.store.run("SELECT 1 FROM changes WHERE id = ? AND time NOT NULL", change):
                raise InputError("That change has no history, so it can't be undone.")
            sql = "SELECT DISTINCT student, question FROM marks WHERE change = ?"
            answers = self.store.run(sql, change)
            outcomes = [(row[0], self._undo_mark(change, *row)) for row in answers]
            restored = tuple(student for student, is_restored in outcomes if is_restored)
            left = tuple(student for student, is_restored in outcomes if not is_restored)
            if left and not restored:
                raise InputError("That mark has been changed since. Restore it from its history.")
            changed = set(restored)
            sql = "SELECT DISTINCT comment, question FROM comments WHERE change = ?"
            for id, question in self.store.run(sql, change):
                changed.update(self._undo_comment(change, id, question))
            self._undo_starts(change)
        self._write_if_committed(sorted(changed))
        return Undone(restored, left)

    def _undo_mark(self, change: int, student: str, question: str) -> bool:
        sql = "SELECT change, mark FROM marks WHERE student = ? AND question = ? ORDER BY id"
        states = [
            (made, structs.replace(self.history.mark_from(student, question, mark), saves=0))
            for made, mark in self.store.run(sql, student, question)
        ]
        if states[-1][1] != [stored for made, stored in states if made == change][-1]:
            return False
        earlier = [UNMARKED, *(stored for made, stored in states if made < change)][-1]
        self._store_mark(student, question, earlier)
        return True

    def _undo_comment(self, change: int, id: int, question: str) -> list[str]:
        """Put the comment back as it was, and return the students who have it."""
        records = self.history.comment(id)
        if records[-1].comment != [r.comment for r in records if r.change.id == change][-1]:
            raise InputError("That comment has been changed since, so nothing was undone.")
        earlier = [None, *(r.comment for r in records if r.change.id < change)][-1]
        holders = list(self._holders(id, question))
        # A new comment stays if it has been given to other answers since.
        if earlier or not holders:
            text, points = (earlier.text, earlier.points) if earlier else (None, 0)
            with self.changing() as undoing:
                self._discard_outputs(holders)
                self.store.add("comments", undoing.id, id, question, text, points)
        return holders

    def _undo_starts(self, change: int) -> None:
        sql = "SELECT change, start, chosen FROM starts WHERE question = ? ORDER BY id"
        chosen = "SELECT question, start FROM starts WHERE change = ? AND chosen"
        for question, start in self.store.run(chosen, change):
            if self.starting_score(question) != start:
                raise InputError("The starting score has been changed since.")
            rows = self.store.run(sql, question)
            earlier = [(None, False), *(row[1:] for row in rows if row[0] < change)][-1]
            with self.changing() as undoing:
                self.store.add("starts", undoing.id, question, *earlier)
