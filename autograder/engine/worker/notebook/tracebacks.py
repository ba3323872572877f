"""Telling the student's code from ours and the libraries' by its file name."""

import os
import re
import traceback

from autograder.engine.worker.notebook.outputs import valid_text

# Numba and joblib know a notebook's function by this start of its file's name.
_PREFIX = "<ipython-input-"
_CELL = re.compile(rf"{_PREFIX}(\d+)-cell>")


def cell_filename(ordinal: int) -> str:
    return f"{_PREFIX}{ordinal}-cell>"


def is_students(filename: str, folder: str) -> bool:
    return filename.startswith((_PREFIX, "<timed exec>", folder + os.sep))


def places(error: BaseException) -> list[tuple[int, int]]:
    """The cells and lines that an exception passed through, outermost first."""
    steps = [
        (frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    if isinstance(error, SyntaxError):
        steps.append((str(error.filename), error.lineno or 0))
    return [(int(cell[1]), line or 0) for name, line in steps if (cell := _CELL.fullmatch(name))]


def describe(error: BaseException) -> str:
    try:
        text = error.msg if isinstance(error, SyntaxError) else str(error)
        return valid_text(text, 2000)
    except Exception:
        return ""
