"""Turns `### AUTOTEST expression` lines into assertions of what the solution gives."""

import ast
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from autograder.build.nbgrader.reading import NbgraderCell
from autograder.errors import InputError
from autograder.model.assignment import Assignment
from autograder.model.cell import Cell
from autograder.model.submission import Submission

_DIRECTIVE = re.compile(r"(?m)^([ \t]*)#+[ \t]*(HASHED )?[ \t]*AUTOTEST (.*)$")
_SHOWN = "autotest value:"


def with_autotests(
    path: Path, parts: Sequence[NbgraderCell], files: dict[str, bytes]
) -> list[NbgraderCell]:
    if not any(part.purpose == "test" and _DIRECTIVE.search(part.text) for part in parts):
        return list(parts)
    printed = _printed_values(parts, files)
    written = []
    for part in parts:
        try:
            written.append(_asserting(part, printed.get(part.number, [])))
        except (ValueError, SyntaxError, IndexError) as error:
            raise InputError(
                f"{path}, cell {part.number}: an AUTOTEST line gives no single plain value on the "
                "solution. Write it as an `assert`, or import the notebook that "
                "`nbgrader generate_assignment --source_with_tests` writes."
            ) from error
    return written


def _expanded(text: str, statement: Callable[[str], str]) -> str:
    def lines(directive: re.Match[str]) -> str:
        expressions = filter(None, map(str.strip, directive[3].split(";")))
        body = [directive[1] + statement(expression) for expression in expressions]
        # nbgrader keeps the value from students with a hash, and we do so with a hidden test.
        hidden = ["### BEGIN HIDDEN TESTS", *body, "### END HIDDEN TESTS"]
        before = directive.string[: directive.start()]
        is_hidden = before.count("BEGIN HIDDEN TESTS") > before.count("END HIDDEN TESTS")
        return "\n".join(hidden if directive[2] and not is_hidden else body)

    return _DIRECTIVE.sub(lines, text)


def _printed_values(parts: Sequence[NbgraderCell], files: dict[str, bytes]) -> dict[int, list[str]]:
    from autograder.engine import Engine

    def printing(expression: str) -> str:
        plain = "lambda value: value.tolist() if hasattr(value, 'tolist') else value"
        return f"print('\\n{_SHOWN}', repr(({plain})({expression})))"

    cells = tuple(
        Cell("code", _expanded(part.text, printing), number=part.number)
        for part in parts
        if part.kind == "code"
    )
    with Engine((), jobs=1, sandbox="prefer") as engine:
        solution = Submission("solution", cells)
        result, _ = engine.trial(Assignment("import", (), files=files), solution)
    return {
        run.cell.number: re.findall(
            rf"(?m)^{_SHOWN} (.*)", "".join(out.data for out in run.outputs if out.kind == "text")
        )
        for run in result.cells
    }


def _asserting(part: NbgraderCell, values: list[str]) -> NbgraderCell:
    def assertion(expression: str) -> str:
        value = ast.literal_eval(values.pop(0))
        if isinstance(value, float | list) and re.fullmatch(r"[][\d\s.,e+-]*\d\]*", repr(value)):
            close = f"assert_allclose({expression}, {value!r}, atol=1e-9, rtol=1e-6)"
            if "." in repr(value):
                return f"import numpy.testing; numpy.testing.{close}"
            return f"import numpy; assert numpy.array_equal({expression}, {value!r})"
        is_simple = isinstance(ast.parse(expression, mode="eval").body, ast.Call | ast.Name)
        return f"assert {expression if is_simple else f'({expression})'} == {value!r}"

    if part.purpose != "test":
        return part
    text = _expanded(part.text, assertion)
    if values:
        raise ValueError("a line ran more than once")
    return replace(part, text=text)
