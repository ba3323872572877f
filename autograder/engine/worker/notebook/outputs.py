"""Collects what a cell prints and displays, within the output limit."""

import base64
import io
from collections.abc import Mapping
from typing import Any, Literal

from autograder.model.result import Output

# Richest first.
KINDS: dict[str, Literal["png", "jpeg", "svg", "html", "markdown", "text"]] = {
    "image/png": "png",
    "image/jpeg": "jpeg",
    "image/svg+xml": "svg",
    "text/html": "html",
    "text/markdown": "markdown",
    "text/plain": "text",
}
TEXT_PER_CELL = 50_000
_ITEMS_PER_CELL = 200


def valid_text(text: str, limit: int = TEXT_PER_CELL) -> str:
    """The text, cut to `limit` and without the lone surrogates that no encoder accepts."""
    return text[:limit].encode(errors="replace").decode()


class Outputs:
    def __init__(self) -> None:
        self.room = 0
        self._items: list[Output] = []
        self._printed: list[str] = []
        self._text_room = TEXT_PER_CELL
        self._cut = False

    def print(self, text: str) -> None:
        room = min(self._text_room, self.room)
        if len(text) > room:
            self._cut, text = True, text[:room]
        if text:
            self._printed.append(text)
            self._text_room -= len(text)
            self.room -= len(text)

    def display(self, bundle: Mapping[str, Any]) -> None:
        mime = next((each for each in KINDS if isinstance(bundle.get(each), str | bytes)), None)
        if mime is None:
            return
        data = bundle[mime]
        text = base64.b64encode(data).decode() if isinstance(data, bytes) else data
        if KINDS[mime] == "text":
            self.print(f"{text}\n")
        elif len(text) > self.room or len(self._items) > _ITEMS_PER_CELL:
            self._cut = True
        else:
            self._close_text()
            self._items.append(Output(KINDS[mime], valid_text(text, len(text))))
            self.room -= len(text)

    def take(self) -> tuple[tuple[Output, ...], bool]:
        """The cell's outputs, and whether some were dropped."""
        self._close_text()
        taken = tuple(self._items), self._cut
        self._items, self._text_room, self._cut = [], TEXT_PER_CELL, False
        return taken

    def _close_text(self) -> None:
        if self._printed:
            self._items.append(Output("text", valid_text("".join(self._printed))))
            self._printed = []


class _Bytes(io.BufferedIOBase):
    def __init__(self, outputs: Outputs) -> None:
        self._outputs = outputs

    def write(self, data: Any) -> int:
        self._outputs.print(str(data, "utf-8", "replace"))
        return len(data)

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        pass


class Stream(io.TextIOBase):
    """Standard output that can't be closed, as logging handlers hold on to it across cells."""

    encoding = "utf-8"

    def __init__(self, outputs: Outputs, descriptor: int) -> None:
        self._outputs = outputs
        self._descriptor = descriptor
        self.buffer = _Bytes(outputs)

    def write(self, text: str) -> int:
        if not isinstance(text, str):  # Libraries try bytes to learn which kind of stream this is.
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        self._outputs.print(text)
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def close(self) -> None:
        pass

    def reconfigure(self, **_: object) -> None:
        pass
