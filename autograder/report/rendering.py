"""Loads templates, and sets the policy that stops a page running or fetching student content."""

import base64
import hashlib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from autograder.model.result import STOPS
from autograder.report import text
from autograder.report.blanks import is_of_a_blank
from autograder.report.mistakes import named_mistakes
from autograder.report.summary import lost_questions
from autograder.report.verdicts import tone_of, verdict_of

if TYPE_CHECKING:
    from jinja2 import Environment

REPORT = "autograder.report"


@dataclass(frozen=True)
class PageAssets:
    """What `page.html` embeds: our style and script, and a policy that permits only those."""

    css: str
    script: str
    policy: str


@cache
def page_assets(
    style: str, script: str | tuple[str, ...] = (), package: str = REPORT
) -> PageAssets:
    """Load the files `style` and `script` from `package`'s templates, and make their policy."""
    css = _read(REPORT, "base.css") + _read(package, style)
    scripts = [script] if isinstance(script, str) else script
    code = "".join(_read(package, name) for name in scripts if name)
    rules = ["default-src 'none'", "img-src data:", "base-uri 'none'", "form-action 'none'"]
    rules.append(f"style-src {_fingerprint(css)}")
    if code:
        rules += [f"script-src {_fingerprint(code)}", "connect-src 'self'"]
    return PageAssets(css, code, "; ".join(rules))


@cache
def templates(package: str = REPORT) -> "Environment":
    """The templates of `package`, which may build on the report's."""
    from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

    from autograder.report.cells import message_html, source_html, with_code

    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(REPORT)]),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        points=text.points,
        percent=text.percent,
        signed=text.signed,
        counted=text.counted,
        printable=text.printable,
        one_line=text.one_line,
        as_printed=text.as_printed,
        message=message_html,
        with_code=with_code,
        source_html=source_html,
        lost_questions=lost_questions,
        named_mistakes=named_mistakes,
        tone=tone_of,
        verdict=verdict_of,
    )
    environment.tests["of_a_blank"] = is_of_a_blank
    environment.tests["a_stop"] = lambda error: error.kind in STOPS
    return environment


def _read(package: str, name: str) -> str:
    return (files(package) / "templates" / name).read_text("utf-8")


def _fingerprint(content: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}'"
