"""Whose fault a test's exception is, and how much of it the student may be told."""

import ast
import builtins
import errno
import linecache
import sys
import traceback
from itertools import pairwise
from pathlib import Path
from types import ModuleType
from typing import Literal

from autograder.cell_tests import PartCredit
from autograder.doctests import FILENAME, Mismatch
from autograder.engine.protocol.messages import HIDDEN_FAILURE, RAISED, WRONG_FORM, Verdict
from autograder.engine.worker.notebook.outputs import valid_text
from autograder.engine.worker.notebook.tracebacks import describe, is_students, places
from autograder.engine.worker.transfer.link import Raised
from autograder.model.assignment import Case
from autograder.source.cases import names_used, parse_case
from autograder.source.names import defined_names

_FILE_READERS = ("open", "read", "load", "genfrom", "getsize")


def explain(error: BaseException, case: Case, folder: str) -> Verdict:
    """The verdict on a test that raised `error`. `folder` holds the student's own modules."""
    if isinstance(error, Mismatch):
        detail = valid_text(str(error))
        return Verdict("failed", quoting(case, detail), detail=detail)

    steps = [(f.f_code.co_filename, line) for f, line in traceback.walk_tb(error.__traceback__)]
    line = next((line for name, line in reversed(steps) if name == FILENAME), 0)
    code = linecache.getline(FILENAME, line).strip()
    summary = f"{type(error).__name__}: {describe(error)}".removesuffix(": ")
    detail = f"{summary}\n  at `{code}`" if code else summary

    raised = vars(error).get("raised")
    if not case.sealed and any(is_students(name, folder) for name, _ in steps):
        lacking = error.name if isinstance(error, NameError) else ""
        raised = Raised(next(reversed(places(error)), None), lacking or "")
    if isinstance(raised, Raised):
        # Student code chose the words and named the class while it could see a hidden test's input.
        said = _standard_name(error) if case.hidden else summary[:1000]
        place, limit = raised.place, _limit_behind(error)
        message = RAISED.format(said)
        if case.sealed and case.hidden and place is None:  # No line of theirs was running.
            message += " when the test used your answer, or an earlier one."
        return Verdict(
            "failed", message, "", detail, place, raised.lacking, exhausted=limit, raised=True
        )

    if isinstance(error, AssertionError):
        mistake, credit = getattr(error, "mistake", None), getattr(error, "credit", 0)
        # A library's assertion prints the expected value, which a hidden test must not give away.
        worded = mistake is not None or case.uses_checks or steps[-1][0] == FILENAME
        worded = (worded or isinstance(error, PartCredit)) and not _from_library(steps)
        if describe(error) and (worded or not (case.hidden or case.failure_message)):
            message, label = describe(error).strip(), str(mistake or "")
            is_computed = message not in case.source
            place = getattr(error, "place", None)
            return Verdict(
                "failed", message, label, detail, place, credit=credit, may_quote=is_computed
            )
        return Verdict("failed", quoting(case, f"This doesn't hold: `{code}`."), detail=detail)

    if _is_the_tests_own(error, case, line, folder) or _is_our_checks_own(steps):
        module = error.name if isinstance(error, ModuleNotFoundError) else ""
        return Verdict("broken", detail=detail, lacking=module or "")
    lacking = error.name if isinstance(error, NameError) else ""
    said = _standard_name(error) if case.hidden else summary
    message = WRONG_FORM.format(said)
    return Verdict("failed", message, detail=detail, lacking=lacking or "", raised=True)


def quoting(case: Case, message: str) -> str:
    """What is told in place of a message that quotes the test, or what it expects."""
    if case.failure_message:  # The feedback starts with that.
        return ""
    return HIDDEN_FAILURE if case.hidden else message


def _standard_name(error: BaseException) -> str:
    """The name of the nearest built-in class of the exception."""
    classes = type(error).__mro__
    return str(next(c.__name__ for c in classes if vars(builtins).get(c.__name__) is c))


