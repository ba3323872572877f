"""The `autograder_handout` module, which sets up Otter in a student's notebook."""

import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import PurePosixPath
from pprint import pformat
from typing import Any

from autograder.model.assignment import Assignment
from autograder.model.cell import Cell
from autograder.model.titles import question_titles
from autograder.source.names import defined_names
from autograder.source.statements import statements
from autograder.source.text import code_lines, words

MODULE = "autograder_handout"

_OPENING = '"""Sets up the checks. Keep this file beside your notebook; you need not read it."""'
# Each uses only those before it.
_PARTS = (
    "steps",
    "handout",
    "progress",
    "causes",
    "wording",
    "run_all",
    "notebook_file",
    "modules",
    "export",
    "start",
)


def runtime_file(assignment: Assignment) -> dict[str, bytes]:
    """The module, by its path. It is one file, since JupyterLab can't upload a folder."""
    paths = ["near_names.py", *(f"build/otter/student_runtime/{part}.py" for part in _PARTS)]
    texts = [files("autograder").joinpath(path).read_text(encoding="utf-8") for path in paths]
    code = re.sub(r"(?m)^from (autograder)?\..*\n", "", "\n\n".join([_OPENING, *texts]))
    description = pformat(_description(assignment), width=100, sort_dicts=False)
    return {f"{MODULE}.py": f"{code}\n\nstart({description})\n".encode()}


def with_runtime_import(source: str) -> str:
    """A code cell's text, importing Otter through the module."""
    return re.sub(r"(?m)^import otter\b(?= *(#.*)?$)", f"from {MODULE} import otter", source)


def _description(assignment: Assignment) -> dict[str, Any]:
    """What the module needs to tell a blank from an error. It holds only what students see."""
    titles = question_titles(assignment)
    checked = {q.name for q in assignment.questions if any(not c.hidden for c in q.cases)}
    cells = assignment.handout
    code = [cell for cell in cells if cell.kind == "code"]
    solved = [cell for cell in assignment.solution if cell.kind == "code"]
    finished = {code_lines(cell.source) for cell in solved}
    answers = [c for c in code if c.role == "answer" and code_lines(c.source) not in finished]
    public = (case.source for q in assignment.questions for case in q.cases if not case.hidden)
    shown = words(" ".join([*(cell.source for cell in cells), *public]))
    asked = {PurePosixPath(path).stem: "" for path in assignment.student_files}
    for question, statement in _only_in(solved, code):
        for name in defined_names(statement):
            asked.setdefault(name, titles.get(question, ""))
    return {
        "code": [cell.source for cell in code],
        "answers": [
            {
                "id": cell.id,
                "source": cell.source,
                "question": cell.question,
                "title": titles.get(cell.question, f"cell {cell.number}"),
                "is_checked": cell.question in checked,
            }
            for cell in answers
        ],
        "unfinished": [statement for _, statement in _only_in(answers, solved)],
        "asked": {name: title for name, title in asked.items() if name in shown},
        "modules": [path for path in assignment.student_files if path.endswith(".py")],
        "words": _names_among(shown),
        "words_by_title": {
            title: _names_among(words(" ".join(c.source for c in cells if c.question == name)))
            for name, title in titles.items()
        },
    }


def _names_among(found: frozenset[str]) -> str:
    return " ".join(sorted(filter(str.isidentifier, found)))


def _only_in(cells: list[Cell], others: list[Cell]) -> Iterator[tuple[str, str]]:
    """The statements of the answer cells that `others` don't have, each with its question."""
    shared = {(c.question, code_lines(part)) for c in others for part in statements(c.source)}
    for cell in cells:
        for part in statements(cell.source) if cell.role == "answer" else ():
            if (cell.question, code_lines(part)) not in shared:
                yield cell.question, part
