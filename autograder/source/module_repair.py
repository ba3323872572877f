"""Reads a module so that a syntax error spoils only the function or statement that holds it."""

import contextlib
import re
from collections.abc import Iterator
from functools import lru_cache
from importlib.util import decode_source

from autograder.source.parsing import compile_error
from autograder.source.statements import script_statements

_FUNCTION = re.compile(r"(?m)^([ \t]*)(?:async +)?def +(\w+)")
_CLASS = re.compile(r"(?m)^class ")

# A line, from 1, and what is wrong there.
Fault = tuple[int, str]


def module_text(data: bytes) -> str:
    with contextlib.suppress(SyntaxError, UnicodeError):
        return decode_source(data)
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")


@lru_cache(maxsize=64)
def repaired(text: str) -> tuple[str, tuple[Fault, ...]]:
    """The module with each faulty part raising its syntax error when used, and those errors.

    Every line keeps its number.
    """
    if (whole := compile_error(text)) is None:
        return text, ()
    lines: list[str] = []
    faults = []
    for part, above in _parts(text):
        if above is not None and (error := compile_error(above + part)):
            last = part.rstrip().count("\n") + 1
            line = len(lines) + min(max((error.lineno or 1) - above.count("\n"), 1), last)
            # The message may cite a line too, counted from the start of the part.
            faults.append((line, re.sub(r" (on|\(detected at) line \d+\)?", "", error.msg)))
            part = _raising(part, faults[-1], in_class=bool(above))
        lines += part.split("\n")
    if compile_error(mended := "\n".join(lines)):
        return text, ((whole.lineno or 1, whole.msg),)
    return mended, tuple(faults)


def _parts(text: str) -> Iterator[tuple[str, str | None]]:
    """Each statement, or each method of a faulty class, with the text that it needs above it.

    That is None for the head of such a class, which is sound but can't compile alone.
    """
    for statement in _with_decorators(script_statements(text)):
        method = _FUNCTION.search(statement)
        if not (_CLASS.search(statement) and method and method[1] and compile_error(statement)):
            yield statement, ""
            continue
        head, *methods = re.split(rf"\n(?={method[1]}(?:@|def |async def ))", statement)
        if compile_error(f"{head}\n{method[1]}pass"):
            yield statement, ""
            continue
        yield head, None
        yield from ((each, "class _:\n") for each in _with_decorators(iter(methods)))


def _with_decorators(parts: Iterator[str]) -> Iterator[str]:
    for part in parts:
        while part.lstrip().startswith("@") and not (_FUNCTION.search(part) or _CLASS.search(part)):
            if (following := next(parts, None)) is None:
                break
            part += f"\n{following}"
        yield part


def _raising(part: str, fault: Fault, *, in_class: bool) -> str:
    """As many lines as `part` has, which raise its error."""
    code = f"raise SyntaxError({fault[1]!a}, (__file__, {fault[0]}, 0, ''))"
    function = _FUNCTION.search(part)
    if function and (in_class or not function[1]):
        code = f"{function[1]}def {function[2]}(*args, **kwargs): {code}"
    elif in_class:
        code = re.split(r"\S", part, maxsplit=1)[0] + "pass"
    return code + "\n" * part.count("\n")
