"""Fills one column of the instructor's own gradebook, and packs the feedback pages."""

import zipfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from autograder import report
from autograder.errors import InputError
from autograder.exporting.column import column_points, find_column, uses_decimal_comma
from autograder.exporting.destination import check_free, check_not_ours, remember
from autograder.exporting.feedback_files import in_format
from autograder.gradebook import Gradebook, Standing, is_unfinished, replacing
from autograder.lms import ClassTable, Roster, read_class_table, system_named
from autograder.model.people import Person, Upload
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
    who got a grade go into a zip beside `out`. Only an unchanged earlier export is replaced.
    """
    out = Path(out)
    sheet = read_class_table(Path(gradebook))
    index = find_column(sheet, column)
    pages = out.with_name(f"{out.stem}-feedback.zip")
    # No mark can change between the grade and the page that goes with it.
    with Gradebook(folder) as book, book.locked():
        book.write_missing_files()
        report.write_missing_pages(book)
        _check_destination(out, pages, sheet, book)
        work = _work_by_person(book, sheet)
        values, returned, skipped = _fill(book, sheet, index, work, points)
        filled = sheet.table.filled(index, values, workbook=_is_workbook(out))
        with replacing(out) as partial:
            partial.write_bytes(filled)
            remember(partial, book.folder)
            unsent = _pack_pages(book, list(returned.values()), pages)
        return Export(
            path=out,
            column=sheet.table.header.cells[index],
            filled=len(values),
            skipped=tuple(skipped),
            unmatched=tuple(standing.student for standing in work[None]),
            feedback=pages if returned else None,
            notices=(*_notices(book, sheet, returned), *unsent),
        )


def _is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def _check_destination(out: Path, pages: Path, sheet: ClassTable, book: Gradebook) -> None:
    if out.exists() and out.samefile(sheet.table.path):
        raise InputError(f"{out} would be overwritten. Give --out the name of a new file.")
    if _is_workbook(out) and not sheet.table.sheet:
        raise InputError(f"{sheet.table.path} is not a workbook. End --out in .csv, not .xlsx.")
    check_free(out, book.folder)
    check_not_ours(out, book)
    check_free(pages, book.folder)


def _work_by_person(book: Gradebook, sheet: ClassTable) -> dict[Person | None, list[Standing]]:
    rows = Roster(person for _, person in sheet.people)
    roster = Roster(book.config.roster)
    work = defaultdict(list)
    for standing in book.standings():
        work[_row_of(standing.upload, rows, roster)].append(standing)
    return work


def _row_of(upload: Upload, rows: Roster, roster: Roster) -> Person | None:
    person = rows.match(upload)
    if rows.has_ids_of(upload) or not (known := roster.match(upload)):
        return person
    # The roster may know an email, a student number or a name that the files did not.
    shared = {match for id in known.ids for match in rows.with_id(id)}
    if len(shared) == 1:
        return shared.pop()
    namesakes = rows.find(known.name)
    is_unique = len(namesakes) == len(roster.find(known.name)) == 1
    return namesakes[0] if is_unique and not shared else person


def _fill(
    book: Gradebook,
    sheet: ClassTable,
    column: int,
    work: dict[Person | None, list[Standing]],
    points: float | None,
) -> tuple[dict[int, str], dict[Person, Standing], list[tuple[str, str]]]:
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
            returned[person] = standing
    return values, returned, skipped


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
    if changed := [question.name for question in standing.questions if question.mark_waits]:
        return f"marked in another version: look at {', '.join(changed)} in `autograder review`"
    if standing.unmarked:
        return f"not fully marked: {', '.join(standing.unmarked)}"
    return "" if standing.possible else "the assignment is worth no points"


def _pack_pages(book: Gradebook, returned: list[Standing], path: Path) -> list[str]:
    """Write the zip of feedback, and return a notice for each page that can't go in it."""
    if not returned:
        # One from an earlier export would no longer agree with the grades.
        path.unlink(missing_ok=True)
        return []
    unsent = []
    with replacing(path) as partial:
        # Not compressed: pages are mostly images, and compressing would take most of the time.
        with zipfile.ZipFile(partial, "w") as archive:
            for standing in returned:
                upload, page = standing.upload, book.feedback_path(standing.student)
                prefix, name = (
                    upload.feedback_prefix,
                    system_named(upload.lms).feedback_name(upload),
                )
                suffix = Path(name).suffix if prefix else page.suffix
                if content := in_format(page.read_text(encoding="utf-8"), suffix):
                    archive.writestr(prefix + name if prefix else page.name, content)
                else:
                    unsent.append(
                        f"{standing.student}: the LMS would show feedback as a {suffix} file, "
                        f"which we can't make. Attach {page} yourself."
                    )
        remember(partial, book.folder)
    return unsent


def _notices(book: Gradebook, sheet: ClassTable, returned: dict[Person, Standing]) -> list[str]:
    notices = [
        f"{standing.student}: {note}"
        for person, standing in returned.items()
        for note in dict.fromkeys((*standing.attention, *person.warnings))
    ]
    if is_unfinished(book):
        notices.append("The last `autograder grade` has not finished, so some work may be absent.")
    about_penalties = system_named(sheet.lms).late_penalty_notice
    if about_penalties and any(standing.lateness.penalty for standing in returned.values()):
        notices.append(about_penalties)
    return notices
