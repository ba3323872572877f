"""Formats `grades.csv` and `results/<student>.json`."""

import csv
import io
from collections.abc import Iterable

import msgspec

from autograder.gradebook.records import QuestionStanding, Standing
from autograder.model.assignment import Assignment
from autograder.model.points import format_points
from autograder.model.result import QuestionResult, Result
from autograder.version import __version__

RESULT_FORMAT = 1
FIRST_COLUMNS = ("student", "status", "total", "possible")
LATE_COLUMNS = ("raw_total", "days_late", "late_penalty_percent")


def as_text(cell: str) -> str:
    """Keep a spreadsheet from taking the cell for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def csv_text(*rows: Iterable[object]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


class GradesTable:
    """Formats `grades.csv`. With `keep_rows`, a row is made again only for a new `Standing`."""

    def __init__(self, *, keep_rows: bool) -> None:
        self._keeps_rows = keep_rows
        self._rows: dict[str, tuple[Standing, str]] = {}

    def csv(self, assignment: Assignment, standings: Iterable[Standing]) -> str:
        has_due_date = assignment.settings.late is not None
        header = [*FIRST_COLUMNS, *_question_columns(assignment)]
        lines = [csv_text([*header, *(LATE_COLUMNS if has_due_date else ())])]
        for standing in standings:
            kept = self._rows.get(standing.student)
            if kept is None or kept[0] is not standing:
                kept = standing, _row(standing, has_due_date)
                if self._keeps_rows:
                    self._rows[standing.student] = kept
            lines.append(kept[1])
        return "".join(lines)


def _row(standing: Standing, has_due_date: bool) -> str:
    numbers = [standing.total, standing.possible, *(q.score for q in standing.questions)]
    if has_due_date:
        late = standing.lateness
        numbers += [standing.raw_total, late.days, None if late.days is None else late.penalty]
    return csv_text([as_text(standing.student), standing.status, *map(format_points, numbers)])


def _question_columns(assignment: Assignment) -> list[str]:
    """A title for each question that no other column has."""
    names = [question.name for question in assignment.questions]
    titles: list[str] = []
    for name in names:
        title = as_text(name)
        while (
            title.strip().casefold() in (*FIRST_COLUMNS, *LATE_COLUMNS)
            or title in titles
            or (title != name and title in names)
        ):
            title += " (question)"
        titles.append(title)
    return titles


def result_json(standing: Standing, result: Result) -> bytes:
    runs = {question.name: question for question in result.questions}
    document = {
        "format": RESULT_FORMAT,
        "autograder": __version__,
        "student": standing.student,
        "name": standing.name,
        "status": standing.status,
        "reason": standing.reason,
        "total": standing.total,
        "raw_total": standing.raw_total,
        "possible": standing.possible,
        "unmarked": standing.unmarked,
        "lateness": standing.lateness,
        "questions": [_question(q, runs.get(q.name)) for q in standing.questions],
        "notes": result.notes,
        "flags": standing.flags,
        "attention": standing.attention,
    }
    return msgspec.json.format(msgspec.json.encode(document)) + b"\n"


def _question(question: QuestionStanding, run: QuestionResult | None) -> dict[str, object]:
    comments = [comment.text for comment in question.comments]
    if question.mark and question.mark.text:
        comments.append(question.mark.text)
    return {
        "name": question.name,
        "score": question.score,
        "possible": question.possible,
        "feedback": run.feedback if run else "",
        "manual": question.manual,
        "automatic_score": question.automatic,
        "comments": comments,
        "answer_changed": question.answer_changed,
        # Without `detail`, which may quote a hidden test: this file may be passed on.
        "cases": [
            {key: value for key, value in vars(case).items() if key != "detail"}
            for case in (run.cases if run else ())
        ],
    }
