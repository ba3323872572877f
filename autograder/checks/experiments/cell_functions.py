"""In the student's process: the statements of a cell that compute a variable, as a function."""

import ast
import copy
import linecache
import sys
import textwrap
from collections.abc import Iterable
from types import ModuleType
from typing import Any

from autograder.checks.core.data_edits import whole_name
from autograder.checks.core.values import close
from autograder.checks.experiments import tables
from autograder.checks.experiments.origins import is_model

_FILENAME = "<statements>"
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
_MOST_OTHERS = 8


def function_of(target: str, given: tuple[Any, ...]) -> Any:
    """The last cell to set `target`, without what makes models or the `given` tables; or None.

    Its parameters are the data that it reads, and other data that it might have read instead.
    """
    namespace = vars(sys.modules["__main__"])
    cells = (cell for cell in reversed(namespace.get("_ih", ())) if target in cell)
    for cell in cells:
        if statements := _behind(target, _parsed(cell), namespace, given):
            break
    else:
        return None
    data = {name: value for name, value in namespace.items() if _is_data(name, value)}
    read = [name for name in _inputs(statements) if name in data]
    if not read:  # It was typed in.
        return None
    kinds = {_kind(data[name]) for name in read}
    parts = (name for name in data if whole_name(name) in map(whole_name, read))
    nearest_first = dict.fromkeys([*parts, *_names(_parsed(cell)), *reversed(data)])
    own = _names(statements)
    others = [n for n in nearest_first if n in data and _kind(data[n]) in kinds and n not in own]
    parameters = [*read, *others[:_MOST_OTHERS]]
    body = [*(ast.get_source_segment(cell, each) or "" for each in statements), f"return {target}"]
    code = f"def statements({', '.join(parameters)}):\n" + textwrap.indent("\n".join(body), " ")
    linecache.cache[_FILENAME] = (0, None, code.splitlines(True), _FILENAME)
    made: dict[str, Any] = {}
    exec(compile(code, _FILENAME, "exec"), namespace, made)
    return made["statements"]


def call_on_the_data(function: Any, old: Any = None, new: Any = None) -> Any:
    """Call it on copies of the notebook's values, with the table `new` in the place of `old`."""
    code = function.__code__
    values = [function.__globals__[name] for name in code.co_varnames[: code.co_argcount]]
    return function(*copy.deepcopy([new if _is_table(each, old) else each for each in values]))


def _behind(
    target: str, body: list[ast.stmt], namespace: dict[str, Any], given: tuple[Any, ...]
) -> list[ast.stmt]:
    def is_kept(name: str) -> bool:
        value = namespace.get(name)
        return is_model(value) or any(_is_table(value, each) for each in given)

    needed, found = {target}, list[ast.stmt]()
    for statement in reversed(body):
        changed = _changed(statement)
        makes_what_is_kept = target not in changed and any(map(is_kept, changed & needed))
        if changed & needed and not makes_what_is_kept:
            found.insert(0, statement)
            needed.update(_names([statement]))
    return found if any(target in _changed(each, in_place=False) for each in found) else []


def _changed(statement: ast.stmt, *, in_place: bool = True) -> set[str]:
    """The names that it sets, and those whose values it may change in place."""
    found = set()
    for node in () if isinstance(statement, _DEFINITIONS) else ast.walk(statement):
        match node:
            case ast.Name(id=name, ctx=ast.Store()):
                found.add(name)
            case (
                ast.Subscript(value=ast.Name(id=name), ctx=ast.Store())
                | ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=name))))
            ) if in_place:
                found.add(name)
    return found


def _inputs(statements: list[ast.stmt]) -> list[str]:
    """The names that they read before they set them. An edit must not use a result of theirs."""
    found, known = list[str](), set[str]()
    for statement in statements:
        set_here = _changed(statement, in_place=False)
        if isinstance(statement, ast.Assign):  # Such as `table = table.dropna()`.
            set_here -= set(_names([ast.Expr(statement.value)]))
        known |= set_here
        found += [name for name in _names([statement]) if name not in known]
        known.update(found)
    return found


def _names(statements: Iterable[ast.stmt]) -> list[str]:
    nodes = (node for statement in statements for node in ast.walk(statement))
    return list(dict.fromkeys(node.id for node in nodes if isinstance(node, ast.Name)))


def _parsed(cell: str) -> list[ast.stmt]:
    try:
        return ast.parse(cell).body
    except SyntaxError:
        return []


def _is_data(name: str, value: Any) -> bool:
    is_code = isinstance(value, ModuleType) or (callable(value) and not is_model(value))
    return not (is_code or name.startswith("_") or name in ("In", "Out"))


def _kind(value: Any) -> object:
    """What another value must share with it, to have been meant in its place."""
    return "a table" if tables.size_of(value) else type(value)


def _is_table(value: Any, table: Any) -> bool:
    size = tables.size_of(table)
    return size is not None and size == tables.size_of(value) and close(value, table)
