"""Reads the outputs that were saved in a notebook, and the values in them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

import msgspec

from autograder.model.result import Result

# Numbers, addresses of objects, and home folders in warnings.
_VALUE = re.compile(r"0x[0-9a-fA-F]+|\d+(?:\.\d+)?|(?:Users|home)[/\\]+[\w.-]+")
# The start of an output is enough, and a training log must not outweigh the rest.
LINES_EACH, LONGEST_LINE, MOST_LINES = 20, 300, 400


class _Data(msgspec.Struct):
    plain: str | list[str] = msgspec.field(name="text/plain", default="")


class _Output(msgspec.Struct):
    text: str | list[str] = ""
    data: _Data = msgspec.field(default_factory=_Data)


class _Cell(msgspec.Struct):
    outputs: list[_Output] = []


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


def saved_lines(files: Mapping[str, bytes]) -> list[str]:
    """The distinct lines of saved text that hold a value, from every notebook among `files`."""
    lines = (
        line[:LONGEST_LINE]
        for _, content in sorted(files.items())
        for text in _saved_texts(content)
        for line in text.splitlines()[:LINES_EACH]
    )
    return list(dict.fromkeys(filter(_VALUE.search, lines)))[:MOST_LINES]


def values_in(text: str) -> list[str]:
    return _VALUE.findall(text)


def values_when_run(result: Result) -> set[str]:
    """The values in the outputs that the notebook gave when we ran it."""
    outputs = (output for run in result.cells for output in run.outputs)
    texts = (output.data for output in outputs if output.kind in ("text", "html", "markdown"))
    return {value for text in texts for value in values_in(text[: LINES_EACH * LONGEST_LINE])}


def _saved_texts(content: bytes) -> Iterator[str]:
    with suppress(ValueError, RecursionError):  # It is not a notebook.
        for cell in msgspec.json.decode(content, type=_Notebook).cells:
            yield from ("".join(output.text or output.data.plain) for output in cell.outputs)
