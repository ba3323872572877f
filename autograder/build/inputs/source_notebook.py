"""A source notebook as plain data, and the faults that a build finds in it."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from autograder.errors import BuildError

# The innermost block around a cell. "marker" opens or closes one, or configures the assignment.
Block = Literal["outside", "question", "prompt", "solution", "tests", "marker"]


@dataclass(frozen=True)
class SourceCell:
    """One cell of the source notebook, and its place among the questions."""

    # Position among all cells of the file, from 1.
    number: int
    kind: str
    text: str
    block: Block = "outside"
    question: str = ""
    # Its text in the student's notebook; None when students don't get the cell.
    shown: str | None = None
    tags: tuple[str, ...] = ()
    saved_output: str = ""


@dataclass(frozen=True)
class Diagnostic:
    """A fault, which stops the build, or a note, which doesn't."""

    message: str
    cell: SourceCell | None = None
    stops: bool = True

    def __str__(self) -> str:
        if self.cell is None:
            return self.message
        question = f"question {self.cell.question}, " if self.cell.question else ""
        return f"{question}cell {self.cell.number}: {self.message}"


def build_error(path: Path, *faults: Diagnostic) -> BuildError:
    """The error that lists why this source was not built."""
    lines = ["  " + str(fault).replace("\n", "\n    ") for fault in faults]
    return BuildError("\n".join([f"{path} was not built:", *lines]))


def notes_or_raise(path: Path, diagnostics: Iterable[Diagnostic]) -> list[str]:
    """Raise with every fault at once; otherwise return the notes."""
    distinct = list(dict.fromkeys(diagnostics))
    if faults := [diagnostic for diagnostic in distinct if diagnostic.stops]:
        raise build_error(path, *faults)
    return [str(note) for note in distinct]


@contextmanager
def errors_located_at(
    path: Path, cell: SourceCell | None = None, doing: str = ""
) -> Iterator[None]:
    """Turn any error into a BuildError that names its place. Otter and YAML raise every type."""
    try:
        yield
    except BuildError:
        raise
    except Exception as error:
        cause = f"{error} ({error.__cause__})" if error.__cause__ else str(error)
        raise build_error(
            path, Diagnostic(f"{doing}: {cause}" if doing else cause, cell)
        ) from error


def read_notebook(path: Path) -> dict[str, Any]:
    """The notebook's JSON. It needs no slow import, so the engine can start before those."""
    if path.suffix.lower() in (".rmd", ".qmd"):
        raise BuildError(f"{path}: R Markdown and Quarto are not supported, only Python notebooks.")
    try:
        notebook = json.loads(path.read_bytes())
    except OSError as error:
        raise BuildError(f"{path}: {error.strerror}.") from error
    except ValueError as error:
        raise BuildError(
            f"{path} is not a notebook ({error}). Open it in Jupyter and save it again."
        ) from error
    cells = notebook.get("cells") if isinstance(notebook, dict) else None
    if not isinstance(cells, list) or not all(isinstance(cell, dict) for cell in cells):
        raise BuildError(f"{path} is not a version 4 notebook. Save it again from Jupyter.")
    return dict(notebook)


def text_of(cell: dict[str, Any]) -> str:
    return "".join(cell.get("source", "")).replace("\r\n", "\n")
