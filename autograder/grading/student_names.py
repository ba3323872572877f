"""Chooses the name that each submission is filed under. Different ones never share a name."""

import dataclasses
import itertools
import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from msgspec import structs

from autograder.gradebook import GradebookEntry, digest
from autograder.intake import SubmissionFiles
from autograder.model.people import Upload, id_key

# File systems allow 255 bytes, and ours add a prefix and suffixes.
LONGEST_BYTES = 200


def assign_student_names(
    handed_in: Sequence[SubmissionFiles], entries: Mapping[str, GradebookEntry], *, replace: bool
) -> tuple[dict[str, SubmissionFiles], list[str]]:
    """Return the submissions by student name, and notices about anything unusual."""
    handed_in = [_as_correction(work, entries, replace) for work in handed_in]
    known = {_identity(entry.upload): entry for entry in entries.values()}
    students = [
        entry.student if (entry := known.get(_identity(w.upload))) else "" for w in handed_in
    ]
    present = set(students)
    absent = [e for e in entries.values() if e.student not in present and not e.upload.lms]
    new_files = {i: w for i, w in enumerate(handed_in) if not students[i] and not w.upload.lms}
    for index, student in _successors(new_files, absent, replace).items():
        students[index] = student

    filed: dict[str, SubmissionFiles] = {}
    notices = []
    # Compared as the file systems of macOS and Windows compare them.
    taken = {id_key(student) for student in entries}
    all_wanted = {id_key(_file_name(work.student)) for work in handed_in}
    for student, work in zip(students, handed_in, strict=True):
        if not student:
            student = wanted = _file_name(work.student)
            if id_key(wanted) in taken:
                spares = (f"{wanted}~{number}" for number in itertools.count(2))
                student = next(
                    s for s in spares if id_key(s) not in taken and id_key(s) not in all_wanted
                )
                advice = f" If it is their new version, add --replace --drop '{student}'."
                replaceable = wanted in entries and (
                    wanted not in present or entries[wanted].upload.lms
                )
                notices.append(
                    f"{work.upload.path} is filed as {student}, since another submission is "
                    f"named {wanted}.{advice if replaceable else ''}"
                )
            taken.add(id_key(student))
        elif work.upload.order < entries[student].upload.order and not replace:
            notices.append(
                f"{student} keeps their later attempt. To grade {work.upload.path} in its "
                "place, add --replace."
            )
            continue
        if student not in filed or filed[student].upload.order <= work.upload.order or replace:
            filed[student] = work
    return filed, notices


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


def _identity(upload: Upload) -> tuple[str, str]:
    return (upload.lms, upload.lms_id) if upload.lms else ("", upload.path)


def _successors(
    new_files: Mapping[int, SubmissionFiles], absent: Sequence[GradebookEntry], replace: bool
) -> dict[int, str]:
    """Match files at new paths to the earlier submissions of the same name that they continue.

    They match when the content is the same, when the earlier file is gone, or when their folder is
    mostly a copy of the earlier one. Otherwise they may be a namesake's from another section.
    """
    namesakes = defaultdict(list)
    for entry in absent:
        namesakes[entry.upload.name].append(entry)
    pairs = []
    for index, work in new_files.items():
        for entry in namesakes.get(work.upload.name, ()):
            route = os.path.dirname(entry.upload.path), os.path.dirname(work.upload.path)
            pairs.append((entry.inputs.files == digest(work.read()), index, entry, route))
    clashes = Counter(route for *_, route in pairs)
    copies = Counter(route for same, *_, route in pairs if same)
    successors: dict[int, str] = {}
    claimed = set()
    for same, index, entry, route in sorted(pairs, key=lambda pair: not pair[0]):
        continues = same or replace or copies[route] * 2 >= clashes[route]
        if index in successors or entry.student in claimed:
            continue
        if continues or not os.path.exists(entry.upload.path):
            successors[index] = entry.student
            claimed.add(entry.student)
    return successors


def _file_name(name: str) -> str:
    safe = re.sub(r"[\x00-\x1f/\\\x7f]" if os.name != "nt" else r'[\x00-\x1f/\\:*?"<>|]', "_", name)
    return safe.encode(errors="replace")[:LONGEST_BYTES].decode(errors="ignore") or "_"
