"""The names that code defines and reads."""

import ast
import contextlib
import re
import symtable
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from autograder.source.parsing import parse, parse_or_empty
from autograder.source.statements import statements
from autograder.source.text import words

# How a name gets its value: `x = 1` or `def x`, `x = ...`, `import x`, and last as a by-product
# of `for x in`, `with ... as x`, `case x` or `x += 1`.
_Binding = Literal["assigned", "placeholder", "imported", "incidental"]

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
# What a statement with a syntax error was meant to define.
_ATTEMPT = re.compile(r"^(?:(?:def|class) +(\w+)|(\w[\w, ]{0,200})=)", re.MULTILINE)


def defined_names(code: str | ast.AST, *, imports: bool = True) -> tuple[str, ...]:
    """Every name that the code binds in its own scope, in order.

    A loop's variable counts. The locals of a function or a comprehension don't.

    >>> defined_names("for k in ks:\\n    %time best = max(v for v in scores[k])")
    ('k', 'best')
    """
    found = _bindings_in_cell(code) if isinstance(code, str) else _bindings(code)
    return tuple(dict.fromkeys(name for name, how in found if imports or how != "imported"))


def assigned_names(source: str, *, placeholders: bool = False) -> frozenset[str]:
    """The defined names that a cell sets on purpose: by `=`, `def`, `class` or `import`.

    `x = ...` and a function with no real body count only with `placeholders`.
    """
    left_out = ("incidental",) if placeholders else ("incidental", "placeholder")
    return frozenset(name for name, how in _bindings_in_cell(source) if how not in left_out)


@lru_cache(maxsize=512)
def indirectly_set_names(source: str) -> frozenset[str]:
    """The names that a cell declares `global`, and "*" if `import *` or `%run` could set any."""
    names = set()
    for node in ast.walk(parse_or_empty(source)):
        match node:
            case ast.Global():
                names.update(node.names)
            case ast.alias(name="*"):
                names.add("*")
            case ast.Call(func=ast.Attribute(attr="run_line_magic"), args=[ast.Constant("run"), _]):
                names.add("*")
    return frozenset(names)


@lru_cache(maxsize=512)
def fresh_names(source: str) -> frozenset[str]:
    """The assigned names that don't build on an earlier value, as `x = x / 2` does."""
    if (tree := parse(source)) is None:
        return assigned_names(source, placeholders=True)
    fresh: set[str] = set()
    read: set[str] = set()
    for node in tree.body:
        if not isinstance(node, _DEFINITIONS):
            read.update(read_names(node))
        bound = {name for name, how in _bindings(ast.Module([node], [])) if how != "incidental"}
        # A block may well set a name and then use it.
        fresh |= bound if hasattr(node, "body") else bound - read
    return frozenset(fresh)


def read_names(tree: ast.AST) -> tuple[str, ...]:
    """Every name that is read anywhere in the tree, whichever scope it belongs to."""
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return tuple(dict.fromkeys(name.id for name in names if isinstance(name.ctx, ast.Load)))


def free_names(tree: ast.Module) -> tuple[str, ...]:
    """The global names that code may read before it has set them.

    >>> free_names(ast.parse("n = len(rows)\\nsum(row[n] for row in rows)"))
    ('len', 'rows', 'sum')
    """
    free: dict[str, None] = {}
    bound: set[str] = set()
    for statement in tree.body:
        read = read_names(statement)
        with contextlib.suppress(SyntaxError):  # Such as `await` outside a function.
            tables = [symtable.symtable(ast.unparse(statement), "", "exec")]
            for table in tables:
                tables += table.get_children()
            outer = {s.get_name() for t in tables for s in t.get_symbols() if s.is_global()}
            read = tuple(name for name in read if name in outer)
        if isinstance(statement, ast.AugAssign):
            read += defined_names(ast.Module([statement], []))
        free |= dict.fromkeys(name for name in read if name not in bound)
        if isinstance(statement, (*_DEFINITIONS, ast.Assign, ast.Import, ast.ImportFrom)):
            bound.update(defined_names(ast.Module([statement], [])))
    return tuple(free)


def local_names(function: ast.AST | None) -> set[str]:
    """The parameters and variables of a function, and of the scopes inside it."""
    nodes = list(ast.walk(function)) if function else []
    return {n.arg for n in nodes if isinstance(n, ast.arg)} | {
        n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
    }


def own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """Every node of a module or function, in order, but not the insides of the scopes within it."""
    # Not recursive: a sum of a thousand terms is a thousand levels deep.
    pending = list(ast.iter_child_nodes(scope))[::-1]
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, (*_DEFINITIONS, *_COMPREHENSIONS, ast.Lambda)):
            pending += list(ast.iter_child_nodes(node))[::-1]


@lru_cache(maxsize=512)
def _bindings_in_cell(source: str) -> tuple[tuple[str, _Binding], ...]:
    if (tree := parse(source)) is not None:
        return tuple(_bindings(tree))
    if len(parts := statements(source)) > 1:
        return tuple(binding for part in parts for binding in _bindings_in_cell(part))
    attempted = words(" ".join(map("".join, _ATTEMPT.findall(source))))
    return tuple((name, "assigned") for name in sorted(attempted))


def _bindings(scope: ast.AST) -> Iterator[tuple[str, _Binding]]:
    targets: dict[ast.AST, _Binding | None] = {}
    for node in own_nodes(scope):
        match node:
            case ast.Assign() | ast.AnnAssign() | ast.NamedExpr():
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    targets |= dict.fromkeys(ast.walk(target), _binding_to(node.value))
            case ast.Name(id=name, ctx=ast.Store()) if how := targets.get(node, "incidental"):
                yield name, how
            case ast.FunctionDef() | ast.AsyncFunctionDef() if all(map(_is_filler, node.body)):
                yield node.name, "placeholder"
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield node.name, "assigned"
            case ast.alias(name=module, asname=alias) if module != "*":
                yield (alias or module).partition(".")[0], "imported"
            case ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
                yield name, "incidental"


def _is_filler(statement: ast.stmt) -> bool:
    """Whether it only stands in for a function's body, as `...` or a docstring does."""
    match statement:
        case ast.Pass() | ast.Expr(value=ast.Constant()):
            return True
        case ast.Return(value=value):
            return _binding_to(value) == "placeholder"
        case ast.Raise(exc=ast.Name(id=name) | ast.Call(func=ast.Name(id=name))):
            return name == "NotImplementedError"
    return False


def _binding_to(value: ast.expr | None) -> _Binding | None:
    if value is None:  # `x: int` binds nothing.
        return None
    parts = value.elts if isinstance(value, ast.Tuple) and value.elts else [value]
    is_blank = all(isinstance(part, ast.Constant) and part.value is ... for part in parts)
    return "placeholder" if is_blank else "assigned"
