"""Finds the modules and data that a student's notebook uses among the files beside it."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath

from autograder.errors import InputError
from autograder.intake.finding.submission_files import storable
from autograder.intake.reading.archives import read_folder
from autograder.model.assignment import Assignment
from autograder.source.cases import words_in_tests
from autograder.source.names import assigned_names
from autograder.source.text import words

# Not anchored to the start of a line, since a notebook's lines lie inside JSON strings.
IMPORT = re.compile(r"(?:import|from|%run) +([\w., ]+)")


def read_with_helpers(
    notebook: Path, others: Iterable[Path] = (), folder: Path | None = None
) -> dict[str, bytes]:
    """Read `notebook`, `others` and their imports, by path from `folder` or the notebook's."""
    folder = (folder or notebook.parent).resolve()
    files: dict[str, bytes] = {}
    pending = [path.parent.resolve() / path.name for path in (notebook, *others)]
    for path in pending:
        if not path.is_relative_to(folder):
            raise InputError(f"{path} is outside the notebook's folder. Move it there.")
        name = path.relative_to(folder).as_posix()
        if path.is_dir():
            found = {f"{name}/{inner}": data for inner, data in read_folder(path).items()}
        else:
            found = {name: path.read_bytes()}
        files |= found
        code = (data for name, data in found.items() if name.endswith((".py", ".ipynb")))
        lines = IMPORT.findall(b"\n".join(code).decode(errors="replace"))
        for module in sorted(words(" ".join(lines))):
            for helper in (folder / f"{module[:200]}.py", folder / module[:200]):
                is_module = helper.is_file() if helper.suffix else any(helper.glob("*.py"))
                if is_module and helper not in pending:
                    pending.append(helper)
    return files


def used_by(read: Callable[[str], bytes], notebook: str, others: list[str]) -> list[str]:
    """The files among `others` that the notebook names, and those that they name in turn."""
    used: list[str] = []
    texts = [read(notebook)]
    while texts:
        text = texts.pop()
        for name in others:
            if name not in used and _mention(name).search(text):
                used.append(name)
                if name.endswith(".py"):
                    texts.append(read(name))
    return used


def answers_the_questions(script: bytes, assignment: Assignment) -> bool:
    """Whether a script sets names that half the questions test, as a helper module would not."""
    own = re.sub(r"(?m)^(import|from) .*", "", script.decode(errors="replace"))
    names = assigned_names(own)
    tested = [words_in_tests(q) | set(q.defines) for q in assignment.questions if not q.manual]
    return 0 < len(tested) <= 2 * sum(bool(names & own_names) for own_names in tested)


def _mention(path: str) -> re.Pattern[bytes]:
    name = re.escape(storable(PurePosixPath(path).name))
    module = re.escape(storable(path.partition("/")[0].removesuffix(".py")))
    # An LMS drops the folder from the name of a package's module.
    imported = rf"|(?:import|from) +(?:[\w.]+(?: as \w+)?, *)*(?:\w+\.)*{module}\b"
    return re.compile(rf"\b{name}\b{imported if path.endswith('.py') else ''}".encode())
