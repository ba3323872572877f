"""Takes out what a build adds to a handout for students, so that every version grades alike."""

import re

from autograder.intake.matching.otter_calls import only_otter
from autograder.model.cell import Cell
from autograder.source.text import code_lines

_OUR_IMPORT = re.compile(r"^from autograder_handout import otter\b", re.MULTILINE)
# Colab's way to our module, and the helpers in the first cell of version 0.1's handouts.
_SET_UP = re.compile(
    r"""^(?: !unzip\ -nq\ "handout\*\.zip".*
           | get_ipython\(\)\.system\('unzip\ -nq\ "handout\*\.zip".*
           | \#\ Initialize\ Otter$
           | def\ (?:_this_notebook|_unpack_handout)\(.*(?:\n+[ \t].*)+
           | otter\.Notebook\._notebook\ =\ property\(_this_notebook.*
           | _unpack_handout\(\)$
        )""",
    re.VERBOSE | re.MULTILINE,
)
_POINTS = re.compile(r"^_Points:_ [\d.]+ *$|  # Points: [\d.]+$", re.MULTILINE)


def without_additions(cell: Cell) -> str:
    """The cell's text with plain Otter and without points. Students' lines keep their numbers."""
    source = cell.source
    if cell.kind == "code" and ("handout" in source or "otter" in source or "_this_" in source):
        source = _OUR_IMPORT.sub("import otter", source)
        source, removed = _SET_UP.subn(lambda found: "\n" * found[0].count("\n"), source)
        if removed and only_otter(source):
            source = "\n".join(code_lines(source))
    if "Points:" in source and (cell.kind != "code" or source.startswith("grader.check(")):
        source = _POINTS.sub("", source)
    return source
