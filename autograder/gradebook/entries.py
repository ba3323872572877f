"""Makes the digests that show what has changed, and the `GradebookEntry` for a result."""

import hashlib

import msgspec

from autograder.gradebook.records import GradebookEntry, Inputs, Outcome
from autograder.model.assignment import Assignment
from autograder.model.people import Upload
from autograder.model.result import Result


def digest(value: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(value, order="deterministic")).hexdigest()[:24]


def entry_of(
    result: Result, assignment: Assignment, upload: Upload, inputs: Inputs
) -> GradebookEntry:
    tests = {question.name: digest(question) for question in assignment.questions}
    outcomes = {
        question.name: Outcome(
            score=question.score,
            mistakes=tuple(dict.fromkeys(c.mistake for c in question.cases if c.mistake)),
            failed=tuple(c.name for c in question.cases if c.outcome == "failed"),
            answer=answer_digest(result, question.name) or inputs.files,
            tests=tests[question.name],
            second_try=question.second_try,
            measurements=question.measurements,
        )
        for question in result.questions
    }
    return GradebookEntry(
        result.student,
        upload,
        inputs,
        result.status,
        result.reason,
        outcomes,
        result.flags,
    )


def answer_digest(result: Result, question: str) -> str:
    """A digest of the question's answer cells, or of all the student's cells if it has none."""
    cells = [run.cell for run in result.cells if run.cell.role == "answer"]
    cells = [cell for cell in cells if cell.question == question] or cells
    written = [(c.source.strip(), c.attachments) for c in cells if c.source.strip()]
    return digest(written) if cells else ""
