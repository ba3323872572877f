"""The solution as syntax trees: which parts a student writes, and how to rewrite them."""

import ast
import copy
import difflib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from autograder.model.assignment import Assignment
from autograder.model.cell import Cell
from autograder.source.names import defined_names
from autograder.source.parsing import parse

# What to put in place of a node. A statement may become several.
Edits = Mapping[ast.AST, ast.AST | list[ast.stmt]]
Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class Site:
    """A node of the solution, and where it stands."""

    node: ast.AST
    # Outermost first.
    parents: tuple[ast.AST, ...]
    cell: int
    question: str
    # The handout lacks its line, so a student has to write it.
    written: bool

    @property
    def function(self) -> Function | None:
        return next((p for p in reversed(self.parents) if isinstance(p, Function)), None)

    @property
    def in_definition(self) -> bool:
        return any(isinstance(p, Function | ast.Lambda | ast.ClassDef) for p in self.parents)

    @property
    def statement(self) -> ast.AST:
        return next(n for n in reversed((*self.parents, self.node)) if isinstance(n, ast.stmt))


@dataclass(frozen=True)
class SolutionCode:
    """The solution's cells, with their syntax trees and every node in them."""

    cells: tuple[Cell, ...]
    # By index in `cells`. A cell that is not Python has none.
    trees: dict[int, ast.Module]
    # In reading order.
    sites: tuple[Site, ...]

    def edited(self, edits: Edits, imports: str = "") -> tuple[Cell, ...]:
        """The solution's cells with these edits. `imports` leads each cell that changes."""
        cells = list(self.cells)
        for index in {site.cell for site in self.sites if site.node in edits}:
            source = imports + _text(_rewrite(self.trees[index], edits))
            cells[index] = replace(cells[index], source=source, role="answer")
        return tuple(cells)

    def lines(self, question: str, edits: Edits) -> list[str]:
        """A question's code, a statement to a line, whatever its layout, comments or docstrings."""
        docstrings: Edits = {site.node: [] for site in self.sites if is_docstring(site.node)}
        trees = (tree for i, tree in self.trees.items() if self.cells[i].question == question)
        text = "\n".join(_text(_rewrite(tree, {**docstrings, **edits})) for tree in trees)
        return [line for line in text.splitlines() if line.strip()]

    def changed_in_place(self, question: str) -> tuple[str, ...]:
        """The globals that a question alters without assigning them: `df[k] = v`, `m.fit(X)`."""
        names = []
        for site in self.sites:
            node = site.node
            stored = isinstance(getattr(node, "ctx", None), ast.Store)
            if site.question != question or site.in_definition or isinstance(node, ast.Name):
                continue
            if stored or (callee(node) and isinstance(site.parents[-1], ast.Expr)):
                while isinstance(node, ast.Call | ast.Attribute | ast.Subscript):
                    node = node.func if isinstance(node, ast.Call) else node.value
                names.append(getattr(node, "id", ""))
        known = self.globals_until(len(self.cells))
        return tuple(name for name in dict.fromkeys(names) if name in known)

    def globals_until(self, cell: int) -> set[str]:
        """The names that the cells up to this one define, less the imports."""
        trees = (tree for index, tree in self.trees.items() if index <= cell)
        return {name for tree in trees for name in defined_names(tree, imports=False)}


def read_solution_code(assignment: Assignment) -> SolutionCode:
    trees: dict[int, ast.Module] = {}
    sites: list[Site] = []
    for index, cell in enumerate(assignment.solution):
        if cell.kind != "code" or cell.role == "check":
            continue
        if (tree := parse(cell.source)) is None:
            continue
        trees[index] = tree
        written = _written_lines(cell, assignment.handout)
        for node, parents in _walk(trees[index], ()):
            line = next(n.lineno for n in (node, *reversed(parents)) if hasattr(n, "lineno"))
            sites.append(Site(node, parents, index, cell.question, line in written))
    return SolutionCode(assignment.solution, trees, tuple(sites))


def _written_lines(cell: Cell, handout: tuple[Cell, ...]) -> set[int]:
    if cell.role == "given":
        return set()
    in_handout = [c for c in handout if cell.id and c.id == cell.id] or [
        c for c in handout if c.kind == "code" and c.question == cell.question
    ]
    given = [line.strip() for c in in_handout for line in c.source.split("\n")]
    solved = [line.strip() for line in cell.source.split("\n")]
    opcodes = difflib.SequenceMatcher(None, given, solved, autojunk=False).get_opcodes()
    lacking = (n for tag, _, _, start, end in opcodes if tag != "equal" for n in range(start, end))
    # Otter's `# SEED` line stands in for the grader's own seeding: no student writes it.
    return {n + 1 for n in lacking if not solved[n].endswith("# SEED")}


def _walk(
    node: ast.AST, parents: tuple[ast.AST, ...]
) -> Iterator[tuple[ast.AST, tuple[ast.AST, ...]]]:
    parents = (*parents, node)
    for child in ast.iter_child_nodes(node):
        yield child, parents
        yield from _walk(child, parents)


def _rewrite(node: Any, edits: Edits) -> Any:
    if isinstance(node, list):
        items = (_rewrite(item, edits) for item in node)
        return [part for item in items for part in (item if isinstance(item, list) else [item])]
    if not isinstance(node, ast.AST):
        return node
    if node in edits:
        # A replacement may hold the node that it replaces, with other edits inside.
        return _rewrite(edits[node], {old: new for old, new in edits.items() if old is not node})
    return changed(node, **{name: _rewrite(old, edits) for name, old in ast.iter_fields(node)})


def _text(tree: ast.AST) -> str:
    return ast.unparse(ast.fix_missing_locations(tree))


def changed(node: ast.AST, **fields: object) -> ast.AST:
    """A copy of `node` that differs in these fields."""
    copied = copy.copy(node)
    vars(copied).update(fields)
    return copied


def is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str)


def callee(node: ast.AST) -> str:
    """The name called: `fit` for `fit(...)` or `model.fit(...)`; "" if `node` is not a call."""
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return ""


def call(function: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(function, ast.Load()), list(arguments), [])


def assign(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def prepend_statement(function: Function, statement: ast.stmt) -> Edits:
    """The edit that makes `statement` the first thing that `function` does."""
    first = next((s for s in function.body if not is_docstring(s)), function.body[0])
    return {first: [statement, first]}


def parameters_used(function: Function) -> list[str]:
    spec = function.args
    used = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
    return [a.arg for a in (*spec.posonlyargs, *spec.args, *spec.kwonlyargs) if a.arg in used]
