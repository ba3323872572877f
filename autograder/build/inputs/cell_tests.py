"""Makes cases of nbgrader's test cells: the whole cell, and its visible lines if it is hidden."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from autograder.build.inputs.source_notebook import SourceCell
from autograder.model.assignment import Case, Question
from autograder.source.cases import names_in_cell
from autograder.source.dependence import affected_by
from autograder.source.imports import imported_names
from autograder.source.names import (
    defined_names,
    free_names,
    fresh_names,
    own_nodes,
    read_names,
)
from autograder.source.parsing import parse_or_empty
from autograder.source.regions import hidden_lines, visible_part
from autograder.source.text import bare_lines


def visible_name(name: str) -> str:
    """The name of the case that holds the visible lines of the case `name`."""
    return f"{name}, visible lines"


def split_test_cells(
    questions: Sequence[Question], cells: Sequence[SourceCell], *, all_depend: bool = False
) -> tuple[Question, ...]:
    """Hide each test cell that has hidden lines or depends on some, and add its visible lines.

    With `all_depend`, every cell is taken to depend on the hidden lines above it.
    """
    if not any(case.cell for question in questions for case in question.cases):
        return tuple(questions)
    waiting = {question.name: question for question in questions}
    left, done = _LeftByHiddenLines(cells, all_depend), {}
    for cell in cells:
        if cell.block == "tests" and (question := waiting.pop(cell.question, None)):
            done[question.name] = replace(question, cases=tuple(_cases(question, left)))
        elif cell.kind == "code" and cell.block != "tests":
            left.follow(cell.text, cell.text)
    return tuple(done.get(question.name, question) for question in questions)


def _cases(question: Question, left: "_LeftByHiddenLines") -> Iterator[Case]:
    for case in question.cases:
        if case.cell == "whole":
            after_hidden = left.reaches(case.source, left.by_earlier)
            depends = after_hidden or left.reaches(case.source, left.by_own)
            hidden, visible = depends or bool(hidden_lines(case.source)), visible_part(case.source)
            if hidden and bare_lines(visible):
                yield replace(
                    case,
                    name=visible_name(case.name),
                    source=visible,
                    points=0,
                    hidden=False,
                    cell="visible",
                    after_hidden=False,
                )
            yield replace(case, hidden=hidden, after_hidden=after_hidden)
            left.follow(case.source, visible)
            left.add_hidden_lines(case.source)
        elif not case.cell:
            yield case
    left.by_earlier |= left.by_own
    left.by_own = set()


class _LeftByHiddenLines:
    """The names whose values may depend on the hidden lines of the cells so far."""

    def __init__(self, cells: Sequence[SourceCell], all_depend: bool) -> None:
        self.all_depend = all_depend
        self.modules = set(imported_names([cell.text for cell in cells if cell.kind == "code"]))
        # Importing one of these again changes nothing.
        self.imported: set[str] = set()
        # By the hidden lines of earlier questions, and by those of the present one.
        self.by_earlier: set[str] = set()
        self.by_own: set[str] = set()
        # The globals that each function or class reads when it is used.
        self.reads: dict[str, tuple[str, ...]] = {}

    def reaches(self, source: str, names: set[str]) -> bool:
        used = self._with_their_globals(names_in_cell(parse_or_empty(source)))
        return bool(names) and (self.all_depend or "*" in names or not names.isdisjoint(used))

    def follow(self, source: str, visible: str) -> None:
        self.imported.update(imported_names([visible]))
        for node in parse_or_empty(source).body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                self.reads[node.name] = free_names(ast.Module([node], []))
        for names in (self.by_earlier, self.by_own):
            users = {name for name in self.reads if names & self._with_their_globals([name])}
            affected = affected_by(source, names | users) if self.reaches(source, names) else ()
            names -= fresh_names(source)
            names.update(affected)

    def add_hidden_lines(self, source: str) -> None:
        lines = hidden_lines(source)
        for node in parse_or_empty(source).body:
            if not lines.isdisjoint(range(node.lineno, (node.end_lineno or 0) + 1)):
                self.by_own.update(["*"] if self.all_depend else self._changed_by(node))

    def _changed_by(self, statement: ast.stmt) -> set[str]:
        """The names that it sets or deletes, and those whose objects it may well change."""
        module, changed = ast.Module([statement], []), set[str]()
        for node in own_nodes(module):
            match node:
                case ast.Name(ctx=ast.Del()):
                    changed.add(node.id)
                case ast.Call(func=ast.Attribute(value=target)):
                    changed.update(set(read_names(target)[:1]) - self.modules)
                case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                    changed.update(read_names(node.value)[:1])
        return changed.union(set(defined_names(module)) - self.imported)

    def _with_their_globals(self, names: Iterable[str]) -> set[str]:
        found = list(names)
        for name in found:
            found += [each for each in self.reads.get(name, ()) if each not in found]
        return set(found)
