"""Telling the student's code from ours and the libraries' by its file name."""

import os
import re
import traceback

from autograder.engine.worker.notebook.outputs import valid_text

# Numba and joblib know a notebook's function by this start of its file's name.
_PREFIX = "<ipython-input-"
_CELL = re.compile(rf"{_PREFIX}(\d+)-cell>")
# The modules that the student writes, in order: from each full path to the assignment's own.
module_paths: dict[str, str] = {}


def cell_filename(ordinal: int) -> str:
    return f"{_PREFIX}{ordinal}-cell>"


def is_students(filename: str, folder: str) -> bool:
    return filename.startswith((_PREFIX, "<timed exec>", folder + os.sep))


def places(error: BaseException) -> list[tuple[int, int]]:
    """The cells and lines that an exception passed through, outermost first.

    The student's modules have negative numbers, as in `Verdict.place`.
    """
    steps = [
        (frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    if isinstance(error, SyntaxError):
        steps.append((str(error.filename), error.lineno or 0))
    numbers = {file: -1 - index for index, file in enumerate(module_paths)}
    numbers |= {name: int(cell[1]) for name, _ in steps if (cell := _CELL.fullmatch(name))}
    return [(numbers[name], line or 0) for name, line in steps if name in numbers]


def with_module_place(message: str, error: BaseException) -> str:
    """The message, with the file and line if the error arose in one of the student's modules."""
    number, line = next(reversed(places(error)), (0, 0))
    if number >= 0:
        return message
    first, newline, rest = message.partition("\n")
    return f"{first} ({[*module_paths.values()][-1 - number]}, line {line}){newline}{rest}".lstrip()


def describe(error: BaseException) -> str:
    try:
        text = error.msg if isinstance(error, SyntaxError) and error.msg else str(error)
        return valid_text(text, 2000)
    except Exception:
        return ""
