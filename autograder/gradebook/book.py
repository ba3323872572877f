"""A folder of submissions, results and marks."""

from collections.abc import Mapping

from msgspec import json, msgpack

from autograder.errors import InputError
from autograder.gradebook.entries import digest
from autograder.gradebook.records import ExtraTime, GradebookEntry, GradingConfig, Version
from autograder.gradebook.undo import UndoWriter
from autograder.model.people import Upload
from autograder.model.result import Result


class Gradebook(UndoWriter):
    """A folder that `grade` wrote. Threads may share one, and it sees other processes' changes."""

    def set_config(self, config: GradingConfig, renamed: Mapping[str, str] | None = None) -> None:
        """Put `config` in force. Marks follow the questions in `renamed` to their new names."""
        with self.locked():
            earlier = self.stored_config()
            if earlier == config:
                return
            before = {s.student: s for s in self.standings()} if earlier else {}
            if renamed:
                self._move_marks(config, renamed)
            with self.changing() as change:
                self.store.add("configs", change.id, json.encode(config))
            self._cached = None
            self._discard_outputs(s.student for s in self.standings() if s != before.get(s.student))

    def add_version(
        self, student: str, upload: Upload, files: dict[str, bytes], *, author: str | None = None
    ) -> Version:
        """Store work that has no result yet. It is on the disk when this returns."""
        with self.changing(author) as change:
            key = self._store_files(files, upload)
            id = self.store.add("versions", change.id, student, json.encode(upload), key, None)
        return Version(id, change, student, upload, key, None)

    def record(
        self,
        entry: GradebookEntry,
        result: Result | None,
        files: dict[str, bytes] | None,
        version: int | None = None,
    ) -> None:
        """Store a result, of `version` or else of `files`. With neither, only the entry changes.

        Work that differs from the counted version becomes a new one. A version counts from its
        first result on, unless a later one already does.
        """
        student = entry.student
        with self.locked():
            counted = self._counted(student)
            if version is None:
                version = self._version_for(entry, files, counted)
            stored = self.history.version(version)
            if stored.student != student:
                raise InputError(f"Version {version} is not {student}'s.")
            if stored.entry is None and version > (counted or 0):
                self._choose(student, version)
            elif version == counted:
                self._discard_outputs([student])
            run = self.store.run
            run("UPDATE versions SET entry = ? WHERE id = ?", json.encode(entry), version)
            if result:
                run("REPLACE INTO results VALUES (?, ?)", version, json.encode(result))
            elif version != counted:
                sql = "REPLACE INTO results SELECT ?, result FROM results WHERE version = ?"
                run(sql, version, counted)

    def choose_version(self, version: int, *, author: str | None = None) -> None:
        """Make a graded version the one that counts, also for a student who was dropped."""
        with self.changing(author):
            chosen = self.history.version(version)
            if chosen.entry is None:
                raise InputError(f"Version {version} of {chosen.student} has not been graded yet.")
            self._choose(chosen.student, version)
        self._write_if_committed([chosen.student])

    def set_extra_time(self, student: str, extra: ExtraTime, *, author: str | None = None) -> None:
        """Give a student their own due date or slip days, even before they hand anything in."""
        with self.changing(author) as change:
            self.store.add("extra_time", change.id, student, json.encode(extra))
            self.class_list().extra_time[student] = extra
            self._discard_outputs([student])

    def drop(self, student: str) -> None:
        """Take a submission out. Its versions and marks stay stored, in case it comes back."""
        with self.locked():
            self.counted_version(student)
            self._choose(student, None)

    def _counted(self, student: str) -> int | None:
        rows = self.store.run("SELECT version FROM counted WHERE student = ?", student)
        return int(rows[0][0]) if rows else None

    def _choose(self, student: str, version: int | None) -> None:
        with self.changing() as change:
            self._discard_outputs([student])
            self.store.add("choices", change.id, student, version)

    def _version_for(
        self, entry: GradebookEntry, files: dict[str, bytes] | None, counted: int | None
    ) -> int:
        """The counted version if it has these files and this time of arrival, or a new one."""
        upload = entry.upload
        files = self.files(entry.student) if files is None else files
        if counted is not None:
            was = self.history.version(counted)
            same_time = was.upload.time == upload.time
            if same_time and was.digest == self._store_files(files, upload):
                return counted
        return self.add_version(entry.student, upload, files).id

    def _store_files(self, files: dict[str, bytes], upload: Upload) -> str:
        """Store the files, once however many versions have them, and return their digest."""
        key = digest((files, upload.problem))
        if not self.store.run("SELECT 1 FROM files WHERE digest = ?", key):
            self.store.run("INSERT INTO files VALUES (?, ?)", key, msgpack.encode(files))
        return key
