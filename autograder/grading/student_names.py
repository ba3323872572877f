"""Chooses the name that each submission is filed under. Different ones never share a name."""

import dataclasses
import itertools
import os
import re
from collections.abc import Collection, Mapping, Sequence
from functools import cache

from msgspec import structs

from autograder.gradebook import Gradebook, GradebookEntry, digest
from autograder.grading.same_student import continued, graded_as_plain, shares_no_writing
from autograder.intake import SubmissionFiles
from autograder.model.assignment import Assignment
from autograder.model.people import id_key

# File systems allow 255 bytes, and ours add a prefix and suffixes.
LONGEST_BYTES = 200


@dataclasses.dataclass(frozen=True)
class Filing:
    """Whose each submission of a run is."""

    by_student: dict[str, SubmissionFiles]
    # Students of an earlier run who turn out to be another student's other attempts or files.
    merged: set[str]
    notices: list[str]


def assign_student_names(
    handed_in: Sequence[SubmissionFiles],
    book: Gradebook,
    entries: Mapping[str, GradebookEntry],
    assignment: Assignment,
    *,
    replace: bool,
) -> Filing:
    """Name each submission. `entries` has the students of `book` whom this run does not drop."""
    handed_in = [_as_correction(work, entries, replace) for work in handed_in]
    students, superseded = _known_students(handed_in, book, entries, assignment, replace)
    new = {index: work for index, work in enumerate(handed_in) if index not in students}
    claimed = set(students.values())
    unclaimed = (entry for entry in entries.values() if entry.student not in claimed)
    merged, notices = set(), []
    for index, (student, *others) in graded_as_plain(new, unclaimed, book).items():
        students[index] = student
        merged.update(others)
        notices += [f"{other} is dropped: it is the same student as {student}." for other in others]
    present, used = set(students.values()), book.history.students()
    # Compared as the file systems of macOS and Windows compare them.
    taken = set(map(id_key, used))
    all_wanted = {id_key(_file_name(work.student)) for work in handed_in}
    filed: dict[str, SubmissionFiles] = {}
    for index, work in enumerate(handed_in):
        student = students.get(index, "")
        if not student:
            wanted = _file_name(work.student)
            student = _free_name(wanted, taken, all_wanted)
            taken.add(id_key(student))
            if student != wanted:
                from_lms = wanted in entries and bool(entries[wanted].upload.lms)
                replaceable = wanted in used and (wanted not in present or from_lms)
                notices.append(_namesake_notice(work, student, wanted, replaceable, replace))
        elif index in superseded or (
            student in entries and work.upload.order < entries[student].upload.order and not replace
        ):
            notices.append(
                f"{student} keeps their later attempt. To grade {work.upload.path} in its "
                "place, add --replace."
            )
            continue
        if student not in filed or filed[student].upload.order <= work.upload.order or replace:
            filed[student] = work
    return Filing(filed, merged, notices)


def _known_students(
    handed_in: Sequence[SubmissionFiles],
    book: Gradebook,
    entries: Mapping[str, GradebookEntry],
    assignment: Assignment,
    replace: bool,
) -> tuple[dict[int, str], set[int]]:
    """By position, whose the known submissions are; and those that a later version has replaced."""
    content = cache(lambda index: digest(handed_in[index].read()))

    def is_other_work(index: int, entry: GradebookEntry) -> bool:
        """Whether the entry has marks, and they were given to what may be another's writing."""
        student, marked = entry.student, entry.inputs.files
        if not book.history.marks(student) or content(index) == marked:
            return False
        return any(
            shares_no_writing(
                book.files(student, version.id), handed_in[index].read()[0], assignment
            )
            for version in book.history.versions(student)
            if version.digest == marked
        )

    uploads = {index: work.upload for index, work in enumerate(handed_in)}
    students = continued(uploads, content, entries.values(), is_other_work, replace=replace)
    new = {index: upload for index, upload in uploads.items() if index not in students}
    if not new:
        return students, set()

    versions = book.history.versions()
    earlier = {(v.upload.path, v.digest): v.student for v in versions if v.student in entries}
    paths = {path for path, _ in earlier}
    superseded = {
        index: student
        for index, upload in new.items()
        if upload.path in paths and (student := earlier.get((upload.path, content(index))))
        if content(index) != entries[student].inputs.files
    }
    new = {index: upload for index, upload in new.items() if index not in superseded}
    # `--replace --drop NAME` says that NAME's file is somebody else's.
    excluded = set(book.students() if replace else entries)
    dropped = {v.student: v.entry for v in versions if v.entry and v.student not in excluded}
    returned = continued(new, content, dropped.values(), is_other_work, replace=replace)
    students |= superseded | returned
    if replace:
        # Format 1 kept nothing of a dropped student but their marks.
        only_marks = book.history.students() - {version.student for version in versions}
        named = {handed_in[index].student: index for index in new if index not in students}
        students |= {named[name]: name for name in only_marks & named.keys()}
    return students, set(superseded)


def _free_name(wanted: str, taken: Collection[str], all_wanted: Collection[str]) -> str:
    if id_key(wanted) not in taken:
        return wanted
    spares = (f"{wanted}~{number}" for number in itertools.count(2))
    return next(s for s in spares if id_key(s) not in taken and id_key(s) not in all_wanted)


def _namesake_notice(
    work: SubmissionFiles, student: str, wanted: str, replaceable: bool, replace: bool
) -> str:
    notice = (
        f"{work.upload.path} is filed as {student}, since another submission is named {wanted}."
    )
    if not replaceable:
        return notice
    if replace:
        return (
            f"{notice} It could replace more than one: save it over the file that it replaces, "
            f"and add --drop '{student}'."
        )
    return f"{notice} If it is their new version, add --replace --drop '{student}'."


def _as_correction(
    work: SubmissionFiles, entries: Mapping[str, GradebookEntry], replace: bool
) -> SubmissionFiles:
    """Treat a plain file named for a student from an LMS as their next attempt, if `replace`.

    The same path is accepted again in later runs without it.
    """
    entry = entries.get(work.student)
    if work.upload.lms or not (entry and entry.upload.lms):
        return work
    is_new = entry.upload.path != work.upload.path
    if is_new and not replace:
        return work
    order = entry.upload.order + is_new
    upload = structs.replace(entry.upload, path=work.upload.path, order=order, warnings=())
    return dataclasses.replace(work, upload=upload)


def _file_name(name: str) -> str:
    safe = re.sub(r"[\x00-\x1f/\\\x7f]" if os.name != "nt" else r'[\x00-\x1f/\\:*?"<>|]', "_", name)
    return safe.encode(errors="replace")[:LONGEST_BYTES].decode(errors="ignore") or "_"
