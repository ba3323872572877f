"""Reads the examples out of the manual's pages."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def sections(page):
    """The page's text by heading. What comes before the first heading is under ""."""
    parts = ["", *re.split(r"(?m)^## (.*)\n", (DOCS / page).read_text(encoding="utf-8"))]
    return dict(zip(parts[::2], parts[1::2], strict=True))


def blocks(text, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)
