"""Canvas: its bulk download and its gradebook."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from msgspec import structs

from autograder.lms.class_table import ClassTable, class_table
from autograder.lms.interface import Attempt, Download, DownloadedFile, Lms, Peek
from autograder.lms.tables import Table, heading
from autograder.model.people import Directory, Person, Upload
from autograder.model.submission import EARLIER_UPLOADS, WORK_SUFFIXES

FILE_NAME = re.compile(
    r"(?P<prefix>(?:(?P<name>\S*?)_)??(?P<late>(?:LATE|late)_)?(?P<id>anon_[A-Za-z0-9]+|[1-9]\d*)"
    r"_(?:(?P<attachment>[1-9]\d*)_|(?=(?:text|link)\.html$)))(?P<file>.+)"
)
# Canvas renames a file that the student has uploaded before: helpers.py becomes helpers-1.py, and
# after the seventh time gets a UUID.
UUID = r"-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
COPY_MARK = re.compile(rf"(?:{UUID}|-[1-9]\d?)(?=(?:\.[A-Za-z]\w*)*\.\w+$)")
# Feedback goes back in place of one of the student's files: best, one of these.
BEST_FOR_FEEDBACK = (".ipynb", ".html", ".zip", ".py", ".txt", ".pdf", ".docx")
COLUMN_ID = re.compile(r" \(\d+\)$")


class Canvas(Lms):
    name = "canvas"
    # Its file names are the easiest to resemble by chance, and its table the hardest.
    names_priority = -1
    table_priority = 1
    calculated_points = ("(read only",)
    reserved_cells = {"n/a": "not assigned"}  # noqa: RUF012
    late_penalty_notice = (
        "These grades include late penalties. Turn off Canvas's own late policy, or it will "
        "deduct again."
    )

    def read_file_names(
        self, paths: Sequence[str], download: Download
    ) -> dict[str, DownloadedFile]:
        # The handout's own name may hold numbers that look like Canvas's.
        handout = f"/{download.assignment}.ipynb"
        renamed = (path for path in paths if not f"/{path}".endswith(handout))
        return _without_lookalikes({p: name for p in renamed if (name := _file_name(p))})

    def attempts(self, names: Mapping[str, DownloadedFile], peek: Peek) -> list[Attempt]:
        return [_with_feedback_file(each, names) for each in super().attempts(names, peek)]

    def original_names(self, files: Mapping[str, DownloadedFile]) -> dict[str, str]:
        """The paths by file name without Canvas's copy mark. No file is left out."""
        alike: dict[str, dict[str, str]] = defaultdict(dict)
        for path, name in sorted(files.items(), key=lambda item: item[1].order):
            alike[_unmarked(name.file)][path] = name.file
        paths: dict[str, str] = {}
        for original, uploads in alike.items():
            paths |= _named(original, uploads)
        # A data file may really be called week-1.csv.
        return paths | {n.file: p for p, n in files.items() if not n.file.endswith(WORK_SUFFIXES)}

    def read_table(self, table: Table) -> ClassTable | None:
        id_column = table.column("id")
        points = (r for r in table.rows if "pointspossible" in map(heading, r.cells))
        points_row = next(points, None)
        if id_column is None or not (points_row or table.columns(("sisuserid", "sisloginid"))):
            return None
        return class_table(table, self.name, id_column, points_row=points_row)

    def is_student(self, person: Person) -> bool:
        # Canvas lists its "Student View" account with the class.
        return person.name != "Student, Test"

    def owners(self, upload: Upload, people: Directory[Person]) -> list[Person]:
        by_id, by_name = people.with_id(upload.lms_id), people.find(upload.name)
        # Its user id may be somebody else's student number, so it never overrules a name.
        return [person for person in by_id if person in by_name or not person.name] or by_name

    def feedback_name(self, upload: Upload) -> str:
        # Canvas shows the file under the name of the student's own. Format 1 has only its path.
        shown_as = upload.feedback_shown_as or upload.path or "feedback.html"
        return "feedback" + PurePosixPath(shown_as).suffix.lower()

    def split_heading(self, heading: str) -> tuple[str, str] | None:
        return (COLUMN_ID.sub("", heading), "") if COLUMN_ID.search(heading) else None


def _unmarked(file: str) -> str:
    """A file's name without the copy mark. A module loses them all, or it can't be imported."""
    shorter = COPY_MARK.sub("", file)
    return _unmarked(shorter) if shorter != file and file.endswith(".py") else shorter


def _named(original: str, uploads: dict[str, str]) -> dict[str, str]:
    """Name the files that may all be copies of `original`. `uploads` is by path, oldest first."""
    *earlier, last = uploads
    files = list(uploads.values())
    are_copies = (
        original in files or len(set(files)) < len(files) or any(re.search(UUID, f) for f in files)
    )
    if are_copies or not earlier:
        work = (path for path in earlier if original.endswith(WORK_SUFFIXES))
        return {f"{EARLIER_UPLOADS}/{uploads[path]}": path for path in work} | {original: last}
    # They may as well be part-1.ipynb and part-2.ipynb, so what is in them has to decide.
    own_names = {file: path for path, file in uploads.items()}
    return own_names if original.endswith((".ipynb", ".zip")) else own_names | {original: last}


def _with_feedback_file(attempt: Attempt, names: Mapping[str, DownloadedFile]) -> Attempt:
    """Choose which of the student's files the feedback will answer."""

    def rank(name: DownloadedFile) -> tuple[int, int]:
        suffix = PurePosixPath(name.file).suffix.lower()
        return (*BEST_FOR_FEEDBACK, suffix).index(suffix), -name.order

    best = min((names[path] for path in attempt.paths.values()), key=rank)
    upload = structs.replace(
        attempt.upload, feedback_prefix=best.feedback_prefix, feedback_shown_as=best.file
    )
    return Attempt(attempt.student, upload, attempt.paths)


def _file_name(path: str) -> DownloadedFile | None:
    folder, _, base = path.rpartition("/")
    if not (match := FILE_NAME.fullmatch(base)):
        return None
    id, attachment = match["id"], int(match["attachment"] or 0)
    if not id.startswith("anon") and (match["name"] is None or _are_not_ids(int(id), attachment)):
        return None
    return DownloadedFile(
        folder,
        id,
        match["name"] or "",
        match["file"],
        order=attachment,
        late=bool(match["late"]),
        # Canvas finds the student by the attachment's id, which a text entry lacks.
        feedback_prefix=match["prefix"] if attachment else "",
    )


def _are_not_ids(first: int, second: int) -> bool:
    """Whether people or Otter put these in a name: lab_1_2, hw_2027_10_15, hw_20271015_1030."""
    return (
        max(first, second) < 100
        or (2000 <= first < 2100 and 0 < second <= 12)
        or (20_000_000 <= first < 21_000_000 and 0 < second < 240_000)
    )


def _without_lookalikes(names: dict[str, DownloadedFile]) -> dict[str, DownloadedFile]:
    """Drop names that only look like Canvas's, such as cs_229_1_ann.ipynb or cs_229_20481.ipynb."""
    notebooks = [name for name in names.values() if name.file.endswith((".ipynb", ".zip"))]
    if len(notebooks) > 3 and len({name.id for name in notebooks}) == 1:
        return {}
    files = Counter(prefix for prefix, _ in {(n.feedback_prefix, n.file) for n in notebooks})
    return {path: name for path, name in names.items() if files[name.feedback_prefix] < 2}
