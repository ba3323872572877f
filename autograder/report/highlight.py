"""Highlights Python source as HTML.

It makes one pass with one pattern, since Pygments would take several times as long as a whole page.
"""

import html
import keyword
import re
from functools import lru_cache

from markupsafe import Markup

from autograder.report.text import abridged, printable

MAX_SHOWN = 100_000
# Every string ends at the end of its line or cell at the latest, so broken code is no slower.
_TOKEN = re.compile(
    rf"""
      (?P<remark>\#.*)
    | (?P<string>(?P<long>'''|\"\"\")(?s:\\.|.)*?(?:(?P=long)|\Z)
        | (?P<short>['"])(?:\\.|.)*?(?:(?P=short)|$))
    | \b(?: (?P<keyword>(?:{"|".join(keyword.kwlist)})\b)
          | (?P<number>\d[\w.]*)
          | (?P<call>\w++(?=\()) )
    """,
    re.VERBOSE | re.MULTILINE,
)


def _coloured(token: re.Match[str]) -> str:
    # A span per line, so that the result can be cut into lines.
    opening = f'<span class="{token.lastgroup}">'
    return opening + token[0].replace("\n", "</span>\n" + opening) + "</span>"


@lru_cache(maxsize=256)
def highlight(source: str, error_line: int = 0, first_line: int = 1) -> Markup:
    """`source` as a block with numbered lines, `error_line` marked."""
    escaped = html.escape(printable(abridged(source, MAX_SHOWN)).rstrip(), quote=False)
    lines = "".join(
        f'<span class="line{" faulty" if number == error_line else ""}">{line}\n</span>'
        for number, line in enumerate(_TOKEN.sub(_coloured, escaped).split("\n"), 1)
    )
    # A page allows no style attribute, so empty elements advance the line counter.
    hundreds, ones = divmod(first_line - 1, 100)
    skipped = '<i class="hundred"></i>' * hundreds + "<i></i>" * ones
    return Markup(f'<pre class="code">{skipped}{lines}</pre>')
