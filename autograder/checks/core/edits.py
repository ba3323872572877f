"""A small change to a function's code, and the mistake that it would put right."""

import ast
import copy
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import CodeType, FunctionType
from typing import Any

Definition = ast.FunctionDef | ast.Lambda


@dataclass(frozen=True)
class Edit:
    mistake: str
    # What takes each node's place: a node, an expression's code, or a list of any number of nodes.
    changes: Mapping[ast.AST, Any]


@dataclass(frozen=True)
class Source:
    """A student's function, with its syntax tree and the lines of its cell or file."""

    function: FunctionType
    tree: Definition
    lines: list[str]

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """Its body's nodes, last statement first: a missing step is usually a late one."""
        body = self.tree.body if isinstance(self.tree.body, list) else [self.tree.body]
        return [node for statement in reversed(body) for node in ast.walk(statement)]

    @cached_property
    def parameters(self) -> list[str]:
        return [each.arg for each in self.tree.args.args if each.arg != "self"]

    @cached_property
    def variables(self) -> list[str]:
        """Its parameters, the names that it sets, and the attributes of `self` that it uses."""
        own = (node for node in self.nodes if is_own_attribute(node) or _is_set(node))
        return list(dict.fromkeys([*self.parameters, *map(ast.unparse, own)]))

    @cached_property
    def values(self) -> list[ast.expr]:
        """The expressions that are read as data, as opposed to functions and modules."""
        skipped = {node.func for node in self.nodes if isinstance(node, ast.Call)}
        skipped |= {node.value for node in self.nodes if isinstance(node, ast.Expr)}
        kinds = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.BinOp, ast.UnaryOp)
        return [
            node
            for node in self.nodes
            if isinstance(node, kinds) and node not in skipped and self._is_data(node)
        ]

    def _is_data(self, node: ast.expr) -> bool:
        if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return False
        if not isinstance(node, ast.Name) or node.id in self.variables:
            return True
        found = self.function.__globals__.get(node.id, len)
        return not callable(found) and not hasattr(found, "__spec__")

    def line_of(self, edit: Edit) -> str:
        node: Any = next(iter(edit.changes), self.tree)
        return self.lines[int(node.lineno) - 1].strip()

    def compiled(self, edit: Edit) -> CodeType:
        """The code of the function with this edit."""
        tree = _edited(self.tree, edit.changes)
        # Inside a function that defines them, the names of a closure stay free.
        outer: Any = ast.parse(f"def outer({', '.join(self.function.__code__.co_freevars)}): 0")
        outer.body[0].body = [tree if isinstance(tree, ast.stmt) else ast.Expr(tree)]
        code = compile(ast.fix_missing_locations(outer), "<edited>", "exec")
        return [*_inner(next(_inner(code)))][-1]


def is_own_attribute(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "self"


def changed(node: Any, **fields: Any) -> Any:
    """A copy of the node, with these fields in place of its own."""
    new = copy.copy(node)
    vars(new).update(fields)
    return new


def _is_set(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id != "_"


def _inner(code: CodeType) -> Iterator[CodeType]:
    return (each for each in code.co_consts if isinstance(each, CodeType))


def _edited(node: Any, changes: Mapping[ast.AST, Any]) -> Any:
    if isinstance(node, list):
        items = (_edited(each, changes) for each in node)
        return [one for each in items for one in (each if isinstance(each, list) else [each])]
    if not isinstance(node, ast.AST) or not node._fields:
        return node
    if node in changes:
        new = changes[node]
        return ast.parse(new, mode="eval").body if isinstance(new, str) else new
    edited = type(node)(*(_edited(getattr(node, field, None), changes) for field in node._fields))
    return ast.copy_location(edited, node)
