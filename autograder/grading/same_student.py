"""Finds which earlier submission a new one continues, on evidence and never by a guess."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping

from autograder.gradebook import GradebookEntry
from autograder.model.people import Upload


def continued(
    uploads: Mapping[int, Upload],
    content: Callable[[int], str],
    entries: Iterable[GradebookEntry],
    *,
    replace: bool,
) -> dict[int, str]:
    """The student of each upload that continues one of `entries`.

    The evidence is the same id in an LMS, the same path, the same name and content, or with
    `replace` a person's word. `content` gives the digest of an upload's files.
    """
    entries = sorted(entries, key=lambda entry: entry.upload.path)
    by_identity = {_identity(entry.upload): entry for entry in entries}
    known = {i: e for i, upload in uploads.items() if (e := by_identity.get(_identity(upload)))}
    plain = sorted((i for i in uploads if not uploads[i].lms), key=lambda i: uploads[i].path)
    names = Counter(uploads[i].name for i in plain)
    # Only namesakes are read here. A file that took the path of one that has moved is not that one.
    changed = [
        i
        for i in plain
        if names[uploads[i].name] > 1 and not (i in known and known[i].inputs.files == content(i))
    ]
    elsewhere = {(uploads[i].name, content(i)) for i in changed}
    for index in changed:
        if (entry := known.get(index)) and (entry.upload.name, entry.inputs.files) in elsewhere:
            del known[index]
    students = {index: entry.student for index, entry in known.items()}

    def unclaimed(keys: Callable[[GradebookEntry], set[str]]) -> dict[str, list[GradebookEntry]]:
        claimed, found = set(students.values()), defaultdict(list)
        for entry in entries:
            for key in keys(entry) if not entry.upload.lms and entry.student not in claimed else ():
                found[key].append(entry)
        return found

    namesakes = unclaimed(lambda entry: {entry.upload.name})
    for index in (i for i in plain if i not in students):
        candidates = namesakes[uploads[index].name]
        if same := next((e for e in candidates if e.inputs.files == content(index)), None):
            students[index] = same.student
            candidates.remove(same)
    if replace:
        namesakes = unclaimed(lambda entry: {entry.upload.name, entry.student})
        options = {i: namesakes[uploads[i].name] for i in plain if i not in students}
        wanted = Counter(entry.student for found in options.values() for entry in found)
        for index, found in options.items():
            if len(found) == 1 and wanted[found[0].student] == 1:
                students[index] = found[0].student
    return students


def _identity(upload: Upload) -> Hashable:
    return (upload.lms, upload.lms_id) if upload.lms else upload.path
