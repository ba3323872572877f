"""Formats numbers and students' text for every page and the terminal."""

import re

from autograder.model.points import format_points

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# Control characters but tab and newline, overrides of the writing direction, and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def points(value: float | None, decimals: int = 3) -> str:
    """A score without trailing zeros; a dash when there is none."""
    return format_points(value, decimals) or "-"


def percent(share: float | None) -> str:
    """Format a share as a percentage, never rounding to 0% or 100%."""
    if share is None:
        return "-"
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"


def signed(value: float) -> str:
    return f"+{points(value)}" if value > 0 else points(value)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def printable(text: str) -> str:
    """`text` without anything that a terminal would obey, or that would reorder its neighbours."""
    return _UNPRINTABLE.sub("", _COLOUR_CODE.sub("", text))


def one_line(text: str, width: int = 200) -> str:
    line = " ".join(printable(text).split())
    return line if len(line) <= width else line[: width - 3] + "..."


def abridged(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[{len(text) - limit:,} characters left out]\n{text[-half:]}"


def as_printed(text: str, limit: int = 20_000) -> str:
    """Output as a notebook shows it: a progress bar's last state, and both ends of long text."""
    text = abridged(text, limit)
    if "\r" in text:
        text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    return printable(text).rstrip()
