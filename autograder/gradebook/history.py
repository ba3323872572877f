"""Reads what a gradebook has kept: every version of a submission, and every mark and comment."""

from collections.abc import Sequence
from typing import Any

from msgspec import convert

from autograder.errors import InputError
from autograder.gradebook.records import (
    Change,
    Comment,
    CommentRecord,
    ExtraTime,
    GradebookEntry,
    MarkRecord,
    StoredMark,
    Version,
)
from autograder.gradebook.store import Store
from autograder.model.people import Upload


class History:
    """Each list is oldest first, and an argument that is left out matches everything."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def marks(
        self, student: str | None = None, question: str | None = None, *, change: int | None = None
    ) -> list[MarkRecord]:
        columns = "student, question, mark"
        rows = self._rows("marks", columns, student=student, question=question, change=change)
        return [
            MarkRecord(made, row[0], row[1], stored.mark, stored.start)
            for made, row in rows
            for stored in [self.mark_from(*row)]
        ]

    def comment(self, id: int) -> list[CommentRecord]:
        rows = self._rows("comments", "comment, question, text, points", comment=id)
        return [
            CommentRecord(made, None if row[2] is None else self.comment_from(*row))
            for made, row in rows
        ]

    def versions(self, student: str | None = None) -> list[Version]:
        """Every version that was handed in, also by students who have been dropped."""
        return self._versions(student=student)

    def version(self, id: int) -> Version:
        for version in self._versions(id=id):
            return version
        raise InputError(f"{self._store.path.parent} has no version {id}.")

    def extra_time(self) -> dict[str, ExtraTime]:
        """The extra time that now stands, by student."""
        rows = dict(self._store.run("SELECT student, extra FROM extra_time ORDER BY id"))
        decode = self._store.decode
        return {s: decode(extra, ExtraTime, f"the extra time of {s}") for s, extra in rows.items()}

    def students(self) -> set[str]:
        """Every name that a version or a mark has ever been stored under."""
        sql = "SELECT student FROM versions UNION SELECT student FROM marks"
        return {student for (student,) in self._store.run(sql)}

    def mark_from(self, student: str, question: str, stored: object) -> StoredMark:
        return self._store.decode(stored, StoredMark, f"the mark of {student} for {question}")

    def comment_from(self, *row: object) -> Comment:
        fields = dict(zip(Comment.__struct_fields__, row, strict=True))
        return self._store.decode(fields, Comment, f"a comment on {fields['question']}", convert)

    def _versions(self, **filters: object) -> list[Version]:
        decode, versions = self._store.decode, []
        columns = "versions.id, student, upload, digest, entry"
        for made, (id, student, upload, digest, entry) in self._rows(
            "versions", columns, **filters
        ):
            what = f"a version of {student}"
            graded = None if entry is None else decode(entry, GradebookEntry, what)
            versions.append(
                Version(id, made, student, decode(upload, Upload, what), digest, graded)
            )
        return versions

    def _rows(
        self, table: str, columns: str, **filters: object
    ) -> list[tuple[Change, Sequence[Any]]]:
        """The table's rows with these values, each with the change that added it."""
        given = {column: value for column, value in filters.items() if value is not None}
        where = "".join(f" AND {table}.{column} = ?" for column in given)
        rows = self._store.run(
            f"SELECT change, author, time, note, {columns} FROM {table} "
            f"LEFT JOIN changes ON changes.id = change WHERE 1{where} ORDER BY {table}.id",
            *given.values(),
        )
        return [(self.change_from(*row[:4]), row[4:]) for row in rows]

    def change_from(self, *row: object) -> Change:
        fields = dict(zip(Change.__struct_fields__, row, strict=True))
        return self._store.decode(fields, Change, "the author and time of a change", convert)
