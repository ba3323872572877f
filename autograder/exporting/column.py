"""The gradebook column that is to be filled, and what it is out of."""

import math
import re

from autograder.errors import InputError
from autograder.intake import BLACKBOARD_COLUMN, ClassTable, Row
from autograder.people import id_key

CANVAS_ID = re.compile(r" \(\d+\)$")
# With a dot or a comma for the decimals, and the other, or a space, between thousands.
NUMBER = re.compile(r"(\d{1,3}(?:[.,\s]\d{3})+|\d+)(?:[.,](\d+))?")


def find_column(sheet: ClassTable, title: str) -> int:
    """By its whole heading, or by its title without the id and points that the LMS adds."""
    headings = dict(enumerate(sheet.table.header.cells))
    if sheet.points_column is not None:
        # Moodle reads grades from one column only: in any language, that before the maximum.
        grade = sheet.table.column("grade") or sheet.points_column - 1
        headings = {grade: sheet.table.header.cell(grade)}
    headings = {i: text for i, text in headings.items() if text and i not in sheet.identity}
    found = [i for i, text in headings.items() if text == title] or [
        i for i, text in headings.items() if _key(title) in (_key(text), _key(_title(text)))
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
    """Canvas's sections and totals have no number of points."""
    points = sheet.points_row
    return [i for i in headings if not points or points.cell(i)[:1].isdigit()]


def column_points(sheet: ClassTable, column: int, row: Row, given: float | None) -> float:
    table = sheet.table
    title = table.header.cells[column]
    if sheet.points_row:
        stated = sheet.points_row.cell(column)
    elif sheet.points_column is not None:
        stated = row.cell(sheet.points_column)
    else:
        match = BLACKBOARD_COLUMN.fullmatch(title)
        stated = match["points"].rpartition(":")[2].strip() if match else ""
    if re.match(r"\(read only|up to", stated, re.IGNORECASE):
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
    """Zero if there is none, or if it is like 1,000: a thousand, or one."""
    match = NUMBER.match(text)
    if not match or re.match(r"\S", text[match.end() :]) or re.fullmatch(r"\d+[.,]\d{3}", match[0]):
        return 0
    return float(re.sub(r"\D", "", match[1]) + "." + (match[2] or "0"))


def _title(heading: str) -> str:
    match = BLACKBOARD_COLUMN.fullmatch(heading)
    return match["title"] if match else CANVAS_ID.sub("", heading)


def _key(text: str) -> str:
    return " ".join(id_key(text).split())
