"""What a student is shown of their result, question by question."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from autograder.gradebook import QuestionStanding, Standing
from autograder.model.cell import Cell
from autograder.model.result import STOPS, CellRun, QuestionResult, Result
from autograder.report.blanks import is_of_a_blank

if TYPE_CHECKING:
    from autograder.report.cells import ShownCell

# The kinds of error with which we stop a cell ourselves.


@dataclass(frozen=True)
class Section:
    """One question's part of a feedback page. It omits test cases, so no hidden one can leak."""

    # None for the cells that belong to no question.
    question: QuestionStanding | None
    feedback: str
    prompt: list[Cell]
    work: list["ShownCell"]
    # What failed tests still earned, and the points of those tests.
    part_credit: tuple[float, float] | None = None


def sections_of(standing: Standing, result: Result) -> list[Section]:
    """Split a result into a section per question, and a last one for the other cells.

    The teaching text between questions is left out: the student's notebook has it.
    """
    from autograder.report.cells import is_given_text, shown_cells

    feedback = {question.name: question.feedback for question in result.questions}
    credit = {question.name: _part_credit(question) for question in result.questions}
    sections = {
        q.name: Section(q, feedback.get(q.name, ""), [], [], credit.get(q.name))
        for q in standing.questions
    }
    outside = Section(None, "", [], [])
    for run in result.cells:
        if is_given_text(run.cell) and run.cell.question in sections:
            sections[run.cell.question].prompt.append(run.cell)
    for shown in shown_cells(result.cells):
        sections.get(shown.cell.question, outside).work.append(shown)
    return [*sections.values(), outside]


def _part_credit(question: QuestionResult) -> tuple[float, float] | None:
    cases = [case for case in question.cases if case.outcome == "failed" and case.earned]
    if not cases or not question.score:  # An all-or-nothing question gives none.
        return None
    return sum(case.earned for case in cases), sum(case.points for case in cases)


def stopped_cells(result: Result) -> list[tuple[int, CellRun]]:
    """The cells where an error began, with their indexes. Those that we stopped come first."""
    stopped = [
        (run.error.kind not in STOPS, index)
        for index, run in enumerate(result.cells)
        if run.error and run.caused_by is None and not is_of_a_blank(run.error)
    ]
    return [(index, result.cells[index]) for _, index in sorted(stopped)]
