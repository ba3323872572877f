"""The regions that nbgrader marks in a cell, as with `### BEGIN HIDDEN TESTS`."""

from collections.abc import Callable
from functools import lru_cache

HIDDEN = "HIDDEN TESTS"


def has_region(text: str, name: str) -> bool:
    return f"BEGIN {name}" in text


def regions_of(text: str, name: str) -> list[tuple[bool, list[str]]]:
    """The text as runs of lines, each inside or outside a region. The marker lines are gone."""
    runs: list[tuple[bool, list[str]]] = [(False, [])]
    for line in text.split("\n"):
        begins, ends = f"BEGIN {name}" in line, f"END {name}" in line
        if not (begins or ends):
            runs[-1][1].append(line)
        elif begins != runs[-1][0]:
            runs.append((begins, []))
        else:
            raise ValueError(f"`{line.strip()}` has no partner. Pair each BEGIN with an END.")
    if runs[-1][0]:
        raise ValueError(f"BEGIN {name} has no END {name}. Add one.")
    return runs


def replace_regions(text: str, name: str, replacement: Callable[[list[str]], list[str]]) -> str:
    runs = regions_of(text, name)
    return "\n".join(line for inside, run in runs for line in (replacement(run) if inside else run))


def visible_part(source: str) -> str:
    """A test cell without its hidden regions."""
    return replace_regions(source, HIDDEN, lambda _: [])


@lru_cache(maxsize=1024)
def hidden_lines(source: str) -> frozenset[int]:
    """The numbers, from 1, of a test cell's lines that lie in hidden regions."""
    numbers, start = set[int](), 1
    for inside, run in regions_of(source, HIDDEN):
        numbers.update(range(start, start + len(run)) if inside else ())
        start += len(run) + 1
    return frozenset(numbers)
