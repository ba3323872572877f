"""Finds which earlier submission a new one continues, on evidence and never by a guess."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping

from autograder.gradebook import Gradebook, GradebookEntry
from autograder.intake import SubmissionFiles, read_submission
from autograder.intake.matching.handout import index_handout, text_key
from autograder.model.assignment import Assignment
from autograder.model.people import Upload
from autograder.source.text import words

# A written answer that shares this much of its words with an earlier one may be its next draft.
SHARED_WORDS = 0.5


def continued(
    uploads: Mapping[int, Upload],
    content: Callable[[int], str],
    entries: Iterable[GradebookEntry],
    is_other_work: Callable[[int, GradebookEntry], bool],
    *,
    replace: bool,
) -> dict[int, str]:
    """The student of each upload that continues one of `entries`.

    The evidence is the same id in an LMS, the same path, the same name and content, or with
    `replace` a person's word. `content` gives the digest of an upload's files. A path is no
    evidence where `is_other_work` says so.
    """
    entries = sorted(entries, key=lambda entry: entry.upload.path)
    by_identity = defaultdict(list)
    for entry in entries:
        by_identity[_identity(entry.upload)].append(entry)
    known = {}
    for index, upload in uploads.items():
        there = by_identity[_identity(upload)]
        if len(there) > 1:
            there = [e for e in there if e.inputs.files == content(index)] or there
        there = [e for e in there if upload.lms or replace or not is_other_work(index, e)]
        if len(there) == 1:
            known[index] = there[0]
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
        if (was := known.get(index)) and (was.upload.name, was.inputs.files) in elsewhere:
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


def graded_as_plain(
    handed_in: Mapping[int, SubmissionFiles], entries: Iterable[GradebookEntry], book: Gradebook
) -> dict[int, list[str]]:
    """For each LMS upload, the students that its files and folders were graded as when plain.

    The names that the LMS gave those hold its id for the student. The one to continue comes
    first: one with marks, and of those the latest attempt.
    """
    by_name = defaultdict(list)
    for entry in entries:
        for name in () if entry.upload.lms else entry.upload.path.split("/"):
            by_name[name].append(entry.student)
    found = {}
    for index, work in handed_in.items():
        students = [student for name in work.lms_names for student in by_name.pop(name, ())]
        if students:
            found[index] = sorted(dict.fromkeys(students), key=lambda s: not book.history.marks(s))
    return found


def shares_no_writing(
    one: Mapping[str, bytes], other: Mapping[str, bytes], assignment: Assignment
) -> bool:
    """Whether two submissions answer some written questions, and each in quite different words."""
    first, second = _writing(one, assignment), _writing(other, assignment)
    pairs = [(first[name], second[name]) for name in first.keys() & second.keys()]
    return bool(pairs) and all(len(a & b) < SHARED_WORDS * min(len(a), len(b)) for a, b in pairs)


def _writing(files: Mapping[str, bytes], assignment: Assignment) -> dict[str, set[str]]:
    """The words of each written answer."""
    manual = {question.name for question in assignment.questions if question.manual}
    given = index_handout(assignment).by_text
    found: dict[str, set[str]] = defaultdict(set)
    for cell in read_submission("", files, assignment).cells:
        is_own = cell.role == "answer" and text_key(cell) not in given
        if is_own and cell.kind == "markdown" and cell.question in manual:
            found[cell.question] |= words(cell.source.casefold())
    return {name: own for name, own in found.items() if own}


def _identity(upload: Upload) -> Hashable:
    return (upload.lms, upload.lms_id) if upload.lms else upload.path