def _limit_behind(error: BaseException) -> Literal["memory_mb", "disk_mb", ""]:
    if isinstance(error, MemoryError):
        return "memory_mb"
    # In the judge, only an error's text is left.
    return "disk_mb" if describe(error).startswith(f"[Errno {errno.EFBIG}]") else ""


def _is_our_checks_own(steps: list[tuple[str, int]]) -> bool:
    """Whether the error arose inside `autograder.checks`."""
    # A check fails wrong work with a message. If it raised anything else, the work may be right.
    folders = [Path(name).parts for name, _ in steps]
    in_checks = any(("autograder", "checks") in pairwise(parts[-4:]) for parts in folders)
    # A copy of the student's model predicts in the judge, and its errors are the student's.
    return in_checks and not any("sklearn" in parts for parts in folders)


def _from_library(steps: list[tuple[str, int]]) -> bool:
    return any(part in name for name, _ in steps[-1:] for part in ("testing", "unittest"))


def _is_the_tests_own(error: BaseException, case: Case, line: int, folder: str) -> bool:
    """Whether the test would have raised this whatever the student had answered."""
    if isinstance(error, SyntaxError) and error.filename == FILENAME:
        return True
    if isinstance(error, AttributeError) and type(error.obj) is ModuleType:
        return not _is_students_module(error.obj, folder)
    if isinstance(error, NameError):
        return bool(case.function)
    if isinstance(error, ImportError):
        # In the judge, a student's module that lacks a name is a stand-in with no file.
        lacks_a_name = case.sealed and error.path is None and type(error) is ImportError
        return not (lacks_a_name or is_students(error.path or "", folder))
    if isinstance(error, OSError):
        # A live test may be looking for a file that the student should have written.
        return case.sealed
    return bool(case.function) and not _touches_the_answer(case, line, folder)


def _is_students_module(module: ModuleType | None, folder: str) -> bool:
    return bool(module and is_students(vars(module).get("__file__") or "", folder))


def _imported_from_the_student(tree: ast.AST, folder: str) -> set[str]:
    names: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            modules = [getattr(node, "module", None) or alias.name for alias in node.names]
            # The judge has not loaded a module that it reaches through a stand-in.
            loaded = [sys.modules.get(name) for name in modules]
            if any(each is None or _is_students_module(each, folder) for each in loaded):
                names.update(defined_names(ast.Module([node], [])))
    return names


def _touches_the_answer(case: Case, line: int, folder: str) -> bool:
    """Whether the statement at `line` uses anything that came from the student."""
    tree = parse_case(case)
    test = next((n for n in tree.body if getattr(n, "name", "") == case.function), None)
    if test is None or not test.lineno <= line <= (test.end_lineno or 0):
        return line > 0 and not any(  # In a helper function, its arguments may be the student's.
            n.lineno <= line <= (n.end_lineno or 0) and not isinstance(n, ast.FunctionDef)
            for n in tree.body
        )
    theirs = {*names_used(case), "env"} - {"np", "pd"}
    theirs |= _imported_from_the_student(tree, folder)
    statements = [n for n in ast.walk(test) if isinstance(n, ast.stmt) and n is not test]
    for statement in sorted(statements, key=lambda node: node.lineno):
        if statement.lineno > line:
            break
        words = _words(statement)
        reads_files = not case.sealed and any(word.startswith(_FILE_READERS) for word in words)
        if words & theirs or reads_files or isinstance(statement, ast.FunctionDef):
            if line <= (statement.end_lineno or 0):
                return True
            # `results.append(f(x))` passes the answer on, just as an assignment does.
            theirs |= {*defined_names(ast.Module([statement], [])), *words} - set(vars(builtins))
    return False


def _words(statement: ast.stmt) -> set[str]:
    return {
        node.id if isinstance(node, ast.Name) else node.attr
        for node in ast.walk(statement)
        if isinstance(node, ast.Name | ast.Attribute)
    }
