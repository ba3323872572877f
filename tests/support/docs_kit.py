"""Reads the examples out of the manual's pages."""

import re
from pathlib import Path

from source_kit import cell

DOCS = Path(__file__).parents[2] / "docs"
_CELL_KINDS = {"yaml": "raw", "python": "code", "markdown": "markdown"}


def sections(page):
    """The page's text by heading. What comes before the first heading is under ""."""
    parts = ["", *re.split(r"(?m)^## (.*)\n", (DOCS / page).read_text(encoding="utf-8"))]
    return dict(zip(parts[::2], parts[1::2], strict=True))


def blocks(text, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)


def as_cells(text):
    """A notebook's cell for each of the text's blocks."""
    found = re.findall(r"(?ms)^```(\w+)\n(.*?)^```", text)
    return [cell(_CELL_KINDS[language], source) for language, source in found]
