"""Hints: the named mistake of a hidden test, a limited number of times before the deadline."""

from datetime import UTC, datetime

from autograder.errors import InputError
from autograder.model.assignment import Question
from autograder.model.result import QuestionResult
from autograder.serving.attempts import Attempt
from autograder.serving.course import Course

PASSES = "The hidden tests find no mistake."
UNNAMED = "A hidden test fails, but it has no name for the mistake."


def hints_left(course: Course, name: str, student: str) -> int:
    due = course.due(name, student)
    if (due and due < datetime.now(UTC)) or course.is_published_for(name, student):
        return 0
    sql = "SELECT count(*) FROM hints WHERE assignment = ? AND student = ?"
    return max(course.practice(name).hints - int(course.database.run(sql, name, student)[0][0]), 0)


def hints_given(course: Course, attempt: Attempt) -> dict[str, str]:
    """By question."""
    sql = "SELECT question, text FROM hints WHERE attempt = ?"
    return dict(course.database.run(sql, attempt.id))


def give_hint(course: Course, attempt: Attempt, question: str) -> None:
    """Spend one hint on a question of the attempt. Asking for the same one again is free."""
    name, student, book = attempt.assignment, attempt.student, course.book(attempt.assignment)
    if not hints_left(course, name, student):
        raise InputError("You have no hints left for this assignment.")
    asked = book.question(question)
    if not any(case.hidden for case in asked.cases):
        raise InputError("That question has no hidden test. No hint was spent.")
    if not attempt.done:
        raise InputError("The hidden tests are still running. No hint was spent: ask again soon.")
    result = book.result(student, attempt.version)
    found = next((q for q in result.questions if q.name == question), None)
    hidden = [case for case in found.cases if case.hidden] if found else []
    if not found or not hidden or all(case.outcome == "broken" for case in hidden):
        raise InputError("There is no hint for that question. None was spent.")
    with course.database.transaction():
        if question not in hints_given(course, attempt) and hints_left(course, name, student):
            row = name, student, attempt.id, question, _hint(asked, found)
            course.database.run("INSERT INTO hints VALUES (?, ?, ?, ?, ?)", *row)


def _hint(question: Question, result: QuestionResult) -> str:
    failed = [case for case in result.cases if case.hidden and case.outcome == "failed"]
    # In the student's own process, their code could put a test's values into the label.
    sealed = {case.name for case in question.cases if case.sealed}
    named = (case.mistake for case in failed if case.mistake and case.name in sealed)
    return next(named, UNNAMED) if failed else PASSES
