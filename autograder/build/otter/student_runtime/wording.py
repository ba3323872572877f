"""Words a failed public test as a sentence, where Otter would show a traceback."""

import html
import linecache
import os
import re
import traceback
from collections.abc import Mapping, Sequence
from types import FrameType, ModuleType
from typing import Any

from otter.test_files.abstract_test import TestFile
from otter.test_files.exception_test import ExceptionTestFile

from autograder.near_names import near_name

from .handout import Handout
from .progress import Progress, Value

_DOCTEST = "<test>"
_UNTOUCHED = "Not answered yet. Fill in the question's cell and run it."
Frames = list[tuple[FrameType, int]]


def word_failures(progress: Progress, modules: Sequence[str]) -> None:
    def explain(test: Any, error: Exception, context: int = 0) -> str:
        frames = list(traceback.walk_tb(error.__traceback__))
        if in_module := _in_module(error, frames, modules):
            return in_module
        # A check that names a mistake knows better: the missing value may be an optional one.
        is_named = getattr(error, "mistake", "") not in ("", "not answered")
        if not is_named and (missing := _missing_answer(error, frames, progress)):
            return missing
        return _UNTOUCHED if progress.is_untouched(test.name) else _failure(test, error, frames)

    ExceptionTestFile._generate_error_message = explain
    ExceptionTestFile._repr_html_ = _results_as_html


def misspelling(name: str, namespace: Mapping[str, Any], handout: Handout) -> str:
    """A sentence on the name that the student seems to have used for `name`, or ""."""
    values = (other for other, value in namespace.items() if not isinstance(value, ModuleType))
    near = near_name(name, values, handout.words) if name.isidentifier() else None
    return f"You defined `{near}`: did you mean `{name}`?" if near else ""


def listed(items: Sequence[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def as_html(text: str) -> str:
    return re.sub("`(.+?)`", r"<code>\1</code>", html.escape(text))


def _missing_answer(error: Exception, frames: Frames, progress: Progress) -> str:
    """A sentence on the first answer that the test reads and that is not there, or ""."""
    namespace = frames[1][0].f_locals["global_environment"]
    code, state = frames[2][0].f_code, progress.state()
    parameters = [name for name in code.co_varnames[: code.co_argcount] if name != "env"]
    names = [*parameters, *re.findall(r"\w+", _example(frames))]
    is_worded = isinstance(error, AssertionError) and str(error) and not hasattr(error, "mistake")

    def sentence(name: str, problem: str, advice: str) -> str:
        return f"`{name}` {problem}. {misspelling(name, namespace, progress.handout) or advice}"

    for name in names:
        if namespace.get(name) is ...:
            return sentence(name, "is still `...`", "Put your answer there and run its cell.")
        if state.values.get(name, Value()).is_untouched and name in namespace:
            return sentence(name, "is not written yet", "Fill it in and run its cell.")
    for name in names:
        blanks = state.blanks_behind([name]) if namespace.get(name) is None else frozenset()
        if blanks and f"`{name}`" not in blanks:
            return f"`{name}` has no value yet. It waits for {listed(sorted(blanks))}."
    for name in parameters:
        if namespace.get(name) is None and not (is_worded and name in namespace):
            return sentence(name, "has no value yet", "Define it and run its cell.")
    if isinstance(error, NameError) and error.name:
        return sentence(error.name, "is not defined", "Define it and run its cell.")
    return ""


def _example(frames: Frames) -> str:
    """The line of a doctest or a test cell that failed, or "" for a test function."""
    if not any(frame.f_code.co_name in ("run_doctest", "run_test_cell") for frame, _ in frames):
        return ""
    lines = [line for frame, line in frames if frame.f_code.co_filename == _DOCTEST]
    return (
        linecache.getline(_DOCTEST, lines[-1]) if lines else "".join(linecache.getlines(_DOCTEST))
    )


def _in_module(error: Exception, frames: Frames, modules: Sequence[str]) -> str:
    """A sentence on an error that arose in one of the student's modules, or ""."""
    paths = {os.path.abspath(path): path for path in modules}
    steps = [(frame.f_code.co_filename, line) for frame, line in frames]
    if isinstance(error, SyntaxError):
        steps.append((error.filename or "", error.lineno or 0))
    for file, line in reversed(steps):
        if path := paths.get(os.path.abspath(file)):
            said = f"{type(error).__name__}: {getattr(error, 'msg', error)}".removesuffix(": ")
            return f"`{path}`, line {line}, raised {said}"
    return ""


def _failure(test: Any, error: Exception, frames: Frames) -> str:
    if isinstance(error, AssertionError):
        # The author's message stands in for the test's code, and for what the test expects.
        if frames[1][0].f_locals["self"].failure_message and not _is_worded(error, frames):
            return ""
        code = _example(frames) or test.source.splitlines()[frames[2][1] - 1]
        return str(error).strip() or f"This does not hold: {code.strip()}"
    if "'ellipsis'" in str(error):
        return "Part of your answer is still `...`. Fill it in and run its cell."
    theirs = [f for f, _ in frames[3:] if f.f_globals.get("__name__") == "__main__"]
    functions = [f.f_code.co_name for f in theirs if f.f_code.co_name.isidentifier()]
    subject = f"Your `{functions[-1]}`" if functions else "Checking your answer"
    return f"{subject} raised {type(error).__name__}: {error}".removesuffix(": ")


def _is_worded(error: AssertionError, frames: Frames) -> bool:
    """Whether its text is a check's, a score, or that of an `assert` in the test itself."""
    raised_in = frames[-1][0].f_code.co_filename
    is_own = (
        raised_in in (_DOCTEST, frames[2][0].f_code.co_filename) and type(error) is AssertionError
    )
    return bool(str(error)) and (is_own or hasattr(error, "credit"))


def _results_as_html(test: Any) -> str:
    if test.passed_all:
        return str(TestFile._repr_html_(test))
    texts = (
        "\n".join([result.test_case.failure_message or "", result.message.partition("\n")[2]])
        for result in test.test_case_results
        if not result.passed
    )
    items = "".join(
        f"<li style='white-space: pre-wrap'>{as_html(text.strip())}</li>"
        for text in dict.fromkeys(texts)
    )
    return f"<p><strong>{html.escape(test.name)}</strong> has not passed yet:</p><ul>{items}</ul>"
