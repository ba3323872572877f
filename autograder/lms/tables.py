"""Tables in CSV or Excel files, read so that a cell can be changed and all the rest kept."""

import csv
import io
import re
from collections.abc import Container, Mapping
from dataclasses import dataclass
from pathlib import Path

from autograder.errors import InputError
from autograder.lms.workbooks import filled_workbook, read_sheets
from autograder.model.people import words_of

LIMIT_MB = 50
SEPARATORS = ",;\t|"
HEADER_WITHIN = 30
FORMULA_START = re.compile(r"^(?=[=@]|[+-].*[^\d.])")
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
    all_rows: tuple[Row, ...]
    separator: str = ","
    encoding: str = "utf-8"
    bom: bytes = b""
    # The title of its sheet, if it is in a workbook.
    sheet: str | None = None

    def columns(self, headings: Container[str]) -> list[int]:
        return [i for i, cell in enumerate(self.header.cells) if heading(cell) in headings]

    def column(self, *headings: str) -> int | None:
        """The column with the first of these headings, which are spelt as `heading` gives them."""
        return next((i for name in headings for i in self.columns([name])), None)

    def error(self, row: Row, problem: object) -> InputError:
        return InputError(f"{self.path}, {'row' if self.sheet else 'line'} {row.line}: {problem}")

    def filled(self, column: int, values: Mapping[int, str], *, workbook: bool = False) -> bytes:
        """The table as text, or its `workbook`, with one column's cells replaced, by line."""
        if workbook and self.sheet:
            return filled_workbook(self.path, self.sheet, column, values)
        texts = (
            self._with_cell(row, column, values[row.line]) if row.line in values else row.text
            for row in self.all_rows
        )
        return self.bom + "".join(texts).encode(self.encoding)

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
    try:
        if path.stat().st_size > LIMIT_MB * 1024 * 1024:
            raise InputError(f"{path} is over the limit of {LIMIT_MB} MB for a class list.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from error
    if not data:
        raise InputError(f"{path} is empty.")
    read = _read_workbook if data.startswith(b"PK\3\4") else _read_text
    return read(path, data, headings)


def _read_workbook(path: Path, data: bytes, headings: Container[str]) -> Table:
    sheets = {title: _sheet_rows(rows) for title, rows in read_sheets(path, data).items()}
    title, header = _header(path, sheets, headings)
    known = _fit(header, headings)[0]
    alike = [
        other
        for other, rows in sheets.items()
        if any(_fit(row, headings)[0] == known for row in rows[:HEADER_WITHIN])
    ]
    if known and len(alike) > 1:
        raise InputError(
            f"{path} has several sheets that list people ({', '.join(alike)}). "
            "Put everyone on one sheet, and hide or delete the others."
        )
    rows = sheets[title]
    return Table(path, header, _body(rows, header), tuple(rows), sheet=title)


def _read_text(path: Path, data: bytes, headings: Container[str]) -> Table:
    from bs4 import UnicodeDammit

    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    if "\0" in text or decoded.contains_replacement_characters:
        raise InputError(
            f'{path} is not a table that we can read. Save it as .xlsx or "CSV UTF-8".'
        )
    start = "".join(io.StringIO(text, newline="").readlines(20_000)[:HEADER_WITHIN])
    readings = {sep: _rows(path, start, sep, strict=False) for sep in SEPARATORS}
    separator, header = _header(path, readings, headings)
    rows = _rows(path, text, separator, strict=True)
    bom = data.removesuffix(decoded.markup)
    table = Table(path, header, _body(rows, header), tuple(rows), separator, encoding, bom)
    for row in table.rows:
        if any(row.cells[len(header.cells) :]):
            raise table.error(
                row, f"there are more cells than headings. Put quotes around any with a {separator}"
            )
    return table


def _header(
    path: Path, readings: Mapping[str, list[Row]], headings: Container[str]
) -> tuple[str, Row]:
    """The likeliest header in any of a file's sheets or readings, and which one it is in."""
    candidates = [
        (key, row)
        for key, rows in readings.items()
        for row in rows[:HEADER_WITHIN]
        if any(row.cells)
    ]
    if not candidates:
        raise InputError(f"{path} is empty.")
    return max(candidates, key=lambda candidate: _fit(candidate[1], headings))


def _fit(row: Row, headings: Container[str]) -> tuple[int, int]:
    return sum(heading(cell) in headings for cell in row.cells), sum(map(bool, row.cells))


def _body(rows: list[Row], header: Row) -> tuple[Row, ...]:
    return tuple(
        r for r in rows if r.line > header.line and WORD.search(r.text) and r.cells != header.cells
    )


def _sheet_rows(rows: list[tuple[str, ...]]) -> list[Row]:
    """The rows that hold anything, all of one width."""
    used = {line: cells for line, cells in enumerate(rows, 1) if any(cells)}
    width = max((i + 1 for cells in used.values() for i, c in enumerate(cells) if c), default=0)
    even = {line: (cells + ("",) * width)[:width] for line, cells in used.items()}
    return [Row(line, cells, _as_csv(cells)) for line, cells in even.items()]


def _as_csv(cells: tuple[str, ...]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(FORMULA_START.sub("'", cell) for cell in cells)
    return line.getvalue()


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
