"""Finds the questions that a student left as they were handed out."""

from collections.abc import Iterable, Sequence
from functools import cache

from autograder.gradebook import Gradebook, QuestionStanding, Standing
from autograder.gradebook.entries import answer_digest
from autograder.model.assignment import Assignment
from autograder.model.result import NOT_ANSWERED, CellError, CellRun, Result
from autograder.source.module_cells import module_cells
from autograder.source.names import assigned_names


def blank_in_class(gradebook: Gradebook, graded: Sequence[Standing]) -> set[tuple[str, str]]:
    """The (student, question) pairs with no work in them, unless a person has given them points."""
    answers = ((s, answer) for s in graded for answer in s.questions if not answer.score)
    return left_blank(gradebook, answers)


def left_blank(
    gradebook: Gradebook, answers: Iterable[tuple[Standing, QuestionStanding]]
) -> set[tuple[str, str]]:
    """The (student, question) pairs of those `answers` with no work in them, whatever their marks.

    A result is read only where the tests failed an untouched question, and didn't call it blank.
    """
    untouched = _untouched_digests(gradebook.assignment)
    outcomes = {entry.student: entry.outcomes for entry in gradebook.entries()}
    answered = cache(lambda student: _answered(gradebook.assignment, gradebook.result(student)))

    def is_blank(student: str, answer: QuestionStanding) -> bool:
        outcome = outcomes[student].get(answer.name)
        if not outcome or answer.automatic:
            return False
        if answer.mistakes == (NOT_ANSWERED,):
            return True
        return outcome.answer == untouched[answer.name] and (
            answer.manual or (bool(answer.failed) and answer.name not in answered(student))
        )

    return {(s.student, answer.name) for s, answer in answers if is_blank(s.student, answer)}


def untouched_questions(assignment: Assignment, standing: Standing, result: Result) -> set[str]:
    """The failed questions whose cells are as handed out, with no answer elsewhere either."""
    failed = {answer.name for answer in standing.questions if answer.failed and not answer.score}
    if not failed:
        return set()
    untouched = _untouched_digests(assignment)
    unanswered = failed - _answered(assignment, result)
    return {name for name in unanswered if answer_digest(result, name) == untouched[name]}


def is_of_a_blank(error: CellError) -> bool:
    """Whether the error is only that of a `...`, left where a value should be."""
    return error.kind in ("TypeError", "AttributeError") and "ellipsis" in error.message


def _answered(assignment: Assignment, result: Result) -> set[str]:
    """The questions with a name that the student's own code sets, in any cell."""
    handed_out = {cell.source for cell in assignment.handout}
    own = (
        r.cell for r in result.cells if r.cell.kind == "code" and r.cell.source not in handed_out
    )
    assigned = frozenset().union(*(assigned_names(cell.source) for cell in own))
    return {q.name for q in assignment.questions if not assigned.isdisjoint(q.defines)}


def _untouched_digests(assignment: Assignment) -> dict[str, str]:
    cells = (*assignment.handout, *module_cells(assignment, {}))
    handout = Result("", "graded", (), cells=tuple(map(CellRun, cells)))
    return {
        question.name: answer_digest(handout, question.name) for question in assignment.questions
    }
