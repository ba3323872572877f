"""Reads an autograder.zip that Otter made, without importing Otter."""

import ast
import json
import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from autograder.build.inputs.imports import helper_code, with_imports
from autograder.build.inputs.support import seal
from autograder.build.otter.points import WrittenCase, question_with_points
from autograder.build.otter.settings import (
    pip_requirements,
    require_supported,
    with_grading_settings,
)
from autograder.errors import InputError
from autograder.model.assignment import Assignment, Question

CONFIG = "otter_config.json"
# The zip has no notebook to show what students import, only what it installs for them.
_MODULES_BY_REQUIREMENT = {"scikit-learn": "sklearn", "matplotlib": "matplotlib.pyplot"}
_ALWAYS_INSTALLED = ("numpy", "pandas")
# The parameters of Otter's `test_case` decorator, in order.
_CASE_SETTINGS = ("name", "points", "hidden", "success_message", "failure_message")


def otter_assignment(path: Path, names: Sequence[str], read: Callable[[str], bytes]) -> Assignment:
    files = {name.removeprefix("files/"): read(name) for name in names if name.startswith("files/")}
    member = CONFIG
    try:
        config = json.loads(read(CONFIG)) if CONFIG in names else {}
        require_supported(config)
        if any(re.fullmatch(r"tests/[^/]+\.[Rr]", name) for name in names):
            require_supported({"lang": "r"})
        named = with_grading_settings(Assignment("", (), files=files), config)
        questions = []
        for member in sorted(names, key=_in_natural_order):
            if re.fullmatch(r"tests/(?!__init__)[^/]+\.py", member):
                questions.append(_question(member, read(member)))
        member = "environment.yml"
        requirements = pip_requirements(read(member).decode()) if member in names else []
    except Exception as error:  # A test file is a program, and can raise anything.
        raise InputError(f"{path}, {member}: {error}") from error
    if not questions:
        raise InputError(f"{path} has no tests. Build it again from a source that has some.")

    projects = (re.split(r"[^\w-]", line.lower())[0] for line in requirements)
    modules = [*_ALWAYS_INSTALLED, *(_MODULES_BY_REQUIREMENT.get(name, "") for name in projects)]
    # Otter adds the time to the zip's name; a rebuilt one is still the same assignment.
    name = named.assignment_name or re.sub(r"-autograder_[\dT_]+$", "", path.stem)
    assignment = replace(named, name=name, questions=seal(questions, helper_code(files)))
    return with_imports(assignment, (f"import {module}" for module in modules if module))


def _in_natural_order(name: str) -> list[str]:
    return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", name[:-3])]


def _question(member: str, source: bytes) -> Question:
    """The question in one test file, named for that file as in `grader.check` calls."""
    module, name = ast.parse(source, member), Path(member).stem
    values = _TopLevel(module, member)
    if values.get("OK_FORMAT", "test" in values.assigned):
        return _doctest_question(name, module, member)

    tests = {
        node.name: (node, call)
        for node in module.body
        if isinstance(node, ast.FunctionDef) and (call := _test_case_call(node))
    }
    shared = [node for node in module.body if not _test_case_call(node) and not _is_otters(node)]
    if any("test_case" in ast.unparse(node) for node in shared):
        raise ValueError("only `@test_case(...)` on a top-level function is supported")
    written = []
    for function, call in tests.values():
        settings: dict[str, Any] = {"hidden": False}
        settings.update(zip(_CASE_SETTINGS, map(values.evaluate, call.args), strict=False))
        settings |= {str(word.arg): values.evaluate(word.value) for word in call.keywords}
        function.decorator_list.remove(call)
        # In the file's own order, for a helper that is a default argument or a decorator.
        body = [node for node in module.body if node is function or node in shared]
        text = ast.unparse(ast.Module(body, [])) + "\n"
        written.append(WrittenCase(text, function.name, **settings))
    return question_with_points(name, values.get("points"), written, values.get("all_or_nothing"))


def _doctest_question(name: str, module: ast.Module, member: str) -> Question:
    namespace: dict[str, Any] = {}
    exec(compile(module, member, "exec"), namespace)
    test = namespace["test"]
    suite, *others = test["suites"]
    if others or suite.get("setup") or suite.get("teardown"):
        raise ValueError("a test has exactly one suite, with no `setup` or `teardown`")
    written = [
        WrittenCase(
            textwrap.dedent(case["code"]),
            "",
            case.get("hidden", True),
            case.get("points"),
            case.get("name"),
            case.get("success_message"),
            case.get("failure_message"),
        )
        for case in suite["cases"]
    ]
    return question_with_points(
        name, test.get("points"), written, test.get("all_or_nothing", False)
    )


def _test_case_call(node: ast.stmt) -> ast.Call | None:
    calls = (d for d in getattr(node, "decorator_list", ()) if isinstance(d, ast.Call))
    return next((call for call in calls if ast.unparse(call.func).endswith("test_case")), None)


def _is_otters(node: ast.stmt) -> bool:
    return bool(re.match(r"(from|import) otter\b", ast.unparse(node)))


class _TopLevel(dict[str, Any]):
    """A test file's top-level values, each worked out only when it is asked for.

    The rest of the file may import libraries or read data, so it runs only with the tests.
    """

    def __init__(self, module: ast.Module, filename: str) -> None:
        self.filename = filename
        self.assigned = {
            target.id: node.value
            for node in module.body
            if isinstance(node, ast.Assign)
            for target in node.targets
            if isinstance(target, ast.Name)
        }

    def __missing__(self, name: str) -> Any:
        return self.evaluate(self.assigned[name])

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self.assigned else default

    def evaluate(self, node: ast.expr) -> Any:
        return eval(compile(ast.Expression(node), self.filename, "eval"), {}, self)
