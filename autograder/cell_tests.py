"""Runs one of nbgrader's test cells, and scores it by nbgrader's rule.

The grader imports this module, and each public test cell in a handout carries its text. So it uses
nothing but the standard library.
"""

import ast
import contextlib
import io
import linecache
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any

_FILENAME = "<test>"
# NumPy 1 showed the bare number, which is what the author of a test meant.
_NUMPY_NUMBER = re.compile(r"np\.\w+\(([^'\"]*)\)")


class Reported(AssertionError):
    """The cell wrote to standard error."""


class PartCredit(AssertionError):
    """The cell's last value is a number below its points."""

    def __init__(self, earned: float, points: float) -> None:
        super().__init__(f"This test gave {earned:g} of its {points:g} points.")
        self.credit = earned / points


def run_test_cell(
    source: str, names: dict[str, Any], points: float, rewrite: Callable[[Any], Any] | None = None
) -> None:
    """Run the cell with `names` as its globals. Raises unless it earns all of its points."""
    linecache.cache[_FILENAME] = (0, None, source.splitlines(True), _FILENAME)
    with _standard_error() as errors:
        try:
            value = _last_value(source, names, rewrite)
        except BaseException as error:
            if type(error).__name__ == "Failed":  # pytest's own is no Exception.
                raise AssertionError(str(error)) from error
            raise
    if reported := errors.getvalue():
        raise Reported(f"The test fails, since this went to standard error: {reported[:1000]}")
    with contextlib.suppress(ValueError):
        if value is not None and 0 <= (earned := _as_number(value)) < points - 1e-9:
            raise PartCredit(earned, points)


def _last_value(source: str, names: dict[str, Any], rewrite: Callable[[Any], Any] | None) -> Any:
    """Run the cell, and return the value that Jupyter would show below it."""
    tree = ast.parse(source, _FILENAME)
    tree = rewrite(tree) if rewrite else tree
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    exec(compile(tree, _FILENAME, "exec", dont_inherit=True), names)
    if not isinstance(last, ast.Expr):
        return None
    value = eval(compile(ast.Expression(last.value), _FILENAME, "eval", dont_inherit=True), names)
    rest = source.encode().splitlines()[(last.end_lineno or 1) - 1][last.end_col_offset :]
    return None if rest.lstrip().startswith(b";") else value


def _as_number(value: object) -> float:
    shown = repr(value)
    return float(match[1] if (match := _NUMPY_NUMBER.fullmatch(shown)) else shown)


@contextlib.contextmanager
def _standard_error() -> Iterator[io.StringIO]:
    """Collect standard error. Of the warnings, only those that the cell itself issues go there."""

    def show(message: Any, category: Any, filename: str, line: int, *_: Any) -> None:
        if filename == _FILENAME and "warn(" in linecache.getline(filename, line):
            print(message, file=sys.stderr)

    with contextlib.redirect_stderr(io.StringIO()) as errors, warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = show  # type: ignore[assignment]
        yield errors
