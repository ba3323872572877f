"""The read-only methods of a gradebook."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from msgspec import msgpack

from autograder.errors import InputError
from autograder.gradebook.claims import Claims
from autograder.gradebook.classlist import ClassList
from autograder.gradebook.history import History
from autograder.gradebook.made_files import SET_ASIDE, MadeFiles
from autograder.gradebook.outputs import GradesTable
from autograder.gradebook.records import (
    Comment,
    GradebookEntry,
    GradingConfig,
    Standing,
    Start,
    StoredMark,
)
from autograder.gradebook.scores import standing_of
from autograder.gradebook.store import CLASS_FILES, DATABASE, Store
from autograder.model.assignment import Assignment, Question
from autograder.model.cell import Cell
from autograder.model.people import id_key
from autograder.model.result import Result
from autograder.source.module_cells import module_cells

_VERSIONS = "SELECT count(DISTINCT digest) FROM versions WHERE student = ?"
_ENTRIES = "SELECT counted.student, entry FROM counted JOIN versions ON versions.id = version"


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
        self.history = History(self.store)
        self.claims = Claims(self.store)
        self.made = MadeFiles(self.store)
        # The class list, and the store's generation when it was read.
        self._cached: tuple[object, ClassList] | None = None
        self._keeps_standings = keep_standings
        self._kept: dict[str, Standing] = {}
        self._students: tuple[object, list[str]] = None, []
        self._grades = GradesTable(keep_rows=keep_standings)
        if self.store.was_migrated:
            # Format 1 did not list the files that it made. This shows whether this one was edited.
            with suppress(InputError):
                self._write_grades()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()

    @property
    def config(self) -> GradingConfig:
        return self.class_list().config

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
        assignment = self.assignment
        cells = (*assignment.solution, *module_cells(assignment, assignment.solution_files))
        return tuple(c for c in cells if c.question == question and c.role == "answer")

    def students(self) -> list[str]:
        with self.store.lock:
            # Choices are only added to, so the list stands until there is a new one.
            state = self.store.generation, self.store.run("SELECT max(id) FROM choices")
            if self._students[0] != state:
                rows = self.store.run("SELECT student FROM counted ORDER BY student")
                self._students = state, [row[0] for row in rows]
            return self._students[1].copy()

    def entries(self) -> Iterator[GradebookEntry]:
        rows = self.store.run(f"{_ENTRIES} ORDER BY counted.student")
        return (self._decode_entry(*row) for row in rows)

    def standings(self) -> Iterator[Standing]:
        """The standing of everyone who handed something in, in order of `student`."""
        if not self._keeps_standings:
            return self._all_standings()
        with self.store.lock:
            self.class_list()
            # If another process writes meanwhile, `_kept` is replaced and this one is forgotten.
            kept = self._kept
            if not kept:
                kept.update((standing.student, standing) for standing in self._all_standings())
            students = self.students()
            kept.update({s: self.standing(s) for s in students if s not in kept})
            return iter([kept[student] for student in students])

    def standing(self, student: str) -> Standing:
        marks = self.store.run("SELECT * FROM current_marks WHERE student = ?", student)
        return next(self._standings([self._entry(student)], marks))

    def counted_version(self, student: str) -> int:
        """The id of the version that gives the student's score."""
        return int(self._one("SELECT version FROM counted WHERE student = ?", student)[0])

    def counted_entry(self, student: str) -> GradebookEntry | None:
        rows = self.store.run(f"{_ENTRIES} WHERE counted.student = ?", student)
        return self._decode_entry(*rows[0]) if rows else None

    def result(self, student: str, version: int | None = None) -> Result:
        """The run as the engine saw it: cells, outputs and automatic scores, without marks."""
        sql = "SELECT result FROM versions LEFT JOIN results ON version = id"
        stored = self._of_version(f"{sql} WHERE entry NOT NULL AND", student, version)
        return self.store.decode(stored, Result, f"the result of {student}")

    def files(self, student: str, version: int | None = None) -> dict[str, bytes]:
        """What the student handed in, by name: by default, the version that counts."""
        sql = "SELECT files FROM versions LEFT JOIN files USING (digest) WHERE"
        stored, what = self._of_version(sql, student, version), f"the files of {student}"
        return self.store.decode(stored, dict[str, bytes], what, msgpack.decode)

    def marked_questions(self) -> set[str]:
        rows = self.store.run("SELECT * FROM current_marks")
        return {row[1] for row in rows if self.history.mark_from(*row).mark}

    def namesakes(self) -> list[list[GradebookEntry]]:
        """Groups of submissions that arrived under one name, and may or may not be one person's."""
        groups = defaultdict(list)
        for student in self.students():
            groups[id_key(re.sub(r"~\d+$", "", student))].append(student)
        return [list(map(self._entry, group)) for group in groups.values() if len(group) > 1]

    def kept_apart(self) -> list[str]:
        """A line on each thing that was kept beside another, for a person to compare."""
        lines = [
            " and ".join(f"{entry.student} ({entry.upload.path})" for entry in group)
            + " came under one name. If they are one person's, keep one with `grade --drop`. "
            f"If not, add `--keep-both '{group[-1].student}'`."
            for group in self.namesakes()
            if not {entry.student for entry in group}.issubset(self.config.different_people)
        ]
        return lines + [
            f"{SET_ASIDE}/{day.name} has files that did not match {DATABASE}, since they were "
            "edited or made from another copy of it. Enter what should count with `autograder "
            "review`, then delete that folder."
            for day in self.made.set_aside()
        ]

    def missing(self) -> list[str]:
        """People on the roster who handed nothing in."""
        return self.class_list().missing(self.entries())

    def unmatched(self) -> list[str]:
        """Submissions that match nobody on the roster, or several, and files that are nobody's."""
        return [*self.class_list().unmatched(self.entries()), *self.config.strays]

    def comments(self, question: str | None = None) -> list[Comment]:
        rows = self.store.run("SELECT * FROM current_comments ORDER BY comment")
        return [self.history.comment_from(*row) for row in rows if question in (None, row[1])]

    def starting_score(self, question: str) -> Start | None:
        """What the question's new marks start from. None until a person or a comment sets it."""
        sql = "SELECT start FROM starts WHERE question = ? ORDER BY id DESC LIMIT 1"
        rows = self.store.run(sql, question)
        return rows[0][0] if rows else None

    def result_path(self, student: str) -> Path:
        return self.folder / "results" / f"{student}.json"

    def feedback_path(self, student: str) -> Path:
        return self.folder / "feedback" / f"{student}.html"

    def stored_config(self) -> GradingConfig | None:
        rows = self.store.run("SELECT config FROM configs ORDER BY id DESC LIMIT 1")
        what = "the assignment with its settings"
        if not rows or rows[0][0] == b"null":
            return None
        return self.store.decode(rows[0][0], GradingConfig, what)

    def _write_grades(self) -> None:
        with self.store.transaction():
            self.made.write(self.grades_path, self._grades.csv(self.assignment, self.standings()))

    def class_list(self) -> ClassList:
        """The config with its roster and extra time, read again only once it may have changed."""
        with self.store.lock:
            generation = self.store.generation
            if self._cached is None or self._cached[0] != generation:
                config = self.stored_config()
                if config is None:
                    raise InputError(f"Nothing has been graded into {self.folder} yet.")
                self._cached = generation, ClassList(config, self.history.extra_time())
                self._kept = {}
            return self._cached[1]

    def _one(self, sql: str, student: str) -> Any:
        rows = self.store.run(sql, student)
        if not rows:
            raise InputError(f"{self.folder} has no student named {student}.")
        return rows[0]

    def _of_version(self, sql: str, student: str, version: int | None) -> object:
        version = self.counted_version(student) if version is None else version
        rows = self.store.run(f"{sql} student = ? AND id = ?", student, version)
        if not rows:
            raise InputError(f"{self.folder} has no graded version {version} of {student}.")
        return rows[0][0]

    def _entry(self, student: str) -> GradebookEntry:
        return self._decode_entry(*self._one(f"{_ENTRIES} WHERE counted.student = ?", student))

    def _decode_entry(self, student: str, stored: object) -> GradebookEntry:
        return self.store.decode(stored, GradebookEntry, f"the scores of {student}")

    def _all_standings(self) -> Iterator[Standing]:
        return self._standings(self.entries(), self.store.run("SELECT * FROM current_marks"))

    def _standings(
        self, entries: Iterable[GradebookEntry], mark_rows: list[tuple[str, str, bytes]]
    ) -> Iterator[Standing]:
        class_list = self.class_list()
        comments = {comment.id: comment for comment in self.comments()}
        marks: dict[str, dict[str, StoredMark]] = defaultdict(dict)
        for student, question, mark in mark_rows:
            marks[student][question] = self.history.mark_from(student, question, mark)
        for entry in map(class_list.with_warnings, entries):
            name, lateness = class_list.describe(entry)
            own = marks.get(entry.student, {})
            several = bool(own) and self.store.run(_VERSIONS, entry.student)[0][0] > 1
            yield standing_of(
                entry, name, class_list.config, own, comments, lateness, has_other_versions=several
            )
