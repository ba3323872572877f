"""The extensions file: who has a due date of their own, and when their work arrived."""

import re
from datetime import datetime
from pathlib import Path

from autograder.dates import parse_time
from autograder.errors import InputError
from autograder.lms.class_table import IDS, PERSON_HEADINGS, is_summary, name_columns, plain
from autograder.lms.tables import Row, Table, read_table
from autograder.model.people import Extension, id_key

DUE = (
    "newdue", "newduedate", "newdeadline", "extendeddue", "extendedduedate", "extendedto", "until",
    "due", "duedate", "deadline",
)  # fmt: skip
DAYS = ("days", "extradays", "extensiondays")
HOURS = ("hours", "extrahours", "extensionhours")
SUBMITTED = ("submitted", "submittedat", "arrived")
LONGEST_DAYS = 3650
DATE = re.compile(r"\b\d{1,4}([-/.])\d\d?\1\d{2,4}\b")


def read_extensions(path: Path) -> tuple[Extension, ...]:
    table = read_table(path, {*PERSON_HEADINGS, *DUE, *DAYS, *HOURS, *SUBMITTED})
    ids = [column for name in (*IDS, "student") for column in table.columns([name])]
    names = name_columns(table)
    due, days, hours, submitted = (table.column(*n) for n in (DUE, DAYS, HOURS, SUBMITTED))
    if not (ids or names) or (due, days, hours, submitted) == (None,) * 4:
        raise InputError(
            f"{path} needs a header row with `student` and at least one of `due`, `days`, `hours` "
            "and `submitted`."
        )
    extensions: dict[str, Extension] = {}
    for row in table.rows:
        if is_summary(row, (*ids, *names)):
            continue
        who = next(filter(None, map(row.cell, ids)), " ".join(map(row.cell, names)).strip())
        extension = Extension(
            who=plain(who),
            due=_time(table, row, due),
            days=_amount(table, row, days, "days") + _amount(table, row, hours, "hours") / 24,
            submitted=_time(table, row, submitted),
        )
        if not extension.who:
            raise table.error(row, "it does not say whose extension this is.")
        if extension == Extension(extension.who):
            if any(DATE.search(cell) for cell in row.cells):
                raise table.error(row, "its date is not under a `due` or `submitted` heading.")
            continue
        if extension.due and extension.days:
            raise table.error(row, "it gives both a due date and extra time. Keep one.")
        if extensions.setdefault(id_key(extension.who), extension) != extension:
            raise table.error(row, f"{extension.who} has an earlier row too. Keep one.")
    return tuple(extensions.values())


def _time(table: Table, row: Row, column: int | None) -> datetime | None:
    try:
        return parse_time(row.cell(column)) if row.cell(column) else None
    except ValueError as error:
        raise table.error(row, error) from error


def _amount(table: Table, row: Row, column: int | None, unit: str) -> float:
    text = row.cell(column) or "0"
    match = re.fullmatch(rf"\+?(\d+(?:\.\d+|,\d\d?)?) *(?:{unit}?|{unit[0]})?", text, re.IGNORECASE)
    if not match or (amount := float(match[1].replace(",", "."))) > LONGEST_DAYS:
        raise table.error(row, f'"{text}" is not a number of {unit}: write it like 2 or 1.5.')
    return amount
