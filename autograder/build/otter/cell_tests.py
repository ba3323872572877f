"""Reads a test whose config says `nbgrader: true`. It is a notebook cell, and not Otter's."""

import ast
import re

from autograder.build.lint.markers import settings_of_test
from autograder.source.regions import HIDDEN, replace_regions, visible_part
from autograder.source.text import bare_lines

_END_OF_CONFIG = re.compile(r"(?i)#\s*END\s*TEST\s*CONFIG.*\n?")


def code_of_test_cell(text: str) -> str | None:
    """The cell's code as plain Python, with its hidden regions marked; None for another test."""
    settings = settings_of_test(text)
    if not settings.get("nbgrader"):
        return None
    code = _END_OF_CONFIG.split(text, maxsplit=1)[1]
    if _has_magics(code):
        code = _as_python(code)
    if settings.get("hidden"):
        code = f"# BEGIN {HIDDEN}\n{replace_regions(code, HIDDEN, list)}\n# END {HIDDEN}"
    return code


def for_otter(text: str) -> str:
    """The test as Otter gets it. Of a test cell, it needs to know only if students see any."""
    if (code := code_of_test_cell(text)) is None:
        return text
    config = text[: next(_END_OF_CONFIG.finditer(text)).start()].rpartition("\n")[0]
    hidden = not bare_lines(visible_part(code))
    return f'{config}\nhidden: {hidden}\n""" # END TEST CONFIG\ndef test(): ...'


def _has_magics(code: str) -> bool:
    try:
        ast.parse(code)
    except SyntaxError:
        return True
    return False


def _as_python(code: str) -> str:
    from autograder.source.magics import as_python  # IPython is slow to import.

    # These would take the rest of the cell as a string, hidden regions included.
    code = re.sub(r"\A\s*%%(time|timeit|capture|prun)\b.*", "", code)
    if code.lstrip().startswith("%%") and visible_part(code) != code:
        raise ValueError("a test with hidden lines can't start with this magic. Remove it")
    ast.parse(python := as_python(code))
    return python
