"""A small assignment whose questions reuse a name, and notebooks as students hand them in."""

import io
import json
import zipfile

from autograder.intake import read_submission
from autograder.model.assignment import Assignment, Case, Question
from autograder.model.cell import Cell

SETUP = "import math\nvalues = [3, 4, 5]\nscale = 2"
ANSWERS = {
    "total": "result = sum(values)",
    "largest": "result = max(values)\nposition = values.index(result)",
    "scaled": "def scaled(x):\n    return x * scale + offset",
}
# What each test looks at, and what it should find there.
RIGHT = {
    "total": ("result", 12),
    "largest": ("result, position", (5, 2)),
    "scaled": ("scaled(2)", 14),
}
WRITTEN = "Because a sum grows with the number of values."

_CELLS = [
    ("markdown", "title", "", "given", "# Lists\n\nRun every cell in order, from the top."),
    ("code", "init", "", "check", 'import otter\ngrader = otter.Notebook("lists.ipynb")'),
    ("code", "setup", "", "given", SETUP),
    ("markdown", "total-prompt", "total", "given", "## Question 1\n\nAdd up all of the values."),
    ("code", "total-answer", "total", "answer", "result = ..."),
    ("code", "total-check", "total", "check", 'grader.check("total")'),
    ("markdown", "largest-prompt", "largest", "given", "## Question 2\n\nFind the largest one."),
    ("code", "largest-answer", "largest", "answer", "result = ...\nposition = ..."),
    ("code", "largest-check", "largest", "check", 'grader.check("largest")'),
    ("markdown", "scaled-prompt", "scaled", "given", "## Question 3\n\nScale, then shift."),
    ("code", "offset", "scaled", "given", "offset = 10"),
    ("code", "scaled-answer", "scaled", "answer", "def scaled(x):\n    ..."),
    ("code", "scaled-check", "scaled", "check", 'grader.check("scaled")'),
    ("markdown", "why-prompt", "why", "given", "## Question 4\n\nWhy do we prefer the mean?"),
    ("markdown", "why-answer", "why", "answer", "_Type your answer here, replacing this text._"),
]
HANDOUT = tuple(
    Cell(kind, source, id, number, question, role, (question,) if id.endswith("-check") else ())
    for number, (kind, id, question, role, source) in enumerate(_CELLS, 1)
)


def _question(name, *defines):
    expression, value = RIGHT[name]
    case = Case(f"{name} - 1", f">>> {expression}\n{value}\n", "", 1, hidden=False)
    return Question(name, 1, (case,), defines=defines)


ASSIGNMENT = Assignment(
    "lists",
    (
        _question("total", "result"),
        _question("largest", "result", "position"),
        _question("scaled", "scaled"),
        Question("why", 1, manual=True),
    ),
    handout=HANDOUT,
    files={"data/values.csv": b"value\n3\n", "drawing.py": b"COLOUR = 'red'\n"},
    assignment_name="lists",
)


def cell(source, kind="code", **fields):
    return {"cell_type": kind, "source": source, "metadata": {}, **fields}


def blank():
    return [cell(c.source, c.kind, id=c.id) for c in HANDOUT]


def solved():
    typed = {f"{name}-answer": text for name, text in (ANSWERS | {"why": WRITTEN}).items()}
    return [c | {"source": typed.get(c["id"], c["source"])} for c in blank()]


def position(cells, id):
    return [c.get("id") for c in cells].index(id)


def without(cells, *endings):
    return [c for c in cells if not c.get("id", "").endswith(endings)]


def without_ids(cells):
    return [{key: value for key, value in c.items() if key != "id"} for c in cells]


def notebook(cells, **metadata):
    content = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(content, indent=1).encode()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def read(work, assignment=ASSIGNMENT):
    """From a list of cells, or files by name."""
    files = {"work.ipynb": notebook(work)} if isinstance(work, list) else work
    return read_submission("student-01", files, assignment)


def passing(submission):
    """The questions that are right at the moment when the submission says to test them."""
    assert not submission.unreadable
    names, verdicts = {}, {}

    def test(question):
        expression, value = RIGHT[question]
        try:
            verdicts[question] = eval(expression, names) == value
        except Exception:
            verdicts[question] = False

    for piece in submission.cells:
        if piece.kind == "code" and piece.role != "check":
            try:
                exec(piece.source, names)
            except Exception as error:
                names["last_error"] = error
        for question in piece.tests_after:
            assert question not in verdicts
            test(question)
    for question in RIGHT.keys() - verdicts.keys():
        test(question)
    return {question for question, right in verdicts.items() if right}
