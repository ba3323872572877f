"""What every change to a gradebook does: it is recorded, and the other files follow it.

A change first discards the files that it makes stale, then commits, then writes them again. So a
kill at any moment can leave a file missing, never wrong, and the next command writes it.
"""

import getpass
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from autograder.gradebook.outputs import result_json
from autograder.gradebook.records import Change
from autograder.gradebook.view import GradebookView
from autograder.model.result import Result

# Files written in one transaction: enough to spare the disk, and few enough to let a marker in.
FILES_AT_ONCE = 50


class GradebookWriter(GradebookView):
    # The change under way. Only the thread that holds the store's lock sees it.
    _change: Change | None = None

    def locked(self) -> AbstractContextManager[None]:
        """Block other writers. Hold it from a read until any file made from it is written."""
        return self.store.transaction()

    @contextmanager
    def changing(self, author: str | None = None, note: str = "") -> Iterator[Change]:
        """Make all that the block saves one change by `author`, which happens whole or not at all.

        The default author is the user's login. Call `write_missing_files` after the block.
        """
        with self.locked():
            if self._change:
                yield self._change
                return
            author, time = author or login(), datetime.now(UTC)
            id = self.store.add("changes", author, time.isoformat(), note)
            self._change = Change(id, author, time, note)
            try:
                yield self._change
            finally:
                self._change = None

    def students_without_feedback(self) -> list[str]:
        return self._students_without(self.feedback_path("_"))

    def write_result_file(self, student: str, result: Result | None = None) -> None:
        with self.locked():
            content = result_json(self.standing(student), result or self.result(student))
            self.made.write(self.result_path(student), content)

    def write_missing_files(self) -> None:
        """Write `grades.csv` and the JSON results, where they are missing or not as we wrote."""
        if not self.made.is_current(self.grades_path):
            self._write_grades()
        self.write_each(self._students_without(self.result_path("_")), self.write_result_file)

    def write_each(self, students: Sequence[str], write: Callable[[str], object]) -> None:
        """Call `write` for each student who is still there, with many files to a transaction."""
        for start in range(0, len(students), FILES_AT_ONCE):
            with self.locked():
                for student in filter(self.counted_entry, students[start : start + FILES_AT_ONCE]):
                    write(student)

    def write_changed_files(self, students: Sequence[str]) -> None:
        """Write `grades.csv` and these students' JSON results, without looking at the others'."""
        self._write_grades()
        self.write_each(students, self.write_result_file)

    def _write_if_committed(self, students: Sequence[str]) -> None:
        """Write the changed files, unless a caller's `locked` block may yet undo the change."""
        if not self.store.in_transaction:
            with self.locked():
                self.write_changed_files(students)

    def _students_without(self, sample: Path) -> list[str]:
        """Who lacks a current file like `sample`. Those of unknown students are set aside."""
        folder, suffix = sample.parent, sample.suffix
        students, named = self.students(), set()
        with suppress(OSError):
            named = {n.removesuffix(suffix) for n in os.listdir(folder) if n.endswith(suffix)}
        if named.difference(students):
            with self.locked():
                unknown = named.difference(self.students())
                self.made.discard(folder / f"{n}{suffix}" for n in unknown if n[:1] != ".")
        return self.made.outdated(folder, suffix, students)

    def _discard_outputs(self, students: Iterable[str]) -> None:
        paths = list(self.class_files)
        for student in students:
            self._kept.pop(student, None)
            paths += [self.result_path(student), self.feedback_path(student)]
        self.made.discard(paths)


def login() -> str:
    """The default author of a change."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "unknown"
