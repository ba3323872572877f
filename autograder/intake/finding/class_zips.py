"""Tells a zip of a class's work from a zip of one student's notebook, drafts and modules."""

import math
import posixpath
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import PurePosixPath

from autograder.errors import InputError
from autograder.intake.finding.helper_modules import answers_the_questions
from autograder.intake.finding.plain_files import GENERIC_NAME, PlainFiles
from autograder.intake.finding.submission_files import Listing, SubmissionFiles, list_zip
from autograder.intake.reading.choosing import holds_notebook
from autograder.intake.reading.modules import module_in
from autograder.intake.reading.notebooks import read_notebook
from autograder.intake.reading.recognition import recognise
from autograder.lms import Download, read_file_names
from autograder.model.assignment import Assignment
from autograder.model.people import words_of

# What a student calls the versions and parts of their own work.
VERSION_WORD = re.compile(
    r"(drafts?|old(er)?|new(er)?|latest|last|first|second|backups?|bak|scratch|tests?|te?mp|try"
    r"|attempt|version|orig(inal)?|blank|handout|starter|template|fixed|updated|revised|edited"
    r"|solved|done|completed?|submit(ted)?|checkpoint|part|q|question|work(ing)?|code|src"
    r"|notebooks|archive|experiments?|exports?)\d{0,2}"
)
# A browser's copy number, and the time in the name of Otter's export.
COPY_MARK = re.compile(r"\(\d\d?\)|\d{4}_\d\d_\d\dT[\d_]+")
CLASS_WORDS = frozenset({"submissions", "class", "students", "section", "batch", "download"})
# So many pieces of work are a class's, whatever they are called.
MANY = 8


def students_in(archive: Listing, assignment: Assignment, *, look_deeper: bool = True) -> float:
    """How many students' work a zip seems to hold. Infinite if it is a class's beyond doubt."""
    paths = list(archive.sizes)
    download = Download(assignment.name, archive.root, archive.is_repository)
    named = sum(map(len, read_file_names(paths, download).values()))
    if named and named * 2 >= len(paths):
        return math.inf
    count = _owners_in(archive, assignment)
    zips = [path for path in paths if path.lower().endswith(".zip") and look_deeper]
    if count < 3 and any(_is_a_class(archive, path, assignment) for path in zips[:MANY]):
        return math.inf
    return count


def is_named_for_a_class(path: str) -> bool:
    """Whether a name is like submissions.zip or "section 2.zip", and not like ann_class_3.zip."""
    words = words_of(PurePosixPath(path).stem)
    rest = [word for word in words if word not in CLASS_WORDS]
    is_impersonal = all(len(word) == 1 or GENERIC_NAME.fullmatch(word) for word in rest)
    return words == ["late"] or (len(rest) < len(words) and is_impersonal)


def wrapping_folder(paths: Iterable[str]) -> str:
    """The folder that holds every path, with its "/". A zip of a folder has one."""
    shared = posixpath.commonprefix(list(paths))
    return shared[: shared.rfind("/") + 1]


def _is_a_class(archive: Listing, path: str, assignment: Assignment) -> bool:
    try:
        with list_zip(archive, path) as inner:
            return students_in(inner, assignment, look_deeper=False) >= 3
    except InputError:
        return False


def _owners_in(archive: Listing, assignment: Assignment) -> float:
    """Read a zip as a class's folder, and count the different people that its work is named for."""
    plain = PlainFiles(assignment)
    plain.add_class(archive, list(archive.sizes), wrapping_folder(archive.sizes))
    ignored = {*words_of(assignment.name), *words_of(PurePosixPath(archive.root).stem)}
    ignored.update(word for path in assignment.student_files for word in words_of(path))
    named_for_class = is_named_for_a_class(archive.root)

    def owners_of(works: list[SubmissionFiles]) -> set[frozenset[str]]:
        return {_owner(work.student, ignored) for work in works} - {frozenset()}

    # Most zips are settled by the names alone, without reading a notebook.
    if not named_for_class and len(plain.handed_in) < MANY and len(owners_of(plain.handed_in)) < 2:
        return 1
    works = list(islice((w for w in plain.handed_in if _may_be_the_work(w, assignment)), MANY))
    owners = owners_of(works)
    if len(works) == MANY or (named_for_class and (owners or len(works) > 1)):
        return math.inf
    # ann_knn.ipynb beside ann.ipynb is hers too.
    return sum(not any(other < owner for other in owners) for owner in owners)


def _owner(name: str, ignored: set[str]) -> frozenset[str]:
    """The words of a name that could say whose work it is."""
    words = words_of(COPY_MARK.sub("", name))
    kept = {
        word
        for word in words
        if word not in ignored
        and (re.search(r"\d{3}", word) or word.isdigit() or not _is_common(word))
    }
    # A small number tells student-1 from student-2, but in draft-2 it is a version.
    is_version = len(kept) < len(words) and all(re.fullmatch(r"\d\d?", word) for word in kept)
    return frozenset(() if is_version else kept)


def _is_common(word: str) -> bool:
    return bool(GENERIC_NAME.fullmatch(word) or VERSION_WORD.fullmatch(word))


def _may_be_the_work(work: SubmissionFiles, assignment: Assignment) -> bool:
    """Whether these files could be a whole submission, and are not data, modules or notes."""
    given = {PurePosixPath(p).name for p in (*assignment.files, *assignment.student_files)}
    for name, path in work.paths.items():
        suffix = PurePosixPath(name).suffix.lower()
        if suffix == ".py" and module_in(name, work.listing.peek(path), assignment):
            return True
        if PurePosixPath(name).name in given or suffix not in (".ipynb", ".py", ".zip", ".json"):
            continue
        data = work.listing.peek(path)
        if suffix == ".zip":
            # A zip's index is not compressed, so the names of its files can be seen.
            found = any(mark in data for mark in (b".ipynb", b".py", b".zip"))
        elif holds_notebook(name, data):
            found = not _is_on_another_topic(name, data, assignment)
        else:
            found = suffix == ".py" and answers_the_questions(data, assignment)
        if found:
            return True
    return False


def _is_on_another_topic(name: str, data: bytes, assignment: Assignment) -> bool:
    try:
        document = read_notebook(name, data)
    except InputError:
        # A damaged notebook is still somebody's.
        return False
    try:
        recognise(name, document, assignment)
    except InputError:
        return True
    return False
