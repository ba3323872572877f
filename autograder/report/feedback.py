"""What a student is shown of their result, question by question."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from autograder.gradebook import QuestionStanding, Standing
from autograder.model.cell import Cell
from autograder.model.result import Result

if TYPE_CHECKING:
    from autograder.report.cells import ShownCell


@dataclass(frozen=True)
class Section:
    """One question's part of a feedback page. It omits test cases, so no hidden one can leak."""

    # None for the cells that belong to no question.
    question: QuestionStanding | None
    feedback: str
    prompt: list[Cell]
    work: list["ShownCell"]


def sections_of(standing: Standing, result: Result) -> list[Section]:
    """Split a result into a section per question, and a last one for the other cells.

    The teaching text between questions is left out: the student's notebook has it.
    """
    from autograder.report.cells import is_given_text, shown_cells

    feedback = {question.name: question.feedback for question in result.questions}
    sections = {q.name: Section(q, feedback.get(q.name, ""), [], []) for q in standing.questions}
    outside = Section(None, "", [], [])
    for run in result.cells:
        if is_given_text(run.cell) and run.cell.question in sections:
            sections[run.cell.question].prompt.append(run.cell)
    for shown in shown_cells(result.cells):
        sections.get(shown.cell.question, outside).work.append(shown)
    return [*sections.values(), outside]
