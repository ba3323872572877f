"""A cell's text and outputs as safe HTML."""

import base64
from functools import lru_cache

from markupsafe import Markup

from autograder.notebook import Cell
from autograder.report.highlight import highlight
from autograder.report.sanitise import sanitise
from autograder.report.text import as_printed
from autograder.result import Output

# Longer text is shown as it was typed, since formatting it would hold up the class.
MAX_MARKDOWN = 50_000
IMAGE_TYPES = {"png": "image/png", "jpeg": "image/jpeg", "svg": "image/svg+xml"}


def source_html(cell: Cell, error_line: int = 0) -> Markup:
    if cell.kind == "code":
        return highlight(cell.source, error_line)
    render = _shared_prose if cell.role == "given" else _prose
    return render(cell.source, cell.attachments)


def output_html(output: Output) -> Markup:
    if output.kind == "text":
        return Markup('<pre class="printed">{}</pre>').format(as_printed(output.data))
    if output.kind == "html":
        return Markup('<div class="prose">{}</div>').format(sanitise(output.data))
    if output.kind == "markdown":
        return _prose(output.data)
    data = output.data
    if output.kind == "svg" and "<" in data:
        data = base64.b64encode(data.encode(errors="replace")).decode()
    image = Markup('<img class="plot" alt="A plot" src="data:{};base64,{}">')
    return image.format(IMAGE_TYPES[output.kind], data)


def _prose(source: str, attachments: tuple[tuple[str, str], ...] = ()) -> Markup:
    from autograder.report.markdown import render_markdown

    if len(source) > MAX_MARKDOWN:
        return Markup('<pre class="printed">{}</pre>').format(as_printed(source, 4 * MAX_MARKDOWN))
    return Markup('<div class="prose">{}</div>').format(render_markdown(source, attachments))


_shared_prose = lru_cache(maxsize=512)(_prose)
