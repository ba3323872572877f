"""A folder of results and marks.

The other files are made from the database. Every change first deletes those that it makes stale,
then commits, then writes them again. So a kill at any moment can leave a file missing, never wrong,
and the next command writes whatever is missing.
"""

import math
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from msgspec import json, msgpack

from autograder.errors import InputError
from autograder.gradebook.outputs import grades_csv, result_json
from autograder.gradebook.records import (
    Comment,
    GradebookEntry,
    GradingConfig,
    Mark,
    QuestionStanding,
    StoredMark,
)
from autograder.gradebook.scores import NOT_RUN, UNMARKED
from autograder.gradebook.store import as_input_errors, write_atomically
from autograder.gradebook.view import GradebookView
from autograder.model.points import format_points
from autograder.model.result import Result


class StaleMarkError(InputError):
    """The mark or the answer changed after it was shown. Nothing was saved."""

    def __init__(self, current: QuestionStanding) -> None:
        super().__init__(f"The mark or the answer for {current.name} has changed. Look again.")
        self.current = current


class Gradebook(GradebookView):
    """A folder that `grade` wrote. Threads may share one, and it sees other processes' changes."""

    def set_mark(
        self, student: str, question: str, mark: Mark | None, *, revision: str | None = None
    ) -> QuestionStanding:
        """Save a mark or an override; None clears it. Saving it again confirms a flagged mark."""
        with self.locked():
            possible = self.question(question).points
            current = self._question_standing(student, question)
            if revision is not None and revision != current.revision:
                raise StaleMarkError(current)
            if mark:
                self._check_mark(mark, question, possible)
            where = "WHERE student = ? AND question = ?"
            rows = self.store.run(f"SELECT mark FROM marks {where}", student, question)
            saves = (json.decode(rows[0][0], type=StoredMark) if rows else UNMARKED).saves
            answer = self._entry(student).outcomes.get(question, NOT_RUN).answer
            stored = StoredMark(None if mark == Mark() else mark, saves + 1, answer, possible)
            self._delete_outputs([student])
            self.store.run(
                "REPLACE INTO marks VALUES (?, ?, ?)", student, question, json.encode(stored)
            )
            saved = self._question_standing(student, question)
        self._write_if_committed()
        return saved

    def add_comment(self, question: str, text: str, points: float = 0) -> Comment:
        _check_comment(text, points, self.question(question).points)
        with self.locked():
            self.store.run("INSERT INTO comments VALUES (NULL, ?, ?, ?)", question, text, points)
            return self.comments(question)[-1]

    def edit_comment(self, id: int, text: str, points: float) -> Comment:
        """Change a comment, and with it the score of everyone who has it."""
        with self.locked():
            question = self._comment(id).question
            _check_comment(text, points, self.question(question).points)
            self._delete_outputs(self._students_with(id))
            self.store.run(
                "UPDATE comments SET text = ?, points = ? WHERE id = ?", text, points, id
            )
        self._write_if_committed()
        return Comment(id, question, text, points)

    def delete_comment(self, id: int) -> None:
        with self.locked():
            if users := self._students_with(id):
                raise InputError(f"{len(users)} marks use this comment. Take it off them first.")
            self.store.run("DELETE FROM comments WHERE id = ?", id)

    def locked(self) -> AbstractContextManager[None]:
        """Block other writers. Hold it from a read until any file made from it is written."""
        return self.store.transaction()

    def students_without_feedback(self) -> list[str]:
        return self._students_without(self.feedback_path(""))

    def write_result_file(self, student: str, result: Result | None = None) -> None:
        with self.locked():
            content = result_json(self.standing(student), result or self.result(student))
            write_atomically(self.result_path(student), content)

    def write_missing_files(self) -> None:
        """Write `grades.csv` and the JSON results, where a change has removed them."""
        for student in self._students_without(self.result_path("")):
            self.write_result_file(student)
        if not self.grades_path.exists():
            with self.locked():
                write_atomically(self.grades_path, grades_csv(self.assignment, self.standings()))

    def set_config(self, config: GradingConfig) -> None:
        with self.locked():
            earlier = self.stored_config()
            if earlier == config:
                return
            before = {s.student: s for s in self.standings()} if earlier else {}
            self.store.run("REPLACE INTO course VALUES (1, ?)", json.encode(config))
            self._cached = None
            try:
                self._delete_outputs(s.student for s in self.standings() if s != before[s.student])
            finally:
                self._cached = None

    def record(
        self, entry: GradebookEntry, result: Result | None, files: dict[str, bytes] | None
    ) -> None:
        """Store a result with the files that gave it; with neither, only the entry changes."""
        with self.locked():
            self._delete_outputs([entry.student])
            run = self.store.run
            run("REPLACE INTO entries VALUES (?, ?)", entry.student, json.encode(entry))
            if result:
                run("REPLACE INTO results VALUES (?, ?)", entry.student, json.encode(result))
            if files is not None:
                run("REPLACE INTO files VALUES (?, ?)", entry.student, msgpack.encode(files))
        self.write_result_file(entry.student, result)

    def drop(self, student: str) -> None:
        """Take a submission out. Its marks stay stored, in case it comes back."""
        with self.locked():
            self._entry(student)
            self._delete_outputs([student])
            for table in ("entries", "results", "files"):
                self.store.run(f"DELETE FROM {table} WHERE student = ?", student)

    def _write_if_committed(self) -> None:
        """Write the missing files, unless a caller's `locked` block may yet undo the change."""
        if not self.store.in_transaction:
            self.write_missing_files()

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

    def _students_without(self, nameless: Path) -> list[str]:
        present = {path.name for path in nameless.parent.glob("*")}
        return [student for student in self.students() if student + nameless.name not in present]

    def _delete_outputs(self, students: Iterable[str]) -> None:
        paths = list(self.class_files)
        for student in students:
            self._kept.pop(student, None)
            paths += [self.result_path(student), self.feedback_path(student)]
        for path in paths:
            with as_input_errors(path):
                path.unlink(missing_ok=True)


def _check_comment(text: str, points: float, possible: float) -> None:
    if not text.strip():
        raise InputError("A comment needs some text.")
    if not (math.isfinite(points) and abs(points) <= possible):
        limit = format_points(possible)
        raise InputError(f"A comment's points are from -{limit} to {limit}.")
