"""The SQLite file of a served course. Its readers never wait for a writer."""

import queue
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from autograder.errors import AutograderError, InputError

# The newest file in `migrations/versions`. Alembic is slow to import, so it is spared if it can be.
REVISION = "1"
WAIT_SECONDS = 30


class StorageError(AutograderError):
    """The course's database can't be read or written. Nothing of the failed change was saved."""


class Database:
    """Threads may share one, and processes may each have their own."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._idle: queue.SimpleQueue[sqlite3.Connection] = queue.SimpleQueue()
        self._writing = threading.RLock()
        self._thread = threading.local()
        self.run("PRAGMA journal_mode = WAL")
        is_ours = self.run("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'")
        if not is_ours or self.run("SELECT * FROM alembic_version") != [(REVISION,)]:
            self._migrate()

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()

    def run(self, sql: str, *values: object) -> list[Any]:
        with self._connection() as connection:
            return connection.execute(sql, values).fetchall()

    def write(self, sql: str, *values: object) -> list[Any]:
        with self.transaction():
            return self.run(sql, *values)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Save all that the block writes, or none. It is on the disk when the block has ended."""
        with self._writing, self._connection() as connection:
            if connection.in_transaction:
                yield
                return
            try:
                connection.execute("BEGIN IMMEDIATE")
                yield
                connection.commit()
            except BaseException:
                connection.rollback()
                raise

    def fact(self, name: str) -> str:
        rows = self.run("SELECT value FROM facts WHERE name = ?", name)
        return rows[0][0] if rows else ""

    def set_fact(self, name: str, value: str) -> None:
        if self.fact(name) != value:
            self.write("REPLACE INTO facts VALUES (?, ?)", name, value)

    def lasting_fact(self, name: str, make: Callable[[], str]) -> str:
        """A value that is made once, such as a key."""
        if not self.fact(name):
            self.write("INSERT OR IGNORE INTO facts VALUES (?, ?)", name, make())
        return self.fact(name)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        """The connection that this thread is using, or else an idle one."""
        if in_use := getattr(self._thread, "connection", None):
            yield in_use
            return
        try:
            try:
                connection = self._idle.get_nowait()
            except queue.Empty:
                connection = self._connect()
            self._thread.connection = connection
            try:
                yield connection
            finally:
                self._thread.connection = None
                self._idle.put(connection)
        except sqlite3.DatabaseError as error:
            raise StorageError(
                f"{self.path}: {error}. Make sure that its disk has room, or if it is damaged, "
                "restore it from a backup."
            ) from error

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path, WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        connection.execute("PRAGMA synchronous = FULL")
        return connection

    def _migrate(self) -> None:
        from alembic import command, config, util
        from sqlalchemy import NullPool, create_engine

        options = config.Config()
        folder = str(Path(__file__).with_name("migrations"))
        options.set_main_option("script_location", folder.replace("%", "%%"))
        engine = create_engine("sqlite://", creator=self._connect, poolclass=NullPool)
        try:
            with engine.begin() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                options.attributes["connection"] = connection
                command.upgrade(options, "head")
        except util.CommandError as error:
            raise InputError(
                f"{self.path} was written by a newer autograder. Upgrade to open it."
            ) from error
