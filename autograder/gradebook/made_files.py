"""Keeps track of the files that are made from the database, such as `grades.csv`.

The database lists each with its digest. A file that is not as listed was edited, or was made from
another copy of the database. It is out of date, but may be the only copy of somebody's work, so it
is moved to `set-aside/` and never overwritten or deleted.
"""

import hashlib
import logging
import os
from collections.abc import Collection, Iterable
from datetime import date
from pathlib import Path

from autograder.gradebook.atomic_files import as_bytes, as_input_errors, free_path, write_atomically
from autograder.gradebook.store import CLASS_FILES, DATABASE, Store

SET_ASIDE = "set-aside"
# Within it, for the files of a migrated folder. Nothing shows whether they were edited.
FORMAT_1 = "format-1"


class MadeFiles:
    """The made files of one folder."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._folder = store.path.parent
        self.aside = self._folder / SET_ASIDE

    def write(self, path: Path, content: str | bytes) -> None:
        data = as_bytes(content)
        digest = hashlib.sha256(data).hexdigest()
        with self._store.transaction(), as_input_errors(path):
            if _digest_of(path) != digest:
                self.discard([path])
                self._store.uncommitted_files.append(path)
                write_atomically(path, data)
            self._list(path, digest)

    def discard(self, paths: Iterable[Path]) -> None:
        """Delete those that are as we wrote them, and set the others aside."""
        with self._store.transaction():
            for path in paths:
                with as_input_errors(path):
                    if self.is_current(path):
                        path.unlink()
                    elif path.exists():
                        self._set_aside(path)
                self._store.run("DELETE FROM made WHERE path = ?", self._name(path))

    def is_current(self, path: Path) -> bool:
        rows = self._store.run("SELECT digest FROM made WHERE path = ?", self._name(path))
        with as_input_errors(path):
            return bool(rows and rows[0][0] and rows[0][0] == _digest_of(path))

    def outdated(self, folder: Path, suffix: str, students: Collection[str]) -> list[str]:
        """The students whose file in `folder` is missing, or is not as we wrote it."""
        prefix = f"{self._name(folder)}/"
        rows = self._store.run("SELECT path, size, modified FROM made")
        listed = {path: (size, modified) for path, size, modified in rows}
        touched, outdated = [], []
        for student in students:
            name = student + suffix
            try:
                status = os.stat(f"{folder}/{name}")
            except OSError:
                outdated.append(student)
                continue
            # Reading every page would take most of a command's time.
            if listed.get(prefix + name) != (status.st_size, status.st_mtime_ns):
                touched.append(student)
        if touched:
            with self._store.transaction():
                outdated += [s for s in touched if not self._list_again(folder / f"{s}{suffix}")]
        return outdated

    def set_aside(self) -> list[Path]:
        """The folders in `set-aside/` that still hold a file, oldest first."""
        days = [day for day in sorted(self.aside.glob("[!.]*/")) if day.name != FORMAT_1]
        return [day for day in days if any(path.is_file() for path in day.rglob("[!.]*"))]

    def _list(self, path: Path, digest: str | None) -> None:
        status = path.stat()
        values = self._name(path), digest, status.st_size, status.st_mtime_ns
        self._store.run("REPLACE INTO made VALUES (?, ?, ?, ?)", *values)

    def _list_again(self, path: Path) -> bool:
        """Note the new time of a file that was only copied, and return whether it was."""
        if is_current := self.is_current(path):
            with as_input_errors(path):
                self._list(path, _digest_of(path))
        return is_current

    def _set_aside(self, path: Path) -> None:
        name = self._name(path)
        is_old = self._store.run("SELECT 1 FROM made WHERE path = ? AND digest IS NULL", name)
        place = free_path(self.aside / (FORMAT_1 if is_old else date.today().isoformat()) / name)
        is_first = not place.parent.exists()
        place.parent.mkdir(parents=True, exist_ok=True)
        os.replace(path, place)
        if is_old:
            return
        if name in CLASS_FILES or is_first:
            logging.getLogger(__name__).warning(
                "%s did not match %s, so it was moved to %s. Edits to it don't count.",
                *(path, DATABASE, place),
            )
        # The class report lists what was set aside.
        if self.is_current(report := self._folder / "report.html"):
            report.unlink()

    def _name(self, path: Path) -> str:
        return path.relative_to(self._folder).as_posix()


def _digest_of(path: Path) -> str | None:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except FileNotFoundError:
        return None
