"""Groups the files under the paths given to `grade` into one `SubmissionFiles` per student."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from autograder.errors import InputError
from autograder.intake.finding.downloads import latest_attempts, lms_attempts
from autograder.intake.finding.submission_files import (
    Listing,
    SubmissionFiles,
    list_folder,
    list_zip,
    storable,
)
from autograder.intake.reading.archives import open_zip
from autograder.intake.reading.choosing import RENAMED_NOTEBOOK, holds_notebook
from autograder.model.assignment import Assignment
from autograder.model.people import Upload, words_of
from autograder.model.submission import WORK_SUFFIXES

# Handed in by mistake. Each is somebody's submission, to be listed as not graded.
WRONG_FORMATS = (".html", ".htm", ".pdf", ".doc", ".docx", ".rar", ".7z", ".tar", ".gz", ".tgz")
# Names that say nothing about whose work it is, and folders that sort students.
GENERIC_NAME = re.compile(
    r"((untitled|notebook|submission|solutions?|answers?|homework|hw|assignment|lab|pset|ps|"
    r"project|exercises?|main|final|copy|of|my|v)|\d)+"
)
GROUPING = re.compile(r"late|\w*submissions|extensions|(section|batch|tutorial)\w{0,3}")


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
            search.add(listing, chosen=names)
        plain = {work.upload.path: work for work in search.plain}
        yield Found([*latest_attempts(search.attempts), *plain.values()], search.strays)


class _Search:
    def __init__(self, assignment: Assignment, ignored: set[Path], open_zips: ExitStack) -> None:
        self.assignment = assignment
        self.ignored = ignored
        self.open_zips = open_zips
        self.attempts: list[SubmissionFiles] = []
        self.plain: list[SubmissionFiles] = []
        self.strays: list[str] = []

    def add(self, listing: Listing, chosen: list[str] | None = None) -> None:
        """Add the submissions in a whole folder, or in only the files chosen from it."""
        paths = chosen or list(listing.sizes)
        attempts, names = lms_attempts(listing, paths, self.assignment.name)
        self.attempts += attempts
        rest = [path for path in paths if path not in names]
        rest = [path for path in rest if not self._add_download(Path(listing.root, path))]
        if chosen:
            helpers = self._helpers(listing, [p for p in listing.sizes if p not in names], rest)
            self._add_files(listing, rest, helpers)
        else:
            stems = Counter(_stem(path) for path in rest if _is_notebook(path))
            self._add_folder(listing, "", rest, {stem for stem, n in stems.items() if n > 2})

    def _add_download(self, path: Path) -> bool:
        if path.suffix.lower() != ".zip":
            return False
        with ExitStack() as this_zip:
            try:
                listing = list_zip(path, this_zip.enter_context(open_zip(path.name, path)))
            except InputError:
                # As one student's zip it is listed as not graded, with this reason.
                return False
            attempts, names = lms_attempts(listing, list(listing.sizes), self.assignment.name)
            if not names or len(names) * 2 < len(listing.sizes):
                return False
            self.open_zips.push(this_zip.pop_all())
        self.attempts += attempts
        self.strays += [listing.where(name) for name in listing.sizes if name not in names]
        return True

    def _add_folder(
        self, listing: Listing, prefix: str, paths: list[str], common: set[str]
    ) -> None:
        """Add the submissions in a folder that holds several students' work."""
        files: list[str] = []
        folders: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            head, slash, _ = path.removeprefix(prefix).partition("/")
            (folders[head] if slash else files).append(path)
        helpers = self._helpers(listing, paths, files)
        used = {path for own in helpers.values() for path in own}
        stems = {_stem(path) for path in files if path.lower().endswith(WORK_SUFFIXES)}
        handed_in = [
            path
            for path in files
            if path.lower().endswith(WORK_SUFFIXES)
            or (_is_renamed_notebook(listing, path) and path not in used)
            or (_is_wrong_format(path) and _stem(path) not in stems and path not in used)
        ]
        self._add_files(listing, handed_in, helpers)
        accounted = used.union(handed_in)
        self.strays += [listing.where(path) for path in files if path not in accounted]
        for name, inside in folders.items():
            folder = f"{prefix}{name}/"
            if used.intersection(inside):
                continue
            if self._is_one_students(listing, name, inside, common):
                own = {path.removeprefix(folder): path for path in inside}
                self._add_submission(listing, folder.rstrip("/"), name, own)
            else:
                self._add_folder(listing, folder, inside, common)

    def _add_files(self, listing: Listing, paths: list[str], helpers: dict[str, list[str]]) -> None:
        used = {path for own in helpers.values() for path in own}
        for path in paths:
            folder = path[: path.rfind("/") + 1]
            if path not in used and path.removeprefix(folder) not in self.assignment.files:
                own = {p.removeprefix(folder): p for p in (path, *helpers.get(path, ()))}
                self._add_submission(listing, path, _stem(path), own)

    def _add_submission(self, listing: Listing, path: str, name: str, own: dict[str, str]) -> None:
        upload = Upload(listing.where(path), storable(name))
        self.plain.append(SubmissionFiles(upload.name, upload, listing, own))

    def _is_one_students(
        self, listing: Listing, name: str, paths: list[str], common: set[str]
    ) -> bool:
        if GROUPING.fullmatch("".join(words_of(name))):
            return False
        works = [path for path in paths if _is_notebook(path)]
        if not works:
            works = [path for path in paths if path.lower().endswith(".py")]
            return len(works) > 0 or any(
                _is_wrong_format(path) or _is_renamed_notebook(listing, path) for path in paths
            )
        personal = [p for p in works if _stem(p) not in common and not self._has_generic_name(p)]
        depth = min(path.count("/") for path in works)
        parents = {path.rpartition("/")[0] for path in works if path.count("/") == depth}
        return len(personal) <= 1 and len(parents) == 1

    def _has_generic_name(self, path: str) -> bool:
        title = "".join(words_of(self.assignment.name))
        rest = "".join(words_of(_stem(path))).replace(title, "")
        return (
            not rest or (not rest.isdigit() and bool(GENERIC_NAME.fullmatch(rest))) or len(rest) < 2
        )

    def _helpers(
        self, listing: Listing, paths: list[str], files: list[str]
    ) -> dict[str, list[str]]:
        """Map each notebook among `files` to the files beside it that it uses.

        Modules may be shared by several notebooks. Data goes only with a notebook that is alone in
        its folder, since anywhere else it could be a classmate's or the instructor's.
        """
        notebooks = [path for path in files if path.lower().endswith(".ipynb")]
        if not notebooks:
            return {}
        folder = notebooks[0][: notebooks[0].rfind("/") + 1]
        alone = sum(map(_is_notebook, paths)) == 1
        others = [
            path
            for path in paths
            if not _is_notebook(path)
            and Path(listing.root, path) not in self.ignored
            and (alone or self._is_module(listing, path, folder))
        ]
        return {path: _used_by(listing, path, others, folder) for path in notebooks if others}

    def _is_module(self, listing: Listing, path: str, folder: str) -> bool:
        """Whether `path` is a helper, not a classmate's script that a notebook could import."""
        name = path.removeprefix(folder)
        if "/" in name or not name.endswith(".py") or not _stem(name).isidentifier():
            return False
        if name in self.assignment.student_files:
            return True
        asked = {name for question in self.assignment.questions for name in question.defines}
        text = listing.peek(path).decode(errors="replace")
        return len(asked.intersection(re.findall(r"\w+", text))) * 2 < len(asked)


