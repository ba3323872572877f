"""Class lists: an LMS's gradebook, or any table of names and ids."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from autograder.dates import parse_time
from autograder.lms.tables import Row, Table, heading
from autograder.model.people import Person

NAMES = ("fullname", "name", "studentname", "student", "vollstandigername", "nomcomplet")
FIRST_NAMES = ("firstname", "givenname", "first", "vorname", "prenom")
LAST_NAMES = ("lastname", "surname", "familyname", "last", "nachname", "nom")
IDS = (
    "username", "login", "loginid", "sisloginid", "netid", "sisuserid", "studentid", "idnumber",
    "studentnumber", "orgdefinedid", "sid", "userid", "id", "identifier", "rosteridentifier",
    "email", "emailaddress", "mail", "githubusername", "githublogin", "github",
)  # fmt: skip
PERSON_HEADINGS = frozenset((*NAMES, *FIRST_NAMES, *LAST_NAMES, *IDS))
TOTAL = r"((sub)?totals?|averages?|median|gesamt|summe|totale|totaal|durchschnitt|moyenne|promedio)"
SUMMARY_LABEL = re.compile(
    rf"(class |grand |course )?({TOTAL}( ?[:(].*| students| points)?"
    r"|(sum|mean|avg|count|maximum|minimum|highest|lowest|points possible|somme)\W*\d*)"
    r"|\d+ (students|participants|rows)|(number of )?students\W*\d*",
    re.IGNORECASE,
)
# Like "Section A total". With an id beside it, it could be somebody's name.
LONGER_LABEL = re.compile(rf"(.* )?{TOTAL}( .*)?", re.IGNORECASE)


@dataclass(frozen=True)
class ClassTable:
    """A table with a row for each person."""

    table: Table
    # The name of the system that exported it.
    lms: str | None
    people: tuple[tuple[Row, Person], ...]
    # Columns that say who a row is about.
    identity: frozenset[int]
    # A row that gives what each column is out of, or a column that gives it for each row.
    points_row: Row | None = None
    points_column: int | None = None
    # Set where the system reads grades from no other column.
    only_grade_column: int | None = None


def class_table(
    table: Table,
    lms: str | None,
    key: int | None = None,
    names: list[int] | None = None,
    points_row: Row | None = None,
    time: int | None = None,
    read_id: Callable[[str], str] = str,
) -> ClassTable:
    """Read the people in a table.

    `key` is the column of the system's own ids, `names` those that make up a name, and `time`
    that of the time of submission.
    """
    names = name_columns(table) if names is None else names
    ids = [i for name in IDS for i in table.columns([name]) if i != key]
    if table.column("student") not in (None, *names):
        ids += table.columns(["student"])
    identity = frozenset(i for i in (key, *names, *ids) if i is not None)
    people = []
    for row in table.rows:
        if row is points_row or is_summary(row, identity):
            continue
        lms_id = read_id(row.cell(key))
        name = " ".join(filter(None, (plain(row.cell(i)) for i in names)))
        own_ids = tuple(filter(None, (plain(row.cell(i)) for i in ids)))
        if lms_id or own_ids or (heading(name) and not lms):
            people.append((row, Person(name, lms, lms_id, own_ids, time_in(row.cell(time)))))
    return ClassTable(table, lms, tuple(people), identity, points_row)


def name_columns(table: Table) -> list[int]:
    parts = [i for i in (table.column(*FIRST_NAMES), table.column(*LAST_NAMES)) if i is not None]
    whole = table.column(*NAMES)
    return parts if len(parts) == 2 or whole is None else [whole]


def is_summary(row: Row, identity: Iterable[int]) -> bool:
    """Whether a row holds totals or averages: such a label is its only word on who it is about."""
    cells = [cell for cell in map(row.cell, identity) if cell]
    labels = [cell for cell in cells if re.search(r"[^\W\d]", cell)]
    if len(cells) == 1 and LONGER_LABEL.fullmatch(cells[0]):
        return True
    return bool(labels) and all(map(SUMMARY_LABEL.fullmatch, labels))


def plain(cell: str) -> str:
    """The cell without the wrapping by which an LMS keeps a spreadsheet from interpreting it."""
    return re.sub(r"^=\"(.*)\"$|^'(?=[=+@-])|^#", lambda match: match[1] or "", cell)


def time_in(text: str) -> datetime | None:
    # None leaves the student's lateness unknown, which is listed and holds their grade back.
    with suppress(ValueError):
        return parse_time(text) if re.search(r"\d", text) else None
    return None
