"""Keeps the checks working in a notebook that was renamed or copied."""

import os
import sys
from pathlib import Path
from typing import Any

import otter


def follow_renames() -> None:
    otter.Notebook._notebook = property(_current_name, _set_first_name)


def _set_first_name(grader: Any, name: str | None) -> None:
    grader._first_name = name


def _current_name(grader: Any) -> str | None:
    """The open notebook if it is a copy of the handout, or else the newest that is."""
    name: str | None = grader._first_name
    files = sorted(Path().glob("*.ipynb"), key=os.path.getmtime, reverse=True)
    copies = [file.name for file in files if f'Notebook(\\"{name}'.encode() in file.read_bytes()]
    in_vs_code = getattr(sys.modules["__main__"], "__vsc_ipynb_file__", "")
    opened = os.path.basename(in_vs_code or os.getenv("JPY_SESSION_NAME", ""))
    return opened if opened in copies else next(iter(copies), name)
