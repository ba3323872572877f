"""Cleans all untrusted HTML before it reaches a page. What is not listed here is dropped."""

import re

import nh3
from markupsafe import Markup

from autograder.report.text import printable

# Parsing deeply nested tags takes quadratic time. A 60 by 20 data frame has under 3,000.
MAX_TAGS = 12_000
# A parser reopens each of these that was left open, in every later block.
_REOPENED = re.compile(
    r"<(a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)\b", re.IGNORECASE
)
MAX_REOPENINGS = 1_000_000
TOO_LARGE = Markup("<p><em>Too large to show here.</em></p>")

# A browser runs no script and fetches nothing for an SVG that it shows as an image.
_EMBEDDED_IMAGE = re.compile(r"data:image/(png|jpeg|gif|webp|svg\+xml);base64,[A-Za-z0-9+/=\s]*")
_HTML = """b blockquote br caption code dd del details div dl dt em h1 h2 h3 h4 h5 h6 hr i img ins
    kbd li ol p pre s small span strong sub summary sup table tbody td tfoot th thead tr u ul"""
HTML_TAGS = _HTML.split()
_MATHML = """math mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub msubsup
    msup mtable mtd mtext mtr munder munderover"""
_LAYOUT_OF_MATHS = """accent display displaystyle fence form largeop linethickness mathvariant
    movablelimits scriptlevel stretchy"""


def _embedded_only(tag: str, attribute: str, value: str) -> str | None:
    return None if attribute == "src" and not _EMBEDDED_IMAGE.fullmatch(value) else value


_CLEANER = nh3.Cleaner(
    tags={*HTML_TAGS, *_MATHML.split()},
    clean_content_tags={"script", "style", "svg", "template", "iframe", "noscript", "title"},
    attributes={
        "*": set(_LAYOUT_OF_MATHS.split()),
        "img": {"src", "alt"},
        "mspace": {"width"},
        "ol": {"start"},
        "td": {"colspan", "rowspan"},
        "th": {"colspan", "rowspan"},
    },
    attribute_filter=_embedded_only,
    url_schemes={"data"},
)


def sanitise(markup: str) -> Markup:
    """Keep text, tables, maths and embedded images; drop scripts, styles, links, forms and ids.

    Classes are dropped too. Markup that would be slow to parse gives `TOO_LARGE`.
    """
    tags = markup.count("<")
    if tags > MAX_TAGS or tags * len(_REOPENED.findall(markup)) > MAX_REOPENINGS:
        return TOO_LARGE
    return Markup(_CLEANER.clean(printable(markup)))
