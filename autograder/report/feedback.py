"""What a student is shown of their result, question by question."""

from dataclasses import dataclass
from typing import Literal

from autograder.gradebook import QuestionStanding, Standing
from autograder.notebook import Cell
from autograder.result import CellRun, Result

Tone = Literal["full", "partial", "none", "waiting"]


@dataclass(frozen=True)
class Section:
    """It holds nothing of a test's cases, so no template can show a hidden one."""

    # None for the cells that belong to no question.
    question: QuestionStanding | None
    feedback: str
    prompt: list[Cell]
    # Each with its index in the result, which is its anchor on the page.
    work: list[tuple[int, CellRun]]


def tone_of(question: QuestionStanding) -> Tone:
    if question.score is None:
        return "waiting"
    if not question.possible:
        return "none" if question.failed else "full"
    if round(question.possible - question.score, 6) <= 0:
        return "full"
    return "partial" if question.score > 0 else "none"


def verdict_of(question: QuestionStanding) -> str:
    return {
        "full": "Full marks",
        "partial": "Partly right",
        "none": "No points",
        "waiting": "Not marked yet",
    }[tone_of(question)]


def sections_of(standing: Standing, result: Result) -> list[Section]:
    feedback = {question.name: question.feedback for question in result.questions}
    sections = {q.name: Section(q, feedback.get(q.name, ""), [], []) for q in standing.questions}
    outside = Section(None, "", [], [])
    for index, run in enumerate(result.cells):
        cell = run.cell
        section = sections.get(cell.question, outside)
        if cell.role == "check" or not cell.source.strip():
            continue
        if cell.role == "given" and cell.kind == "markdown":
            # The teaching text between questions is in the student's own notebook already.
            if section.question:
                section.prompt.append(cell)
        else:
            section.work.append((index, run))
    return [*sections.values(), outside]
