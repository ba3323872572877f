"""Class lists: an LMS's gradebook, or any table of names and ids."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from autograder.dates import parse_time
from autograder.errors import InputError
from autograder.intake.tables import Row, Table, heading, read_table
from autograder.people import Lms, Person

NAMES = ("fullname", "name", "studentname", "student", "vollstandigername", "nomcomplet")
FIRST_NAMES = ("firstname", "givenname", "first", "vorname", "prenom")
LAST_NAMES = ("lastname", "surname", "familyname", "last", "nachname", "nom")
IDS = (
    "username", "login", "loginid", "sisloginid", "netid", "sisuserid", "studentid", "idnumber",
    "studentnumber", "sid", "userid", "id", "identifier", "email", "emailaddress", "mail",
)  # fmt: skip
PERSON_HEADINGS = frozenset((*NAMES, *FIRST_NAMES, *LAST_NAMES, *IDS))

# "HW1 [Total Pts: 100 Score] |1344236", in the site's language.
BLACKBOARD_COLUMN = re.compile(r"(?P<title>.*?) *\[(?P<points>[^\[\]]*)\] *(?:\| *\d+)?")
PARTICIPANT = re.compile(r"[^\W\d_][^\d_]*?(\d+)")


@dataclass(frozen=True)
class ClassTable:
    table: Table
    lms: Lms | None
    people: tuple[tuple[Row, Person], ...]
    # Columns that say who a row is about.
    identity: frozenset[int]
    # Canvas's "Points Possible" row, and Moodle's "Maximum grade" column.
    points_row: Row | None = None
    points_column: int | None = None


def read_roster(path: Path) -> tuple[Person, ...]:
    people = (person for _, person in read_class_table(path).people)
    # Canvas lists its "Student View" account with the class.
    return tuple(dict.fromkeys(p for p in people if (p.lms, p.name) != ("canvas", "Student, Test")))


def read_class_table(path: Path) -> ClassTable:
    table = read_table(path, PERSON_HEADINGS)
    found = _canvas(table) or _blackboard(table) or _moodle(table) or _class_table(table, None)
    if not found.identity:
        raise InputError(
            f"{path} has no column that says who a row is about. Give it a header row with "
            "`name`, `username`, `id` or `email`, or use the file as your LMS exports it."
        )
    if not found.people:
        raise InputError(f"{path} lists no students.")
    return found


def _canvas(table: Table) -> ClassTable | None:
    id_column = table.column("id")
    points = (r for r in table.rows if "pointspossible" in map(heading, r.cells))
    points_row = next(points, None)
    if id_column is None or not (points_row or table.columns(("sisuserid", "sisloginid"))):
        return None
    return _class_table(table, "canvas", id_column, points_row=points_row)


def _blackboard(table: Table) -> ClassTable | None:
    username = table.column("username")
    if not any(BLACKBOARD_COLUMN.fullmatch(cell) for cell in table.header.cells):
        return None
    if username is not None:
        return _class_table(table, "blackboard", username)
    if not any("|" in cell for cell in table.header.cells[4:]):
        return None
    # In any language it starts with last name, first name, user name and student id.
    return _class_table(table, "blackboard", 2, names=[1, 0])


def _moodle(table: Table) -> ClassTable | None:
    """The grading worksheet, known by its shape, since its headings are in the site's language."""
    id_column = table.column("identifier") or 0
    rows = tuple(row for row in table.rows if PARTICIPANT.fullmatch(row.cell(id_column)))
    if not rows or len(rows) * 2 < len(table.rows):
        return None
    titles = table.header.cells
    dates = [i for i, title in enumerate(titles) if title.endswith((")", "）"))]  # noqa: RUF001
    maximum = table.column("maximumgrade", "scale")
    if maximum is None and len(dates) >= 2:
        # It follows the grade and comes before the two "Last modified" columns.
        constant = (
            i
            for i in range(dates[-2] - 1, 1, -1)
            if re.fullmatch(r"\d[\d.,]*", rows[0].cell(i)) and len({r.cell(i) for r in rows}) == 1
        )
        maximum = next(constant, None)
    if maximum is None:
        return None
    submitted = table.column("lastmodifiedsubmission")
    if submitted is None and len(dates) >= 2:
        submitted = dates[-2]
    # With blind marking there is no name, and the status comes second.
    second_is_name = maximum > 3 and heading(titles[1]) not in ("status", *IDS)
    names = name_columns(table) or ([1] if second_is_name else [])
    table = replace(table, rows=rows)
    return _class_table(table, "moodle", id_column, names, points_column=maximum, time=submitted)


def _class_table(
    table: Table,
    lms: Lms | None,
    key: int | None = None,
    names: list[int] | None = None,
    points_row: Row | None = None,
    points_column: int | None = None,
    time: int | None = None,
) -> ClassTable:
    names = name_columns(table) if names is None else names
    ids = [i for name in IDS for i in table.columns([name]) if i != key]
    if table.column("student") not in (None, *names):
        ids += table.columns(["student"])
    people = []
    for row in table.rows:
        lms_id = row.cell(key)
        if lms == "moodle":
            lms_id = re.sub(r"\D", "", lms_id)
        name = " ".join(filter(None, (_plain(row.cell(i)) for i in names)))
        own_ids = tuple(filter(None, (_plain(row.cell(i)) for i in ids)))
        if row is not points_row and (lms_id or own_ids or (heading(name) and not lms)):
            people.append((row, Person(name, lms, lms_id, own_ids, _time(row.cell(time)))))
    identity = frozenset(i for i in (key, *names, *ids) if i is not None)
    return ClassTable(table, lms, tuple(people), identity, points_row, points_column)


def name_columns(table: Table) -> list[int]:
    parts = [i for i in (table.column(*FIRST_NAMES), table.column(*LAST_NAMES)) if i is not None]
    whole = table.column(*NAMES)
    return parts if len(parts) == 2 or whole is None else [whole]


def _plain(cell: str) -> str:
    """Without the wrapping that an LMS puts on text that looks like a formula."""
    return re.sub(r"^=\"(.*)\"$|^'(?=[=+@-])", lambda match: match[1] or "", cell)


def _time(text: str) -> datetime | None:
    """None leaves the student's lateness unknown, which is listed and holds their grade back."""
    with suppress(ValueError):
        return parse_time(text) if re.search(r"\d", text) else None
    return None
