"""Brightspace (D2L): its bulk download and its gradebook."""

import re
from collections.abc import Sequence
from datetime import datetime

from autograder.lms.class_table import ClassTable, class_table, time_in
from autograder.lms.interface import Download, DownloadedFile, Lms
from autograder.lms.tables import Table
from autograder.model.people import Directory, Person, Upload

# "1234-567 - Jane Doe - Oct 10, 2025 1022 AM" is a folder, or is followed by " - <file name>".
FILE_NAME = re.compile(
    r"(?P<folder>(?:.*?/)??)(?P<prefix>(?P<id>\d+)-\d+ - (?P<name>[^/]+?) - "
    r"(?P<day>(?:(?! - )[^/])*?\d{4}(?:-\d\d-\d\d)?),?\s"
    r"(?P<hour>\d\d?)(?:[:._]|\s?h\s?)?(?P<minute>\d\d)(?P<half>\s?[AaPp]\.?[Mm]\.?)?"
    r"(?: ?\(\d+\))?(?:/| - ))(?P<file>.+)"
)
# "HW1 Points Grade <Numeric MaxPoints:10 Weight:5>"
COLUMN = re.compile(
    r"(?P<title>.+?) Points Grade(?: *<(?:.*?Max ?Points: *(?P<points>[\d.,]+))?.*>)?",
    re.IGNORECASE,
)


class Brightspace(Lms):
    name = "brightspace"
    names_priority = 1
    own_files = ("index.html",)
    table_has_download_ids = False

    def read_file_names(
        self, paths: Sequence[str], download: Download
    ) -> dict[str, DownloadedFile]:
        return {path: name for path in paths if (name := _file_name(path))}

    def attempt_of(self, name: DownloadedFile) -> object:
        return name.folder, name.feedback_prefix

    def may_be_late(self, upload: Upload) -> bool:
        # The time is unknown only where the name's date could not be read.
        return True

    def read_table(self, table: Table) -> ClassTable | None:
        return class_table(table, self.name) if table.columns(["endoflineindicator"]) else None

    def owners(self, upload: Upload, people: Directory[Person]) -> list[Person]:
        """Match by name. The download's id settles namesakes, on a roster that has it."""
        if by_name := people.with_name(upload.name):
            return [p for p in people.with_id(upload.lms_id) if p in by_name] or by_name
        # Some sites put the user name in front.
        username, _, name = upload.name.partition(" ")
        by_name = people.with_name(name)
        return [person for person in people.with_id(username) if person in by_name]

    def split_heading(self, heading: str) -> tuple[str, str] | None:
        match = COLUMN.fullmatch(heading)
        return (match["title"], match["points"] or "") if match else None


def _file_name(path: str) -> DownloadedFile | None:
    if not (match := FILE_NAME.fullmatch(path)):
        return None
    return DownloadedFile(
        match["folder"],
        match["id"],
        match["name"],
        match["file"],
        _time(match),
        feedback_prefix=match["prefix"],
    )


def _time(match: re.Match[str]) -> datetime | None:
    return time_in(f"{match['day']} {match['hour']:0>2}:{match['minute']}{match['half'] or ''}")
