"""Unpacks the files that come with the work, and places them where its code will look."""

import re
import sys
from collections.abc import Mapping
from pathlib import PurePosixPath

from autograder.errors import InputError
from autograder.intake.reading.archives import check_size, is_junk, read_zip, safe_path
from autograder.model.assignment import Assignment

ZIP_DEPTH = 3
LONGEST_NAME = 255
# What a browser or an LMS adds to the name of a file that it has seen before.
COPY_NUMBER = re.compile(r"(?: ?\(\d+\)|-\d+)(?=\.\w+$)")
HANDOUT_FILES = ("autograder_checks.pyz", "autograder_public.json")
OUR_MODULES = frozenset({"autograder", "otter", "tests"})


def unpack(
    files: Mapping[str, bytes], assignment: Assignment
) -> tuple[dict[str, bytes], list[str]]:
    """Return every file, with a zip's members under the zip's path, and why any zip was refused."""
    found = {safe_path("The submission", path): data for path, data in files.items()}
    found = {path: data for path, data in found.items() if not is_junk(path)}
    sizes = [len(data) for data in found.values()]
    check_size("The submission", sizes)
    given = {PurePosixPath(path).name for path in assignment.files}
    refusals = []
    pending = [(path, 1) for path in sorted(found)]
    for path, depth in pending:
        if depth > ZIP_DEPTH or not _is_zip(path, found[path]) or PurePosixPath(path).name in given:
            continue
        try:
            members = read_zip(path, found[path])
        except InputError as error:
            refusals.append(str(error))
            continue
        folder = path
        if not path.lower().endswith(".zip"):
            folder += ".zip"
            del found[path]
        found |= {f"{folder}/{member}": data for member, data in members.items()}
        pending += [(f"{folder}/{member}", depth + 1) for member in members]
        sizes += map(len, members.values())
        check_size("The submission, unpacked,", sizes)
    return found, refusals


def files_beside(
    work: str, files: Mapping[str, bytes], assignment: Assignment, asked: Mapping[str, str]
) -> tuple[dict[str, bytes], list[str]]:
    """The student's other files by path from `work`'s folder, and notes on those left out.

    `asked` has the file that was found for each of the assignment's modules.
    """
    base = work.split("/")[:-1]
    placed = {wanted: files[path] for wanted, path in asked.items()}
    # Where two files would get the same path, the one that is really there wins.
    for path in sorted(
        files, key=lambda path: (path.split("/")[: len(base)] != base, ".zip/" in path)
    ):
        if path != work and path not in asked.values() and not work.startswith(f"{path}/"):
            placed.setdefault(_relative(path.split("/"), base), files[path])
    notes = _find_student_files(placed, assignment)

    theirs = {*assignment.files, *assignment.test_files}
    modules = {_module(path) for path in theirs if path.endswith(".py")} | OUR_MODULES
    libraries = sys.stdlib_module_names | {name.partition(".")[0] for name in assignment.imports}
    taken, folders = set(theirs), {str(up) for path in theirs for up in PurePosixPath(path).parents}
    kept = {}
    for path, data in placed.items():
        parents = {str(parent) for parent in PurePosixPath(path).parents}
        is_module = path.endswith((".py", ".pyc", ".so", ".pyd"))
        if path in assignment.student_files:
            kept[path] = data
        elif path in HANDOUT_FILES:
            continue
        elif path in assignment.files:
            if not _same_text(data, assignment.files[path]):
                notes.append(
                    f"Your copy of {path} differs from the assignment's, which was used instead."
                )
        elif (
            is_module and _module(path) in libraries and path.count("/") <= path.count("/__init__")
        ):
            notes.append(f"{path} was left out, because a library has that name. Rename it.")
        elif not (
            (is_module and _module(path) in modules and _could_shadow(path))
            or path in taken
            or path in folders
            or parents & taken
            or any(len(part.encode(errors="replace")) > LONGEST_NAME for part in path.split("/"))
        ):
            kept[path] = data
            taken.add(path)
            folders |= parents
    return kept, notes


def _is_zip(path: str, data: bytes) -> bool:
    name = path.lower()
    return name.endswith(".zip") or (name.endswith(".ipynb") and data.startswith(b"PK\3\4"))


def _same_text(one: bytes, other: bytes) -> bool:
    return one == other or one.replace(b"\r", b"").rstrip() == other.replace(b"\r", b"").rstrip()


def _relative(parts: list[str], base: list[str]) -> str:
    """A file's path from the work's folder. One from outside it, or another zip, goes beside it."""
    shared = 0
    while shared < min(len(base), len(parts) - 1) and parts[shared] == base[shared]:
        shared += 1
    folders = [part for part in parts[shared:-1] if not part.lower().endswith(".zip")]
    return "/".join([*folders, parts[-1]])


def _module(path: str) -> str:
    return re.split(r"[./]", path, maxsplit=1)[0]


def _could_shadow(path: str) -> bool:
    """Whether a module could replace one of the assignment's, rather than only share its folder."""
    return "/" not in path or "/__init__." in path or _module(path) in OUR_MODULES


def _find_student_files(placed: dict[str, bytes], assignment: Assignment) -> list[str]:
    """Put each file that the assignment asks for under its proper name, if it is there at all."""
    notes = []
    for wanted in assignment.student_files:
        if wanted in placed or any(path.startswith(f"{wanted}/") for path in placed):
            continue
        name = PurePosixPath(wanted).name.lower()
        alike = [p for p in placed if COPY_NUMBER.sub("", PurePosixPath(p).name).lower() == name]
        if len(alike) == 1 and alike[0] not in assignment.student_files:
            placed[wanted] = placed.pop(alike[0])
            notes.append(f"{alike[0]} was used as {wanted}.")
        else:
            notes.append(f"The assignment asks for a file {wanted}, which was not handed in.")
    return notes
