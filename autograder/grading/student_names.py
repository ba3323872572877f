"""Chooses the name that each submission is filed under. Different ones never share a name."""

import dataclasses
import itertools
import os
import re
from collections.abc import Collection, Mapping, Sequence
from functools import cache

from msgspec import structs

from autograder.gradebook import Gradebook, GradebookEntry, digest
from autograder.grading.same_student import continued
from autograder.intake import SubmissionFiles
from autograder.model.people import id_key

# File systems allow 255 bytes, and ours add a prefix and suffixes.
LONGEST_BYTES = 200


def assign_student_names(
    handed_in: Sequence[SubmissionFiles],
    book: Gradebook,
    entries: Mapping[str, GradebookEntry],
    *,
    replace: bool,
) -> tuple[dict[str, SubmissionFiles], list[str]]:
    """Return the submissions by student name, and notices about anything unusual.

    `entries` has the students of `book` whom this run does not drop.
    """
    handed_in = [_as_correction(work, entries, replace) for work in handed_in]
    students, superseded = _known_students(handed_in, book, entries, replace)
    present, used = set(students.values()), book.history.students()
    # Compared as the file systems of macOS and Windows compare them.
    taken = set(map(id_key, used))
    all_wanted = {id_key(_file_name(work.student)) for work in handed_in}
    filed: dict[str, SubmissionFiles] = {}
    notices = []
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
    return filed, notices


def _known_students(
    handed_in: Sequence[SubmissionFiles],
    book: Gradebook,
    entries: Mapping[str, GradebookEntry],
    replace: bool,
) -> tuple[dict[int, str], set[int]]:
    """By position, whose the known submissions are; and those that a later version has replaced."""
    content = cache(lambda index: digest(handed_in[index].read()))
    uploads = {index: work.upload for index, work in enumerate(handed_in)}
    students = continued(uploads, content, entries.values(), replace=replace)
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
    students |= superseded | continued(new, content, dropped.values(), replace=replace)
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
