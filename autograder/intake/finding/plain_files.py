"""Groups files that no LMS has named by student, going by their own names and folders."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from pathlib import Path, PurePosixPath

from autograder.intake.finding.helper_modules import FilesBeside, answers_the_questions
from autograder.intake.finding.submission_files import Listing, SubmissionFiles, storable
from autograder.intake.reading.choosing import RENAMED_NOTEBOOK, holds_notebook
from autograder.intake.reading.modules import module_in
from autograder.model.assignment import Assignment
from autograder.model.people import Upload, words_of
from autograder.model.submission import WORK_SUFFIXES

# Handed in by mistake. Each is somebody's submission, to be listed as not graded.
WRONG_FORMATS = (".html", ".htm", ".pdf", ".doc", ".docx", ".rar", ".7z", ".tar", ".gz", ".tgz")
# Notepad and some browsers add .txt.
_RENAMED_SCRIPT = ".py.txt"
# Names that say nothing about whose work it is, and folders that sort students.
GENERIC_NAME = re.compile(
    r"((untitled|notebook|submission|solutions?|answers?|homework|hw|assignment|lab|pset|ps|"
    r"project|exercises?|main|final|copy|of|my|v)|\d)+"
)
GROUPING = re.compile(r"late|\w*submissions|extensions|(section|batch|tutorial)\w{0,3}")


class PlainFiles:
    """Collects the submissions among plain files, and the files that are nobody's."""

    def __init__(self, assignment: Assignment, ignored: Container[Path] = ()) -> None:
        self.assignment = assignment
        self.ignored = ignored
        self.handed_in: list[SubmissionFiles] = []
        self.strays: list[str] = []

    def add_chosen(self, listing: Listing, chosen: list[str], beside: list[str]) -> None:
        """Add each chosen file as a submission, with the files beside it that it uses."""
        self._add_files(listing, chosen, self._helpers(listing, beside, chosen))

    def add_class(self, listing: Listing, paths: list[str], folder: str = "") -> None:
        """Add the submissions among `paths`, which are all within `folder`."""
        stems = Counter(_stem(path) for path in paths if _is_notebook(path))
        self._add_folder(listing, folder, paths, {stem for stem, n in stems.items() if n > 2})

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
            or (_is_renamed_work(listing, path) and path not in used)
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
        works = [
            p for p in paths if p not in used and PurePosixPath(p).name not in self.assignment.files
        ]
        for name, (path, *modules) in self._with_their_modules(listing, works):
            folder = path[: path.rfind("/") + 1]
            own = {p.removeprefix(folder): p for p in (path, *modules, *helpers.get(path, ()))}
            self._add_submission(listing, path, name, own)

    def _with_their_modules(
        self, listing: Listing, paths: list[str]
    ) -> Iterator[tuple[str, list[str]]]:
        """Each submission's name and files: ann_net.py goes with ann_hw1.ipynb."""
        common = {*words_of(" ".join((self.assignment.name, *self.assignment.student_files)))}
        by_owner: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for path in paths:
            by_owner[tuple(w for w in words_of(_stem(path)) if w not in common)].append(path)
        for owner, own in by_owner.items():
            is_several = len(own) > 1 and self.assignment.student_files
            kinds = {
                path: module_in(path, listing.peek(path), self.assignment) if is_several else ""
                for path in own
            }
            if len(set(kinds.values())) < len(own) or len(own) == 1:
                yield from ((_stem(path), [path]) for path in own)
            else:
                first = min(own, key=kinds.__getitem__)
                name = "_".join(owner) if kinds[first] and owner else _stem(first)
                yield name, sorted(own, key=kinds.__getitem__)

    def _add_submission(self, listing: Listing, path: str, name: str, own: dict[str, str]) -> None:
        upload = Upload(listing.where(path), storable(name), ids=self._ids_in(storable(name)))
        self.handed_in.append(SubmissionFiles(upload.name, upload, listing, own))

    def _ids_in(self, name: str) -> tuple[str, ...]:
        """What a roster may call the owner of "hw1-jdoe", "jdoe_hw1" or "Doe, Jane(jdoe)"."""
        title = re.escape(self.assignment.name)
        rest = re.sub(rf"^{title}[-_ ]+|[-_ ]+{title}$", "", name, flags=re.IGNORECASE)
        bracketed = re.findall(r"\((\w[\w.@-]{2,})\)$", rest)
        return tuple(id for id in (rest, *bracketed) if id != name)

    def _is_one_students(
        self, listing: Listing, name: str, paths: list[str], common: set[str]
    ) -> bool:
        if GROUPING.fullmatch("".join(words_of(name))):
            return False
        works = [path for path in paths if _is_notebook(path)]
        if not works:
            works = [path for path in paths if path.lower().endswith(".py")]
            return len(works) > 0 or any(
                _is_wrong_format(path) or _is_renamed_work(listing, path) for path in paths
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
        names = [path.removeprefix(folder) for path in others]
        beside = FilesBeside(lambda name: listing.peek(folder + name), names)
        # The tests may import a module that the notebook doesn't.
        asked = [name for name in names if alone and name in self.assignment.student_files]
        return {
            path: [folder + name for name in (*beside.used_by(path.removeprefix(folder)), *asked)]
            for path in (notebooks if others else ())
        }

    def _is_module(self, listing: Listing, path: str, folder: str) -> bool:
        """Whether `path` is a helper, not a classmate's script that a notebook could import."""
        name = path.removeprefix(folder)
        if "/" in name or not name.endswith(".py") or not _stem(name).isidentifier():
            return False
        if name in self.assignment.student_files:
            return True
        asked = self.assignment.answer_names
        if not asked:
            return not answers_the_questions(listing.peek(path), self.assignment)
        text = listing.peek(path).decode(errors="replace")
        return len(asked.intersection(re.findall(r"\w+", text))) * 2 < len(asked)


def _stem(path: str) -> str:
    stem = PurePosixPath(path).stem
    return PurePosixPath(stem).stem if path.lower().endswith(_RENAMED_SCRIPT) else stem


def _is_notebook(path: str) -> bool:
    return path.lower().endswith((".ipynb", ".zip"))


def _is_renamed_work(listing: Listing, path: str) -> bool:
    if path.lower().endswith(_RENAMED_SCRIPT):
        return True
    may_be = PurePosixPath(path).suffix.lower() in RENAMED_NOTEBOOK
    return may_be and holds_notebook(path, listing.peek(path))


def _is_wrong_format(path: str) -> bool:
    return path.lower().endswith(WRONG_FORMATS) or ".ipynb" in PurePosixPath(path).name
