"""Groups the files under the paths given to `grade` into one `SubmissionFiles` per student."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from autograder.errors import InputError
from autograder.intake.finding.class_zips import is_named_for_a_class, students_in, wrapping_folder
from autograder.intake.finding.downloads import latest_attempts, lms_attempts
from autograder.intake.finding.plain_files import PlainFiles
from autograder.intake.finding.submission_files import (
    Listing,
    SubmissionFiles,
    list_folder,
    list_zip,
)
from autograder.model.assignment import Assignment
from autograder.model.submission import WORK_SUFFIXES

# A class may be a zip of each section's zip. One that lies deeper is a student's.
ZIP_DEPTH = 2


@dataclass
class Found:
    """The submissions that a search found, and the files left over."""

    handed_in: list[SubmissionFiles] = field(default_factory=list)
    # Files that are nobody's submission.
    strays: list[str] = field(default_factory=list)


@contextmanager
def find_submissions(
    paths: Sequence[Path], assignment: Assignment, ignored: Iterable[Path] = ()
) -> Iterator[Found]:
    """Find each student's files under `paths`. They can be read until the block ends."""
    with ExitStack() as open_zips:
        search = _Search(assignment, {path.resolve() for path in ignored}, open_zips)
        files = defaultdict(list)
        for path in dict.fromkeys(path.parent.resolve() / path.name for path in paths):
            if path.is_dir():
                search.add(list_folder(path.resolve(), search.ignored))
            elif path.is_file():
                files[path.parent].append(path.name)
            else:
                raise InputError(f"{path} does not exist. Name a notebook, a zip or a folder.")
        for folder, names in files.items():
            listing = list_folder(folder, (), deep=False)
            listing.sizes.update({name: (folder / name).stat().st_size for name in names})
            search.add(listing, chosen=names, alone=len(paths) == 1)
        plain = {work.upload.path: work for work in search.plain.handed_in}
        yield Found([*latest_attempts(search.attempts), *plain.values()], search.plain.strays)


class _Search:
    def __init__(self, assignment: Assignment, ignored: set[Path], open_zips: ExitStack) -> None:
        self.assignment = assignment
        self.ignored = ignored
        self.open_zips = open_zips
        self.attempts: list[SubmissionFiles] = []
        self.plain = PlainFiles(assignment, ignored)

    def add(
        self,
        listing: Listing,
        chosen: list[str] | None = None,
        *,
        alone: bool = False,
        depth: int = 0,
    ) -> None:
        """Add the submissions in a folder or zip, or in only the files chosen from it.

        `alone` says that the chosen file is all that `grade` was given, and `depth` how many zips
        the listing lies within.
        """
        paths = chosen or list(listing.sizes)
        attempts, named = lms_attempts(listing, paths, self.assignment.name)
        self.attempts += attempts
        rest = [path for path in paths if path not in named]
        for path in self._class_zips(listing, rest, alone) if depth < ZIP_DEPTH else ():
            rest.remove(path)
            self.add(self.open_zips.enter_context(list_zip(listing, path)), depth=depth + 1)
        if chosen:
            self.plain.add_chosen(listing, rest, [p for p in listing.sizes if p not in named])
        else:
            self.plain.add_class(listing, rest, wrapping_folder(paths) if depth else "")

    def _class_zips(self, listing: Listing, paths: list[str], alone: bool) -> list[str]:
        """The zips among `paths` that hold a class's work, rather than one student's."""
        work = [path for path in paths if path.lower().endswith(WORK_SUFFIXES)]
        counts = {path: self._count_students(listing, path, alone) for path in work}
        # Where students have a file each, two notebooks in a zip are likelier one student's.
        fewest = 3 if min(counts.values(), default=0) < 2 else 2
        return [path for path, count in counts.items() if count >= fewest]

    def _count_students(self, listing: Listing, path: str, alone: bool) -> float:
        if not path.lower().endswith(".zip"):
            return 1
        with ExitStack() as stack:
            try:
                inside = stack.enter_context(list_zip(listing, path))
            except InputError as error:
                if alone and is_named_for_a_class(path):
                    raise InputError(f"{error} If it is a download, download it again.") from error
                # As one student's zip it is listed as not graded, with this reason.
                return 1
            return students_in(inside, self.assignment)
