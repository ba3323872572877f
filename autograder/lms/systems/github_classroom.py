"""GitHub Classroom: a folder of cloned repositories, and its roster and grades files."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from autograder.lms.class_table import ClassTable, class_table
from autograder.lms.interface import Download, DownloadedFile, Lms
from autograder.lms.tables import Table
from autograder.model.people import Directory, Person, Upload

# Where `gh classroom clone student-repos` puts a repository. A person may sort work the same way.
CLONE = re.compile(
    r"(?:.*/)?(?P<slug>[^/]+)-submissions(?:\.zip)?/(?P=slug)-"
    r"(?!late$|section-?\w{1,3}$)(?P<login>[A-Za-z0-9][\w-]*)"
)


class GithubClassroom(Lms):
    name = "github-classroom"
    source_of_times = "Classroom's grades file as --roster, or a `submitted` time in --extensions"

    def read_file_names(
        self, paths: Sequence[str], download: Download
    ) -> dict[str, DownloadedFile]:
        logins = _cloned_by_gh(paths, download.root) or _cloned_otherwise(paths, download)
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


def _cloned_by_gh(paths: Sequence[str], root: str) -> dict[str, str]:
    """The login that each folder is named for, by the layout that `gh classroom` makes."""
    folders = {folder for path in paths for folder in _folders_above(path)}
    matches = {folder: CLONE.fullmatch(f"{root}/{folder}".rstrip("/")) for folder in folders}
    return {folder: match["login"] for folder, match in matches.items() if match}


def _cloned_otherwise(paths: Sequence[str], download: Download) -> dict[str, str]:
    """The login of each repository, if they lie side by side and their names start alike."""
    parent = posixpath.commonprefix([posixpath.dirname(path) + "/" for path in paths])
    parent = parent[: parent.rfind("/") + 1].lstrip("/")
    entries = {path.removeprefix(parent).partition("/")[0] for path in paths}
    names = [name for name in entries if "-" in name and download.is_repository(parent + name)]
    # Beside a notebook, they are libraries that one student cloned.
    if len(names) < 2 or any(name.endswith(".ipynb") for name in entries):
        return {}
    slug = posixpath.commonprefix(names).rpartition("-")[0]
    if len(names) == 2 and slug.startswith(f"{download.assignment}-"):
        # So few may share the start of their logins too.
        slug = download.assignment
    logins = {parent + name: name.removeprefix(f"{slug}-") for name in names}
    # student-01 and student-02 are whole names.
    return logins if slug and not all(map(str.isdigit, logins.values())) else {}
