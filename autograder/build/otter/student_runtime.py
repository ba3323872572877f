# The rest of this file words the failures of the tests above. It is the same for every question.
# Nothing imports it: its text is appended to each public test that students get.
import html
import linecache
import re
import traceback
from typing import Any

from otter.test_files.abstract_test import TestFile
from otter.test_files.exception_test import ExceptionTestFile


def _explain(test: Any, error: Exception, context: int = 0) -> str:
    frames = list(traceback.walk_tb(error.__traceback__))
    said = str(error).strip() if isinstance(error, AssertionError) else ""
    # A check knows that a value is missing, but not always its name.
    if said and getattr(error, "mistake", "") != "not answered":
        return said
    frame, line = frames[2]
    parameters = frame.f_code.co_varnames[: frame.f_code.co_argcount]
    for name in parameters:
        if frame.f_locals.get(name) is ...:
            return f"`{name}` is still `...`. Put your answer there and run its cell."
    for name in parameters:
        if frame.f_locals.get(name, ...) is None:
            return f"`{name}` has no value yet. Define it and run its cell."
    if isinstance(error, AssertionError):
        examples = [at for f, at in frames if f.f_code.co_filename == "<test>"]
        code = linecache.getline("<test>", examples[-1]) if examples else ""
        return said or f"This does not hold: {(code or test.source.splitlines()[line - 1]).strip()}"
    if isinstance(error, NameError) and error.name:
        return f"`{error.name}` is not defined. Define it and run its cell."
    if "'ellipsis'" in str(error):
        return "Part of your answer is still `...`. Fill it in and run its cell."
    theirs = [f for f, _ in frames[3:] if f.f_globals.get("__name__") == "__main__"]
    named = [f.f_code.co_name for f in theirs if f.f_code.co_name.isidentifier()]
    subject = f"Your `{named[-1]}`" if named else "Checking your answer"
    return f"{subject} raised {type(error).__name__}: {error}"


def _as_html(test: Any) -> str:
    if test.passed_all:
        return str(TestFile._repr_html_(test))
    items = ""
    for result in test.test_case_results:
        if not result.passed:
            sentences = [result.message.partition("\n")[2], result.test_case.failure_message or ""]
            text = re.sub("`(.+?)`", r"<code>\1</code>", html.escape("\n".join(sentences).strip()))
            item = f"<li style='white-space: pre-wrap'>{text}</li>"
            items += "" if item in items else item
    return f"<p><strong>{html.escape(test.name)}</strong> has not passed yet:</p><ul>{items}</ul>"


ExceptionTestFile._generate_error_message = _explain
ExceptionTestFile._repr_html_ = _as_html
