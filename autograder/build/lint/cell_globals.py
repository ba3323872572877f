"""Finds nbgrader's test cells that share global variables with the student's functions.

In the judge, neither side would see what the other assigns to one.
"""

import ast
import builtins
from collections.abc import Iterator, Sequence

from autograder.model.assignment import Assignment, Case, Question
from autograder.source.cases import LISTS_NAMES, names_used, parse_case
from autograder.source.dependence import changed_names
from autograder.source.imports import imported_names
from autograder.source.names import defined_names, free_names, own_nodes
from autograder.source.parsing import parse_or_empty

_Definition = ast.FunctionDef | ast.ClassDef


def shared_global(question: Question, case: Case, assignment: Assignment) -> str:
    """Why this test cell has to run in the student's process, or ""."""
    if not case.cell:
        return ""
    cells = [cell.source for cell in assignment.solution if cell.kind == "code"]
    statements = (node for cell in cells for node in parse_or_empty(cell).body)
    functions = [node for node in statements if isinstance(node, _Definition)]
    if replaced := _replaced(case, cells, functions):
        return f"it sets `{min(replaced)}`, which the student's code may use"
    so_far = question.cases[: question.cases.index(case) + 1]
    called = [node for node in functions if any(node.name in names_used(each) for each in so_far)]
    variables = {name for cell in cells for name in defined_names(cell, imports=False)}
    variables -= {node.name for node in functions}
    watched = variables.intersection(names_used(case), _affected(called, so_far))
    watched |= _expected_absent(case, cells, assignment) if called else set()
    return f"it looks at `{min(watched)}`, which the student's code may set" if watched else ""


def _replaced(case: Case, cells: list[str], functions: list[_Definition]) -> set[str]:
    """The names that the cell sets, and that the student's functions may call or read."""
    called = {*dir(builtins), *imported_names(cells), *(node.name for node in functions)} - {"_"}
    read = {name for node in functions for name in free_names(ast.Module([node], []))}
    return (called | read).intersection(defined_names(case.source, imports=False))


def _affected(called: list[_Definition], cases: Sequence[Case]) -> Iterator[str]:
    """The globals that these functions change, and all of those of one called for its effects."""
    for_effects = {
        ast.unparse(node.value.func)
        for case in cases
        for node in own_nodes(parse_case(case))
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
    }
    for function in called:
        bodies = (node.body for node in ast.walk(function) if isinstance(node, ast.FunctionDef))
        changed = {name for body in bodies for name in changed_names(ast.Module(body, []))}
        used = free_names(ast.Module([function], []))
        yield from used if function.name in for_effects else changed.intersection(used)


def _expected_absent(case: Case, cells: list[str], assignment: Assignment) -> set[str]:
    """The names that the cell looks for, as in `"x" not in dir()`, and that nothing defines."""
    if {*LISTS_NAMES, "NameError"}.isdisjoint(names_used(case)):
        return set()
    tests = (each.source for q in assignment.questions for each in q.cases if each.cell)
    known = {name for source in (*cells, *tests) for name in defined_names(source)}
    return set(names_used(case)).difference(known, dir(builtins))
