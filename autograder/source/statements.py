"""Cuts code into its top-level statements, even around syntax errors."""

import re
from collections.abc import Iterator
from itertools import chain

from autograder.source.parsing import LONGEST_PARSED, parse, parse_or_explain

# A line at the margin that may begin a statement.
STARTER = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")
UNFINISHED = ("was never closed", "unterminated triple-quoted", "unexpected EOF")
MAY_FINISH = re.compile(r"""[)\]}]|'{3}|"{3}|^(?:async|def|class) """)
# A bracket, or text in which brackets and line ends mean nothing.
TOKEN = re.compile(
    r"""[()\[\]{}] | \#.* | \\\n
      | "{3}(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{3} | "(?:[^"\\\n]++|\\[\s\S])*+"?
      | '{3}(?:[^'\\]++|\\[\s\S]|'(?!''))*+'{3} | '(?:[^'\\\n]++|\\[\s\S])*+'?""",
    re.VERBOSE,
)
TOKEN_OR_END = re.compile(rf"\n(?={STARTER.pattern})|{TOKEN.pattern}", re.VERBOSE)
# These bound the work that a file can cause.
REACH = 100
MANY_ERRORS = 20


def statements(source: str) -> list[str]:
    """A cell cut into top-level statements, each with the comments below it.

    Joined by newlines they give `source` again. A syntax error spoils only its own statement.
    A cell that is too long to parse is left whole.
    """
    return list(_parsed_statements(source))


def script_statements(source: str) -> Iterator[str]:
    """As `statements`, for code of any length. A caller who stops early spares the rest."""
    pieces = [source] if parse(source) else _pieces(source)
    return chain.from_iterable(map(_parsed_statements, pieces))


def _pieces(source: str) -> Iterator[str]:
    """Cut at each line at the margin that is outside brackets and strings, without parsing."""
    start = line = at = 0
    opened: list[int] = []
    unclosed: set[int] = set()
    while True:
        token = (TOKEN if opened else TOKEN_OR_END).search(source, at)
        if token is None:
            if not opened:
                break
            # Read on from the first bracket that is never closed, as if none of them were there.
            at, unclosed, opened = opened[0], set(opened), []
            continue
        first, at = source[token.start()], token.end()
        if first in "([{" and token.start() not in unclosed:
            opened.append(token.start())
        elif first in ")]}":
            del opened[-1:]
        elif first == "\n":
            if not source.startswith("@", line):
                yield source[start : token.start()]
                start = at
            line = at
    yield source[start:]


def _parsed_statements(source: str) -> Iterator[str]:
    if len(source) > LONGEST_PARSED or "\n" not in source:
        yield source
        return
    lines, start = source.split("\n"), 0
    for first in _first_lines(source, lines):
        # Python and IPython also end a line at a carriage return or a form feed.
        if start < first < len(lines):
            yield "\n".join(lines[start:first])
            start = first
    yield "\n".join(lines[start:])


def _first_lines(source: str, lines: list[str]) -> Iterator[int]:
    if (tree := parse(source)) is None:
        return _first_lines_despite_errors(lines)
    return (
        min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) - 1
        for node in tree.body
        if node.col_offset == 0
    )


def _first_lines_despite_errors(lines: list[str]) -> Iterator[int]:
    starts = [index for index, line in enumerate(lines) if STARTER.match(line)]
    starts.append(len(lines))
    at = errors = 0
    while at < len(starts) - 1:
        yield starts[at]
        end = _statement_end(lines, starts, at, REACH if errors < MANY_ERRORS else 1)
        errors += end is None
        # A stray indent or bracket below a valid line is no part of it.
        if end is None and starts[at] + 1 < starts[at + 1] and parse(lines[starts[at]]):
            yield starts[at] + 1
        at = end or at + 1


def _statement_end(lines: list[str], starts: list[int], at: int, reach: int) -> int | None:
    """The index in `starts` at which the statement at `at` ends; None if it doesn't parse.

    A bracket, string or decorator may continue over lines at the margin.
    """
    for end in range(at + 1, min(at + 1 + reach, len(starts))):
        last = "\n".join(lines[starts[end - 1] : starts[end]])
        if end > at + 1 and not MAY_FINISH.search(last) and lines[starts[end - 1] - 1][-1:] != "\\":
            continue
        tree = parse_or_explain("\n".join(lines[starts[at] : starts[end]]))
        if not isinstance(tree, str):
            return end
        if not (last.startswith("@") or any(sign in tree for sign in UNFINISHED)):
            break
    return None
