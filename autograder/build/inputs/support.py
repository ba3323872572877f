"""Support files: reading them, and deciding which code may see each while grading."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath

from autograder.build.inputs.imports import helper_code, uses_checks
from autograder.model.assignment import Assignment, Question
from autograder.source.imports import named_imports

_IGNORED = {"__pycache__", ".ipynb_checkpoints", ".git", ".DS_Store", "Thumbs.db", ".OTTER_LOG"}


def files_under(path: Path) -> list[Path]:
    """The file itself, or everything in the folder that an editor or Python didn't leave there."""
    if not path.is_dir():
        return [path]
    entries = sorted(entry for entry in path.iterdir() if entry.name not in _IGNORED)
    return [file for entry in entries for file in files_under(entry)]


def read_support(folder: Path, entries: Iterable[str], setting: str) -> dict[str, bytes]:
    """Files by relative path. Raises ValueError for an entry that can't be shipped."""
    files = {}
    for entry in entries:
        path = folder / entry
        if not path.exists():
            raise ValueError(f"`{setting}` lists {entry}, which is not in {folder}.")
        place = PurePosixPath(path.relative_to(folder) if path.is_relative_to(folder) else "..")
        if ".." in place.parts:
            if not path.is_dir():
                raise ValueError(
                    f"`{setting}` lists {entry}, outside the notebook's folder. Copy or link it in."
                )
            place = PurePosixPath(path.resolve().name)
        for file in files_under(path):
            files[str(place / file.relative_to(path).as_posix())] = file.read_bytes()
    return dict(sorted(files.items()))


def imported_helpers(code: str, helpers: Mapping[str, str]) -> set[str]:
    """The helper modules that this code imports, directly or through one another."""
    found: set[str] = set()
    pending = [code]
    while pending:
        parts = {part for name in named_imports(pending.pop()) for part in name.split(".")}
        for path in helpers.keys() - found:
            if parts & set(PurePosixPath(path).with_suffix("").parts):
                found.add(path)
                pending.append(helpers[path])
    return found


def with_helpers(code: str, helpers: Mapping[str, str]) -> str:
    return "\n".join([code, *(helpers[path] for path in sorted(imported_helpers(code, helpers)))])


def needed_files(code: str, paths: Iterable[str], helpers: Mapping[str, str]) -> set[str]:
    """The files that this code or its helpers import, or name inside a string."""
    text = re.sub(r"(?m)^\s*#.*", "", with_helpers(code, helpers))
    named = {path for path in paths if _is_named(PurePosixPath(path), text)}
    return named | (imported_helpers(code, helpers) & set(paths))


def _is_named(path: PurePosixPath, code: str) -> bool:
    if re.search(rf"""(?m)(["'/]|^\s*[%!].* ){re.escape(path.name)}(["'\s]|$)""", code):
        return True
    # A folder that is listed, or from which a file is picked by a computed name.
    folders = (re.escape(str(folder)) for folder in path.parents[:-1])
    return any(re.search(rf"""["'](\./)?{name}(/["']|/[\w-]*[{{*%])""", code) for name in folders)


def seal(questions: Iterable[Question], helpers: Mapping[str, str]) -> tuple[Question, ...]:
    """Mark the tests that use `autograder.checks`, directly or through a helper module."""
    return tuple(
        replace(
            question,
            cases=tuple(
                replace(case, sealed=uses_checks(with_helpers(case.source, helpers)))
                for case in question.cases
            ),
        )
        for question in questions
    )


def place_private_files(assignment: Assignment, private: Mapping[str, bytes]) -> Assignment:
    """Show each of Otter's `autograder_files` to no more code than needs it."""
    helpers = helper_code({**assignment.files, **private})
    cases = [case for question in assignment.questions for case in question.cases]

    def needed_by(sources: Iterable[str]) -> set[str]:
        return needed_files("\n".join(sources), private, helpers)

    cells = (*assignment.solution, *assignment.handout)
    by_cells = needed_by(cell.source for cell in cells if cell.kind == "code")
    by_live = needed_by(case.source for case in cases if not case.sealed)
    by_sealed = needed_by(case.source for case in cases if case.sealed)
    if all(case.sealed or not case.hidden for case in cases) and any(c.sealed for c in cases):
        # A public test can't rely on a file that students don't get.
        by_sealed = set(private)
    sealed = by_sealed - by_live - by_cells
    return replace(
        assignment,
        files={**assignment.files, **{path: private[path] for path in sorted(by_cells)}},
        sealed_files={path: private[path] for path in sorted(sealed)},
        test_files={path: private[path] for path in sorted(private.keys() - sealed - by_cells)},
    )
