"""Grades one submission into a gradebook."""

from dataclasses import replace
from typing import TYPE_CHECKING

from autograder.gradebook import Gradebook, Inputs, digest, entry_of
from autograder.grading.reuse import earlier_result, installed_libraries
from autograder.intake import read_submission
from autograder.model.people import Upload
from autograder.model.result import Result
from autograder.model.submission import Submission
from autograder.report import write_feedback_page

if TYPE_CHECKING:
    from autograder.engine.coordinator.pool import Pool


def grade_submission(
    book: Gradebook,
    pool: "Pool",
    student: str,
    upload: Upload,
    files: dict[str, bytes],
    version: int | None = None,
    *,
    regrade: bool = False,
) -> Result:
    """Read `files`, run them in `pool`, store the result as `student`'s, and write their page.

    `version` is their id if they are stored already, as after `book.add_version`. After a fix to
    some tests, the stored results of the questions below those are kept, unless `regrade`.

    `book` must have the `GradingConfig` of the pool's assignment. Several threads may call this at
    once. The files about the whole class are deleted as out of date: `book.write_missing_files`
    and `report.write_missing_pages` write them again.
    """
    assignment = pool.assignment
    if upload.problem:
        submission = Submission(student, unreadable=upload.problem)
    else:
        submission = read_submission(student, files, assignment)
    inputs = Inputs(
        files=digest((files, upload.problem)),
        assignment=book.config.digest,
        limits=assignment.settings.limits,
        environment=installed_libraries(),
        without_tests=book.config.without_tests,
        tested_names=book.config.tested_names,
    )
    earlier = None if regrade else earlier_result(book, student, inputs)
    result = pool.grade(replace(submission, earlier=earlier))
    book.record(entry_of(result, assignment, upload, inputs), result, files, version)
    with book.locked():
        # The stored result is read again if another may have taken its place meanwhile.
        if entry := book.counted_entry(student):
            shown = result if entry.inputs == inputs else None
            book.write_result_file(student, shown)
            write_feedback_page(book, student, shown)
    return result
