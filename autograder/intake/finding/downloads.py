"""Works out who submitted what in an LMS's bulk download, and which attempt counts."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from autograder.intake.finding.submission_files import Listing, SubmissionFiles, storable
from autograder.lms import read_file_names
from autograder.model.submission import WORK_SUFFIXES


def lms_attempts(
    listing: Listing, paths: Sequence[str], assignment: str
) -> tuple[list[SubmissionFiles], set[str]]:
    """Every attempt among these paths, and the paths that some LMS named or added."""
    found, named = [], set[str]()
    for lms, names in read_file_names(paths, assignment).items():
        own = {posixpath.join(n.folder, file) for n in names.values() for file in lms.own_files}
        named.update(names, own.intersection(paths))
        for attempt in lms.attempts(names, listing.peek):
            upload = structs.replace(
                attempt.upload,
                path=listing.where(attempt.upload.path),
                name=storable(attempt.upload.name),
                lms_id=storable(attempt.upload.lms_id),
                feedback_prefix=storable(attempt.upload.feedback_prefix),
            )
            found.append(SubmissionFiles(attempt.student, upload, listing, attempt.paths))
    return found, named


def latest_attempts(handed_in: list[SubmissionFiles]) -> list[SubmissionFiles]:
    """The last attempt of each student that holds any work."""
    attempts: dict[tuple[object, str], list[SubmissionFiles]] = defaultdict(list)
    for work in handed_in:
        attempts[work.upload.lms, work.upload.lms_id].append(work)
    return [_latest(sorted(own, key=lambda a: a.upload.order)) for own in attempts.values()]


def _latest(attempts: list[SubmissionFiles]) -> SubmissionFiles:
    chosen = max(reversed(attempts), key=_holds_work)
    warnings = []
    if chosen is not attempts[-1]:
        warnings.append("their last attempt holds no notebook, so an earlier one was graded")
    tied = [a for a in attempts if a is not chosen and a.upload.order == chosen.upload.order]
    if any(_holds_work(other) and other.read() != chosen.read() for other in tied):
        warnings.append(f"two downloads hold different work; {chosen.upload.path} was graded")
    count = len({attempt.upload.order for attempt in attempts})
    return replace(
        chosen, upload=structs.replace(chosen.upload, attempts=count, warnings=tuple(warnings))
    )


def _holds_work(work: SubmissionFiles) -> bool:
    return any(name.lower().endswith(WORK_SUFFIXES) for name in work.paths)
