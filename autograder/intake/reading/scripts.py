"""Reads a Python script as cells: plain, with `# %%` markers, or exported by Jupyter or Colab.

Each statement becomes a cell of its own, so that an error costs only what depends on it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from autograder.errors import InputError
from autograder.intake.reading.notebooks import (
    SKIP_TAGS,
    Document,
    refuse_other_formats,
    refuse_too_many,
)
from autograder.model.cell import Cell
from autograder.source.parsing import parse
from autograder.source.statements import script_statements
from autograder.source.text import code_lines

MARKER = re.compile(
    r"^(# ?%%(?: .*)?|# In\[[ \d*]*\]:|# <\w+cell>|# COMMAND -+) *$",
    re.MULTILINE,
)
# Colab's export comments out the whole of a cell that begins with a cell magic.
COLAB_TIMED_CELL = re.compile(
    r"^# Commented out IPython magic.*\n# %%(?:time|capture)\b.*\n((?:#.*\n)+)", re.MULTILINE
)
PROSE = re.compile(r'''r?("""|\'\'\')((?:(?!\1).)*)\1\s*''', re.DOTALL)


def read_script(name: str, data: bytes, handout: Sequence[Cell]) -> Document:
    text = data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").replace("\r", "\n")
    refuse_other_formats(name, text)
    if "\0" in text:
        raise InputError(f"{name} is not UTF-8 text. Save it as UTF-8 and hand it in again.")
    text = COLAB_TIMED_CELL.sub(lambda cell: _uncommented(cell[1]) + "\n", text + "\n")
    cells = []
    for marker, section in _sections(text):
        is_first = True
        for cell in _section_cells(section):
            if cell.kind == "code":
                skipped = any(tag in marker for tag in SKIP_TAGS)
                cell = replace(cell, continues=not is_first, role="check" if skipped else "answer")
                is_first = False
            cells.append(cell)
            refuse_too_many(name, len(cells), "statements")
    if not any(cell.kind == "code" for cell in cells):
        raise InputError(f"{name} has no code in it. Save the work and hand it in again.")
    cells = _with_whole_given_cells(cells, handout)
    return Document(tuple(replace(cell, number=number) for number, cell in enumerate(cells, 1)))


def _sections(text: str) -> list[tuple[str, str]]:
    """Each cell marker with the text below it."""
    first, *parts = MARKER.split(text)
    sections = [("", first)]
    is_sound = bool(parts) and parse(text) is not None
    for marker, section in zip(parts[::2], parts[1::2], strict=True):
        if is_sound and parse(sections[-1][1]) is None:  # This marker is inside a string.
            opening, above = sections.pop()
            marker, section = opening, above + marker + section
        sections.append((marker, section))
    return sections


def _section_cells(section: str) -> Iterator[Cell]:
    """Split a section into cells. A comment joins a statement that it touches, or else is prose."""
    comment = ""
    for statement in script_statements(section):
        code, below = _split_off_comments(statement)
        if prose := PROSE.fullmatch(code):
            yield Cell("markdown", prose[2].strip())
        elif code.strip():
            yield Cell("code", f"{comment}\n{code}".strip("\n"))
        *paragraphs, comment = re.split(r"\n\s*\n|\n\s*\Z", below)
        for paragraph in paragraphs:
            if text := _uncommented(paragraph).strip():
                yield Cell("markdown", text)


def _split_off_comments(statement: str) -> tuple[str, str]:
    lines = statement.split("\n")
    end = len(lines)
    while end and (not lines[end - 1].strip() or _is_comment(lines[end - 1])):
        end -= 1
    return "\n".join(lines[:end]), "\n".join(["", *lines[end:]])


def _is_comment(line: str) -> bool:
    # The last line of a string may begin with # too, as a Markdown heading in Colab's export does.
    return line.startswith("#") and not line.rstrip().endswith(('"""', "'''"))


def _uncommented(comments: str) -> str:
    return re.sub(r"^# ?", "", comments, flags=re.MULTILINE)


def _with_whole_given_cells(cells: list[Cell], handout: Sequence[Cell]) -> list[Cell]:
    """Rejoin the handout's given code cells, and separate prompts that Colab's export merged."""
    for given in handout:
        if given.kind == "code" and given.role != "answer":
            cells = _joined(cells, given)
    prompts = [c.source.strip() for c in handout if c.kind == "markdown" and c.role == "given"]
    known = sorted((text for text in prompts if len(text) > 20), key=len, reverse=True)
    if not known:
        return cells
    pattern = re.compile(f"({'|'.join(map(re.escape, known))})")
    return [
        replace(cell, source=part.strip()) if cell.kind == "markdown" else cell
        for cell in cells
        for part in (pattern.split(cell.source) if cell.kind == "markdown" else [cell.source])
        if part.strip()
    ]


def _joined(cells: list[Cell], given: Cell) -> list[Cell]:
    wanted = _plain_lines(given.source)
    for first, cell in enumerate(cells):
        if not wanted or cell.kind != "code" or wanted[0] not in cell.source:
            continue
        found: tuple[str, ...] = ()
        for last in range(first, len(cells)):
            found += _plain_lines(cells[last].source) if cells[last].kind == "code" else ()
            if found == wanted:
                whole = replace(cell, source=given.source, continues=False)
                return [*cells[:first], whole, *cells[last + 1 :]]
            if found != wanted[: len(found)]:
                break
    return cells


def _plain_lines(source: str) -> tuple[str, ...]:
    """The lines of code without magics, which every export spells in its own way."""
    magics = ("%", "!", "get_ipython()")
    return tuple(line for line in code_lines(source) if not line.startswith(magics))
