"""Finds the modules that an assignment asks for among a student's files, under any name."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from autograder.errors import InputError
from autograder.model.assignment import Assignment
from autograder.model.submission import EARLIER_UPLOADS
from autograder.source.imports import imported_modules
from autograder.source.module_parts import parts_of
from autograder.source.module_repair import module_text, repaired

_SUFFIX = re.compile(r"(?i)\.py(\.txt)?$")
# What a browser or an LMS adds to the name of a file that it has seen before.
_COPY_NUMBER = re.compile(r"(?: ?\(|-)(\d+)\)?$")
_DEFINITION = re.compile(r"(?m)^(?:def|class) +(\w+)")
_BY_CONTENT, _BY_NAME, _BY_PATH = 1, 2, 3


def asked_modules(assignment: Assignment) -> list[str]:
    return [path for path in assignment.student_files if path.endswith(".py")]


def copies_of_modules(files: Mapping[str, bytes], assignment: Assignment) -> dict[str, list[str]]:
    """The files that could be each module."""
    copies: dict[str, list[str]] = {}
    for path in sorted(files):
        if wanted := module_in(path, files[path], assignment):
            copies.setdefault(wanted, []).append(path)
    return copies


def module_in(path: str, data: bytes, assignment: Assignment) -> str:
    """The module that this file is, or ""."""
    if not (asked := asked_modules(assignment)) or not _SUFFIX.search(path):
        return ""
    likeness, wanted = max((_likeness(path, data, each, assignment), each) for each in asked)
    is_given = any(_ends_with(path, given) for given in assignment.files)
    return wanted if likeness[0] > (_BY_NAME if is_given else 0) else ""


def _likeness(path: str, data: bytes, wanted: str, assignment: Assignment) -> tuple[int, float]:
    if _ends_with(path, wanted):
        return _BY_PATH, len(wanted)
    text, stem = module_text(data), PurePosixPath(wanted).stem
    model = assignment.starter_files.get(wanted) or assignment.solution_files.get(wanted, b"")
    names = set(_DEFINITION.findall(module_text(model)))
    share = len(names.intersection(_DEFINITION.findall(text))) / max(len(names), 1)
    if _COPY_NUMBER.sub("", _stem(path)).lower() == stem.lower():
        return _BY_NAME, share
    # The notebook's script, or the student's own tests, may define the same names.
    is_script = imported_modules(text) & {stem, "otter"}
    return (_BY_CONTENT if share >= 0.5 and not is_script else 0), share


def chosen_copy(
    wanted: str, copies: list[str], files: Mapping[str, bytes], assignment: Assignment, work: str
) -> str:
    """The copy that the student evidently meant. `work` is their notebook's path, or ""."""
    starter = module_text(assignment.starter_files.get(wanted, b"")).split()
    beside = (PurePosixPath(work).parent / wanted).as_posix()

    def rank(path: str) -> tuple[int, ...]:
        kind = _likeness(path, files[path], wanted, assignment)[0]
        number = _COPY_NUMBER.search(_stem(path)) if kind == _BY_NAME else None
        return (
            module_text(files[path]).split() != starter,
            not path.startswith(f"{EARLIER_UPLOADS}/"),
            path == beside,
            # A zip beside a file is an earlier export of it.
            -path.lower().count(".zip/"),
            kind,
            -path.count("/"),
            int(number[1][:9]) if number else 0,
        )

    best = max(map(rank, copies))
    tied = [path for path in copies if rank(path) == best]
    if len({files[path] for path in tied}) > 1:
        raise InputError(
            f"There is more than one version of {wanted} ({', '.join(tied[:5])}), and nothing "
            "shows which is meant. Hand in only one."
        )
    return tied[0]


def module_notes(
    chosen: Mapping[str, str],
    copies: Mapping[str, list[str]],
    files: Mapping[str, bytes],
    assignment: Assignment,
) -> Iterator[str]:
    """Say which file was used for each module, where that isn't plain, and what it gets wrong."""
    for wanted, path in chosen.items():
        others = [other for other in copies[wanted] if files[other] != files[path]]
        if others or not _ends_with(path, wanted):
            passed_over = f", and not {', '.join(others[:5])}" if others else ""
            yield f"{path} was used as {wanted}{passed_over}."
        for line, problem in repaired(module_text(files[path]))[1][:5]:
            yield f"{wanted}, line {line}, has a syntax error: {problem.rstrip('.')}."
        if lacking := _lacking(wanted, files[path], assignment):
            listed = ", ".join(f"`{name}`" for name in lacking)
            yield f"{wanted} doesn't define {listed}, as the handout's does."


def _lacking(wanted: str, data: bytes, assignment: Assignment) -> list[str]:
    """The top-level names that questions ask for, and that the student deleted or renamed."""
    asked = {key for keys in assignment.module_answers.values() for key in keys}
    theirs = parts_of({wanted: data})
    if repaired(module_text(data))[1] or any("*" in part.names for part in theirs):
        return []
    defined = {name for part in theirs if not part.owner for name in part.names}
    starter = parts_of({wanted: assignment.starter_files.get(wanted, b"")})
    names = (
        name for part in starter if part.key in asked and not part.owner for name in part.names
    )
    return [name for name in dict.fromkeys(names) if name not in defined]


def _stem(path: str) -> str:
    return _SUFFIX.sub("", PurePosixPath(path).name)


def _ends_with(path: str, ending: str) -> bool:
    return f"/{path}".endswith(f"/{ending}")
