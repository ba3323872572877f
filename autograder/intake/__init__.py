"""Finds the files that students hand in, reads them, and matches them into a `Submission`."""

from autograder.intake.finding.discovery import find_submissions
from autograder.intake.finding.helper_modules import read_with_helpers
from autograder.intake.finding.submission_files import SubmissionFiles
from autograder.intake.matching.cells import match_cells
from autograder.intake.reading.archives import read_folder, read_zip
from autograder.intake.submissions import read_submission

__all__ = [
    "SubmissionFiles",
    "find_submissions",
    "match_cells",
    "read_folder",
    "read_submission",
    "read_with_helpers",
    "read_zip",
]
