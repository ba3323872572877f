"""Moodle: its bulk download and its grading worksheet."""

import re
from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from autograder.lms.class_table import IDS, ClassTable, class_table, name_columns, time_in
from autograder.lms.interface import Download, DownloadedFile, Lms
from autograder.lms.tables import Table, heading
from autograder.model.people import Person, Upload, name_keys, words_of

FILE_NAME = re.compile(
    r"(?P<folder>(?:.*?/)?)(?P<prefix>(?P<name>[^/]*?)_(?P<id>\d+))_assignsubmission_[a-z]+"
    r"(?P<joint>_?/|_)(?P<file>.+)"
)
PARTICIPANT = re.compile(r"[^\W\d_][^\d_]*?(\d+)")
# A status reads "Draft (not submitted) - Extension granted until: <date>", in the site's language.
# Only a draft's first part ends in brackets, and only an extension's part has a year.
DRAFT = re.compile(r"[^\d(\uff08]+[(\uff08][^\d]+[)\uff09]")
EXTENSION = re.compile(r"(?:\D*?[:\uff1a])?\s*(?P<date>.*(?<!\d)\d{4}(?!\d).*\d.*)")


class Moodle(Lms):
    name = "moodle"
    # Its file names are the hardest to resemble by chance, and its table the easiest.
    names_priority = 1
    table_priority = -1
    source_of_times = "the grading worksheet as --roster"

    def read_file_names(
        self, paths: Sequence[str], download: Download
    ) -> dict[str, DownloadedFile]:
        return {path: name for path in paths if (name := _file_name(path))}

    def may_be_late(self, upload: Upload) -> bool:
        # Its download says nothing about lateness.
        return True

    def read_table(self, table: Table) -> ClassTable | None:
        """Read a grading worksheet, known by its shape: headings are in the site's language."""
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
                if re.fullmatch(r"\d[\d.,]*", rows[0].cell(i))
                and len({r.cell(i) for r in rows}) == 1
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
        sheet = class_table(
            replace(table, rows=rows),
            self.name,
            id_column,
            names,
            time=submitted,
            read_id=lambda cell: re.sub(r"\D", "", cell),
        )
        # Moodle reads grades from one column only: in any language, that before the maximum.
        grade = table.column("grade") or maximum - 1
        status, due = _status_column(sheet.table, names), table.column("duedate")
        people = tuple(
            (row, _with_status(person, row.cell(status), row.cell(due)))
            for row, person in sheet.people
        )
        return replace(sheet, people=people, points_column=maximum, only_grade_column=grade)

    def is_own_upload(self, upload: Upload, person: Person) -> bool:
        # A team's folder is named with the group's id, which may equal a participant's.
        return bool(
            not person.name
            or set(words_of(upload.name)) & set(words_of(person.name))
            or name_keys(upload.name) & name_keys(person.name)
        )


def _status_column(table: Table, names: list[int]) -> int:
    """The column of statuses. In any language it follows the name and the email address."""
    emails = [i for i, cell in enumerate(table.rows[0].cells[:5]) if "@" in cell]
    return table.column("status", "statut", "estado", "stato") or max([0, *names, *emails]) + 1


def _with_status(person: Person, status: str, override: str) -> Person:
    """Add what the status says. `override` is their due date, listed if anyone's differs."""
    parts = re.split(r"\s[-\u2013\u2014]\s", status)
    warnings = []
    if DRAFT.fullmatch(parts[0]):
        warnings.append("Moodle has this as a draft, which they never submitted")
    granted = next(filter(None, map(EXTENSION.fullmatch, parts[1:])), None)
    due = time_in(granted["date"] if granted else override)
    if granted and not due:
        # Without a time the grade is held back, rather than cut by the class's due date.
        person = structs.replace(person, submitted=None)
        warnings.append(
            f"Moodle's \"{granted[0]}\" can't be read: give `due` and `submitted` in --extensions"
        )
    return structs.replace(person, due=due, warnings=tuple(warnings))


def _file_name(path: str) -> DownloadedFile | None:
    if not (match := FILE_NAME.fullmatch(path)):
        return None
    prefix = f"{match['prefix']}_assignsubmission_file{match['joint']}"
    return DownloadedFile(
        match["folder"], match["id"], match["name"], match["file"], feedback_prefix=prefix
    )
