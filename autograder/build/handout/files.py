"""Everything that students get, by relative path."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from autograder.build.bundle.archive import zip_bytes
from autograder.build.handout.points import points_by_cell
from autograder.build.handout.public_copy import PUBLIC_COPY, public_copy, public_part
from autograder.build.handout.runtime import runtime_file, with_runtime_import
from autograder.build.inputs.draft import Draft
from autograder.build.inputs.imports import distributions, helper_code, with_imports
from autograder.build.inputs.source_notebook import Diagnostic, build_error
from autograder.build.otter.generated import REQUIREMENT, with_embedded_tests
from autograder.build.otter.public_tests import CHECKS_ARCHIVE, public_test_file
from autograder.build.otter.settings import requirement_lines
from autograder.model.assignment import Assignment

_ON_A_LAPTOP = """\
Keep these files together in one folder. In a terminal there:

    python -m venv .venv
    source .venv/bin/activate    # on Windows: .venv\\Scripts\\activate
    python -m pip install -r requirements.txt
    jupyter lab

Open `{}` and run its cells from the top. In VS Code, choose `.venv` as the kernel.
"""
_ON_COLAB = """\
1. Open `{}` in Colab, with File > Upload notebook.
2. Upload `handout.zip` in the Files pane on the left. Do so again in each new session.
3. Run the cells from the top.
"""
_IN_MODULES = """
Write your code in {}, and hand that in too. Save it before you run a check.
"""
_ALWAYS_REQUIRED = ("jupyterlab", REQUIREMENT)
# Otter's is set above. The other two are not ours on PyPI, and students need neither.
_NEVER_REQUIRED = ("otter-grader", "autograder", "ml-autograder")


def handout_files(
    draft: Draft, assignment: Assignment, notebook: dict[str, Any], given: Mapping[str, bytes]
) -> dict[str, bytes]:
    tests = {q.name: public_test_file(q) for q in assignment.questions if q.cases}
    written = runtime_file(assignment)
    given_and_starters = {**given, **assignment.starter_files}
    notebook = _for_students(
        notebook, points_by_cell(assignment) if draft.config.show_points else {}
    )
    # Once there is a `tests` folder, Otter looks nowhere else.
    if draft.config.test_files or any(path.startswith("tests/") for path in given):
        written |= {f"tests/{name}.py": text.encode() for name, text in tests.items()}
    else:
        notebook = with_embedded_tests(notebook, tests)
    written[draft.path.name] = notebook_bytes(notebook)
    written[PUBLIC_COPY] = public_copy(assignment, given, draft.config.student_seed)
    if draft.config.client:
        written[f"{draft.path.stem}.otter"] = json.dumps(draft.config.client, indent=4).encode()

    questions = tuple(public_part(question) for question in assignment.questions)
    is_sealed = any(case.uses_checks for question in questions for case in question.cases)
    checks = _checks_package() if is_sealed else {}
    if checks:
        written[CHECKS_ARCHIVE] = zip_bytes(checks, compress=False)
    # The solution counts too: an answer will need the libraries that it does.
    seen = replace(assignment, questions=questions, test_files={}, sealed_files={})
    modules = with_imports(seen, helper_code(checks).values()).imports
    if clashes := sorted(written.keys() & given_and_starters.keys()):
        fix = (
            f"`files` includes {clashes[0]}, which would replace the students' version. Remove it."
        )
        raise build_error(draft.path, Diagnostic(fix))

    own = requirement_lines(given.get("requirements.txt", b"").decode("utf-8-sig", "replace"))
    requirements = _requirements(modules, own, draft.config.requirements, assignment.versions)
    written["requirements.txt"] = requirements.encode()
    if not any(path.lower().startswith("readme") for path in given):
        steps = _ON_COLAB if draft.config.runs_on == "colab" else _ON_A_LAPTOP
        if assignment.starter_files:
            steps += _IN_MODULES
        modules_to_write = ", ".join(f"`{path}`" for path in assignment.starter_files)
        steps = steps.format(draft.path.name, modules_to_write)
        written["README.md"] = f"# {draft.path.stem}\n\n{steps}".encode()
    return dict(sorted({**given_and_starters, **written}.items()))


def _for_students(notebook: dict[str, Any], endings: Mapping[str, str]) -> dict[str, Any]:
    """The notebook with our additions, which `intake` takes out again before grading."""
    cells = []
    for cell in notebook["cells"]:
        source = "".join(cell["source"]) + endings.get(cell["id"], "")
        source = with_runtime_import(source) if cell["cell_type"] == "code" else source
        cells.append(cell | {"source": source.splitlines(keepends=True)})
    return notebook | {"cells": cells}


def notebook_bytes(notebook: Mapping[str, Any]) -> bytes:
    """The notebook's file as Jupyter writes it, whichever version of nbformat is installed."""
    text = json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False)
    return f"{text}\n".encode(errors="backslashreplace")


def _checks_package() -> dict[str, bytes]:
    folder = Path(str(files("autograder") / "checks"))
    members = {"autograder/__init__.py": b""}
    for path in folder.rglob("*.py"):
        name = f"autograder/checks/{path.relative_to(folder).as_posix()}"
        members[name] = path.read_text(encoding="utf-8").encode()
    return members


def _requirements(
    modules: Iterable[str], own: Iterable[str], graders: Iterable[str], versions: Mapping[str, str]
) -> str:
    # An address among the grader's requirements may be private, or hold a password.
    public = [line for line in graders if not re.search(r"[/@]|^-", line)]
    lines = {_project(line): line for line in (*distributions(modules), *public, *own)}
    # A library's next minor version may break the given cells, or grade an answer differently.
    for name, version in versions.items():
        if lines.get(name) == name and (release := re.match(r"\d+\.\d+", version)):
            lines[name] = f"{name}=={release[0]}.*"
    lines = {name: line for name, line in lines.items() if name not in _NEVER_REQUIRED}
    lines = {_project(line): line for line in _ALWAYS_REQUIRED} | lines
    return "".join(f"{lines[name]}\n" for name in sorted(lines))


def _project(line: str) -> str:
    name = re.match(r"[A-Za-z0-9][\w.-]*(?![\w+:.-])", line)
    return re.sub(r"[-_.]+", "-", name[0]).lower() if name else line
