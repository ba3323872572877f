"""Fills one column of the instructor's own gradebook, and packs the feedback pages."""

import zipfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from autograder import report
from autograder.errors import InputError
from autograder.exporting.column import column_points, find_column, uses_decimal_comma
from autograder.gradebook import (
    Gradebook,
    Standing,
    is_unfinished,
    replacing,
    write_atomically,
)
from autograder.lms import ClassTable, Roster, read_class_table, system_named
from autograder.model.people import Person
from autograder.model.points import format_points

EXCUSED = ("ex", "excused", "exempt")


@dataclass(frozen=True)
class Export:
    """What one call of `export` wrote."""

    path: Path
    column: str
    filled: int
    # The rows left as they were, as (person, why).
    skipped: tuple[tuple[str, str], ...]
    # Submissions that belong to no single row.
    unmatched: tuple[str, ...]
    # None when no page was ready to go back.
    feedback: Path | None
    notices: tuple[str, ...]


def export(
    folder: Path | str,
    gradebook: Path | str,
    column: str,
    out: Path | str,
    *,
    points: float | None = None,
) -> Export:
    """Write `out`: the LMS's `gradebook` with `column` filled from the grades in `folder`.

    Grades are scaled to the column's points, or to `points`. The feedback pages of the students
    who got a grade go into a zip beside `out`.
    """
    out = Path(out)
    sheet = read_class_table(Path(gradebook))
    index = find_column(sheet, column)
    with Gradebook(folder) as book:
        _check_destination(out, sheet, book)
        # No mark can change between the grade and the page that goes with it.
        with book.locked():
            book.write_missing_files()
            report.write_missing_pages(book)
            work = _work_by_person(book, sheet)
            values, returned, skipped = _fill(sheet, index, work, points)
            feedback = _pack_pages(book, returned, out.with_name(f"{out.stem}-feedback.zip"))
            write_atomically(out, sheet.table.filled(index, values))
            return Export(
                path=out,
                column=sheet.table.header.cells[index],
                filled=len(values),
                skipped=tuple(skipped),
                unmatched=tuple(standing.student for standing in work[None]),
                feedback=feedback,
                notices=tuple(_notices(book, sheet, returned)),
            )


def _check_destination(out: Path, sheet: ClassTable, book: Gradebook) -> None:
    kept = (sheet.table.path, *book.class_files, book.store.path)
    if out.is_dir() or any(out.exists() and path.exists() and out.samefile(path) for path in kept):
        raise InputError(f"{out} would be overwritten. Give --out the name of a new file.")


def _work_by_person(book: Gradebook, sheet: ClassTable) -> dict[Person | None, list[Standing]]:
    rows = Roster(person for _, person in sheet.people)
    roster = Roster(book.config.roster)
    work = defaultdict(list)
    for standing in book.standings():
        upload = standing.upload
        person = rows.match(upload)
        if not (upload.lms and upload.lms == sheet.lms) and (known := roster.match(upload)):
            # The roster may know an email or a student number that the files did not.
            shared = {match for id in known.ids for match in rows.with_id(id)}
            person = shared.pop() if len(shared) == 1 else person
        work[person].append(standing)
    return work


def _fill(
    sheet: ClassTable, column: int, work: dict[Person | None, list[Standing]], points: float | None
) -> tuple[dict[int, str], list[Standing], list[tuple[str, str]]]:
    """The new cells by line, the standings behind them, and the rows that were skipped."""
    values, returned, skipped = {}, {}, []
    decimal_mark = "," if uses_decimal_comma(sheet) else "."
    for row, person in sheet.people:
        out_of = column_points(sheet, column, row, points)
        cell = row.cell(column)
        if cell.casefold() in EXCUSED:
            skipped.append((person.label, "excused"))
        elif reason := system_named(sheet.lms).reserved_cells.get(cell.casefold()):
            skipped.append((person.label, reason))
        elif why := _why_not(work[person]):
            skipped.append((person.label, f'{why}; the cell keeps its "{cell}"' if cell else why))
        else:
            [standing] = work[person]
            share = (standing.total or 0) / standing.possible
            values[row.line] = format_points(share * out_of, 2).replace(".", decimal_mark)
            returned[standing.student] = standing
    return values, list(returned.values()), skipped


def _why_not(work: list[Standing]) -> str:
    if not work:
        return "missing"
    if len(work) > 1:
        names = ", ".join(standing.student for standing in work)
        return f"several submissions ({names}): take the others out with `grade --drop`"
    [standing] = work
    if standing.status != "graded":
        return f"not graded: {standing.reason}"
    if standing.outdated or standing.lateness.days is None:
        return "; ".join(standing.attention)
    if standing.unmarked:
        return f"not fully marked: {', '.join(standing.unmarked)}"
    return "" if standing.possible else "the assignment is worth no points"


def _pack_pages(book: Gradebook, returned: list[Standing], path: Path) -> Path | None:
    if not returned:
        # One from an earlier export would no longer agree with the grades.
        path.unlink(missing_ok=True)
        return None
    # Not compressed: pages are mostly images, and compressing would take most of the time.
    with replacing(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for standing in returned:
            page = book.feedback_path(standing.student)
            prefix = standing.upload.feedback_prefix
            archive.write(page, f"{prefix}feedback.html" if prefix else page.name)
    return path


def _notices(book: Gradebook, sheet: ClassTable, returned: list[Standing]) -> list[str]:
    notices = [f"{s.student}: {note}" for s in returned for note in s.attention]
    if is_unfinished(book):
        notices.append("The last `autograder grade` has not finished, so some work may be absent.")
    about_penalties = system_named(sheet.lms).late_penalty_notice
    if about_penalties and any(standing.lateness.penalty for standing in returned):
        notices.append(about_penalties)
    return notices
