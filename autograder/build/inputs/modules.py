"""Sorts support files into those that students are given and the modules that they write."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from autograder.build.inputs.draft import Config
from autograder.build.inputs.source_notebook import Diagnostic
from autograder.model.assignment import Assignment
from autograder.source.module_parts import (
    mentioned_by,
    parts_of,
    parts_of_cells,
    parts_of_helpers,
    reached,
)
from autograder.source.module_repair import module_text
from autograder.source.text import code_lines

# It takes in misspelt markers, so that the build can refuse them.
_MARKER = re.compile(
    r"(?m)(?i:^\s*#+ *(BEGIN|END)[ _]*SOLUTION\b)|^[^#\n]*\w.*# ?SOLUTION( NO PROMPT)?\s*$"
)


@dataclass(frozen=True)
class SortedFiles:
    given: dict[str, bytes]
    # The solution's copies of the files that students hand in.
    own: dict[str, bytes]
    diagnostics: tuple[Diagnostic, ...]


def is_marked(path: str, data: bytes) -> bool:
    """Whether this is a module with a solution marker."""
    return path.endswith(".py") and b"#" in data and bool(_MARKER.search(module_text(data)))


def sort_files(config: Config, given: Mapping[str, bytes], own: Mapping[str, bytes]) -> SortedFiles:
    """A marked module is the students' to write, wherever it is listed."""
    marked = {path: data for path, data in {**given, **own}.items() if is_marked(path, data)}
    given, own, diagnostics = dict(given), dict(own), []
    for entry in map(PurePosixPath, config.student_files):
        inside = [p for p in own if p.endswith(".py") and PurePosixPath(p).is_relative_to(entry)]
        is_package = not marked.keys().isdisjoint(inside)
        for path in (path for path in inside if path not in marked):
            if is_package and (path in given or not code_lines(module_text(own[path]))):
                given[path] = own.pop(path)
            elif is_package or path in given:
                diagnostics.append(_unmarked(path, is_given=path in given))
    given = {path: data for path, data in given.items() if path not in marked}
    return SortedFiles(given, dict(sorted((own | marked).items())), tuple(diagnostics))


def _unmarked(path: str, *, is_given: bool) -> Diagnostic:
    if is_given:
        return Diagnostic(
            f"{path} is in `student_files` and `files`, and has no marked solution, so students "
            "would get all of it. Mark its solutions, or take it out of one of those lists."
        )
    return Diagnostic(
        f"{path} has no marked solution, so students don't get it and must write all of it. "
        "To give it to them, list its folder under `files` instead.",
        stops=False,
    )


def with_module_answers(assignment: Assignment) -> Assignment:
    """The assignment with each part of a module that students write given to one question."""
    given = {(part.key, part.code) for part in parts_of(assignment.starter_files)}
    parts = parts_of(assignment.solution_files)
    asked = {part.key for part in parts if (part.key, part.code) not in given}
    owners: dict[str, str] = {}
    for question, key in _claims(assignment) if asked else ():
        if key in asked:
            owners.setdefault(key, question)
    answers = {q: tuple(key for key in owners if owners[key] == q) for q in owners.values()}
    return replace(assignment, module_answers=answers)


def _claims(assignment: Assignment) -> Iterator[tuple[str, str]]:
    """Each question with each part that it could be about, the strongest claims first."""
    parts = [*parts_of(assignment.solution_files), *parts_of_cells(assignment.solution)]
    parts += parts_of_helpers(assignment)
    mentions = {q.name: mentioned_by(q, assignment.solution) for q in assignment.questions}
    for whole_classes, only_named in ((False, True), (False, False), (True, False)):
        for question, mentioned in mentions.items():
            for part in reached(mentioned, parts, whole_classes=whole_classes):
                if not only_named or mentioned.intersection(part.names):
                    yield question, part.key
