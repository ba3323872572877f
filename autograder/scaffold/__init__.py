"""Starts an assignment from a small one that builds and audits clean."""

import json
import re
from importlib.resources import files
from pathlib import Path

from autograder.errors import InputError

# It becomes a folder, a file and part of a command, on any system.
_NAME = re.compile(r"[^\W_][\w-]{0,63}")


def new_assignment(name: str, root: str | Path = ".") -> Path:
    """Write `solutions/<name>/` in the course at `root`, and return its source notebook."""
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{name!r} can't name an assignment. Use up to 64 letters, digits, - and _, "
            "starting with a letter or digit, as in decision-trees."
        )
    template = files(__name__) / "template"
    contents = {
        f"{name}.ipynb": _notebook(name, (template / "source.ipynb").read_text(encoding="utf-8")),
        "answers.toml": (template / "answers.toml").read_text(encoding="utf-8"),
        "settings.toml": (template / "settings.toml").read_text(encoding="utf-8"),
    }
    folder = Path(root, "solutions", name)
    # The folder may be there already, with the data in it.
    if taken := [folder / file for file in contents if (folder / file).exists()]:
        raise InputError(f"{taken[0]} exists already. Choose another name, or move it away.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for file, text in contents.items():
            with (folder / file).open("x", encoding="utf-8", newline="\n") as stream:
                stream.write(text)
    except OSError as error:
        raise InputError(
            f"{error.filename or folder} can't be written: {error.strerror}. "
            "Run this in a course folder that you can write to."
        ) from error
    return folder / f"{name}.ipynb"


def _notebook(name: str, template: str) -> str:
    title = re.sub(r"[-_]+", " ", name)
    # Quoted, or YAML would read a name like 01 or no as something else.
    quoted = json.dumps(f'"{name}"', ensure_ascii=False)[1:-1]
    text = template.replace("ASSIGNMENT_TITLE", title[0].upper() + title[1:])
    return text.replace("name: ASSIGNMENT_NAME", f"name: {quoted}")
