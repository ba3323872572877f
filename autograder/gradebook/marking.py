"""The methods of a gradebook that save marks and starting scores."""

from collections.abc import Mapping

from msgspec import json, structs

from autograder.errors import InputError
from autograder.gradebook.records import GradingConfig, Mark, QuestionStanding, Start, StoredMark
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
        start: Start | None = None,
    ) -> QuestionStanding:
        """Save a mark or an override; None clears it. Saving it again confirms a flagged mark.

        A mark keeps the starting score that it was first given under, unless `start` is given.
        """
        with self.changing(author):
            possible = self.question(question).points
            answer = self._entry(student).outcomes.get(question, NOT_RUN).answer
            if revision is not None:
                current = self.question_standing(student, question)
                if revision != current.revision:
                    raise StaleMarkError(current)
            if mark:
                self._check_mark(mark, question, possible)
            stored = self._with_mark(question, self._stored_mark(student, question), mark, start)
            stored = structs.replace(stored, answer=answer, possible=possible)
            self._store_mark(student, question, stored)
            saved = self.question_standing(student, question)
        self._write_if_committed([student])
        return saved

    def set_starting_score(self, question: str, start: Start, *, author: str | None = None) -> None:
        """Choose what the question's comments are added to. Marks already given don't move."""
        if start not in ("full", "zero"):
            raise InputError('A starting score is "full" or "zero".')
        with self.changing(author) as change:
            self.store.add("starts", change.id, self.question(question).name, start, True)

    def question_standing(self, student: str, question: str) -> QuestionStanding:
        position = self.assignment.questions.index(self.question(question))
        return self.standing(student).questions[position]

    def _stored_mark(self, student: str, question: str) -> StoredMark:
        sql = "SELECT * FROM current_marks WHERE student = ? AND question = ?"
        rows = self.store.run(sql, student, question)
        return self.history.mark_from(*rows[0]) if rows else UNMARKED

    def _store_mark(self, student: str, question: str, stored: StoredMark) -> None:
        saves = self._stored_mark(student, question).saves + 1
        with self.changing() as change:
            self._discard_outputs([student])
            record = json.encode(structs.replace(stored, saves=saves))
            self.store.add("marks", change.id, student, question, record)

    def _with_mark(
        self, question: str, earlier: StoredMark, mark: Mark | None, start: Start | None = None
    ) -> StoredMark:
        """`earlier` with `mark` in place of its own, and the starting score that then applies."""
        if mark is None or mark.points is not None or not mark.comment_ids:
            start = None
        elif any(c.points for c in self.comments(question) if c.id in mark.comment_ids):
            start = start or earlier.start or self.starting_score(question) or "full"
        elif earlier.mark and set(earlier.mark.comment_ids) <= set(mark.comment_ids):
            # Remarks give no score, but a comment that was edited to no points leaves its own.
            start = start or earlier.start
        return structs.replace(earlier, mark=None if mark == Mark() else mark, start=start)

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
            for table in ("marks", "comments", "starts") if names else ():
                sql = f"UPDATE {table} SET question = CASE question {cases} ELSE question END"
                self.store.run(sql, *values)

    def _check_mark(self, mark: Mark, question: str, possible: float) -> None:
        if mark.points is not None and not 0 <= mark.points <= possible:
            raise InputError(f"A mark for {question} is from 0 to {format_points(possible)}.")
        if len(set(mark.comment_ids)) < len(mark.comment_ids):
            raise InputError("A mark can use each comment only once.")
        if not {comment.id for comment in self.comments(question)}.issuperset(mark.comment_ids):
            raise InputError(f"That comment has been deleted, or does not belong to {question}.")
