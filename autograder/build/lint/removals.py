"""Finds solutions that were marked, but not well enough to leave the handout."""

import ast
import re
from collections.abc import Container, Iterator
from pathlib import PurePosixPath

from autograder.build.inputs.draft import Draft
from autograder.build.inputs.source_notebook import Diagnostic, SourceCell
from autograder.model.assignment import Question
from autograder.source.names import defined_names
from autograder.source.parsing import parse_or_empty
from autograder.source.text import bare_lines

_MARKED = re.compile(r"# ?SOLUTION")
_AROUND_IT = "Put `# BEGIN SOLUTION` and `# END SOLUTION` on lines of their own around it."


def removed_lines(cell: SourceCell) -> list[str]:
    """The lines of a solution's code that students don't see."""
    text = re.sub(r"(?s)[^\n]*# BEGIN PROMPT.*?# END PROMPT|[^\n]*# SEED\b", "", cell.text)
    shown = set(bare_lines(cell.shown or ""))
    return [line for line in bare_lines(text) if line not in shown]


def is_solution_code(cell: SourceCell) -> bool:
    marked = cell.shown is not None and "SOLUTION" in cell.text
    return cell.kind == "code" and (cell.block == "solution" or marked)


def incomplete_removals(draft: Draft, in_modules: Container[str]) -> Iterator[Diagnostic]:
    """`in_modules` are the questions that students answer in a module."""
    for cell in filter(is_solution_code, draft.cells):
        if removed_lines(cell) or _MARKED.search(cell.text):
            yield from half_removed(cell)
    for question in draft.questions:
        if question.cases and not question.manual and question.name not in in_modules:
            yield from _nothing_removed(draft, question)


def half_removed(cell: SourceCell) -> Iterator[Diagnostic]:
    lines = cell.text.split("\n")
    shown = {line.strip() for line in (cell.shown or "").split("\n")}
    in_block = _lines_in_blocks(lines)

    def is_marked(index: int) -> bool:
        line = lines[index]
        return index not in in_block and bool(_MARKED.search(line)) and line.strip() not in shown

    def survives(index: int) -> bool:
        code = "".join(bare_lines(lines[index]))
        return (
            index not in in_block and lines[index].strip() in shown and bool(re.search(r"\w", code))
        )

    for first, last in _statement_spans(cell.text):
        if (is_marked(first) or is_marked(last)) and any(map(survives, range(first, last + 1))):
            yield Diagnostic(
                f"the statement on lines {first + 1} to {last + 1} would be left half in the "
                f"handout, since `# SOLUTION` removes one line only. {_AROUND_IT}",
                cell,
            )

    for index, line in enumerate(lines):
        if re.fullmatch(r"\s*# ?SOLUTION\s*", line) and is_marked(index):
            below = [i for i in range(index + 1, len(lines)) if bare_lines(lines[i])]
            if any(map(survives, below)) and all(lines[i].strip() in shown for i in below):
                yield Diagnostic(
                    f"`# SOLUTION` on line {index + 1} removes only that line, not the code "
                    f"below it. {_AROUND_IT}",
                    cell,
                )


def _lines_in_blocks(lines: list[str]) -> set[int]:
    inside, is_open = set(), False
    for index, line in enumerate(lines):
        is_open = is_open or bool(re.search(r"# BEGIN (SOLUTION|IGNORE)", line))
        if is_open:
            inside.add(index)
        is_open = is_open and not re.search(r"# END (SOLUTION|IGNORE)", line)
    return inside


def _statement_spans(code: str) -> Iterator[tuple[int, int]]:
    """First and last line, from 0, of each simple statement, and of each `if` or loop head."""
    for node in ast.walk(parse_or_empty(code)):
        if isinstance(node, ast.stmt):
            is_simple = not hasattr(node, "body") and not hasattr(node, "cases")
            end = node if is_simple else getattr(node, "test", getattr(node, "iter", None))
            if end is not None and end.end_lineno:
                yield node.lineno - 1, end.end_lineno - 1


def _nothing_removed(draft: Draft, question: Question) -> Iterator[Diagnostic]:
    cells = [
        cell
        for cell in draft.cells
        if cell.question == question.name and cell.kind == "code" and cell.shown is not None
    ]
    if any(removed_lines(cell) for cell in cells if is_solution_code(cell)):
        return
    tests = "\n".join(case.source for case in question.cases)
    words = set(re.findall(r"\w+", "\n".join([tests, *(cell.text for cell in cells)])))
    if words & {PurePosixPath(path).stem for path in draft.config.student_files}:
        return
    # With no solution block, the tests may be of an earlier question's answer.
    tested = set(re.findall(r"\w+", tests))
    for cell in cells:
        if cell.block == "solution" or tested & set(defined_names(cell.text, imports=False)):
            yield Diagnostic(
                "nothing is removed from this question's solution, so students would get all of "
                "it. End each line of the answer with `# SOLUTION`, in a cell between the raw "
                "cells `# BEGIN SOLUTION` and `# END SOLUTION`.",
                cell,
                # nbgrader handed out just the same.
                stops=not any(case.cell for case in question.cases),
            )
            return
