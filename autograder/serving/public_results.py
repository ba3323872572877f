"""What a student is shown of an attempt before grades are published.

It comes from a run of its own, which has no hidden test, so it can't depend on one.
"""

import hashlib
from dataclasses import replace
from typing import Literal

from msgspec import Struct, json, structs

from autograder.build.inputs.imports import helper_code
from autograder.build.inputs.support import needed_files
from autograder.model.assignment import Assignment
from autograder.model.public_view import error_lines, public_feedback
from autograder.model.result import Result
from autograder.model.settings import Marking
from autograder.model.titles import question_titles


class PublicQuestion(Struct, frozen=True):
    name: str
    title: str
    possible: float
    manual: bool
    # Whether its public tests passed. None if it has none.
    passed: bool | None
    feedback: str


class PublicResult(Struct, frozen=True):
    status: Literal["queued", "graded", "not_graded"] = "queued"
    reason: str = ""
    questions: tuple[PublicQuestion, ...] = ()
    errors: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    # The digest of the public tests that ran. Empty if none did.
    tests: str = ""

    @property
    def verdicts(self) -> list[bool]:
        return [question.passed for question in self.questions if question.passed is not None]


def without_hidden_tests(assignment: Assignment) -> Assignment:
    questions = tuple(
        replace(question, cases=tuple(case for case in question.cases if not case.hidden))
        for question in assignment.questions
    )
    settings = structs.replace(assignment.settings, marking=Marking(follow_through=False))
    # Without versions, the solution is not asked to earn full marks from what is left.
    public = replace(assignment, questions=questions, settings=settings, versions={})
    # Student code under a public test could quote the hidden tests' files.
    private = assignment.test_files
    code = "\n".join(case.source for question in questions for case in question.cases)
    needed = needed_files(code, private, helper_code(assignment.files | private))
    return replace(public, test_files={path: private[path] for path in sorted(needed)})


def public_result(assignment: Assignment, result: Result) -> PublicResult:
    titles = question_titles(assignment)
    questions = tuple(
        PublicQuestion(q.name, titles[q.name], q.possible, q.manual, ok if q.cases else None, text)
        for q in result.questions
        for ok, text in [public_feedback(q)]
    )
    errors = tuple(error_lines(result))
    tests = public_tests_digest(assignment) if result.status == "graded" else ""
    return PublicResult(result.status, result.reason, questions, errors, result.notes, tests)


def public_tests_digest(assignment: Assignment) -> str:
    """Changes with the code of the public tests, and never with that of a hidden one."""
    tests = [(q.name, c.source) for q in assignment.questions for c in q.cases if not c.hidden]
    return hashlib.sha256(json.encode(tests)).hexdigest()
