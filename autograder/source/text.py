"""Code as lines and words, for comparing one piece with another."""

import ast
import io
import re
import tokenize


def code_lines(source: str) -> tuple[str, ...]:
    """The lines that are neither blank nor comments."""
    lines = (line.rstrip() for line in source.split("\n"))
    return tuple(line for line in lines if line and not line.lstrip().startswith("#"))


def words(source: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", source))


def bare_lines(source: str) -> list[str]:
    """As `code_lines`, but without indentation or comments at the end of a line."""
    lines = (re.sub(r"""#[^"']*$""", "", line).strip() for line in code_lines(source))
    return [line for line in lines if line]


def first_function(code: str) -> tuple[str, str]:
    """The first function's name, and its text without comments, which may be for staff alone."""
    function = next(node for node in ast.parse(code).body if isinstance(node, ast.FunctionDef))
    lines: list[str | None] = [*code.split("\n")]
    for token in tokenize.generate_tokens(io.StringIO(code).readline):
        if token.type == tokenize.COMMENT:
            row, column = token.start
            lines[row - 1] = str(lines[row - 1])[:column].rstrip() or None
    first = min([function.lineno, *(node.lineno for node in function.decorator_list)])
    kept = (line for line in lines[first - 1 : function.end_lineno] if line is not None)
    return function.name, "\n".join(kept)
