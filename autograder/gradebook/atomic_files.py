"""Writes files whole or not at all, and explains a failure of the disk or the database."""

import itertools
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from autograder.errors import InputError

# SQLite's codes for a disk, a permission or a lock. Any other error comes from the file's content.
_NOT_DAMAGE = ("FULL", "IOERR", "READONLY", "CANTOPEN", "PERM", "BUSY", "LOCKED", "NOLFS", "NOMEM")


def damaged(path: Path, cause: object) -> InputError:
    return InputError(
        f"{path} is damaged ({cause}). Restore it from a backup, or grade into a new folder."
    )


@contextmanager
def as_input_errors(path: Path) -> Iterator[None]:
    """Turn a full disk, a read-only folder or a damaged file into a message."""
    try:
        yield
    except (OSError, sqlite3.DatabaseError) as error:
        code = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_")
        if not isinstance(error, OSError) and not code.startswith(_NOT_DAMAGE):
            raise damaged(path, str(error)[:100]) from error
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"{path}: {cause}. What was saved is safe. Make sure that the folder is writable and "
            "its disk has room, then run the same command again."
        ) from error


def free_path(path: Path) -> Path:
    """`path`, or if that exists, the first of `name (2)`, `name (3)` and so on that doesn't."""
    spares = (path.with_stem(f"{path.stem} ({number})") for number in itertools.count(2))
    return next(p for p in itertools.chain([path], spares) if not os.path.lexists(p))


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
        partial.write_bytes(as_bytes(content))


def as_bytes(content: str | bytes) -> bytes:
    return content.encode(errors="replace") if isinstance(content, str) else content
