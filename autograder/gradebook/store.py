"""The SQLite file that holds a gradebook. Everything else in the folder is made from it."""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from msgspec import json

from autograder.errors import InputError
from autograder.gradebook.atomic_files import as_input_errors, damaged, replacing
from autograder.gradebook.migration import back_up, migrate
from autograder.gradebook.schema import FORMAT, SCHEMA

DATABASE = "gradebook.sqlite"
# The files that are made from the whole class's scores, and that any change makes out of date.
CLASS_FILES = ("grades.csv", "report.html")
WAIT_SECONDS = 120

T = TypeVar("T")


class DamagedRecordError(InputError):
    """One record of the database can't be read."""


class Store:
    """A database connection. Threads may share one, and processes may each have their own."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / DATABASE
        self.lock = threading.RLock()
        self._rollbacks = 0
        # Files written in the open transaction. They may show its changes, so they go with them.
        self.uncommitted_files: list[Path] = []
        self.was_migrated = False
        with as_input_errors(self.path):
            if not self.path.exists():
                _create(self.path)
            self._db = sqlite3.connect(
                self.path, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
        try:
            self._bring_up_to_date()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self.lock:
            self._db.close()

    def run(self, sql: str, *values: object) -> list[Any]:
        with self.lock, as_input_errors(self.path):
            return self._db.execute(sql, values).fetchall()

    def add(self, table: str, *values: object) -> int:
        """Add a row to a table whose first column numbers its rows, and return its number."""
        with self.lock:
            self.run(f"INSERT INTO {table} VALUES (NULL{', ?' * len(values)})", *values)
            return int(self.run("SELECT last_insert_rowid()")[0][0])

    def decode(
        self, stored: object, kind: type[T], what: str, decoder: Callable[..., Any] = json.decode
    ) -> T:
        """Read one record. `what` names it in the message if it is damaged."""
        try:
            record: T = decoder(stored, type=kind)
        except (ValueError, TypeError) as error:
            raise DamagedRecordError(
                f"{self.path} is damaged: {what} can't be read ({error}). Restore it from a "
                "backup, or run `autograder grade` with --regrade, which keeps all that can be "
                "read and lists what is lost."
            ) from error
        return record

    @property
    def generation(self) -> tuple[int, int]:
        """Changes when another connection commits, and when this one undoes a transaction."""
        return self.run("PRAGMA data_version")[0][0], self._rollbacks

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
            except BaseException:
                self._rollbacks += 1
                for path in self.uncommitted_files:
                    with suppress(OSError):
                        path.unlink()
                self._db.rollback()
                raise
            finally:
                self.uncommitted_files.clear()

    def _bring_up_to_date(self) -> None:
        if self._format() == FORMAT:
            return
        with self.transaction(), as_input_errors(self.path):
            # Another process may have done it while this one waited.
            if self._format() < FORMAT:
                back_up(self.path)
                migrate(self._db)
                self.was_migrated = True

    def _format(self) -> int:
        found: int = self.run("PRAGMA user_version")[0][0]
        if found > FORMAT:
            raise InputError(
                f"{self.path} was written by a newer autograder (format {found}; this one "
                f"reads {FORMAT}). Upgrade to open it."
            )
        if found < 1:
            raise damaged(self.path, "it is empty, or not a gradebook")
        return found


def _create(path: Path) -> None:
    """Make a database under another name first, so that an empty one is always a damaged one."""
    with replacing(path) as partial:
        partial.write_bytes(b"")
        with closing(sqlite3.connect(partial)) as database:
            statements = ("BEGIN", *SCHEMA, f"PRAGMA user_version = {FORMAT}", "COMMIT")
            database.executescript(";".join(statements))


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
