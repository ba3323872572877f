"""Runs one test, in a snapshot or in the judge."""

import ast
import builtins
import contextlib
import linecache
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from types import CodeType
from typing import Any

from msgspec import structs

from autograder.cell_tests import run_test_cell
from autograder.doctests import FILENAME, observe_doctest, run_doctest
from autograder.engine.protocol import messages as m
from autograder.engine.worker.cases.cells import as_nbgrader_rules
from autograder.engine.worker.cases.failures import explain
from autograder.engine.worker.cases.guards import GUARD, add_guards, guard
from autograder.engine.worker.patches.library_state import LibraryState, set_print_options
from autograder.model.assignment import Case
from autograder.source.cases import names_used


@dataclass(frozen=True)
class Scope:
    """What a test runs with."""

    # The notebook's names as the test may use them, and as its `env` shows them.
    names: Mapping[str, Any]
    env: Mapping[str, Any]
    # Rewrites the test's tree, which then needs the `helpers` among its globals.
    rewrite: Callable[[Any], Any]
    helpers: Mapping[str, Any]
    # Code in this folder counts as the student's.
    folder: str
    # The globals of a test cell, which the next one gets as it has left them.
    shared: dict[str, Any]


def run_live(
    request: m.RunLive, namespace: dict[str, Any], library_state: LibraryState, folder: Path
) -> m.Verdict:
    case = request.case
    with library_state.restored():
        names = without_shadowed_builtins(namespace, case, request.answers)
        for name in request.imports.keys() & names_used(case):
            with contextlib.suppress(ImportError, AttributeError):
                names[name] = _imported(request.imports[name])
        scope = Scope(names, namespace, add_guards, {GUARD: guard}, str(folder), namespace)
        options = library_state.print_options_to_try() if case.is_doctest else ()
        return run_case(scope, options, request)


def without_shadowed_builtins(
    namespace: Mapping[str, Any], case: Case, answers: Collection[str] | None
) -> dict[str, Any]:
    """The names, with `len` meaning what the instructor meant by it."""
    names = dict(namespace)
    for name in names_used(case):
        if name in names and hasattr(builtins, name) and not case.function:
            if answers is None:
                meant = callable(names[name]) or f"{name}(" not in case.source
            else:
                meant = name in answers
            if not meant:
                del names[name]
    return names


def _imported(target: str) -> Any:
    """Import a target such as "numpy" or "math:isclose"."""
    module_name, _, attribute = target.partition(":")
    module = import_module(module_name)
    if attribute and not hasattr(module, attribute):
        return import_module(f"{module_name}.{attribute}")
    return getattr(module, attribute) if attribute else module


def run_case(
    scope: Scope, print_options: Collection[Mapping[str, Any]], request: m.RunLive | m.RunSealed
) -> m.Verdict:
    """Run one test. A doctest that fails gets another try under each of the `print_options`."""
    if not request.case.uses_checks:
        return _verdict(request.case, scope, print_options, request.observe)
    with import_module("autograder.checks.core.repairs").searching(request.seeks_slip) as search:
        verdict = _verdict(request.case, scope, print_options, request.observe)
    return structs.replace(verdict, may_be_a_slip=search.was_wanted and verdict.outcome == "failed")


def _verdict(
    case: Case, scope: Scope, print_options: Collection[Mapping[str, Any]], observe: bool
) -> m.Verdict:
    for _ in _under_each(print_options):
        try:
            return m.Verdict("passed", observed=_run(case, scope, observe))
        except BaseException as error:
            verdict = explain(error, case, scope.folder)
            verdict = as_nbgrader_rules(verdict, error, case) if case.cell else verdict
    return verdict


def _under_each(print_options: Collection[Mapping[str, Any]]) -> Iterator[None]:
    for options in print_options or [{}]:
        set_print_options(options)
        yield


def _run(case: Case, scope: Scope, observe: bool) -> str:
    if case.cell:
        scope.shared.update(scope.helpers)
        run_test_cell(case.source, scope.shared, case.points, scope.rewrite)
        return ""
    if case.function:
        _call(case, scope)
        return ""
    names = {"__name__": "__main__", **scope.names, **scope.helpers}
    if observe:
        return observe_doctest(case.source, names, scope.folder, scope.rewrite)
    run_doctest(case.source, names, scope.folder, scope.rewrite)
    return ""


def _call(case: Case, scope: Scope) -> None:
    linecache.cache[FILENAME] = (0, None, case.source.splitlines(True), FILENAME)
    module: dict[str, Any] = {"__name__": "autograded_test", **scope.helpers}
    exec(_compiled(case.source, scope.rewrite), module)
    function = module[case.function]
    arguments = {name: scope.names.get(name) for name in names_used(case)}
    code = function.__code__
    if "env" in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]:
        arguments["env"] = scope.env
    function(**arguments)


@lru_cache(maxsize=4096)
def _compiled(source: str, rewrite: Callable[[Any], Any]) -> CodeType:
    return compile(rewrite(ast.parse(source, FILENAME)), FILENAME, "exec", dont_inherit=True)
