"""Finds the modules and data that a student's notebook uses among the files beside it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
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
_WORD = re.compile(rb"\w+")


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


class FilesBeside:
    """The files that some notebooks may use. A class's folder may hold one for each student."""

    def __init__(self, read: Callable[[str], bytes], names: Sequence[str]) -> None:
        self._read, self._names = read, names
        # A mention holds each word of the file's name or its module's, so one word will find it.
        self._by_word: dict[bytes, set[int]] = defaultdict(set)
        for position, name in enumerate(names):
            for spelling in _spellings(name):
                self._by_word[max(_WORD.findall(spelling), key=len, default=b"")].add(position)

    def used_by(self, notebook: str) -> list[str]:
        """The files that the notebook names, and those that they name in turn."""
        used: list[str] = []
        texts = [self._read(notebook)]
        while texts:
            text = texts.pop()
            present = self._by_word.keys() & {b"", *_WORD.findall(text)}
            for position in sorted({at for word in present for at in self._by_word[word]}):
                name = self._names[position]
                if name not in used and _mention(name).search(text):
                    used.append(name)
                    if name.endswith(".py"):
                        texts.append(self._read(name))
        return used


def answers_the_questions(script: bytes, assignment: Assignment) -> bool:
    """Whether a script sets names that half the questions test, as a helper module would not."""
    own = re.sub(r"(?m)^(import|from) .*", "", script.decode(errors="replace"))
    names = assigned_names(own)
    tested = [words_in_tests(q) | set(q.defines) for q in assignment.questions if not q.manual]
    return 0 < len(tested) <= 2 * sum(bool(names & own_names) for own_names in tested)


def _spellings(path: str) -> tuple[bytes, bytes]:
    """The file's name, and that of the module or package that it would be imported with."""
    module = path.partition("/")[0].removesuffix(".py")
    return storable(PurePosixPath(path).name).encode(), storable(module).encode()


def _mention(path: str) -> re.Pattern[bytes]:
    name, module = map(re.escape, _spellings(path))
    # An LMS drops the folder from the name of a package's module.
    imported = rb"|(?:import|from) +(?:[\w.]+(?: as \w+)?, *)*(?:\w+\.)*%b\b" % module
    return re.compile(rb"\b%b\b%b" % (name, imported if path.endswith(".py") else b""))
