"""What a piece of code's values come from."""

import ast
import builtins
from collections.abc import Collection, Iterable, Sequence
from enum import IntEnum

from autograder.source.names import defined_names, free_names, own_nodes, read_names
from autograder.source.parsing import parse_or_empty

_CHANGING_METHODS = frozenset({
    "fit", "fit_transform", "set_params", "append", "extend", "insert", "pop", "remove", "clear",
    "update", "sort", "reverse",
})  # fmt: skip


class Origin(IntEnum):
    """How a value was arrived at."""

    TYPED = 0
    # From typed numbers alone, as in `6 * 7`.
    ARITHMETIC = 1
    COMPUTED = 2


def origins(sources: Iterable[str]) -> dict[str, Origin]:
    """The origin of each name's last value in these cells. A name from elsewhere is computed."""
    found: dict[str, Origin] = {}
    for statement in (node for source in sources for node in parse_or_empty(source).body):
        origin = Origin.COMPUTED
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            origin = _origin(statement.value, found)
        elif isinstance(statement, ast.FunctionDef) and not read_names(statement):
            origin = Origin.TYPED
        found |= dict.fromkeys(defined_names(ast.Module([statement], [])), origin)
    return found


def _origin(value: ast.expr, known: dict[str, Origin]) -> Origin:
    match value:
        case ast.Name(id=name):
            return known.get(name, Origin.COMPUTED)
        # Yes or no is a choice, however it is worked out.
        case ast.Compare() | ast.UnaryOp(op=ast.Not()):
            return Origin.TYPED
        # A typed offset can reach any answer.
        case ast.BinOp(
            left=ast.Call(func=ast.Name(id="len")), op=ast.Add() | ast.Sub(), right=ast.Constant()
        ):
            return Origin.ARITHMETIC
        case ast.Call(func=ast.Name(id=name)) if known.get(name) is Origin.TYPED:
            return Origin.TYPED
        case ast.Lambda() | ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            return Origin.COMPUTED
        # A typed value in another form is still typed, and so is one picked out by a typed key.
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[inner, *_]) if (
            name in _CONVERSIONS
        ):
            return _origin(inner, known)
        case ast.Call(func=ast.Attribute(value=ast.Constant())):
            return Origin.TYPED
        case ast.Subscript(value=inner, slice=ast.Constant()):
            return _origin(inner, known)
    parts = [child for child in ast.iter_child_nodes(value) if isinstance(child, ast.expr)]
    parts += [keyword.value for keyword in getattr(value, "keywords", ())]
    if isinstance(value, ast.Call) and _is_arithmetic(ast.unparse(value.func)):
        parts.remove(value.func)
    least = Origin.ARITHMETIC if isinstance(value, ast.BinOp | ast.Call) else Origin.TYPED
    return max([least, *(_origin(part, known) for part in parts)])


def _is_arithmetic(function: str) -> bool:
    """Whether it makes nothing out of typed arguments that they don't hold."""
    library, _, name = function.rpartition(".")
    return hasattr(builtins, function) or (
        library in ("np", "numpy", "math") and "load" not in name
    )


_CONVERSIONS = frozenset({
    "int", "float", "str", "bool", "list", "tuple", "set", "round", "array", "asarray", "float64",
    "int64", "tensor", "Series", "make_array",
})  # fmt: skip


def affected_by(source: str, changed: Collection[str]) -> frozenset[str]:
    """The names whose values this cell may make differ, if those of `changed` do."""
    affected = set[str]()
    for statement in parse_or_empty(source).body:
        if not {*changed, *affected}.isdisjoint(read_names(statement)):
            affected.update(_set_or_changed(statement))
    return frozenset(affected)


def changed_names(source: str | ast.Module) -> set[str]:
    """The names that a cell sets or deletes, or whose objects it plainly changes."""
    names = set(defined_names(source, imports=False))
    for node in own_nodes(parse_or_empty(source) if isinstance(source, str) else source):
        match node:
            case ast.Name(ctx=ast.Del()):
                names.add(node.id)
            case ast.Attribute() | ast.Subscript() if not isinstance(node.ctx, ast.Load):
                names.update(read_names(node.value)[:1])
            case ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr=method)):
                in_place = any(keyword.arg == "inplace" for keyword in node.keywords)
                names.update([name] if in_place or method in _CHANGING_METHODS else [])
    return names


def needed_statements(sources: Sequence[str], names: Iterable[str], known: Collection[str]) -> str:
    """The statements of these cells that give `names` their values, apart from the `known` ones."""
    wanted, kept = set(names).difference(known), []
    for statement in reversed([node for each in sources for node in parse_or_empty(each).body]):
        if wanted.intersection(_set_or_changed(statement)) or _imports_everything(statement):
            kept.append(ast.unparse(statement))
            wanted |= set(free_names(ast.Module([statement], []))).difference(known)
    return "\n".join(reversed(kept))


def _imports_everything(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*"


def _set_or_changed(statement: ast.stmt) -> set[str]:
    """The names that it binds, and those whose objects it may change, as `model.fit(X)` does."""
    module = ast.Module([statement], [])
    names = set(defined_names(module))
    for node in own_nodes(module):
        match node:
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=target))):
                names.update(read_names(target)[:1])
            case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                names.update(read_names(node.value)[:1])
    return names
