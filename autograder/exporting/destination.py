"""Keeps `export` from replacing any file but one that it wrote itself."""

import hashlib
import os
from pathlib import Path

from autograder.errors import InputError
from autograder.gradebook import Gradebook, write_atomically

# In the graded folder: the digest of each file that was exported from it, one to a line.
EXPORTED = ".exported"


def check_free(path: Path, folder: Path) -> None:
    """Refuse `path` unless it is new, or is an export from `folder` that nobody has edited."""
    if os.path.lexists(path) and not (path.is_file() and _digest(path) in _exported(folder)):
        raise InputError(
            f"{path} would be overwritten, and it is not an unchanged export of these grades. "
            "Give --out another name, or move that file away."
        )


def check_not_ours(path: Path, book: Gradebook) -> None:
    """Refuse a place that `grade` writes to, since it would set the export aside."""
    folders = (book.result_path("_").parent, book.feedback_path("_").parent, book.made.aside)
    # Some systems ignore letter case.
    wanted = Path(str(path.resolve()).casefold())
    for place in (*folders, *book.class_files):
        if wanted.is_relative_to(str(place.resolve()).casefold()):
            raise InputError(
                f"{path} can't be used, because `autograder grade` manages {place}. "
                f"Give --out another place, such as {book.folder / 'for-the-lms.csv'}."
            )


def remember(written: Path, folder: Path) -> None:
    """Note that a file with the content of `written` is an export from `folder`."""
    write_atomically(folder / EXPORTED, "\n".join(sorted({*_exported(folder), _digest(written)})))


def _exported(folder: Path) -> list[str]:
    path = folder / EXPORTED
    return path.read_text(errors="replace").split() if path.is_file() else []


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from error
