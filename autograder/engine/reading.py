"""What can be learnt from the text of a test or a cell, without running it."""

import ast
import contextlib
import re
from collections.abc import Iterable
from functools import lru_cache

from autograder.assignment import Case

_MAGIC = re.compile(r"^([ \t]*)[%!].*$", re.MULTILINE)
# Student text can exhaust the parser as well as offend it.
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
# Code that uses one of these can get at globals that it doesn't name.
REACHES_ANY_NAME = frozenset(
    {"globals", "locals", "vars", "dir", "eval", "exec", "query", "get_ipython", "modules"}
    | {"__main__", "f_globals", "__globals__", "In", "Out"}
)


def parse_cell(source: str) -> ast.Module | None:
    for text in (source, _MAGIC.sub(r"\1pass", source)):
        with contextlib.suppress(*_UNPARSABLE):
            return ast.parse(text)
    return None


@lru_cache(maxsize=4096)
def names_used(case: Case) -> tuple[str, ...]:
    """The names that a test takes from the notebook: parameters, or a doctest's free names."""
    if case.function:
        tree = parse_cell(case.source)
        return tuple(
            parameter.arg
            for node in (tree.body if tree else [])
            if isinstance(node, ast.FunctionDef) and node.name == case.function
            for parameter in (*node.args.args, *node.args.kwonlyargs)
            if parameter.arg != "env"
        )
    code = "\n".join(re.findall(r"^[ \t]*(?:>>>|\.\.\.) ?(.*)$", case.source, re.MULTILINE))
    nodes = list(ast.walk(parse_cell(code) or ast.Module([], [])))
    used = (n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load))
    return tuple(dict.fromkeys(used))


def names_bound(source: str) -> set[str]:
    """The names that code assigns, defines or imports; a guess where it doesn't parse."""
    tree = parse_cell(source)
    if tree is None:
        targets = re.findall(r"^\s*(?:def|class)\s+(\w+)|^([\w, \t]+)=|\bimport (.*)", source, re.M)
        return set(re.findall(r"\w+", " ".join(map(" ".join, targets))))
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
    return names


def names_assigned(sources: Iterable[str]) -> set[str]:
    """The names that top-level statements assign to."""
    trees = filter(None, map(parse_cell, sources))
    statements = (node for tree in trees for node in tree.body)
    return {
        name
        for node in statements
        if isinstance(node, ast.Assign)
        for name in names_bound(ast.unparse(node))
    }


def imported_names(sources: Iterable[str]) -> dict[str, str]:
    """What top-level imports bind: `np` to "numpy", `isclose` to "math:isclose"."""
    names = {}
    for tree in filter(None, map(parse_cell, sources)):
        for node in tree.body:
            if isinstance(node, ast.Import):
                for alias in node.names:
                    top = alias.name.partition(".")[0]
                    names[alias.asname or top] = alias.name if alias.asname else top
            elif isinstance(node, ast.ImportFrom) and not node.level:
                names |= {a.asname or a.name: f"{node.module}:{a.name}" for a in node.names}
    return names
