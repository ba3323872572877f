"""Finds the questions that a student left as they were handed out."""

from collections.abc import Sequence

from autograder.gradebook import Gradebook, QuestionStanding, Standing
from autograder.gradebook.entries import answer_digest
from autograder.model.assignment import Assignment
from autograder.model.result import CellError, CellRun, Result
from autograder.source.module_cells import module_cells
from autograder.source.names import assigned_names

NOT_ANSWERED = "not answered"


def blank_in_class(gradebook: Gradebook, graded: Sequence[Standing]) -> set[tuple[str, str]]:
    """The (student, question) pairs with no work in them, found without reading any result."""
    untouched = _untouched_digests(gradebook.assignment)
    entries = {entry.student: entry.outcomes for entry in gradebook.entries()}
    return {
        (standing.student, answer.name)
        for standing in graded
        for answer in standing.questions
        if (outcome := entries[standing.student].get(answer.name))
        and _is_blank(answer, outcome.answer == untouched[answer.name])
    }


def untouched_questions(assignment: Assignment, standing: Standing, result: Result) -> set[str]:
    """The failed questions whose cells are as handed out, with no answer elsewhere either."""
    failed = {answer.name for answer in standing.questions if answer.failed and not answer.score}
    if not failed:
        return set()
    handed_out = {cell.source for cell in assignment.handout}
    own = (
        r.cell for r in result.cells if r.cell.kind == "code" and r.cell.source not in handed_out
    )
    answered = frozenset().union(*(assigned_names(cell.source) for cell in own))
    untouched = _untouched_digests(assignment)
    return {
        question.name
        for question in assignment.questions
        if question.name in failed
        and answer_digest(result, question.name) == untouched[question.name]
        and answered.isdisjoint(question.defines)
    }


def is_of_a_blank(error: CellError) -> bool:
    """Whether the error is only that of a `...`, left where a value should be."""
    return error.kind in ("TypeError", "AttributeError") and "ellipsis" in error.message


def _is_blank(answer: QuestionStanding, is_untouched: bool) -> bool:
    if answer.score:
        return False
    return (is_untouched and (answer.manual or bool(answer.failed))) or (
        answer.mistakes == (NOT_ANSWERED,)
    )


def _untouched_digests(assignment: Assignment) -> dict[str, str]:
    cells = (*assignment.handout, *module_cells(assignment, {}))
    handout = Result("", "graded", (), cells=tuple(map(CellRun, cells)))
    return {
        question.name: answer_digest(handout, question.name) for question in assignment.questions
    }
