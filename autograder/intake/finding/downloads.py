"""Works out who submitted what in an LMS's bulk download, and which attempt counts."""

import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from msgspec import structs

from autograder.errors import InputError
from autograder.intake.finding.helper_modules import FilesBeside
from autograder.intake.finding.submission_files import Listing, SubmissionFiles, storable
from autograder.lms import Download, DownloadedFile, read_file_names
from autograder.model.submission import WORK_SUFFIXES


def lms_attempts(
    listing: Listing, paths: Sequence[str], assignment: str
) -> tuple[list[SubmissionFiles], set[str]]:
    """Every attempt among these paths, and the paths that some LMS named or added."""
    found, named = [], set[str]()
    download = Download(assignment, listing.root, listing.is_repository)
    for lms, names in read_file_names(paths, download).items():
        own = {posixpath.join(n.folder, file) for n in names.values() for file in lms.own_files}
        named.update(names, own.intersection(paths))
        try:
            attempts = lms.attempts(names, listing.peek)
        except InputError as error:
            raise InputError(listing.where(str(error))) from error
        for attempt in attempts:
            upload = structs.replace(
                attempt.upload,
                path=listing.where(attempt.upload.path),
                name=storable(attempt.upload.name),
                lms_id=storable(attempt.upload.lms_id),
                feedback_prefix=storable(attempt.upload.feedback_prefix),
                feedback_shown_as=storable(attempt.upload.feedback_shown_as),
            )
            given = _names_given(listing, {path: names[path] for path in attempt.paths.values()})
            found.append(SubmissionFiles(attempt.student, upload, listing, attempt.paths, given))
    return found, named


def _names_given(listing: Listing, files: Mapping[str, DownloadedFile]) -> tuple[str, ...]:
    """The names of the files or folders into which an LMS put its id for an attempt."""
    given = {
        posixpath.basename(listing.where(path).removesuffix(f"/{storable(named.file)}")): named.id
        for path, named in files.items()
    }
    return tuple(name for name, id in given.items() if id in name)


def latest_attempts(handed_in: list[SubmissionFiles]) -> list[SubmissionFiles]:
    """The last attempt of each student that holds any work."""
    attempts: dict[tuple[object, str], list[SubmissionFiles]] = defaultdict(list)
    for work in handed_in:
        attempts[work.upload.lms, work.upload.lms_id].append(work)
    return [_latest(sorted(own, key=lambda a: a.upload.order)) for own in attempts.values()]


def _latest(attempts: list[SubmissionFiles]) -> SubmissionFiles:
    chosen = max(reversed(attempts), key=_holds_work)
    warnings = list(chosen.upload.warnings)
    if chosen is not attempts[-1]:
        warnings.append("their last attempt holds no notebook, so an earlier one was graded")
    tied = [a for a in attempts if a is not chosen and a.upload.order == chosen.upload.order]
    if any(_holds_work(other) and other.read() != chosen.read() for other in tied):
        warnings.append(f"two downloads hold different work; {chosen.upload.path} was graded")
    earlier = [a for a in attempts if a.listing is chosen.listing and _is_before(a, chosen)]
    if added := _sent_earlier(chosen, earlier):
        warnings.append(f"{', '.join(map(storable, added))} came from an earlier attempt")
    count = len({attempt.upload.order for attempt in attempts})
    upload = structs.replace(chosen.upload, attempts=count, warnings=tuple(warnings))
    names = tuple(name for work in (chosen, *reversed(attempts)) for name in work.lms_names)
    return replace(chosen, upload=upload, paths=chosen.paths | added, lms_names=names)


def _sent_earlier(last: SubmissionFiles, earlier: list[SubmissionFiles]) -> dict[str, str]:
    """The files that complete `last`, where a notebook and its modules were sent one at a time."""
    with_notebooks = [work for work in (*earlier, last) if _notebooks(work)]
    if not (earlier and with_notebooks):
        return {}
    paths = {name: path for work in (*earlier, last) for name, path in work.paths.items()}
    others = [name for name in paths if not name.lower().endswith((".ipynb", ".zip"))]
    needed = notebooks = _notebooks(with_notebooks[-1])
    beside = FilesBeside(lambda file: last.listing.peek(paths[file]), others)
    for name in notebooks:
        needed = needed + beside.used_by(name)
    # A script or zip that the notebook does not use is the student's new work.
    if not _notebooks(last) and any(
        n.endswith(WORK_SUFFIXES) and n not in needed for n in last.paths
    ):
        return {}
    return {name: paths[name] for name in needed if name not in last.paths}


def _is_before(one: SubmissionFiles, other: SubmissionFiles) -> bool:
    # Only a download with times keeps every attempt. Any other has all the files that count.
    return one.upload.time is not None and one.upload.order < other.upload.order


def _notebooks(work: SubmissionFiles) -> list[str]:
    return [name for name in work.paths if name.lower().endswith(".ipynb")]


def _holds_work(work: SubmissionFiles) -> bool:
    return any(name.lower().endswith(WORK_SUFFIXES) for name in work.paths)
