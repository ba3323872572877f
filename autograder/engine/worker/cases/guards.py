"""Stops an object that claims to equal everything from passing a live test."""

import ast
from typing import Any

import numpy as np

from autograder.engine.worker.transfer.readings import EqualsAnything, matches_anything

GUARD = "__guard__"
_OPERATORS = ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__", "__sub__", "__rsub__")
_PLAIN = frozenset({int, float, str, bool, bytes, type(None), np.float64, np.int64, np.bool_})
_ITEMS_EXAMINED = 100


class _Guarding(ast.NodeTransformer):
    """Passes each operand and argument through the guard."""

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        node.left, *node.comparators = map(_guarded, (node.left, *node.comparators))
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        node.left, node.right = _guarded(node.left), _guarded(node.right)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        node.args = [a if isinstance(a, ast.Starred) else _guarded(a) for a in node.args]
        return node

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.AST:
        return node


def _guarded(node: ast.expr) -> ast.expr:
    if isinstance(node, ast.Constant):
        return node
    return ast.copy_location(ast.Call(ast.Name(GUARD, ast.Load()), [node], []), node)


def add_guards(tree: Any) -> Any:
    """Rewrite a test's tree so that each operand and argument passes through `guard`."""
    return ast.fix_missing_locations(_Guarding().visit(tree))


def guard(value: Any, depth: int = 3) -> Any:
    """Return `value`, or raise EqualsAnything if it or an item in it claims to equal anything."""
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind in (list, tuple, dict) or (kind is np.ndarray and value.dtype == object):
        items = value.values() if kind is dict else value.flat if kind is np.ndarray else value
        for _, item in zip(range(_ITEMS_EXAMINED if depth else 0), items, strict=False):
            guard(item, depth - 1)
    elif _has_own_operators(kind) and matches_anything(value):
        raise EqualsAnything
    return value


def _has_own_operators(kind: type) -> bool:
    return any(hasattr(getattr(kind, name, None), "__code__") for name in _OPERATORS) and (
        not kind.__module__.startswith(("pandas", "scipy", "numpy.ma"))
    )
