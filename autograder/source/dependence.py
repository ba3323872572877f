"""What a piece of code's values come from."""

import ast
import builtins
from collections.abc import Collection, Iterable, Sequence
from enum import IntEnum

from autograder.source.names import defined_names, free_names, own_nodes, read_names
from autograder.source.parsing import parse_or_empty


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
        found |= dict.fromkeys(defined_names(ast.Module([statement], [])), origin)
    return found


def _origin(value: ast.expr, known: dict[str, Origin]) -> Origin:
    match value:
        case ast.Name(id=name):
            return known.get(name, Origin.COMPUTED)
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
    if isinstance(value, ast.Call) and hasattr(builtins, getattr(value.func, "id", "")):
        parts.remove(value.func)
    least = Origin.ARITHMETIC if isinstance(value, ast.BinOp | ast.Call) else Origin.TYPED
    return max([least, *(_origin(part, known) for part in parts)])


_CONVERSIONS = frozenset({
    "int", "float", "str", "bool", "list", "tuple", "set", "round", "array", "asarray", "float64",
    "tensor", "Series", "make_array",
})  # fmt: skip


def affected_by(source: str, changed: Collection[str]) -> frozenset[str]:
    """The names whose values this cell may make differ, if those of `changed` do."""
    affected = set[str]()
    for statement in parse_or_empty(source).body:
        if not {*changed, *affected}.isdisjoint(read_names(statement)):
            affected.update(_set_or_changed(statement))
    return frozenset(affected)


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
