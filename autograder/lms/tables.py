"""Spreadsheets saved as text, read so that a cell can be changed and every other byte kept."""

import codecs
import csv
import io
import re
from collections.abc import Container, Mapping
from dataclasses import dataclass
from pathlib import Path

from autograder.errors import InputError
from autograder.model.people import words_of

LIMIT_MB = 50
SEPARATORS = ",;\t|"
# Blackboard's "tab" download is UTF-16.
UTF16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
BOM = "\ufeff"
WORD = re.compile(r"\w")


@dataclass(frozen=True)
class Row:
    line: int
    cells: tuple[str, ...]
    # As in the file, with its quotes and its line ending.
    text: str

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    path: Path
    header: Row
    # Those below the header that hold a letter or a digit.
    rows: tuple[Row, ...]
    separator: str
    encoding: str
    bom: str
    all_rows: tuple[Row, ...]

    def columns(self, headings: Container[str]) -> list[int]:
        return [i for i, cell in enumerate(self.header.cells) if heading(cell) in headings]

    def column(self, *headings: str) -> int | None:
        """The column with the first of these headings, which are spelt as `heading` gives them."""
        return next((i for name in headings for i in self.columns([name])), None)

    def error(self, row: Row, problem: object) -> InputError:
        return InputError(f"{self.path}, line {row.line}: {problem}")

    def filled(self, column: int, values: Mapping[int, str]) -> bytes:
        """The file with one column's cells replaced, by line."""
        texts = (
            self._with_cell(row, column, values[row.line]) if row.line in values else row.text
            for row in self.all_rows
        )
        return (self.bom + "".join(texts)).encode(self.encoding)

    def _with_cell(self, row: Row, column: int, value: str) -> str:
        body = row.text.rstrip("\r\n")
        separator = re.escape(self.separator)
        cell = rf'((?: *"(?:[^"]|"")*")?[^{separator}]*){separator}'
        cells = re.findall(cell, body + self.separator)
        cells += [""] * (column + 1 - len(cells))
        quoted = cells[column].startswith('"') or self.separator in value
        cells[column] = f'"{value}"' if quoted else value
        return self.separator.join(cells) + row.text[len(body) :]


def heading(cell: str) -> str:
    """A heading in the form in which headings are compared: lower-case letters and digits."""
    return "".join(words_of(cell))


def read_table(path: Path, headings: Container[str]) -> Table:
    """Read a table. Its header is the row with most of `headings`, or else the first full row."""
    text, encoding = _read_text(path)
    bom = BOM if text.startswith(BOM) else ""
    text = text.removeprefix(BOM)
    start = "".join(io.StringIO(text, newline="").readlines(20_000)[:30])

    def fit(row: Row) -> tuple[int, int]:
        known = sum(heading(cell) in headings for cell in row.cells)
        return known, sum(map(bool, row.cells))

    candidates = [(sep, row) for sep in SEPARATORS for row in _rows(path, start, sep, strict=False)]
    if not any(any(row.cells) for _, row in candidates):
        raise InputError(f"{path} is empty.")
    separator, header = max(candidates, key=lambda candidate: fit(candidate[1]))
    rows = _rows(path, text, separator, strict=True)
    body = [
        r for r in rows if r.line > header.line and WORD.search(r.text) and r.cells != header.cells
    ]
    table = Table(path, header, tuple(body), separator, encoding, bom, tuple(rows))
    for row in body:
        if any(row.cells[len(header.cells) :]):
            raise table.error(
                row, f"there are more cells than headings. Put quotes around any with a {separator}"
            )
    return table


def _read_text(path: Path) -> tuple[str, str]:
    try:
        if path.stat().st_size > LIMIT_MB * 1024 * 1024:
            raise InputError(f"{path} is over the limit of {LIMIT_MB} MB for a class list.")
        data = path.read_bytes()
        encoding = UTF16.get(data[:2], "utf-8")
        return data.decode(encoding), encoding
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from error
    except UnicodeError as error:
        raise InputError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from error


def _rows(path: Path, text: str, separator: str, *, strict: bool) -> list[Row]:
    lines = io.StringIO(text, newline="").readlines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, done = [], 0
    try:
        for cells in reader:
            whole = "".join(lines[done : reader.line_num])
            if strict and whole.count('"') % 2 and reader.line_num > done + 1:
                raise csv.Error("a quote is never closed")
            rows.append(Row(done + 1, tuple(cell.strip() for cell in cells), whole))
            done = reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, line {done + 1}: {error}. Save it again as CSV.") from error
    return rows
