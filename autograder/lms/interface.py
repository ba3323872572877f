"""The interface to an LMS, which each module in `systems` implements."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from autograder.lms.class_table import ClassTable
from autograder.lms.tables import Table
from autograder.model.people import Directory, Person, Upload

# Gives the contents of a file of the download, by its path; empty if it can't be read.
Peek = Callable[[str], bytes]


@dataclass(frozen=True)
class Download:
    """What is known of a folder or zip, besides the paths in it."""

    # The name of the assignment that is being graded.
    assignment: str = ""
    # Its own POSIX path.
    root: str = ""
    # Whether the folder at a path within it is a git repository.
    is_repository: Callable[[str], bool] = lambda folder: False


@dataclass(frozen=True)
class DownloadedFile:
    """What the name of one file in a download says."""

    # The folder that the download was unpacked to.
    folder: str
    # The system's id for the student, and their name if it gives one.
    id: str
    name: str
    # The file's name as the student gave it.
    file: str
    # When it was handed in. Where the names don't say, a later file has a greater `order`.
    time: datetime | None = None
    order: int = 0
    # These two are `Upload.marked_late` and `Upload.feedback_prefix`.
    late: bool = False
    feedback_prefix: str = ""


@dataclass(frozen=True)
class Attempt:
    """The files that one student handed in at one time."""

    # The name to file it under.
    student: str
    # Its `path` is within the download.
    upload: Upload
    # From the name that the student gave a file to its path in the download.
    paths: dict[str, str]


class Lms:
    """A learning management system. The defaults describe plain files and a plain table.

    To add one, put a module in `systems` that defines a subclass. It needs `name`,
    `read_file_names` for its downloads and `read_table` for its gradebook.
    """

    # Stored in gradebooks as `Upload.lms` and `Person.lms`, so it must never change.
    name = ""
    # Where two systems recognise the same names or the same table, the higher number wins.
    names_priority = 0
    table_priority = 0

    # Downloads

    # The files that the system itself adds to a download, which are nobody's work.
    own_files: tuple[str, ...] = ()

    def read_file_names(
        self, paths: Sequence[str], download: Download
    ) -> dict[str, DownloadedFile]:
        """What each path says, for those of `paths` that this system named."""
        return {}

    def attempts(self, names: Mapping[str, DownloadedFile], peek: Peek) -> list[Attempt]:
        """Group the files that `read_file_names` recognised, by student and time."""
        groups: dict[object, dict[str, DownloadedFile]] = defaultdict(dict)
        for path, name in names.items():
            groups[self.attempt_of(name)][path] = name
        return [self._attempt(files) for files in groups.values()]

    def attempt_of(self, name: DownloadedFile) -> object:
        """A key that is equal for the files of one attempt."""
        return name.folder, name.id, name.time

    def original_names(self, files: Mapping[str, DownloadedFile]) -> dict[str, str]:
        """The paths of one attempt's files, by the names that the student's code expects."""
        return {name.file: path for path, name in files.items()}

    def _attempt(self, files: Mapping[str, DownloadedFile]) -> Attempt:
        path, last = max(files.items(), key=lambda item: (item[1].order, bool(item[1].file)))
        upload = Upload(
            path=path,
            name=last.name or last.id,
            lms=self.name,
            lms_id=last.id,
            time=last.time,
            marked_late=last.late,
            order=int(f"{last.time:%Y%m%d%H%M%S}") if last.time else last.order,
            feedback_prefix=last.feedback_prefix,
        )
        student = "_".join(filter(None, (last.name, last.id)))
        return Attempt(student, upload, self.original_names(files))

    # Lateness

    # What to give `grade` when work may be late and its time is not known.
    source_of_times = "it in a `submitted` column of --extensions"

    def may_be_late(self, upload: Upload) -> bool:
        """Whether work that has no time may have come after the due date."""
        return upload.marked_late

    # Rosters

    # Whether its table has the ids that are in its files' names. If not, `owners` decides.
    table_has_download_ids = True

    def read_table(self, table: Table) -> ClassTable | None:
        """The people in a table that this system exported; None for any other table."""
        return None

    def is_student(self, person: Person) -> bool:
        """Whether a row of this system's table is somebody who is expected to hand work in."""
        return True

    def is_own_upload(self, upload: Upload, person: Person) -> bool:
        """Whether the upload is this person's, given that this system has one id for both."""
        return True

    def owners(self, upload: Upload, people: Directory[Person]) -> list[Person]:
        """The upload's possible owners on a roster that lacks this system's own ids."""
        by_id = (people.find(id) for id in upload.ids)
        return people.find(upload.name) or next(filter(None, by_id), [])

    # Export

    # How the points of a column start, in lower case, when the system calculates that column.
    calculated_points: tuple[str, ...] = ()
    # Why a cell that holds one of these, in lower case, is left as it is.
    reserved_cells: Mapping[str, str] = {}
    # Said when the exported grades include late penalties.
    late_penalty_notice = ""

    def feedback_name(self, upload: Upload) -> str:
        """What follows `feedback_prefix` in a feedback file's name. Its suffix sets its format."""
        return "feedback.html"

    def split_heading(self, heading: str) -> tuple[str, str] | None:
        """The title and the points (or "") in a heading; None if not in this system's form.

        It is tried on the headings of every table, whichever system that came from.
        """
        return None
