"""Renders Markdown as safe HTML. LaTeX becomes MathML, which browsers show without a script."""

import html
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from autograder.report.sanitise import HTML_TAGS, TOO_LARGE, sanitise
from autograder.report.text import as_printed

# In characters. Longer text is shown as typed, since formatting it could hold up the class.
MAX_FORMATTED = 20_000
MAX_FORMULA = 2_000
MAX_SHOWN = 200_000
# Colab keeps a pasted image in the text itself.
_PASTED_IMAGE = re.compile(r"data:image/[a-z+]+;base64,[A-Za-z0-9+/=]+")
_MACRO_DEFINITION = re.compile(r"\\(def|(re)?new(command|environment)|DeclareMathOperator)")
# A "<" that begins neither a comment nor a well-formed tag for formatting.
_NOT_A_TAG = re.compile(
    rf"<(?!!--|/?({'|'.join(HTML_TAGS)}|a|center|font|style)(\s*/?>|\s+[\w-]+\s*=))", re.IGNORECASE
)
_ATTACHMENT = re.compile(r"attachment:([^\s)\"'>]+)")


@lru_cache(maxsize=512)
def _formula(latex: str, display: str) -> str:
    from latex2mathml.converter import convert

    as_typed = f"<code>{html.escape(latex)}</code>"
    # Macros can expand without end.
    if len(latex) > MAX_FORMULA or _MACRO_DEFINITION.search(latex):
        return as_typed
    try:
        return convert(latex.replace("{aligned}", "{align*}"), display=display)
    except Exception:  # Its errors share no base class, and any text can stand between two $.
        return as_typed


def _maths(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    token = tokens[index]
    return _formula(token.content, "inline" if token.type == "math_inline" else "block")


def _link_as_text(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """Close a link and add its address as text, since the sanitiser drops links."""
    opening = next(tokens[i] for i in range(index, -1, -1) if tokens[i].type == "link_open")
    address = str(opening.attrs["href"])
    if opening.markup == "autolink" or not address.startswith("http"):
        return "</a>"
    return f"</a> <small>({html.escape(address)})</small>"


def _html(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """Escape each "<" that starts no tag, or the sanitiser would drop "<NA>" or "a<b and b>c"."""
    return _NOT_A_TAG.sub("&lt;", tokens[index].content)


def _parser() -> MarkdownIt:
    # A reference, which would be copied to each of its uses, stays as typed.
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("reference")
    parser.use(dollarmath_plugin, allow_labels=False, double_inline=True)
    parser.use(amsmath_plugin)
    for rule in ("math_inline", "math_inline_double", "math_block", "amsmath"):
        parser.add_render_rule(rule, _maths)
    for rule in ("html_inline", "html_block"):
        parser.add_render_rule(rule, _html)
    parser.add_render_rule("link_close", _link_as_text)
    return parser


_PARSER = _parser()


def render_markdown(source: str, attachments: tuple[tuple[str, str], ...] = ()) -> Markup:
    images = dict(attachments)

    def set_aside(image: re.Match[str]) -> str:
        name = f"pasted/{len(images)}"
        images[name] = image[0]
        return f"attachment:{name}"

    def put_back(mention: re.Match[str]) -> str:
        # Once only: a thousand mentions must not make a thousand copies.
        return html.escape(images.pop(unquote(mention[1]), mention[0]))

    text = _PASTED_IMAGE.sub(set_aside, source)
    if len(text) <= MAX_FORMATTED:
        formatted = sanitise(_ATTACHMENT.sub(put_back, _PARSER.render(text)))
        if formatted is not TOO_LARGE:
            return formatted
    return Markup('<p class="said">{}</p>').format(as_printed(text, MAX_SHOWN))
