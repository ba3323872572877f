"""Reads code as a flat list of steps, each with the names that it reads and sets."""

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
_MAGICS = ("run_line_magic", "run_cell_magic")


@dataclass(frozen=True)
class Step:
    """A simple statement, a whole definition, or the first line of a loop or another block."""

    node: ast.AST
    line: int
    # Equal for steps that differ only in layout and comments.
    key: str
    reads: frozenset[str]
    # The names that it gives a new value, and those whose items or attributes it sets.
    sets: frozenset[str]
    changes: frozenset[str]
    has_dots: bool


def steps_of(nodes: Iterable[ast.AST], line: int = 0) -> Iterator[Step]:
    """The steps of these statements, in order. With `line`, all are said to be on that line."""
    for node in nodes:
        if timed := _code_under_magic(node):
            yield from steps_of(timed, line or getattr(node, "lineno", 0))
            continue
        blocks = () if isinstance(node, DEFINITIONS) else _BLOCKS
        inner = [part for block in blocks for part in getattr(node, block, ())]
        head = [part for part in ast.iter_child_nodes(node) if part not in inner]
        yield _step(node, head, line or getattr(node, "lineno", 0))
        yield from steps_of(inner, line)


def _step(node: ast.AST, head: list[ast.AST], line: int) -> Step:
    parts = [part for child in head for part in ast.walk(child)]
    names = [part for part in parts if isinstance(part, ast.Name)]
    reads = {name.id for name in names if isinstance(name.ctx, ast.Load)}
    sets = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    sets |= {(p.asname or p.name).split(".")[0] for p in parts if isinstance(p, ast.alias)}
    changes = {_owner(part) for part in parts if isinstance(getattr(part, "ctx", None), ast.Store)}
    if isinstance(node, DEFINITIONS):
        reads -= sets | {part.arg for part in parts if isinstance(part, ast.arg)}
        sets, changes = {node.name}, set()
    elif isinstance(node, ast.AugAssign):
        reads |= sets
    key = f"{type(node).__name__} {getattr(node, 'name', '')} {[ast.dump(p) for p in head]}"
    changes -= {*sets, ""}
    dots = any(map(_has_dots, head))
    return Step(node, line, key, frozenset(reads), frozenset(sets), frozenset(changes), dots)


def _owner(target: ast.AST) -> str:
    while isinstance(target, ast.Attribute | ast.Subscript):
        target = target.value
    return target.id if isinstance(target, ast.Name) else ""


def _has_dots(node: ast.AST) -> bool:
    """Whether `...` stands for missing code, as it doesn't in `x[..., 0]` or `x is ...`."""
    if isinstance(node, ast.Subscript):
        return _has_dots(node.value)
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Is | ast.IsNot):
        return False
    is_dots = isinstance(node, ast.Constant) and node.value is ...
    return is_dots or any(map(_has_dots, ast.iter_child_nodes(node)))


def _code_under_magic(node: ast.AST) -> list[ast.stmt]:
    """The statements that a magic such as `%%time` was given as text."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(attr=method), [*_, ast.Constant(str(code))])):
            with suppress(SyntaxError):
                return ast.parse(code).body if method in _MAGICS else []
    return []
