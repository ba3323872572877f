"""GitHub Classroom: a folder of cloned repositories, and its roster and grades files."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from autograder.lms.class_table import ClassTable, class_table
from autograder.lms.interface import Download, DownloadedFile, Lms
from autograder.lms.tables import Table
from autograder.model.people import Directory, Person, Upload

LOGIN = r"(?P<login>[A-Za-z0-9][\w-]*)"
# Where `gh classroom clone student-repos` puts a repository.
CLONE = re.compile(rf"(?:.*/)?(?P<slug>[^/]+)-submissions(?:\.zip)?/(?P=slug)-{LOGIN}")


class GithubClassroom(Lms):
    name = "github-classroom"
    source_of_times = "Classroom's grades file as --roster, or a `submitted` time in --extensions"

    def read_file_names(
        self, paths: Sequence[str], download: Download
    ) -> dict[str, DownloadedFile]:
        folders = {folder for path in paths for folder in _folders_above(path)}
        logins = _logins(folders, download)
        names = {}
        for path in paths if logins else ():
            if found := [folder for folder in _folders_above(path) if folder in logins]:
                file = path.removeprefix(f"{found[0]}/")
                names[path] = DownloadedFile(found[0], logins[found[0]], "", file)
        return names

    def may_be_late(self, upload: Upload) -> bool:
        # A commit's date is whatever the student's computer said.
        return True

    def read_table(self, table: Table) -> ClassTable | None:
        login = table.column("githubusername")
        identifier = table.column("rosteridentifier", "identifier")
        if login is None or identifier is None:
            return None
        sheet = class_table(table, self.name, login, time=table.column("submissiontimestamp"))
        # An identifier is whatever the instructor typed. A name there is surer than a profile's.
        people = tuple(
            (
                row,
                structs.replace(person, name=name)
                if " " in (name := row.cell(identifier))
                else person,
            )
            for row, person in sheet.people
        )
        return replace(sheet, people=people)

    def owners(self, upload: Upload, people: Directory[Person]) -> list[Person]:
        return people.find(upload.lms_id)


def _folders_above(path: str) -> list[str]:
    """The folders that hold `path`, outermost first, starting with the download's own: ""."""
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in range(len(parts))]


def _logins(folders: set[str], download: Download) -> dict[str, str]:
    """The login that each student's repository among `folders` is named for."""
    logins = {}
    repositories = defaultdict(list)
    for folder in folders:
        whole = f"{download.root}/{folder}".rstrip("/")
        if match := CLONE.fullmatch(whole):
            logins[folder] = match["login"]
        elif "-" in posixpath.basename(folder) and download.is_repository(folder):
            repositories[posixpath.dirname(folder)].append(folder)
    for siblings in repositories.values():
        names = {folder: posixpath.basename(folder) for folder in siblings}
        slug = _slug(list(names.values()), download.assignment)
        for folder, name in names.items() if slug else ():
            match = re.fullmatch(rf"{re.escape(slug)}-{LOGIN}", name)
            # student-01 and student-02 are whole names.
            if match and not match["login"].isdigit():
                logins[folder] = match["login"]
    return logins


def _slug(names: list[str], assignment: str) -> str:
    """The start that these repositories' names share, or "" if nothing shows one."""
    shared = posixpath.commonprefix(names).rpartition("-")[0]
    if len(names) > 2 or not shared.startswith(assignment):
        return shared if len(names) > 1 else ""
    # So few may share the start of their logins too.
    return assignment
