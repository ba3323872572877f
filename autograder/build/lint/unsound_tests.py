"""Finds tests that would be dropped, could never fail, or could never pass for a student."""

import ast
from collections.abc import Iterator

from autograder.build.inputs.draft import Draft
from autograder.build.inputs.imports import helper_code, uses_checks
from autograder.build.inputs.source_notebook import Diagnostic, SourceCell
from autograder.build.inputs.support import needed_files
from autograder.model.assignment import Assignment, Case
from autograder.source.cases import parse_case
from autograder.source.names import own_nodes
from autograder.source.parsing import parse_or_empty

_PREDICATES = {"isclose", "allclose", "array_equal", "equals", "isinstance", "all", "any", "bool"}
_ARITHMETIC = {"sum", "mean", "min", "max", "round", "float", "int", "len", "abs", "clip", "count"}
_PART_CREDIT = "For part credit, raise `checks.Wrong(..., credit=0.5)`."


def unsound_tests(draft: Draft, assignment: Assignment) -> Iterator[Diagnostic]:
    private = assignment.test_files | assignment.sealed_files
    helpers = helper_code(assignment.files | private)
    for question in assignment.questions:
        first_use: dict[str, SourceCell] = {}
        for case in question.cases:
            cell = draft.test_cells[question.name, case.name]
            if case.function:
                yield from _unsound_function(case, cell, first_use.setdefault(case.function, cell))
            if not case.hidden and (missing := needed_files(case.source, private, helpers)):
                message = f"this public test needs {min(missing)}, which students don't get."
                yield Diagnostic(f"{message} Hide the test, or list it under `files`.", cell, False)
    for cell in draft.cells:
        if cell.kind == "code" and cell.shown and uses_checks(cell.shown):
            yield Diagnostic(
                "students would run this import of `autograder.checks`, and they don't have the "
                "package. Import it inside each test that uses it.",
                cell,
            )


def _unsound_function(case: Case, cell: SourceCell, first: SourceCell) -> Iterator[Diagnostic]:
    if first is not cell:
        yield Diagnostic(
            f"cell {first.number} has a test named `{case.function}` too, and only one of them "
            "would run. Rename one.",
            cell,
        )
    functions = [
        node for node in parse_or_empty(cell.text).body if isinstance(node, ast.FunctionDef)
    ]
    if len(functions) > 1:
        yield Diagnostic(
            f"only the first function of a test cell is kept, so `{functions[1].name}` would "
            "vanish. Give each test its own cell, and define helpers inside the test.",
            cell,
        )
    nodes = list(own_nodes(parse_case(case).body[0]))
    can_fail = any(map(_can_fail, nodes))
    for node in nodes:
        value = node.value if isinstance(node, ast.Return) else None
        if value is not None and (_is_verdict(value) or not (can_fail or _is_call(value, nodes))):
            part_credit = f" {_PART_CREDIT}" if _may_be_a_score(value) else ""
            yield Diagnostic(
                f"`{case.function}` returns `{ast.unparse(value)}`, but a test passes whatever "
                f"it returns. Use `assert` instead.{part_credit}",
                cell,
            )
            return
        if value is not None and _may_be_a_score(value):
            yield Diagnostic(
                f"`{case.function}` returns `{ast.unparse(value)}`, which is ignored: the test "
                f"earns all of its points unless it raises. {_PART_CREDIT}",
                cell,
                stops=False,
            )
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Compare):
            message = f"`{ast.unparse(node)}` can't fail the test. Put `assert` before it."
            yield Diagnostic(message, cell, stops=False)


def _can_fail(node: ast.AST) -> bool:
    is_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
    return is_call or isinstance(node, ast.Assert | ast.Raise)


def _is_call(value: ast.expr, nodes: list[ast.AST]) -> bool:
    """Whether this may call imported code, which raises by itself: `return checks.split(...)`."""
    return isinstance(value, ast.Call) and any(
        isinstance(node, ast.Import | ast.ImportFrom) for node in nodes
    )


def _may_be_a_score(value: ast.expr) -> bool:
    match value:
        case ast.Constant(value=constant):
            return type(constant) in (int, float)
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name in _ARITHMETIC
        case ast.IfExp(body=body, orelse=orelse):
            return _may_be_a_score(body) or _may_be_a_score(orelse)
    return isinstance(value, ast.Name | ast.BinOp | ast.UnaryOp | ast.Subscript | ast.Attribute)


def _is_verdict(value: ast.expr) -> bool:
    match value:
        case ast.Constant(value=constant):
            return constant is False
        case ast.Compare() | ast.BoolOp() | ast.UnaryOp(op=ast.Not()):
            return True
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name in _PREDICATES
        case ast.IfExp(body=body, orelse=orelse):
            return _is_verdict(body) or _is_verdict(orelse)
    return False
