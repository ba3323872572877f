"""The SQLite file that holds a gradebook. Everything else in the folder is made from it."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from autograder.errors import InputError

FORMAT = 1
DATABASE = "gradebook.sqlite"
# The files that are made from the whole class's scores, and that any change makes out of date.
CLASS_FILES = ("grades.csv", "report.html")
WAIT_SECONDS = 120

TABLES = (
    "course (id INTEGER PRIMARY KEY CHECK (id = 1), course BLOB)",
    "entries (student TEXT PRIMARY KEY, entry BLOB)",
    "results (student TEXT PRIMARY KEY, result BLOB)",
    "files (student TEXT PRIMARY KEY, files BLOB)",
    "baseline (id INTEGER PRIMARY KEY CHECK (id = 1), scores BLOB)",
    "marks (student TEXT, question TEXT, mark BLOB, PRIMARY KEY (student, question))",
    "comments (id INTEGER PRIMARY KEY AUTOINCREMENT, question TEXT, text TEXT, points REAL)",
)


class Store:
    """A database connection. Threads may share one, and processes may each have their own."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / DATABASE
        self.lock = threading.RLock()
        with as_input_errors(self.path):
            self._db = sqlite3.connect(
                self.path, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
        [(version,)] = self.run("PRAGMA user_version")
        if version > FORMAT:
            self.close()
            raise InputError(
                f"{self.path} was written by a newer autograder (format {version}; this one "
                f"reads {FORMAT}). Upgrade to open it."
            )
        if version == 0:
            with self.transaction():
                for table in TABLES:
                    self.run(f"CREATE TABLE IF NOT EXISTS {table}")
                self.run(f"PRAGMA user_version = {FORMAT}")

    def close(self) -> None:
        self._db.close()

    def run(self, sql: str, *values: object) -> list[Any]:
        with self.lock, as_input_errors(self.path):
            return self._db.execute(sql, values).fetchall()

    @property
    def in_transaction(self) -> bool:
        """Whether the calling thread has a transaction open."""
        with self.lock:
            return self._db.in_transaction

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Run the block as one transaction, keeping other writers waiting. It may be nested."""
        with self.lock:
            if self._db.in_transaction:
                yield
                return
            try:
                self.run("BEGIN IMMEDIATE")
                yield
                self.run("COMMIT")
            finally:
                self._db.rollback()


@contextmanager
def one_run_at_a_time(folder: Path, waiting: Callable[[], object]) -> Iterator[None]:
    """Hold the folder's grading lock, calling `waiting` once if another run has it.

    An empty database serves as the lock: it works on every system and ends with its process.
    """
    path = folder / ".grading.lock"
    with as_input_errors(path):
        folder.mkdir(parents=True, exist_ok=True)
        lock = sqlite3.connect(path, timeout=0.2, isolation_level=None)
    with closing(lock):
        with as_input_errors(path):
            if not _acquire(lock):
                waiting()
                while not _acquire(lock):
                    pass
        yield


def _acquire(lock: sqlite3.Connection) -> bool:
    try:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True


@contextmanager
def as_input_errors(path: Path) -> Iterator[None]:
    """Turn a full disk, a read-only folder or a damaged file into a message."""
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"{path}: {cause}. What was saved is safe. Make sure that the folder is writable and "
            "its disk has room, then run the same command again."
        ) from error
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"{path} is damaged ({error}). Restore it from a backup, or grade into a new folder."
        ) from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which replaces `path` if the block succeeds."""
    partial = path.with_name(f".{path.name}.partial")
    with as_input_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            os.replace(partial, path)
        finally:
            partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(
            content.encode(errors="replace") if isinstance(content, str) else content
        )