def _used_by(listing: Listing, notebook: str, others: list[str], folder: str) -> list[str]:
    """The files among `others` that the notebook names, and those that they name in turn."""
    used: list[str] = []
    texts = [listing.peek(notebook)]
    while texts:
        text = texts.pop()
        for path in others:
            if path not in used and _mention(path.removeprefix(folder)).search(text):
                used.append(path)
                if path.endswith(".py"):
                    texts.append(listing.peek(path))
    return used


def _mention(path: str) -> re.Pattern[bytes]:
    name = re.escape(storable(PurePosixPath(path).name))
    module = re.escape(storable(path.partition("/")[0].removesuffix(".py")))
    imported = rf"|(?:import|from) +(?:[\w.]+(?: as \w+)?, *)*{module}\b"
    return re.compile(rf"\b{name}\b{imported if path.endswith('.py') else ''}".encode())


def _stem(path: str) -> str:
    return PurePosixPath(path).stem


def _is_notebook(path: str) -> bool:
    return path.lower().endswith((".ipynb", ".zip"))


def _is_renamed_notebook(listing: Listing, path: str) -> bool:
    may_be = PurePosixPath(path).suffix.lower() in RENAMED_NOTEBOOK
    return may_be and holds_notebook(path, listing.peek(path))


def _is_wrong_format(path: str) -> bool:
    return path.lower().endswith(WRONG_FORMATS) or ".ipynb" in PurePosixPath(path).name
