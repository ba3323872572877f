"""Finds the systems, and which of them made a download or a table."""

import pkgutil
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from pathlib import Path

from autograder.errors import InputError
from autograder.lms import systems
from autograder.lms.class_table import PERSON_HEADINGS, ClassTable, class_table
from autograder.lms.interface import Download, DownloadedFile, Lms
from autograder.lms.tables import read_table


@cache
def all_systems() -> tuple[Lms, ...]:
    """One of each subclass of `Lms` that a module in `systems` defines."""
    for module in pkgutil.iter_modules(systems.__path__):
        import_module(f"{systems.__name__}.{module.name}")
    return tuple(sorted((kind() for kind in Lms.__subclasses__()), key=lambda lms: lms.name))


def system_named(name: str | None) -> Lms:
    """The system of an `Upload`, `Person` or `ClassTable`. With None, the defaults."""
    return next((lms for lms in all_systems() if lms.name == name), Lms())


def read_file_names(
    paths: Sequence[str], download: Download | None = None
) -> dict[Lms, dict[str, DownloadedFile]]:
    """By system, the paths that it named and what they say. No path is in two systems.

    A student chooses the end of a name, and could make it look like another system's. So where
    two systems fit, the one that fits most of the paths wins.
    """
    found = [(lms, lms.read_file_names(paths, download or Download())) for lms in all_systems()]
    found.sort(key=lambda pair: (len(pair[1]), pair[0].names_priority), reverse=True)
    taken: set[str] = set()
    by_system = {}
    for lms, names in found:
        by_system[lms] = {path: name for path, name in names.items() if path not in taken}
        taken.update(names)
    return by_system


def read_class_table(path: Path) -> ClassTable:
    """Read any system's gradebook, or a plain table of names and ids."""
    table = read_table(path, PERSON_HEADINGS)
    in_order = sorted(all_systems(), key=lambda lms: -lms.table_priority)
    found = next(filter(None, (lms.read_table(table) for lms in in_order)), None)
    found = found or class_table(table, None)
    if not found.identity:
        raise InputError(
            f"{path} has no column that says who a row is about. Give it a header row with "
            "`name`, `username`, `id` or `email`, or use the file as your LMS exports it."
        )
    if not found.people:
        raise InputError(f"{path} lists no students.")
    return found
