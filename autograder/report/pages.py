"""Writes the pages. Each is one file that runs no script and fetches nothing."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from autograder.gradebook import Gradebook, write_atomically
from autograder.report import text
from autograder.report.feedback import sections_of, tone_of, verdict_of
from autograder.report.summary import losses_of, summarise
from autograder.result import Result

if TYPE_CHECKING:
    from jinja2 import Environment


def write_feedback_page(gradebook: Gradebook, student: str, result: Result | None = None) -> Path:
    """Write one student's page. Passing the stored `result` saves reading it again."""
    with gradebook.locked():
        standing = gradebook.standing(student)
        result = result or gradebook.result(student)
        return _write(
            gradebook.page_path(student),
            "feedback",
            assignment=gradebook.assignment,
            standing=standing,
            notes=result.notes,
            cells=result.cells,
            sections=sections_of(standing, result),
        )


def write_class_report(gradebook: Gradebook) -> Path:
    pages = gradebook.page_path("").parent.relative_to(gradebook.folder).as_posix()
    with gradebook.locked():
        return _write(
            gradebook.report_path,
            "class",
            assignment=gradebook.assignment,
            summary=summarise(gradebook),
            page_of=cache(lambda student: f"{pages}/{quote(student, safe='')}.html"),
        )


def write_missing_pages(gradebook: Gradebook) -> None:
    """Write the pages that a change has removed, or that a stopped run never came to."""
    for student in gradebook.students_without_page():
        write_feedback_page(gradebook, student)
    if not gradebook.report_path.exists():
        write_class_report(gradebook)


def content_policy(*allowed: str) -> str:
    """A Content-Security-Policy that permits embedded images, `allowed`, and nothing else."""
    strict = ("default-src 'none'", "img-src data:", "base-uri 'none'", "form-action 'none'")
    return "; ".join((*strict, *allowed))


@cache
def templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    from autograder.report.cells import output_html, source_html

    environment = Environment(
        loader=PackageLoader("autograder.report"),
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
        source_html=source_html,
        output_html=output_html,
        losses=losses_of,
        tone=tone_of,
        verdict=verdict_of,
    )
    return environment


@cache
def _style(page: str) -> tuple[str, str]:
    """A page's style sheet, and the policy under which no other applies."""
    folder = files("autograder.report") / "templates"
    css = "".join((folder / f"{name}.css").read_text("utf-8") for name in ("base", page))
    fingerprint = base64.b64encode(hashlib.sha256(css.encode()).digest()).decode()
    return css, content_policy(f"style-src 'sha256-{fingerprint}'")


def _write(path: Path, page: str, **context: object) -> Path:
    css, policy = _style(page)
    template = templates().get_template(f"{page}.html")
    write_atomically(path, template.render(css=css, policy=policy, **context))
    return path
