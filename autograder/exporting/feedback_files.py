"""Makes a feedback page into a file of another kind, for an LMS that dictates the file's name."""

import html
import io
import json
import re
import textwrap
import warnings
import zipfile
from collections.abc import Callable

import nh3

from autograder.model.cell import PYTHON_KERNEL

PDF_COLUMNS, PDF_LINES = 110, 72
OPEN_XML = "http://schemas.openxmlformats.org"


def in_format(page: str, suffix: str) -> bytes | None:
    """The page as a file that opens under a name with this suffix; None if we can't make one."""
    convert = FORMATS.get(suffix)
    return convert(page) if convert else None


def _content(page: str) -> str:
    """What the page shows, without the drawings that need its style sheet."""
    main = page[page.index("<main") : page.rindex("</main>")].partition(">")[2]
    return re.sub(r'(?s)<svg[^>]*aria-hidden="true".*?</svg>', "", main)


def _lines(page: str) -> list[str]:
    spaced = re.sub(r"</(?:t[dh]|h2)>\n?|(?<=</span>)\n(?=<strong)", "  ", _content(page))
    spaced = re.sub(r"<section|(?<!\n)<(?:p|pre|div|tr|li)\b", r"\n\g<0>", spaced)
    text = html.unescape(nh3.clean(spaced, tags=set()))
    text = re.sub(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]", "", text).expandtabs()
    return re.sub(r"\n{3,}", "\n\n", re.sub(r" +\n", "\n", text)).strip().split("\n")


def _text(page: str, start: str = "") -> bytes:
    return "".join(f"{start}{line}".rstrip() + "\n" for line in _lines(page)).encode()


def _notebook(page: str) -> bytes:
    content = re.sub(
        r'(?s)<p class="said">.*?</p>', lambda said: said[0].replace("\n", "<br>"), _content(page)
    )
    content = content.replace("</strong>\n<strong>", "</strong><br><strong>")
    # Markdown leaves HTML alone until a blank line, and Jupyter takes dollar signs for maths.
    source = "<div>" + content.replace("\n", "&#10;").replace("$", "&#36;") + "</div>"
    cell = {"cell_type": "markdown", "id": "feedback", "metadata": {}, "source": source}
    # Without a kernel's name, Jupyter asks for one before it shows anything.
    metadata = {"kernelspec": PYTHON_KERNEL}
    notebook = {"cells": [cell], "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, indent=1).encode()


def _zipped(files: dict[str, str]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def _pdf(page: str) -> bytes:
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    lines = [part for line in _lines(page) for part in textwrap.wrap(line, PDF_COLUMNS) or [""]]
    saved = io.BytesIO()
    # The font lacks some scripts, and matplotlib would warn of each letter.
    with warnings.catch_warnings(action="ignore"), PdfPages(saved) as pdf:
        for start in range(0, len(lines), PDF_LINES):
            sheet = Figure(figsize=(8.27, 11))
            text = "\n".join(lines[start : start + PDF_LINES])
            sheet.text(0.07, 0.95, text, va="top", family="monospace", size=7.5, parse_math=False)
            pdf.savefig(sheet)
    return saved.getvalue()


def _word(page: str) -> bytes:
    body = "".join(
        f'<w:p><w:r><w:t xml:space="preserve">{html.escape(line)}</w:t></w:r></w:p>'
        for line in _lines(page)
    )
    kind = "application/vnd.openxmlformats"
    return _zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="{OPEN_XML}/package/2006/content-types">'
            f'<Default Extension="rels" ContentType="{kind}-package.relationships+xml"/>'
            '<Override PartName="/word/document.xml" '
            f'ContentType="{kind}-officedocument.wordprocessingml.document.main+xml"/></Types>',
            "_rels/.rels": f'<Relationships xmlns="{OPEN_XML}/package/2006/relationships">'
            '<Relationship Id="rId1" Target="word/document.xml" '
            f'Type="{OPEN_XML}/officeDocument/2006/relationships/officeDocument"/></Relationships>',
            "word/document.xml": f'<w:document xmlns:w="{OPEN_XML}/wordprocessingml/2006/main">'
            f"<w:body>{body}</w:body></w:document>",
        }
    )


FORMATS: dict[str, Callable[[str], bytes]] = {
    **dict.fromkeys((".html", ".htm"), str.encode),
    **dict.fromkeys((".ipynb", ".json"), _notebook),
    **dict.fromkeys(("", ".txt", ".md", ".rmd", ".qmd"), _text),
    **dict.fromkeys((".py", ".r"), lambda page: _text(page, "# ")),
    ".zip": lambda page: _zipped({"feedback.html": page}),
    ".pdf": _pdf,
    ".docx": _word,
}
