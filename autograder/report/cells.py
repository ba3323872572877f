"""Renders a cell's text and outputs as safe HTML."""

import base64
import html
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from markupsafe import Markup

from autograder.doctests import plain_reprs
from autograder.model.cell import Cell
from autograder.model.result import CellError, CellRun, Output
from autograder.report.highlight import highlight
from autograder.report.sanitise import TOO_LARGE, sanitise
from autograder.report.text import as_printed

# Processor time for one notebook, hundreds of times the usual. After that its Markdown is shown
# as typed and its tables are left out, so that it can't hold up the class.
FORMATTING_SECONDS = 2.0
IMAGE_TYPES = {"png": "image/png", "jpeg": "image/jpeg", "svg": "image/svg+xml"}


@dataclass(frozen=True)
class ShownCell:
    """A cell and its outputs, rendered for a page."""

    # Its position in `Result.cells`, which is also its anchor on the page.
    index: int
    cell: Cell
    # The source, then each output.
    blocks: list[Markup]
    error: CellError | None
    # The earlier cell whose error led to this one's, and its index.
    cause: tuple[int, Cell] | None


def is_given_text(cell: Cell) -> bool:
    return cell.role == "given" and cell.kind == "markdown"


def shown_cells(runs: Sequence[CellRun]) -> Iterator[ShownCell]:
    """Render the code and the student's own text. The handout's text is left to the caller."""
    deadline = time.thread_time() + FORMATTING_SECONDS
    for index, run in enumerate(runs):
        cell = run.cell
        if cell.role == "check" or is_given_text(cell) or not cell.source.strip():
            continue
        cause = None if run.caused_by is None else (run.caused_by, runs[run.caused_by].cell)
        yield ShownCell(index, cell, list(_blocks(run, deadline)), run.error, cause)


def _blocks(run: CellRun, deadline: float) -> Iterator[Markup]:
    if run.cell.kind == "markdown" and time.thread_time() > deadline:
        yield output_html(Output("text", run.cell.source))
    else:
        yield source_html(
            run.cell,
            run.error.line if run.error and run.caused_by is None and not run.error.inside else 0,
        )
    render = _shared_output if run.cell.role == "given" else output_html
    for output in run.outputs:
        too_late = output.kind in ("html", "markdown") and time.thread_time() > deadline
        yield TOO_LARGE if too_late else render(output)


def source_html(cell: Cell, error_line: int = 0) -> Markup:
    if cell.kind == "code":
        return highlight(cell.source, error_line, cell.first_line)
    render = _shared_prose if cell.role == "given" else _prose
    return render(cell.source, cell.attachments)


def output_html(output: Output) -> Markup:
    if output.kind == "text":
        return Markup('<pre class="printed">{}</pre>').format(_plain(output.data))
    if output.kind == "html":
        return Markup('<div class="prose">{}</div>').format(sanitise(output.data))
    if output.kind == "markdown":
        return _prose(output.data)
    data = output.data
    if output.kind == "svg" and "<" in data:
        data = base64.b64encode(data.encode(errors="replace")).decode()
    image = Markup('<img class="plot" alt="A plot" src="data:{};base64,{}">')
    return image.format(IMAGE_TYPES[output.kind], data)


def message_html(message: str) -> Markup:
    """Render one of our messages, which may quote a student, with `names` set as code."""
    return with_code(_plain(message))


def with_code(text: str) -> Markup:
    """Plain text as HTML, with whatever is in backticks set as code."""
    return Markup(re.sub(r"(`{1,3})([^`]+)\1", r"<code>\2</code>", html.escape(text)))


def _plain(text: str) -> str:
    text = as_printed(text)
    return plain_reprs(text) if "np." in text else text


def _prose(source: str, attachments: tuple[tuple[str, str], ...] = ()) -> Markup:
    from autograder.report.markdown import render_markdown

    return Markup('<div class="prose">{}</div>').format(render_markdown(source, attachments))


# The whole class has the same given cells, and mostly the same output from them.
_shared_output = lru_cache(maxsize=16)(output_html)
_shared_prose = lru_cache(maxsize=512)(_prose)
