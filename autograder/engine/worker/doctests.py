"""Doctests as Otter runs them, but blind to NumPy 2's reprs and to a student's debugging prints."""

import ast
import contextlib
import doctest
import io
import linecache
import re
import sys
import textwrap
import traceback
from dataclasses import dataclass
from functools import lru_cache
from types import FrameType
from typing import Any

from autograder.engine.worker.guards import EqualsAnything, add_guards
from autograder.engine.worker.places import is_students

FILENAME = "<test>"
_NUMPY_REPRS = (
    (re.compile(r"\bnp\.(True|False)_"), r"\1"),
    (re.compile(r"\bnp\.(?:u?int|float)\d+\(([^()]*)\)"), r"\1"),
    (re.compile(r"\bnp\.complex\d+\(([^()]*)\)"), r"(\1)"),
    (re.compile(r"""\bnp\.(?:str|bytes)_\((b?'(?:[^'\\]|\\.)*'|b?"(?:[^"\\]|\\.)*")\)"""), r"\1"),
    (re.compile(r"\bnp\.(datetime64|timedelta64)\("), r"numpy.\1("),
    (re.compile(r"\],\s+shape=\([\d, ]+\)"), "]"),
)


@dataclass
class Mismatch(Exception):
    code: str
    expected: str
    got: str


class _Capture(io.StringIO):
    """All that was printed, and apart from it what the test itself printed."""

    def __init__(self, folder: str) -> None:
        super().__init__()
        self.folder = folder
        self.tests_own: list[str] = []

    def write(self, text: str) -> int:
        frame: FrameType | None = sys._getframe(1)
        while frame and not is_students(frame.f_code.co_filename, self.folder or "\0"):
            frame = frame.f_back
        if frame is None:
            self.tests_own.append(text)
        return super().write(text) if self.tell() < 10**7 else len(text)


@lru_cache(maxsize=1024)
def _examples(source: str) -> list[doctest.Example]:
    return doctest.DocTestParser().get_examples(textwrap.dedent(source))


def run(source: str, names: dict[str, Any], folder: str) -> None:
    """Raises Mismatch, or what an example raised unexpectedly."""
    for example in _examples(source):
        flags = sum(flag for flag, on in example.options.items() if on)
        if flags & doctest.SKIP:
            continue
        output, error = _execute(example, names, folder)
        if error is not None:
            if example.exc_msg is None or isinstance(error, EqualsAnything):
                raise error
            expected, candidates = example.exc_msg, [_last_line(error)]
            if flags & doctest.IGNORE_EXCEPTION_DETAIL:
                expected, candidates = _exception_name(expected), [type(error).__name__]
        else:
            expected = example.want
            candidates = [_line_ended(output.getvalue()), _line_ended("".join(output.tests_own))]
        if not any(_matches(expected, got, flags) for got in candidates):
            raise Mismatch(example.source.strip(), expected.strip(), candidates[0].strip())


def observe(source: str, names: dict[str, Any], folder: str) -> str:
    """The doctest again, with what each example really gave as its expected output."""
    written = []
    for example in _examples(source):
        output, error = _execute(example, names, folder)
        if error is not None and example.exc_msg is None:
            raise error
        first, *rest = example.source.splitlines()
        written += [f">>> {first}\n", *(f"... {line}\n" for line in rest)]
        got = example.want if error else _line_ended(output.getvalue())
        written.append(re.sub(r"(?m)^[ \t]*\n", "<BLANKLINE>\n", got))
    return "".join(written)


def _execute(
    example: doctest.Example, names: dict[str, Any], folder: str
) -> tuple[_Capture, BaseException | None]:
    output, hook = _Capture(folder), sys.displayhook
    linecache.cache[FILENAME] = (0, None, example.source.splitlines(True), FILENAME)
    sys.displayhook = sys.__displayhook__
    try:
        with contextlib.redirect_stdout(output):
            tree = add_guards(ast.parse(example.source, FILENAME, "single"))
            exec(compile(tree, FILENAME, "single", dont_inherit=True), names)
    except Exception as error:
        return output, error
    finally:
        sys.displayhook = hook
    return output, None


def _matches(expected: str, got: str, flags: int) -> bool:
    check = doctest.OutputChecker().check_output
    if check(expected, got, flags):
        return True
    for pattern, plain in _NUMPY_REPRS:
        expected, got = pattern.sub(plain, expected), pattern.sub(plain, got)
    return check(expected, got, flags)


def _line_ended(text: str) -> str:
    return text if text.endswith("\n") or not text else f"{text}\n"


def _last_line(error: BaseException) -> str:
    return traceback.format_exception_only(error)[-1]


def _exception_name(line: str) -> str:
    return line.partition(":")[0].strip().rpartition(".")[2]
