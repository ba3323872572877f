"""Writes the converted notebook, with the files that it uses, to a folder of its own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.build.course import source_of
from autograder.build.handout.cells import unused_id
from autograder.build.handout.files import notebook_bytes
from autograder.build.inputs.imports import helper_code
from autograder.build.inputs.support import read_support
from autograder.build.nbgrader.autotests import with_autotests
from autograder.build.nbgrader.questions import otter_cells, raw_cell
from autograder.build.nbgrader.reading import NbgraderCell, read_parts
from autograder.build.publish import write_together
from autograder.errors import InputError
from autograder.model.cell import PYTHON_KERNEL


@dataclass(frozen=True)
class Imported:
    """What an import wrote, and the total points that it found."""

    source: Path
    # Files and folders beside the original: those copied for students, and those it never names.
    copied: tuple[str, ...]
    left: tuple[str, ...]
    points: float


def import_nbgrader(notebook: Path | str, out: Path | str | None = None) -> Imported:
    """Convert into the folder `out`, or else `solutions/<name>/`. Overwrites nothing."""
    path = Path(notebook)
    target = source_of(Path(), path.stem) if out is None else Path(out, path.name)
    parts, metadata = read_parts(path)
    beside = sorted(
        entry.name
        for entry in path.parent.glob("[!._]*")
        if entry.suffix != ".ipynb" and not target.resolve().is_relative_to(entry.resolve())
    )
    copied = _named(path.parent, beside, parts)
    files = read_support(path.parent, copied, "files")

    config = {"export_cell": False, "tests": {"ok_format": False}, "files": copied}
    try:
        cells = [
            raw_cell("ASSIGNMENT CONFIG", config),
            *otter_cells(with_autotests(path, parts, files)),
        ]
    except ValueError as error:
        raise InputError(f"{path}, {error}") from error
    taken: set[str] = set()
    for number, cell in enumerate(cells, 1):
        cell["id"] = unused_id(cell["id"][-56:] or f"cell-{number}", taken)
        taken.add(cell["id"])
    metadata.pop("celltoolbar", None)
    metadata["kernelspec"] = dict(PYTHON_KERNEL)
    converted = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}

    written = {target.parent / name: data for name, data in files.items()}
    written[target] = notebook_bytes(converted)
    for place, data in written.items():
        if place.exists() and (place.is_dir() or place.read_bytes() != data):
            raise InputError(f"{place} exists already. Move it, or choose a folder with --out.")
    write_together(written)
    left = tuple(name for name in beside if name not in copied)
    points = sum(part.points for part in parts if part.purpose in ("test", "written"))
    return Imported(target, tuple(copied), left, points)


def _named(folder: Path, entries: Sequence[str], parts: Sequence[NbgraderCell]) -> list[str]:
    """The entries that the notebook mentions, or that a helper module of it does."""
    text, found = "\n".join(part.text for part in parts), list[str]()
    while new := [name for name in entries if name not in found and _mentions(text, folder / name)]:
        found += new
        text = "\n".join(helper_code(read_support(folder, new, "files")).values())
    return sorted(found)


def _mentions(text: str, entry: Path) -> bool:
    name, module = re.escape(entry.name), re.escape(entry.name.removesuffix(".py"))
    as_path = rf"""\b{name}/|["']{name}["']""" if entry.is_dir() else rf"(?<![\w.-]){name}\b"
    return bool(re.search(rf"{as_path}|^\s*(from|import) (.*, *)?{module}\b", text, re.MULTILINE))
