"""Tells students what each question is worth."""

from autograder.model.assignment import Assignment, Question
from autograder.model.cell import Cell
from autograder.model.points import format_points
from autograder.model.titles import POINTS


def points_by_cell(assignment: Assignment) -> dict[str, str]:
    """The text to add to the end of a cell, by the cell's id."""
    added = {}
    for question in assignment.questions:
        cells = [cell for cell in assignment.handout if cell.question == question.name]
        first_answer = next((at for at, c in enumerate(cells) if c.role == "answer"), len(cells))
        prompts = [cell for cell in cells[:first_answer] if cell.kind == "markdown"]
        prompts = [cell for cell in prompts if cell.source.strip() and cell.source[-3:] != "-->"]
        checks = [cell for cell in cells if cell.source.startswith("grader.check(")]
        points = format_points(question.points)
        if any(_states_points(cell, question) for cell in prompts):
            continue
        if prompts:
            added[prompts[-1].id] = f"\n\n_Points:_ {points}"
        elif checks:
            added[checks[0].id] = f"  # Points: {points}"
    return added


def _states_points(prompt: Cell, question: Question) -> bool:
    heading = next(
        line for line in prompt.source.split("\n") if line.strip()[:4] not in ("", "<!--")
    )
    stated = POINTS.search(heading)
    is_right = stated and stated[0].startswith(format_points(question.points))
    return bool(is_right) or "_Points:_" in prompt.source
