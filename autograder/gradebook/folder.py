"""Opens a folder to grade into it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from autograder.errors import InputError
from autograder.gradebook.book import Gradebook
from autograder.gradebook.made_files import SET_ASIDE
from autograder.gradebook.migration import BACKUP
from autograder.gradebook.store import CLASS_FILES, DATABASE, one_run_at_a_time

FOLDER_CONTENTS = (
    DATABASE,
    BACKUP,
    *CLASS_FILES,
    "results",
    "feedback",
    SET_ASIDE,
    "similar",
    "similar.csv",
)


@contextmanager
def open_for_grading(
    folder: Path, waiting: Callable[[], object] = lambda: None
) -> Iterator[Gradebook]:
    """Open or create the gradebook in `folder`. Marking may go on, but a second run waits."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder with --out.")
    ours = (*CLASS_FILES, "results/*.json", "feedback/*.html")
    foreign = next((path for pattern in ours for path in folder.glob(pattern)), None)
    if foreign and not (folder / DATABASE).exists():
        raise InputError(
            f"{folder} has {foreign.relative_to(folder)} but no {DATABASE}, so grading there "
            "could overwrite other work. Restore that file, or name a new folder with --out."
        )
    with one_run_at_a_time(folder, waiting), Gradebook(folder, create=True) as book:
        yield book
