"""Students' requests to have a question marked again, and the staff's replies."""

from typing import NamedTuple

from autograder.errors import InputError
from autograder.report.text import printable
from autograder.serving.course import Course

LONGEST_TEXT = 2000
REQUESTS_A_QUESTION = 3


class Regrade(NamedTuple):
    id: int
    assignment: str
    student: str
    question: str
    reason: str
    # Empty until it is answered.
    reply: str
    replier: str


def regrades(course: Course, name: str, student: str | None = None) -> list[Regrade]:
    sql = "SELECT * FROM regrades WHERE assignment = ? AND student = coalesce(?, student)"
    return [Regrade(*row) for row in course.database.run(f"{sql} ORDER BY id", name, student)]


def ask_for_regrade(course: Course, name: str, student: str, question: str, reason: str) -> None:
    row = name, student, course.book(name).question(question).name, _checked(reason)
    with course.database.transaction():
        earlier = [each for each in regrades(course, name, student) if each.question == question]
        if not all(each.reply for each in earlier):
            raise InputError("Your earlier request about that question is still open.")
        if len(earlier) >= REQUESTS_A_QUESTION:
            raise InputError(f"You can ask about one question {REQUESTS_A_QUESTION} times.")
        course.database.run("INSERT INTO regrades VALUES (NULL, ?, ?, ?, ?, '', '')", *row)


def answer_regrade(course: Course, name: str, id: int, reply: str, replier: str) -> None:
    with course.database.transaction():
        if not any(each.id == id and not each.reply for each in regrades(course, name)):
            raise InputError("That request has been answered already.")
        sql = "UPDATE regrades SET reply = ?, replier = ? WHERE id = ?"
        course.database.run(sql, _checked(reply), replier, id)


def _checked(typed: str) -> str:
    text = printable(typed).strip()
    if not 0 < len(text) <= LONGEST_TEXT:
        raise InputError(f"Write between 1 and {LONGEST_TEXT:,} characters.")
    return text
