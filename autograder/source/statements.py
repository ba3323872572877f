"""Cuts code into its top-level statements, even around syntax errors."""

import re

from autograder.source.parsing import LONGEST_PARSED, parse, parse_or_explain

# A line at the margin that may begin a statement.
STARTER = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")
UNFINISHED = ("was never closed", "unterminated triple-quoted", "unexpected EOF")
MAY_FINISH = re.compile(r"""[)\]}]|'{3}|"{3}|^(?:async|def|class) """)
# These bound the work that a file can cause.
REACH = 100
MANY_ERRORS = 20


def statements(source: str) -> list[str]:
    """`source` cut into top-level statements, each with the comments below it.

    Joined by newlines they give `source` again. A syntax error spoils only its own statement.
    """
    if len(source) > LONGEST_PARSED:
        return [source]
    lines = source.split("\n")
    if (tree := parse(source)) is not None:
        firsts = [
            min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) - 1
            for node in tree.body
            if node.col_offset == 0
        ]
    else:
        firsts = _first_lines_despite_errors(lines)
    # Python and IPython also end a line at a carriage return or a form feed.
    cuts = sorted({0, *(first for first in firsts if first < len(lines))})
    return ["\n".join(lines[a:b]) for a, b in zip(cuts, [*cuts[1:], len(lines)], strict=True)]


def _first_lines_despite_errors(lines: list[str]) -> list[int]:
    starts = [index for index, line in enumerate(lines) if STARTER.match(line)]
    starts.append(len(lines))
    firsts, at, errors = [], 0, 0
    while at < len(starts) - 1:
        firsts.append(starts[at])
        end = _statement_end(lines, starts, at, REACH if errors < MANY_ERRORS else 1)
        errors += end is None
        # A stray indent or bracket below a valid line is no part of it.
        if end is None and starts[at] + 1 < starts[at + 1] and parse(lines[starts[at]]):
            firsts.append(starts[at] + 1)
        at = end or at + 1
    return firsts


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
