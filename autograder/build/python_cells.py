"""Reading the Python in a cell, which may hold magics or gaps."""

import ast
import io
import re
import tokenize
from collections.abc import Iterator

from autograder import intake

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_INNER_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def parse(code: str) -> ast.Module:
    """The cell's syntax tree; an empty one if it isn't Python."""
    return intake.parse(code) or ast.Module([], [])


def own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """Every node of a module or function, but not the insides of the scopes within it."""
    for node in ast.iter_child_nodes(scope):
        yield node
        if not isinstance(node, _SCOPES + _INNER_SCOPES):
            yield from own_nodes(node)


def defined_names(code: str | ast.AST) -> list[str]:
    """The global names that a cell assigns or defines, in order."""
    names = []
    for node in own_nodes(parse(code) if isinstance(code, str) else code):
        if isinstance(node, _SCOPES):
            names.append(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.append(node.id)
    return list(dict.fromkeys(names))


def first_function(code: str) -> tuple[str, str]:
    """Its name and its text, without the comments, which may be meant for staff alone."""
    function = next(node for node in ast.parse(code).body if isinstance(node, ast.FunctionDef))
    lines: list[str | None] = [*code.split("\n")]
    for token in tokenize.generate_tokens(io.StringIO(code).readline):
        if token.type == tokenize.COMMENT:
            row, column = token.start
            lines[row - 1] = str(lines[row - 1])[:column].rstrip() or None
    first = min([function.lineno, *(node.lineno for node in function.decorator_list)])
    kept = (line for line in lines[first - 1 : function.end_lineno] if line is not None)
    return function.name, "\n".join(kept)


def code_lines(code: str) -> list[str]:
    """The lines that do something, without their comments or indentation."""
    lines = (re.sub(r"""#[^"']*$|^\s*#.*""", "", line).strip() for line in code.split("\n"))
    return [line for line in lines if line]
