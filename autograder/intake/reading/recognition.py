"""Decides whether a notebook or script is work on this assignment, and not on another."""

from autograder.errors import InputError
from autograder.intake.matching.alignment import is_edit_of
from autograder.intake.matching.handout import Handout, index_handout, text_key
from autograder.intake.matching.otter_calls import checked_questions
from autograder.intake.reading.notebooks import Document
from autograder.model.assignment import Assignment
from autograder.source.names import assigned_names

# This many long text cells, none of them ours, are another assignment's prompts.
FOREIGN_PROMPTS = 3
LONG_TEXT = 120


def recognise(name: str, document: Document, assignment: Assignment) -> bool:
    """Whether `document` was made from the handout, not from scratch. Refuses other assignments."""
    handout = index_handout(assignment)
    prompts = _share_of_prompts(document, handout)
    if prompts >= 0.5:
        return True

    advice = f"Hand in the notebook for {assignment.name}."
    ours = assignment.assignment_name or (assignment.name if handout.cells else None)
    if ours and document.assignment_name not in (None, ours):
        raise InputError(
            f"{name} is for another assignment, {document.assignment_name!r}. {advice}"
        )
    code = [cell for cell in document.cells if cell.kind == "code"]
    checked = {question for cell in code for question in checked_questions(cell.source)}
    unknown = sorted(checked - handout.defines.keys())
    is_named = ours is not None and document.assignment_name == ours
    # Otter's zip may leave a question's tests out on purpose, so there one known name is enough.
    mostly_unknown = len(unknown) > len(checked) / 2 if handout.cells else checked == set(unknown)
    if unknown and mostly_unknown and not is_named:
        raise InputError(
            f"{name} seems to be for another assignment: it checks questions that this one "
            f"doesn't have ({', '.join(unknown[:3])}). {advice}"
        )
    if not handout.cells:
        return bool(checked) or is_named

    answered = _share_answered(document, handout)
    texts = sum(c.kind == "markdown" and len(c.source) > LONG_TEXT for c in document.cells)
    if prompts or (_has_our_cells(document, handout) and (answered or texts < FOREIGN_PROMPTS)):
        return True
    if not answered or (answered < 0.5 and texts >= FOREIGN_PROMPTS):
        raise InputError(
            f"{name} seems to be for another assignment: it has none of this one's questions "
            f"and {'few' if answered else 'none'} of the names that they ask for. {advice}"
        )
    return False


def _share_of_prompts(document: Document, handout: Handout) -> float:
    """The share of the handout's question prompts that `document` still has."""
    given = [c for c in handout.cells if c.question and c.role == "given" and c.kind != "code"]
    # The longest of each, since a bare heading may be in every assignment of a course.
    asked = {cell.question: cell for cell in sorted(given, key=lambda cell: len(cell.source))}
    prompts = asked.values()
    texts = [cell for cell in document.cells if cell.kind == "markdown"]
    keys = {text_key(cell) for cell in texts}
    found = {prompt.question for prompt in prompts if text_key(prompt) in keys}
    if len(found) < len(asked) / 2:
        # The instructor may have corrected the wording since, but the ids stay.
        by_id = {cell.id: cell for cell in texts if cell.id}
        found |= {p.question for p in prompts if p.id in by_id and is_edit_of(by_id[p.id], p)}
    return len(found) / len(asked) if asked else 0


def _has_our_cells(document: Document, handout: Handout) -> bool:
    answers = [cell for cell in handout.cells if cell.role == "answer"]
    marks = {mark for cell in document.cells for mark in (cell.id, text_key(cell)) if mark}
    return sum(cell.id in marks or text_key(cell) in marks for cell in answers) > len(answers) / 2


def _share_answered(document: Document, handout: Handout) -> float:
    wanted = [handout.tested[q] or names for q, names in handout.defines.items() if names]
    bound = {
        name
        for c in document.cells
        if c.kind == "code"
        for name in assigned_names(c.source, placeholders=True)
    }
    return sum(bool(names & bound) for names in wanted) / len(wanted) if wanted else 1
