"""Blackboard: its bulk download, the receipts in it, and its gradebook."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import takewhile

from msgspec import structs

from autograder.dates import zone_named
from autograder.lms.class_table import ClassTable, class_table
from autograder.lms.interface import Attempt, Download, DownloadedFile, Lms, Peek
from autograder.lms.tables import Table
from autograder.model.people import Directory, Person, Upload

# The word "attempt" is in the site's language.
FILE_NAME = re.compile(
    r"(?P<head>.+?_.+?)_[^\W\d_]+_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))"
)
# A receipt's first line is "Name: Full Name (username)", in the site's language.
RECEIPT_NAME = re.compile(r"[^:\n]*: *(?P<name>.*?) *\((?P<username>[^()\n]+)\)\s*?\n")
RECEIPT_CLOCK = re.compile(r"(\d+):(\d\d):(\d\d)[^\n]*? ([A-Z]{3,4})\s*?\n")
# "HW1 [Total Pts: 100 Score] |1344236", in the site's language.
COLUMN = re.compile(r"(?P<title>.*?) *\[(?P<points>[^\[\]]*)\] *(?:\| *\d+)?")


class Blackboard(Lms):
    name = "blackboard"
    calculated_points = ("up to",)

    def read_file_names(
        self, paths: Sequence[str], download: Download
    ) -> dict[str, DownloadedFile]:
        """Parse the names, leaving each `id` as "<title>_<username>". A receipt's `file` is ""."""
        return {path: name for path in paths if (name := _file_name(path))}

    def attempts(self, names: Mapping[str, DownloadedFile], peek: Peek) -> list[Attempt]:
        found = super().attempts(names, peek)
        receipts = [peek(each.paths[""])[:1000] if "" in each.paths else b"" for each in found]
        return _with_usernames(found, [receipt.decode(errors="replace") for receipt in receipts])

    def read_table(self, table: Table) -> ClassTable | None:
        username = table.column("username")
        if not any(COLUMN.fullmatch(cell) for cell in table.header.cells):
            return None
        if username is not None:
            return class_table(table, self.name, username)
        if not any("|" in cell for cell in table.header.cells[4:]):
            return None
        # In any language it starts with last name, first name, user name and student id.
        return class_table(table, self.name, 2, names=[1, 0])

    def owners(self, upload: Upload, people: Directory[Person]) -> list[Person]:
        # Its id is the user name, which means the same on any roster.
        return people.with_id(upload.lms_id) or people.find(upload.name)

    def split_heading(self, heading: str) -> tuple[str, str] | None:
        match = COLUMN.fullmatch(heading)
        return (match["title"], match["points"].rpartition(":")[2].strip()) if match else None


def _file_name(path: str) -> DownloadedFile | None:
    folder, _, base = path.rpartition("/")
    if not (match := FILE_NAME.fullmatch(base)):
        return None
    year, month, day, hour, minute, second = map(int, match["time"].split("-"))
    try:
        time = datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None
    return DownloadedFile(folder, match["head"], "", match["file"] or "", time)


def _with_usernames(attempts: list[Attempt], receipts: list[str]) -> list[Attempt]:
    """Split "<title>_<username>", where either part may hold underscores too."""
    heads = [attempt.upload.lms_id for attempt in attempts]
    stated = {
        head: match
        for head, receipt in zip(heads, receipts, strict=True)
        if (match := RECEIPT_NAME.match(receipt)) and head.endswith(f"_{match['username']}")
    }
    titles = [head.removesuffix(match["username"]) for head, match in stated.items()]
    titles = sorted({*titles} or {_shared_title(heads)} - {""}, key=len, reverse=True)
    named = []
    for attempt, head, receipt in zip(attempts, heads, receipts, strict=True):
        title = next((title for title in titles if head.startswith(title)), None)
        username = head.removeprefix(title) if title else head.rpartition("_")[2]
        upload = structs.replace(
            attempt.upload,
            lms_id=username,
            name=stated[head]["name"] if head in stated else username,
            time=_with_zone(attempt.upload.time, receipt),
        )
        paths = {name: path for name, path in attempt.paths.items() if name}
        named.append(Attempt(username, upload, paths))
    return named


def _shared_title(heads: list[str]) -> str:
    """The longest start that they all have and that ends in an underscore."""
    columns = zip(*(head.split("_")[:-1] for head in heads), strict=False)
    return "".join(f"{words[0]}_" for words in takewhile(lambda c: len(set(c)) == 1, columns))


def _with_zone(time: datetime | None, receipt: str) -> datetime | None:
    """The time from a file's name, with its zone if the receipt's header repeats that time."""
    match = RECEIPT_CLOCK.search("".join(receipt.splitlines(keepends=True)[:3]))
    if time and match:
        hour, minute, second = map(int, match.groups()[:3])
        if (hour % 12, minute, second) == (time.hour % 12, time.minute, time.second):
            return time.replace(tzinfo=zone_named(match[4]))
    return time
