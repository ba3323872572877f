"""Runs one test, in a snapshot or in the judge."""

import ast
import builtins
import contextlib
import linecache
from collections.abc import Mapping
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from types import CodeType
from typing import Any

from autograder.doctests import FILENAME, observe_doctest, run_doctest
from autograder.engine.protocol import messages as m
from autograder.engine.worker.cases.failures import explain
from autograder.engine.worker.cases.guards import GUARD, add_guards, guard
from autograder.engine.worker.patches.library_state import LibraryState
from autograder.model.assignment import Case
from autograder.source.cases import names_used


def run_live(
    request: m.RunLive, namespace: dict[str, Any], library_state: LibraryState, folder: Path
) -> m.Verdict:
    case = request.case
    with library_state.restored():
        names = _test_namespace(request, namespace)
        verdict = run_case(case, dict(names), namespace, str(folder), request.observe)
        if (
            verdict.outcome == "failed"
            and not case.function
            and library_state.restore_print_options()
        ):
            verdict = run_case(case, names, namespace, str(folder), request.observe)
    return verdict


def _test_namespace(request: m.RunLive, namespace: dict[str, Any]) -> dict[str, Any]:
    """The namespace, with `len` and `np` meaning what the instructor meant by them."""
    names = dict(namespace)
    for name in names_used(request.case):
        if name in request.imports:
            with contextlib.suppress(ImportError, AttributeError):
                names[name] = imported(request.imports[name])
        elif name in names and hasattr(builtins, name) and not request.case.function:
            if request.answers is None:
                meant = callable(names[name]) or f"{name}(" not in request.case.source
            else:
                meant = name in request.answers
            if not meant:
                del names[name]
    return names


def imported(target: str) -> Any:
    """Import a target such as "numpy" or "math:isclose"."""
    module_name, _, attribute = target.partition(":")
    module = import_module(module_name)
    if attribute and not hasattr(module, attribute):
        return import_module(f"{module_name}.{attribute}")
    return getattr(module, attribute) if attribute else module


def run_case(
    case: Case, names: dict[str, Any], env: Mapping[str, Any], folder: str, observe: bool
) -> m.Verdict:
    """Run one test. `folder` holds the student's own modules; it is "" in the judge."""
    try:
        if case.function:
            _call(case, names, env)
            return m.Verdict("passed")
        names[GUARD] = guard
        if observe:
            return m.Verdict(
                "passed", observed=observe_doctest(case.source, names, folder, add_guards)
            )
        run_doctest(case.source, names, folder, add_guards)
    except BaseException as error:
        return explain(error, case, folder)
    return m.Verdict("passed")


def _call(case: Case, names: dict[str, Any], env: Mapping[str, Any]) -> None:
    linecache.cache[FILENAME] = (0, None, case.source.splitlines(True), FILENAME)
    module: dict[str, Any] = {"__name__": "autograded_test", GUARD: guard}
    exec(_compiled(case), module)
    function = module[case.function]
    arguments = {name: names.get(name) for name in names_used(case)}
    code = function.__code__
    if "env" in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]:
        arguments["env"] = env
    function(**arguments)


@lru_cache(maxsize=4096)
def _compiled(case: Case) -> CodeType:
    tree = ast.parse(case.source, FILENAME)
    return compile(tree if case.sealed else add_guards(tree), FILENAME, "exec", dont_inherit=True)
