"""Sorts support files into those that students are given and the modules that they write."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from autograder.build.inputs.draft import Config
from autograder.build.inputs.source_notebook import Diagnostic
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
