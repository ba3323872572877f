"""Finds the gradebook column that is to be filled, and what it is out of."""

import math
import re
import unicodedata

from autograder.errors import InputError
from autograder.lms import ClassTable, Row, all_systems, system_named
from autograder.model.people import id_key

# With a dot or a comma for the decimals, and the other, or a space, between thousands.
NUMBER = re.compile(r"(\d{1,3}(?:[.,\s]\d{3})+|\d+)(?:[.,](\d+))?")


def find_column(sheet: ClassTable, title: str) -> int:
    """Find a column by its heading, or by its title without the id and points that the LMS adds."""
    headings = dict(enumerate(sheet.table.header.cells))
    if (grade := sheet.only_grade_column) is not None:
        headings = {grade: sheet.table.header.cell(grade)}
    headings = {i: text for i, text in headings.items() if text and i not in sheet.identity}
    found = [i for i, text in headings.items() if text == title] or [
        i for i, text in headings.items() if _key(title) in (_key(text), _key(_split(text)[0]))
    ]
    if len(found) == 1:
        return found[0]
    problem = "several columns" if found else "no grade column"
    choices = ", ".join(f'"{headings[i]}"' for i in found or _gradable(sheet, headings)) or "none"
    raise InputError(
        f'{sheet.table.path} has {problem} named "{title}". Create the assignment in the LMS and '
        f"export again, or give --column one of these: {choices}."
    )


def _gradable(sheet: ClassTable, headings: dict[int, str]) -> list[int]:
    """The columns that can take a grade. In a row of points, sections and totals have none."""
    points = sheet.points_row
    return [i for i in headings if not points or points.cell(i)[:1].isdigit()]


def column_points(sheet: ClassTable, column: int, row: Row, given: float | None) -> float:
    """What the column is out of in `row`: `given`, or else what the table states."""
    table = sheet.table
    title = table.header.cells[column]
    if sheet.points_row:
        stated = sheet.points_row.cell(column)
    elif sheet.points_column is not None:
        stated = row.cell(sheet.points_column)
    else:
        stated = _split(title)[1]
    if stated.lower().startswith(system_named(sheet.lms).calculated_points):
        raise InputError(f'{table.path}: the LMS calculates "{title}" itself. Name another column.')
    points = _number(stated) if given is None else given
    if not 0 < points < math.inf:
        says = f'has "{stated}" for' if stated else "does not say"
        raise InputError(
            f'{table.path} {says} what "{title}" is out of. Give a number above 0 with --points.'
        )
    return points


def uses_decimal_comma(sheet: ClassTable) -> bool:
    cells = (cell for row in sheet.table.rows for cell in row.cells)
    return any(re.fullmatch(r"\d+,\d\d?", cell) for cell in cells)


def _number(text: str) -> float:
    """Parse the number that `text` begins with. Zero if there is none, or it is unclear (1,000)."""
    text = unicodedata.normalize("NFKC", text)
    match = NUMBER.match(text)
    if not match or re.match(r"\S", text[match.end() :]) or re.fullmatch(r"\d+[.,]\d{3}", match[0]):
        return 0
    return float(re.sub(r"\D", "", match[1]) + "." + (match[2] or "0"))


def _split(heading: str) -> tuple[str, str]:
    """Split a heading into title and points. A plain table may use any LMS's style of heading."""
    found = (lms.split_heading(unicodedata.normalize("NFKC", heading)) for lms in all_systems())
    return next(filter(None, found), (heading, ""))


def _key(text: str) -> str:
    return " ".join(id_key(text).split())
