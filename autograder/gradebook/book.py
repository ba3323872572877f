"""A folder of results and marks.

The database is the truth. Every change first deletes the files that it would make untrue, then
commits, then writes them again. So a kill at any moment can leave a file missing, never wrong,
and the next command writes whatever is missing.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Self

from msgspec import json, msgpack

from autograder.assignment import Assignment, Question
from autograder.errors import InputError
from autograder.gradebook.classlist import ClassList
from autograder.gradebook.outputs import grades_csv, result_json
from autograder.gradebook.records import (
    Comment,
    Course,
    Entry,
    Mark,
    QuestionStanding,
    Standing,
    StoredMark,
)
from autograder.gradebook.scores import NOT_RUN, UNMARKED, format_points, standing_of
from autograder.gradebook.store import DATABASE, Store, explained, write_atomically
from autograder.notebook import Cell
from autograder.result import Result


class StaleMarkError(InputError):
    """The mark or the answer changed after it was shown. Nothing was saved."""

    def __init__(self, current: QuestionStanding) -> None:
        super().__init__(f"The mark or the answer for {current.name} has changed. Look again.")
        self.current = current


class Gradebook:
    """A folder that `grade` wrote. Threads may share one, and it sees other processes' changes."""

    def __init__(self, folder: Path | str, *, create: bool = False) -> None:
        self.folder = Path(folder)
        if not create and not (self.folder / DATABASE).is_file():
            raise InputError(
                f"{self.folder} holds no grades. Name the folder given to `autograder grade --out`."
            )
        self.grades_path = self.folder / "grades.csv"
        self.report_path = self.folder / "report.html"
        self._store = Store(self.folder)
        self._cached: tuple[int, ClassList] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    # The assignment

    @property
    def course(self) -> Course:
        return self._class_list().course

    @property
    def assignment(self) -> Assignment:
        """As last graded, without its files."""
        return self.course.assignment

    def question(self, name: str) -> Question:
        for question in self.assignment.questions:
            if question.name == name:
                return question
        raise InputError(f"{self.assignment.name} has no question named {name}.")

    def prompt(self, question: str) -> tuple[Cell, ...]:
        cells = self.assignment.handout
        return tuple(c for c in cells if c.question == question and c.role == "given")

    def model_answer(self, question: str) -> tuple[Cell, ...]:
        cells = self.assignment.solution
        return tuple(c for c in cells if c.question == question and c.role == "answer")

    # The students

    def students(self) -> list[str]:
        return [row[0] for row in self._store.run("SELECT student FROM entries ORDER BY student")]

    def entries(self) -> Iterator[Entry]:
        rows = self._store.run("SELECT entry FROM entries ORDER BY student")
        return (json.decode(entry, type=Entry) for (entry,) in rows)

    def standings(self) -> Iterator[Standing]:
        """Everyone who handed something in, in order of `student`."""
        marks = self._store.run("SELECT student, question, mark FROM marks")
        return self._standings(self.entries(), marks)

    def standing(self, student: str) -> Standing:
        marks = self._store.run(
            "SELECT student, question, mark FROM marks WHERE student = ?", student
        )
        return next(self._standings([self._entry(student)], marks))

    def result(self, student: str) -> Result:
        """The run as the engine saw it: cells, outputs and automatic scores, without marks."""
        row = self._one("SELECT result FROM results WHERE student = ?", student)
        return json.decode(row, type=Result)

    def missing(self) -> list[str]:
        """People on the roster who handed nothing in."""
        return self._class_list().missing(self.entries())

    def unmatched(self) -> list[str]:
        """Submissions that match nobody on the roster, or several, and files that are nobody's."""
        return [*self._class_list().unmatched(self.entries()), *self.course.strays]

    # Marking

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
            rows = self._store.run(f"SELECT mark FROM marks {where}", student, question)
            saves = (json.decode(rows[0][0], type=StoredMark) if rows else UNMARKED).saves
            answer = self._entry(student).outcomes.get(question, NOT_RUN).answer
            stored = StoredMark(None if mark == Mark() else mark, saves + 1, answer, possible)
            self._withdraw([student])
            self._store.run(
                "REPLACE INTO marks VALUES (?, ?, ?)", student, question, json.encode(stored)
            )
            saved = self._question_standing(student, question)
        self.write_missing_files()
        return saved

    def comments(self, question: str | None = None) -> list[Comment]:
        rows = self._store.run("SELECT id, question, text, points FROM comments ORDER BY id")
        return [Comment(*row) for row in rows if question in (None, row[1])]

    def add_comment(self, question: str, text: str, points: float = 0) -> Comment:
        _check_comment(text, points, self.question(question).points)
        with self.locked():
            self._store.run("INSERT INTO comments VALUES (NULL, ?, ?, ?)", question, text, points)
            return self.comments(question)[-1]

    def edit_comment(self, id: int, text: str, points: float) -> Comment:
        """Change a comment, and with it the score of everyone who has it."""
        with self.locked():
            question = self._comment(id).question
            _check_comment(text, points, self.question(question).points)
            self._withdraw(self._students_with(id))
            self._store.run(
                "UPDATE comments SET text = ?, points = ? WHERE id = ?", text, points, id
            )
        self.write_missing_files()
        return Comment(id, question, text, points)

    def delete_comment(self, id: int) -> None:
        with self.locked():
            if users := self._students_with(id):
                raise InputError(f"{len(users)} marks use this comment. Take it off them first.")
            self._store.run("DELETE FROM comments WHERE id = ?", id)

    # The files made from the database

    def result_path(self, student: str) -> Path:
        return self.folder / "results" / f"{student}.json"

    def page_path(self, student: str) -> Path:
        return self.folder / "feedback" / f"{student}.html"

    def locked(self) -> AbstractContextManager[None]:
        """Hold this from reading the gradebook until a file made from it is written."""
        return self._store.transaction()

    def students_without_page(self) -> list[str]:
        return self._students_without(self.page_path(""))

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

    # For `grade`

    def stored_course(self) -> Course | None:
        rows = self._store.run("SELECT course FROM course")
        return json.decode(rows[0][0], type=Course) if rows else None

    def set_course(self, course: Course) -> None:
        with self.locked():
            earlier = self.stored_course()
            if earlier == course:
                return
            before = {s.student: s for s in self.standings()} if earlier else {}
            self._store.run("REPLACE INTO course VALUES (1, ?)", json.encode(course))
            self._cached = None
            self._withdraw(s.student for s in self.standings() if s != before[s.student])

    def record(self, entry: Entry, result: Result | None, files: dict[str, bytes] | None) -> None:
        """Store a result with the files that gave it; with neither, only the entry changes."""
        with self.locked():
            self._withdraw([entry.student])
            run = self._store.run
            run("REPLACE INTO entries VALUES (?, ?)", entry.student, json.encode(entry))
            if result:
                run("REPLACE INTO results VALUES (?, ?)", entry.student, json.encode(result))
            if files is not None:
                packed = msgpack.encode(files)
                run("INSERT OR IGNORE INTO files VALUES (?, ?)", entry.inputs.files, packed)
        self.write_result_file(entry.student, result)

    def files(self, student: str) -> dict[str, bytes]:
        """What the student handed in, by name."""
        digest = self._entry(student).inputs.files
        [(packed,)] = self._store.run("SELECT files FROM files WHERE digest = ?", digest)
        return msgpack.decode(packed, type=dict[str, bytes])

    def _class_list(self) -> ClassList:
        [(version,)] = self._store.run("PRAGMA data_version")
        cached = self._cached
        if cached is None or cached[0] != version:
            course = self.stored_course()
            if course is None:
                raise InputError(f"Nothing has been graded into {self.folder} yet.")
            cached = self._cached = version, ClassList(course)
        return cached[1]

    def _one(self, sql: str, student: str) -> bytes:
        rows: list[tuple[bytes]] = self._store.run(sql, student)
        if not rows:
            raise InputError(f"{self.folder} has no student named {student}.")
        return rows[0][0]

    def _entry(self, student: str) -> Entry:
        row = self._one("SELECT entry FROM entries WHERE student = ?", student)
        return json.decode(row, type=Entry)

    def _standings(
        self, entries: Iterable[Entry], mark_rows: list[tuple[str, str, bytes]]
    ) -> Iterator[Standing]:
        class_list = self._class_list()
        comments = {comment.id: comment for comment in self.comments()}
        marks: dict[str, dict[str, StoredMark]] = defaultdict(dict)
        for student, question, mark in mark_rows:
            marks[student][question] = json.decode(mark, type=StoredMark)
        for entry in entries:
            name, lateness = class_list.describe(entry)
            own = marks.get(entry.student, {})
            yield standing_of(entry, name, class_list.course, own, comments, lateness)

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

    def _withdraw(self, students: Iterable[str]) -> None:
        paths = [self.grades_path, self.report_path]
        for student in students:
            paths += [self.result_path(student), self.page_path(student)]
        for path in paths:
            with explained(path):
                path.unlink(missing_ok=True)


def _check_comment(text: str, points: float, possible: float) -> None:
    if not text.strip():
        raise InputError("A comment needs some text.")
    if not (math.isfinite(points) and abs(points) <= possible):
        limit = format_points(possible)
        raise InputError(f"A comment's points are from -{limit} to {limit}.")
