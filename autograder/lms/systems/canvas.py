"""Canvas: its bulk download and its gradebook."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from autograder.lms.class_table import ClassTable, class_table
from autograder.lms.interface import DownloadedFile, Lms
from autograder.lms.tables import Table, heading
from autograder.model.people import Person
from autograder.model.submission import WORK_SUFFIXES

FILE_NAME = re.compile(
    r"(?P<prefix>(?:(?P<name>\S*?)_)??(?P<late>(?:LATE|late)_)?(?P<id>anon_[A-Za-z0-9]+|[1-9]\d*)"
    r"_(?:(?P<attachment>[1-9]\d*)_|(?=(?:text|link)\.html$)))(?P<file>.+)"
)
# Canvas renames a file that the student has uploaded before: helpers.py becomes helpers-1.py.
COPY_NUMBER = re.compile(r"(-\d{1,2})+(?=\.\w+$)")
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

    def read_file_names(self, paths: Sequence[str], assignment: str) -> dict[str, DownloadedFile]:
        # The handout's own name may hold numbers that look like Canvas's.
        renamed = (path for path in paths if not f"/{path}".endswith(f"/{assignment}.ipynb"))
        return _without_lookalikes({p: name for p in renamed if (name := _file_name(p))})

    def original_names(self, files: Mapping[str, DownloadedFile]) -> dict[str, str]:
        """The paths by file name without Canvas's copy number. Of two uploads, the later counts."""
        paths = {}
        for path, name in sorted(files.items(), key=lambda item: item[1].order):
            paths[COPY_NUMBER.sub("", name.file)] = path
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

    def owners_among(self, by_id: list[Person], by_name: list[Person]) -> list[Person]:
        # Its user id may be somebody else's student number, so it never overrules a name.
        return [person for person in by_id if person in by_name or not person.name] or by_name

    def split_heading(self, heading: str) -> tuple[str, str] | None:
        return (COLUMN_ID.sub("", heading), "") if COLUMN_ID.search(heading) else None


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
