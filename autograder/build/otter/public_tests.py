"""Writes a question's public tests as one of Otter's exception-format test files.

A doctest or a test cell is wrapped in a function that calls the grader's own runner. Run by Otter
itself, a doctest would fail a right answer for a NumPy repr or a debugging print.
"""

import re
from importlib.resources import files

from autograder.model.assignment import Case, Question

CHECKS_ARCHIVE = "autograder_checks.pyz"

_FINDS_CHECKS = f"""
import os
import sys

if os.path.abspath("{CHECKS_ARCHIVE}") not in sys.path:
    if not os.path.exists("{CHECKS_ARCHIVE}"):
        raise FileNotFoundError("Put {CHECKS_ARCHIVE} from the handout beside this notebook.")
    sys.path.insert(0, os.path.abspath("{CHECKS_ARCHIVE}"))
"""


def public_test_file(question: Question) -> str:
    public = [case for case in question.cases if not case.hidden]
    header = "from otter.test_files import test_case\n\nOK_FORMAT = False\n\n"
    header += f"name = {question.name!a}\n"
    parts = [header, *(_decorated(case, position) for position, case in enumerate(public, 1))]
    runners = {"cell_tests.py" if c.cell else "doctests.py" for c in public if not c.function}
    parts += [files("autograder").joinpath(name).read_text("utf-8") for name in sorted(runners)]
    if any(case.uses_checks for case in public):
        parts.append(_FINDS_CHECKS)
    return "\n\n".join(parts) if public else header


def _decorated(case: Case, position: int) -> str:
    messages = {"success_message": case.success_message, "failure_message": case.failure_message}
    arguments = [f"points={case.points:g}", "hidden=False"]
    arguments += [f"{key}={text!a}" for key, text in messages.items() if text]
    body = case.source if case.function else _wrapped(case, position)
    return f"@test_case({', '.join(arguments)})\n{body}"


def _wrapped(case: Case, position: int) -> str:
    lines = "".join(f"        {line!a}\n" for line in re.findall(r".*\n|.+", case.source))
    call = "run_doctest(examples, dict(env), os.getcwd())"
    if case.cell:  # As in nbgrader, what it sets stays in the notebook.
        call = f"run_test_cell(examples, env, {case.points!r})"
    return f"def test_{position}(env):\n    examples = (\n{lines}    )\n    {call}\n"
