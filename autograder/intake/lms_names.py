"""What the file names in a Canvas, Moodle or Blackboard download say."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from autograder.people import Lms

MOODLE = re.compile(
    r"(?P<folder>(?:.*?/)?)(?P<prefix>(?P<name>[^/]*?)_(?P<id>\d+))_assignsubmission_[a-z]+"
    r"(?P<joint>_?/|_)(?P<file>.+)"
)
# The word "attempt" is in the site's language.
BLACKBOARD = re.compile(
    r"(?P<head>.+?_.+?)_[^\W\d_]+_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))"
)
CANVAS = re.compile(
    r"(?P<prefix>(?:(?P<name>\S*?)_)??(?P<late>(?:LATE|late)_)?(?P<id>anon_[A-Za-z0-9]+|[1-9]\d*)"
    r"_(?:(?P<attachment>[1-9]\d*)_|(?=(?:text|link)\.html$)))(?P<file>.+)"
)


@dataclass(frozen=True)
class LmsName:
    lms: Lms
    # The folder that the download was unpacked to, within the listing.
    folder: str
    # For Blackboard it still starts with the assignment's title.
    id: str
    name: str
    # As the student named it; "" for Blackboard's receipt.
    file: str
    order: int = 0
    time: datetime | None = None
    late: bool = False
    feedback_prefix: str = ""


def read_names(paths: Sequence[str], assignment: str = "") -> dict[str, LmsName]:
    """By path, for those that an LMS named.

    A student chooses the end of a name, and could make it look like another LMS's. So where
    two patterns fit, the one that fits most of the listing wins.
    """
    readings = [
        {path: name for path in paths if (name := read(path))}
        for read in (_moodle, _blackboard, _canvas)
    ]
    # The handout's own name may hold numbers that look like Canvas's.
    handout = f"/{assignment}.ipynb"
    canvas = {path: name for path, name in readings[-1].items() if not f"/{path}".endswith(handout)}
    readings[-1] = _with_own_attachments(canvas)
    names: dict[str, LmsName] = {}
    for reading in sorted(readings, key=len, reverse=True):
        names = reading | names
    return names


def _moodle(path: str) -> LmsName | None:
    if not (match := MOODLE.fullmatch(path)):
        return None
    prefix = f"{match['prefix']}_assignsubmission_file{match['joint']}"
    return LmsName(
        "moodle", match["folder"], match["id"], match["name"], match["file"], feedback_prefix=prefix
    )


def _blackboard(path: str) -> LmsName | None:
    folder, _, base = path.rpartition("/")
    if not (match := BLACKBOARD.fullmatch(base)):
        return None
    year, month, day, hour, minute, second = map(int, match["time"].split("-"))
    try:
        time = datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None
    order = int(match["time"].replace("-", ""))
    return LmsName("blackboard", folder, match["head"], "", match["file"] or "", order, time)


def _canvas(path: str) -> LmsName | None:
    folder, _, base = path.rpartition("/")
    if not (match := CANVAS.fullmatch(base)):
        return None
    id, attachment = match["id"], int(match["attachment"] or 0)
    if not id.startswith("anon") and (match["name"] is None or _is_ordinary(int(id), attachment)):
        return None
    return LmsName(
        "canvas",
        folder,
        id,
        match["name"] or "",
        match["file"],
        order=attachment,
        late=bool(match["late"]),
        # Canvas finds the student by the attachment's id, which a text entry lacks.
        feedback_prefix=match["prefix"] if attachment else "",
    )


def _is_ordinary(first: int, second: int) -> bool:
    """Numbers that people and Otter put in names: lab_1_2, hw_2027_10_15, hw_20271015_1030."""
    return (
        max(first, second) < 100
        or (2000 <= first < 2100 and 0 < second <= 12)
        or (20_000_000 <= first < 21_000_000 and 0 < second < 240_000)
    )


def _with_own_attachments(names: dict[str, LmsName]) -> dict[str, LmsName]:
    """Without classes named like cs_229_1_ann.ipynb or cs_229_20481.ipynb, which only look it."""
    notebooks = [name for name in names.values() if name.file.endswith((".ipynb", ".zip"))]
    if len(notebooks) > 3 and len({name.id for name in notebooks}) == 1:
        return {}
    files = Counter(prefix for prefix, _ in {(n.feedback_prefix, n.file) for n in notebooks})
    return {path: name for path, name in names.items() if files[name.feedback_prefix] < 2}
