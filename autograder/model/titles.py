"""What the handout calls each question."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache

from autograder.model.assignment import Assignment
from autograder.model.cell import Cell

LONGEST_TITLE = 100
POINTS = re.compile(r"\d+(?:\.\d+)? ?(?:points?|pts?|marks?)\b", re.IGNORECASE)
_NOT_TEXT = re.compile(r"```.*?```|<!--.*?-->", re.DOTALL)
_HEADING = re.compile(
    r"^ {0,3}(?:#{1,6} +(?P<hashes>.+)|\*\*(?P<bold>.+?)\*\*|<h\d[^>]*>(?P<tag>.+?)</h\d>)", re.M
)
_NUMBERED = re.compile(r"(?:question|problem|exercise|task|q) ?\d|\d+[a-z]?[.):]", re.IGNORECASE)
_DECORATION = re.compile(rf"[*`$]|</?\w[^>]*>|[(\[]{POINTS.pattern}[)\]]|#+$", re.IGNORECASE)


def question_titles(assignment: Assignment) -> dict[str, str]:
    """Each question's heading as plain text, by its name. Without a heading, that is its title."""
    return _titles(assignment.handout, tuple(question.name for question in assignment.questions))


def short_titles(titles: Mapping[str, str]) -> dict[str, str]:
    """Each title up to its colon, as in "Question 6", if that still tells them all apart."""
    short = {name: title.partition(": ")[0] for name, title in titles.items()}
    return short if len(set(short.values())) == len(short) else dict(titles)


@lru_cache(maxsize=8)
def _titles(cells: tuple[Cell, ...], names: tuple[str, ...]) -> dict[str, str]:
    titles = {name: _title(name, cells) or name for name in names}
    counts = Counter(titles.values())
    return {name: f"{t} ({name})" if counts[t] > 1 else t for name, t in titles.items()}


def _title(name: str, cells: tuple[Cell, ...]) -> str:
    own = [at for at, cell in enumerate(cells) if cell.question == name]
    inside = [heading for at in own for heading in _headings(cells[at])]
    # Many sources keep a question's heading in the cell above its block.
    before = cells[max(own[0] - 1, 0) : own[0]] if own else ()
    above = [h for cell in before if not cell.question for h in _headings(cell)][-1:]
    title = next(filter(_NUMBERED.match, [*inside, *above]), inside[0] if inside else "")
    return title if len(title) <= LONGEST_TITLE else f"{title[: LONGEST_TITLE - 3]}..."


def _headings(cell: Cell) -> Iterator[str]:
    """The cell's headings, and the bold words that open a line if they number a question."""
    if (cell.kind, cell.role) == ("markdown", "given"):
        for found in _HEADING.finditer(_NOT_TEXT.sub("", cell.source)):
            text = " ".join(_DECORATION.sub("", found[found.lastindex or 0]).split()).rstrip(".: ")
            if text and (not found["bold"] or _NUMBERED.match(found["bold"])):
                yield text
