"""The handout with a zero in every blank: answers that agree with each other, and do no work."""

import ast
from dataclasses import replace

from autograder.model.cell import Cell
from autograder.source.parsing import parse


def stubbed(handout: tuple[Cell, ...]) -> tuple[Cell, ...]:
    return tuple(map(_stubbed, handout))


def _stubbed(cell: Cell) -> Cell:
    if (cell.kind, cell.role) != ("code", "answer") or (tree := parse(cell.source)) is None:
        return cell
    for node in list(ast.walk(tree)):
        match node:
            case ast.Assign(targets=[target, *_], value=value) if _is_blank(value):
                node.value = _zeros_for(target)
            case ast.AnnAssign(value=value) | ast.Return(value=value) if _is_blank(value):
                node.value = ast.Constant(0)
            case ast.FunctionDef(body=[*_, ast.Expr(value=value)]) if _is_blank(value):
                if node.name != "__init__":
                    node.body[-1] = ast.Return(ast.Constant(0))
    return replace(cell, source=ast.unparse(ast.fix_missing_locations(tree)))


def _is_blank(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and node.value is ...


def _zeros_for(target: ast.expr) -> ast.expr:
    if isinstance(target, ast.Tuple | ast.List):
        return ast.Tuple(list(map(_zeros_for, target.elts)), ast.Load())
    return ast.Constant(0)
