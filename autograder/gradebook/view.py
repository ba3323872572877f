"""The read-only methods of a gradebook."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from msgspec import json, msgpack

from autograder.errors import InputError
from autograder.gradebook.classlist import ClassList
from autograder.gradebook.records import (
    Comment,
    GradebookEntry,
    GradingConfig,
    Standing,
    StoredMark,
)
from autograder.gradebook.scores import standing_of
from autograder.gradebook.store import CLASS_FILES, DATABASE, Store
from autograder.model.assignment import Assignment, Question
from autograder.model.cell import Cell
from autograder.model.result import Result


class GradebookView:
    def __init__(
        self, folder: Path | str, *, create: bool = False, keep_standings: bool = False
    ) -> None:
        """Open `folder`. `keep_standings` uses more memory to reread the class quickly."""
        self.folder = Path(folder)
        if not create and not (self.folder / DATABASE).is_file():
            raise InputError(
                f"{self.folder} holds no grades. Name the folder given to `autograder grade --out`."
            )
        self.grades_path = self.folder / "grades.csv"
        self.report_path = self.folder / "report.html"
        self.class_files = [self.folder / name for name in CLASS_FILES]
        self.store = Store(self.folder)
        # The class list, and SQLite's count of others' changes when it was read.
        self._cached: tuple[int, ClassList] | None = None
        self._keeps_standings = keep_standings
        self._kept: dict[str, Standing] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()

    @property
    def config(self) -> GradingConfig:
        return self._class_list().config

    @property
    def assignment(self) -> Assignment:
        """The assignment as last graded, without its files."""
        return self.config.assignment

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

    def students(self) -> list[str]:
        return [row[0] for row in self.store.run("SELECT student FROM entries ORDER BY student")]

    def entries(self) -> Iterator[GradebookEntry]:
        rows = self.store.run("SELECT entry FROM entries ORDER BY student")
        return (json.decode(entry, type=GradebookEntry) for (entry,) in rows)

    def standings(self) -> Iterator[Standing]:
        """The standing of everyone who handed something in, in order of `student`."""
        if not self._keeps_standings:
            return self._all_standings()
        with self.store.lock:
            self._class_list()
            # If another process writes meanwhile, `_kept` is replaced and this one is forgotten.
            kept = self._kept
            if not kept:
                kept.update((standing.student, standing) for standing in self._all_standings())
            students = self.students()
            kept.update({s: self.standing(s) for s in students if s not in kept})
            return iter([kept[student] for student in students])

    def standing(self, student: str) -> Standing:
        marks = self.store.run(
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
        return [*self._class_list().unmatched(self.entries()), *self.config.strays]

    def comments(self, question: str | None = None) -> list[Comment]:
        rows = self.store.run("SELECT id, question, text, points FROM comments ORDER BY id")
        return [Comment(*row) for row in rows if question in (None, row[1])]

    def result_path(self, student: str) -> Path:
        return self.folder / "results" / f"{student}.json"

    def feedback_path(self, student: str) -> Path:
        return self.folder / "feedback" / f"{student}.html"

    def stored_config(self) -> GradingConfig | None:
        rows = self.store.run("SELECT course FROM course")
        return json.decode(rows[0][0], type=GradingConfig) if rows else None

    def files(self, student: str) -> dict[str, bytes]:
        """What the student handed in, by name."""
        packed = self._one("SELECT files FROM files WHERE student = ?", student)
        return msgpack.decode(packed, type=dict[str, bytes])

    def _class_list(self) -> ClassList:
        [(version,)] = self.store.run("PRAGMA data_version")
        cached = self._cached
        if cached is None or cached[0] != version:
            config = self.stored_config()
            if config is None:
                raise InputError(f"Nothing has been graded into {self.folder} yet.")
            cached = self._cached = version, ClassList(config)
            self._kept = {}
        return cached[1]

    def _one(self, sql: str, student: str) -> bytes:
        rows: list[tuple[bytes]] = self.store.run(sql, student)
        if not rows:
            raise InputError(f"{self.folder} has no student named {student}.")
        return rows[0][0]

    def _entry(self, student: str) -> GradebookEntry:
        row = self._one("SELECT entry FROM entries WHERE student = ?", student)
        return json.decode(row, type=GradebookEntry)

    def _all_standings(self) -> Iterator[Standing]:
        marks = self.store.run("SELECT student, question, mark FROM marks")
        return self._standings(self.entries(), marks)

    def _standings(
        self, entries: Iterable[GradebookEntry], mark_rows: list[tuple[str, str, bytes]]
    ) -> Iterator[Standing]:
        class_list = self._class_list()
        comments = {comment.id: comment for comment in self.comments()}
        marks: dict[str, dict[str, StoredMark]] = defaultdict(dict)
        for student, question, mark in mark_rows:
            marks[student][question] = json.decode(mark, type=StoredMark)
        for entry in map(class_list.with_warnings, entries):
            name, lateness = class_list.describe(entry)
            own = marks.get(entry.student, {})
            yield standing_of(entry, name, class_list.config, own, comments, lateness)
