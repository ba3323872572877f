"""Reads a notebook from disk, with the student's own modules that it imports from its folder."""

import re
from collections.abc import Iterable
from pathlib import Path

from autograder.errors import InputError
from autograder.intake.reading.archives import read_folder
from autograder.source.text import words

# Not anchored to the start of a line, since a notebook's lines lie inside JSON strings.
IMPORT = re.compile(r"(?:import|from|%run) +([\w., ]+)")


def read_with_helpers(notebook: Path, others: Iterable[Path] = ()) -> dict[str, bytes]:
    """Read `notebook`, `others` and their imports, by POSIX path from the notebook's folder."""
    folder = notebook.parent.resolve()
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
