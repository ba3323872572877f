"""Runs doctests as Otter does, but ignores NumPy 2's reprs and a student's debugging prints.

The grader imports this module, and each public doctest in a handout carries its text. So it uses
nothing but the standard library.
"""

import ast
import builtins
import contextlib
import doctest
import io
import linecache
import os
import re
import sys
import textwrap
import traceback
from collections.abc import Callable
from functools import lru_cache
from types import FrameType
from typing import Any

# Changes an example's syntax tree before it runs.
Rewrite = Callable[[Any], Any] | None

FILENAME = "<test>"
_NUMPY_REPRS = (
    (re.compile(r"\bnp\.(True|False)_"), r"\1"),
    (re.compile(r"\bnp\.(?:u?int|float)\d+\(([-\d][^()]*|nan|inf)\)"), r"\1"),
    (re.compile(r"\bnp\.complex\d+\(([^()]*)\)"), r"(\1)"),
    (re.compile(r"""\bnp\.(?:str|bytes)_\((b?'(?:[^'\\]|\\.)*'|b?"(?:[^"\\]|\\.)*")\)"""), r"\1"),
    (re.compile(r"\bnp\.(datetime64|timedelta64)\("), r"numpy.\1("),
    (re.compile(r"\],\s+shape=\([\d, ]+\)"), "]"),
)


class Mismatch(AssertionError):
    """An example gave other output than the doctest expects."""

    def __init__(self, code: str, expected: str, got: str) -> None:
        expected, got = (plain_reprs(text.strip()[:1000]) or "nothing" for text in (expected, got))
        super().__init__(f"`{code.strip()}` should give {expected}, but gave {got}.")


class _Capture(io.StringIO):
    """All that was printed, and apart from it what the test itself printed."""

    def __init__(self, folder: str) -> None:
        super().__init__()
        self.folder = folder
        self.tests_own: list[str] = []

    def write(self, text: str) -> int:
        frame: FrameType | None = sys._getframe(1)
        while frame and frame.f_code is not _execute.__code__ and not self._is_students(frame):
            frame = frame.f_back
        if frame is None or frame.f_code is _execute.__code__:
            self.tests_own.append(text)
        return super().write(text) if self.tell() < 10**7 else len(text)

    def _is_students(self, frame: FrameType) -> bool:
        """Whether it runs a cell's code, or a module beside the notebook."""
        file = frame.f_code.co_filename
        if self.folder and file.startswith(self.folder + os.sep):
            return "-packages" not in file  # A virtual environment may lie there too.
        return file != FILENAME and frame.f_globals.get("__name__") == "__main__"


@lru_cache(maxsize=1024)
def _examples(source: str) -> list[doctest.Example]:
    return doctest.DocTestParser().get_examples(textwrap.dedent(source))


def run_doctest(source: str, names: dict[str, Any], folder: str, rewrite: Rewrite = None) -> None:
    """Run each example in `names`. Raises Mismatch, or what an example raised unexpectedly.

    `folder` holds the student's own modules, if there are any.
    """
    for example in _examples(source):
        flags = sum(flag for flag, on in example.options.items() if on)
        if flags & doctest.SKIP:
            continue
        output, error = _execute(example, names, folder, rewrite)
        if error is not None:
            if example.exc_msg is None:
                raise error
            expected, candidates = example.exc_msg, [_last_line(error)]
            if flags & doctest.IGNORE_EXCEPTION_DETAIL:
                expected, candidates = _exception_name(expected), [type(error).__name__]
        else:
            expected = example.want
            candidates = [_line_ended(output.getvalue()), _line_ended("".join(output.tests_own))]
        if not any(_matches(expected, got, flags) for got in candidates):
            raise Mismatch(example.source, expected, candidates[0])


def observe_doctest(
    source: str, names: dict[str, Any], folder: str, rewrite: Rewrite = None
) -> str:
    """The doctest again, with what each example really gave as its expected output."""
    written = []
    for example in _examples(source):
        output, error = _execute(example, names, folder, rewrite)
        if error is not None and example.exc_msg is None:
            raise error
        first, *rest = example.source.splitlines()
        written += [f">>> {first}\n", *(f"... {line}\n" for line in rest)]
        got = example.want if error else _line_ended(output.getvalue())
        written.append(re.sub(r"(?m)^[ \t]*\n", "<BLANKLINE>\n", got))
    return "".join(written)


def _execute(
    example: doctest.Example, names: dict[str, Any], folder: str, rewrite: Rewrite
) -> tuple[_Capture, BaseException | None]:
    output, hook = _Capture(folder), sys.displayhook
    linecache.cache[FILENAME] = (0, None, example.source.splitlines(True), FILENAME)
    sys.displayhook = sys.__displayhook__
    try:
        with contextlib.redirect_stdout(output):
            tree = ast.parse(example.source, FILENAME, "single")
            tree = rewrite(tree) if rewrite else tree
            exec(compile(tree, FILENAME, "single", dont_inherit=True), names)
    except Exception as error:
        return output, error
    finally:
        sys.displayhook = hook
        # Python's hook sets this, and IPython stops updating its own `_` while it is there.
        vars(builtins).pop("_", None)
    return output, None


def _matches(expected: str, got: str, flags: int) -> bool:
    check = doctest.OutputChecker().check_output
    if check(expected, got, flags):
        return True
    got = got.expandtabs()  # The parser has done so to what is expected.
    return check(plain_reprs(expected), plain_reprs(got), flags)


def plain_reprs(text: str) -> str:
    """`text` with NumPy 2's `np.True_` as `True`, `np.float64(0.5)` as `0.5`, and so on."""
    for pattern, plain in _NUMPY_REPRS:
        text = pattern.sub(plain, text)
    return text


def _line_ended(text: str) -> str:
    return text if text.endswith("\n") or not text else f"{text}\n"


def _last_line(error: BaseException) -> str:
    return traceback.format_exception_only(error)[-1]


def _exception_name(line: str) -> str:
    return line.partition(":")[0].strip().rpartition(".")[2]
