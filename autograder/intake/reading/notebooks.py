"""Reads a notebook file's bytes as cells, or says why they aren't a notebook."""

import json
import re
from dataclasses import dataclass
from typing import Any

import msgspec

from autograder.errors import InputError
from autograder.model.cell import Cell

LIMIT_CELLS = 5000
SKIP_TAGS = ("otter_ignore", "skip-execution")
PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")
CONFLICT = re.compile(r"^<{7}(?: .*)?\r?$(?s:.*?)^>{7}(?: .*)?\r?$", re.MULTILINE)
PASSED = re.compile(r"^(.+) results: All test cases passed!", re.MULTILINE)
SAVE_AGAIN = "Open the notebook in Jupyter, save it, and hand in the .ipynb file again."

Text = str | list[str] | None


@dataclass(frozen=True)
class Document:
    """A notebook or script as it was written, before any matching."""

    # A cell that its tags say to skip has the role "check".
    cells: tuple[Cell, ...]
    # The assignment that Otter's metadata says this is.
    assignment_name: str | None = None
    passed_when_saved: frozenset[str] = frozenset()


class SavedCell(msgspec.Struct):
    """A cell as saved. Only its type and source are validated, so other damage is tolerated."""

    cell_type: str
    source: Text = None
    id: Any = None
    metadata: Any = None
    outputs: Any = None
    attachments: Any = None


def read_notebook(name: str, data: bytes) -> Document:
    try:
        content = json.loads(data, strict=False)
    except (ValueError, RecursionError) as error:
        raise InputError(_why_not_json(name, data, error)) from error
    if _nested(content, "worksheets", kind=list):
        content = _upgraded(name, content)
    try:
        saved = msgspec.convert(_nested(content, "cells", kind=list) or [], list[SavedCell])
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"{name} has a damaged cell ({error}). {SAVE_AGAIN}") from error
    refuse_too_many(name, len(saved), "cells")
    cells = tuple(_cell(cell, number) for number, cell in enumerate(saved, 1))
    if not any(cell.source.strip() for cell in cells):
        raise InputError(f"{name} is empty: it has no cell with anything in it. {SAVE_AGAIN}")
    for cell in cells:
        if cell.kind == "code":
            refuse_conflicts(f"Cell {cell.number} of {name}", cell.source)
    return Document(
        cells,
        _nested(content, "metadata", "otter", "assignment_name", kind=str),
        frozenset(question for cell in saved for question in _passed_checks(cell)),
    )


def refuse_too_many(name: str, count: int, things: str) -> None:
    if count > LIMIT_CELLS:
        raise InputError(
            f"{name} has more than {LIMIT_CELLS:,} {things}, which is the limit. "
            "Remove those that the work doesn't need."
        )


def refuse_conflicts(where: str, text: str) -> None:
    start = text.find("<<<<<<<")
    # One try, at the first marker, keeps a file that is full of them quick.
    if start >= 0 and CONFLICT.match(text, start):
        raise InputError(
            f"{where} has git conflict markers (<<<<<<<), so it holds two versions of the work. "
            "Finish the merge and hand it in again."
        )


def refuse_other_formats(name: str, text: str) -> None:
    """Refuse, by name, the formats that students commonly hand in as a notebook or script."""
    start = text[:1000].lstrip().lower()
    if not start.strip("\0"):
        raise InputError(f"{name} is empty. Save the work and hand it in again.")
    refuse_conflicts(name, text)
    for opening, what in (
        ("<", "a web page (HTML)"),
        ("%pdf", "a PDF"),
        ("{\\rtf", "a word processor's document"),
        ("version https://git-lfs", "a Git LFS pointer"),
    ):
        if start.startswith(opening):
            raise InputError(f"{name} is {what}, not a notebook. Hand in the .ipynb file itself.")


def _why_not_json(name: str, data: bytes, error: Exception) -> str:
    text = data.decode("utf-8-sig", errors="replace").strip()
    refuse_other_formats(name, text)
    if not text.startswith("{"):
        return f"{name} is not a notebook. {SAVE_AGAIN}"
    if text.count("{") > text.count("}") or not text.endswith("}"):
        return f"{name} is cut short: it ends in the middle of the notebook. {SAVE_AGAIN}"
    return f"{name} is damaged ({error}). {SAVE_AGAIN}"


def _upgraded(name: str, content: dict[str, Any]) -> Any:
    import nbformat  # Slow to import, and only formats from before 2015 need it.

    try:
        return nbformat.convert(nbformat.reader.reads(json.dumps(content)), 4)
    except Exception as error:  # The converters raise whatever the damage happens to cause.
        raise InputError(f"{name} is in an old format and is damaged. {SAVE_AGAIN}") from error


def _cell(saved: SavedCell, number: int) -> Cell:
    tags = _nested(saved.metadata, "tags", kind=list) or ()
    ignored = _nested(saved.metadata, "otter", "ignore") or any(tag in tags for tag in SKIP_TAGS)
    tests = _nested(saved.metadata, "otter", "tests", kind=list) or ()
    is_code = saved.cell_type == "code"
    return Cell(
        kind="code" if is_code else "markdown",
        source=_text(saved.source).replace("\r\n", "\n"),
        # Colab keeps a cell's id in its metadata.
        id=_text(_nested(saved.id, kind=str) or _nested(saved.metadata, "id", kind=str)),
        number=number,
        role="check" if ignored and is_code else "answer",
        tests_after=() if ignored else tuple(test for test in tests if isinstance(test, str)),
        attachments=tuple(
            (_text(name), f"data:{kind};base64,{''.join(_text(picture).split())}")
            for name, forms in (_nested(saved.attachments, kind=dict) or {}).items()
            for kind in PICTURES
            if (picture := _nested(forms, kind, kind=(str, list)))
        ),
    )


def _passed_checks(saved: SavedCell) -> list[str]:
    if not saved.outputs or ".check" not in _text(saved.source):
        return []
    return [
        question
        for output in _nested(saved.outputs, kind=list) or ()
        for text in (_nested(output, "data", "text/plain"), _nested(output, "text"))
        for question in PASSED.findall(_text(text))
    ]


def _text(value: object) -> str:
    if isinstance(value, list):
        value = "".join(map(str, value))
    # JSON can spell half a character, which could not be stored again.
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def _nested(value: Any, *keys: str, kind: type | tuple[type, ...] = object) -> Any:
    """The value under nested keys, or None if it is missing or of another kind."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, kind) else None
