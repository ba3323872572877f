"""A cell's syntax tree, as IPython would run it."""

import ast
import threading
import warnings
from typing import Any

# A longer cell is pasted data, and is not parsed.
LONGEST_PARSED = 300_000
# Besides being invalid, a student's text can be too deeply nested or too large for the parser.
_UNPARSABLE = (SyntaxError, ValueError, RuntimeError, MemoryError)
# These magics run their code in the notebook's namespace. `%timeit` has a namespace of its own.
_SAME_NAMESPACE_MAGICS = ("time", "capture", "prun")
# Warning filters belong to the whole process.
_FILTERS_LOCK = threading.Lock()


def parse(source: str) -> ast.Module | None:
    """The tree of a cell, with the cell's own line numbers; None if it has a syntax error.

    `%time x = f()` gives the tree of `x = f()`. Any other magic becomes the call of
    `get_ipython()` that IPython makes of it.
    """
    tree = parse_or_explain(source)
    return None if isinstance(tree, str) else tree


def parse_or_empty(source: str) -> ast.Module:
    """As `parse`, but a cell with a syntax error has no statements."""
    return parse(source) or ast.Module([], [])


def parse_or_explain(source: str) -> ast.Module | str:
    """As `parse`, but a syntax error gives its message."""
    if len(source) > LONGEST_PARSED:
        return "too long"
    try:
        with _FILTERS_LOCK, warnings.catch_warnings(action="ignore"):
            return _tree(source)
    except _UNPARSABLE as error:
        return str(error)


def compile_error(source: str) -> SyntaxError | None:
    """Why Python would refuse `source` as a module, in which magics mean nothing."""
    try:
        with _FILTERS_LOCK, warnings.catch_warnings(action="ignore"):
            compile(source, "<module>", "exec", dont_inherit=True)
    except _UNPARSABLE as error:
        return error if isinstance(error, SyntaxError) else SyntaxError(str(error))
    return None


def _tree(source: str) -> ast.Module:
    python = source
    try:
        tree = ast.parse(python)
    except SyntaxError:
        # Plain Python needs no translation, which spares most runs the import of IPython.
        from autograder.source.magics import as_python

        python = as_python(source)
        tree = ast.parse(python)
    if "get_ipython" in python:
        tree = _Unwrapper(source.lstrip().startswith("%%")).visit(tree)
    return tree


class _Unwrapper(ast.NodeTransformer):
    """Replaces the call of a magic such as `%time` with the code that it runs."""

    def __init__(self, is_cell_magic: bool) -> None:
        self.is_cell_magic = is_cell_magic

    def visit_Expr(self, node: ast.Expr) -> Any:
        match node.value:
            case ast.Call(
                func=ast.Attribute(
                    value=ast.Call(func=ast.Name(id="get_ipython")),
                    attr="run_line_magic" | "run_cell_magic",
                ),
                args=[ast.Constant(value=name), *_, ast.Constant(value=str(code)) as argument],
            ) if name in _SAME_NAMESPACE_MAGICS:
                tree = _tree(code)
            case _:
                return node
        if self.is_cell_magic:
            # The call stays, since `%%capture out` defines a name.
            argument.value = "pass"
            return [node, *ast.increment_lineno(tree, node.lineno).body]
        for inner in ast.walk(tree):
            ast.copy_location(inner, node)
        return tree.body or node
