"""Run All in a real kernel: blanks don't stop it, and a student's own error does."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest
from jupyter_kit import PASSED, run_all
from source_kit import answered, code, question, with_config, write_source

from autograder.build import build_assignment

COURSE = Path(__file__).parents[3] / "assignments"


def block(solution, prompt=None, indent=""):
    lines = ["# BEGIN SOLUTION" + (" NO PROMPT" if prompt is not None else ""), solution]
    lines.append("# END SOLUTION")
    if prompt:
        lines += ['""" # BEGIN PROMPT', prompt, '""" # END PROMPT']
    return "\n".join(indent + line for line in lines)


# By question: its solution, its test, and a given cell that uses the answer. Each is a way in which
# instructors leave blanks.
QUESTIONS = {
    "unpack": ("low, high = 1, 9 # SOLUTION\nimport math", "high", "math.sqrt(high - low)"),
    "value": ("rate = 0.5 # SOLUTION", "rate == 0.5", "half = [rate]\nhalf[0] * 2"),
    "function": ("def twice(x):\n    return 2 * x # SOLUTION", "twice(1)", "twice(2) + 1"),
    "none": (block("size = 3", "size = None"), "size", "range(size)"),
    "passes": (
        "def thrice(x):\n" + block("return 3 * x", "pass", "    "),
        "thrice(1)",
        "%%time\nthrice(1) + 1",
    ),
    "refuses": (
        "def once(x):\n" + block("return x", "raise NotImplementedError()", "    "),
        "once(1)",
        "[once(n) + 1 for n in (1, 2)]",
    ),
    "changes": ("table = {}\n" + block("table['a'] = 1"), "table", "table['a']"),
    "writes": (
        block("with open('made.txt', 'w') as file:\n    file.write('a')"),
        "open('made.txt').read()",
        "open('made.txt').read()",
    ),
    "imports": (block("import statistics\nmid = 2", ""), "mid", "statistics.mean([mid])"),
    "syntax": (block("total = 5", "total = # YOUR CODE HERE"), "total", "total + 1"),
    "no_body": ("def last(x):\n" + block("return x[-1]", "", "    "), "last([1])", "last([2])"),
    "underscores": (block("count = 2", "count = ____"), "count", "count + 1"),
    "loop": (
        "def halve(x):\n    while x > 1:\n        x /= 2 # SOLUTION\n"
        "    result = x # SOLUTION\n    return result",
        "halve(4)",
        "halve(8) + 1",
    ),
    "attributes": (
        "class Net:\n    def __init__(self):\n        self.w = 1 # SOLUTION\n"
        "    def __repr__(self):\n        return 'net' # SOLUTION\n"
        "    def go(self):\n        return self.w * 2",
        "Net().go()",
        "Net()",
    ),
    "methods": (
        "class Mean:\n    def fit(self, y):\n        self.mean = sum(y) / len(y) # SOLUTION\n"
        "        return self\n    def predict(self):\n        return self.mean # SOLUTION",
        "Mean().fit([1]).predict()",
        "%%capture\nMean().fit([2]).predict() + 1",
    ),
}


@pytest.fixture(scope="module")
def student(tmp_path_factory, engine):
    folder, cells = tmp_path_factory.mktemp("blanks"), []
    for name, (solution, test, given) in QUESTIONS.items():
        cells += [*question(name, solution, [test]), code(given, id=f"{name}-given")]
    cells += question("secret", "answer = 42 # SOLUTION", [with_config("hidden: true", "answer")])
    cells.append(code("[0] * size", id="far-below"))
    source = write_source(folder, cells, "export_cell: false\ncheck_all_cell: true")
    return build_assignment(source, folder / "out", engine=engine).student


def run(student, *more, **answers):
    notebook = answered(student / "hw.ipynb", **answers)
    notebook["cells"] += [code(text, id=f"more-{number}") for number, text in enumerate(more)]
    return run_all(notebook, student)


def test_an_untouched_handout_runs_to_its_end_and_says_what_is_unanswered(student):
    shown, failed = run(student)
    assert failed == {}
    assert [cell for cell, text in shown.items() if "Traceback" in text] == []
    for name in QUESTIONS.keys() - {"methods"}:
        assert "Not answered yet" in shown[f"{name}-given"], name
        assert PASSED not in shown[f"{name}-check"]
    assert "`low` and `high` (unpack)" in shown["unpack-answer"]
    assert "`rate` (value)" in shown["value-given"]
    assert "`rate` is still `...`" in shown["value-check"]
    assert "`thrice` is not written yet" in shown["passes-check"]
    assert "Not answered yet" in shown["changes-check"]
    assert "Not answered yet: secret" in shown["secret-answer"]


def test_a_half_done_handout_runs_to_its_end(student):
    shown, failed = run(
        student,
        "class Oops(Exception): ...\nimport numpy as np\nnp.ones((2, 2))[..., 0].sum()",
        unpack="low = 1\nimport math",
        value="rates = 0.5\nrate = ...",
        function="def twice(x):\n    factor = ...\n    return factor * x",
        none="size = int(rate * 4)\nprint('not reached')",
        passes="def thrice(x):\n    return twice(x) + x",
        changes="table = {'b': 2}\n...",
        refuses="def once(x):\n    pass",
        attributes="class Net:\n    def __init__(self):\n        self.w = ...\n"
        "    def go(self):\n        return 2 * self.w\nNet().go()",
        syntax="start = 1\ntotal = # YOUR CODE HERE",
        loop="def halve(x):\n    ...\n    return result",
        methods="class Mean:\n    def fit(self, y):\n        ...\n        return self\n"
        "    def predict(self):\n        return self.mean",
    )
    assert failed == {}
    assert "Not answered yet: `high` (unpack)" in shown["unpack-given"]
    for cell in ("none-answer", "none-given"):
        assert "Not answered yet: `rate` (value)" in shown[cell]
    assert "Not answered yet: `twice` (function)" in shown["passes-given"]
    assert "You defined `rates`: did you mean `rate`?" in shown["value-check"]
    assert "`size` has no value yet. It waits for `rate`." in shown["none-check"]
    assert "2.0" in shown["more-0"]


def test_a_students_own_errors_show_as_usual_among_blanks(student):
    more = {
        "1 / 0\nlater = ...": "ZeroDivisionError",
        "print(rat, rate)": "NameError",
        "if True print(1)": "SyntaxError",
        "class Oops(Exception): ...\nraise Oops()": "Oops",
        "import numpy as np\nnp.ones(2)[..., 5]": "IndexError",
        "def mine():\n    raise NotImplementedError('later')\nmine()": "NotImplementedError",
        "for n in range(2):\n    [][n]\n    ...": "IndexError",
        "import no_such_module": "ModuleNotFoundError",
        "%%time\n1 / 0": "ZeroDivisionError",
        "Mean().fit([])": "ZeroDivisionError",
        "sum(table)": "TypeError",
        "rate = 1\nrate.upper()": "AttributeError",
    }
    shown, failed = run(
        student,
        *more,
        function="def twice(x):\n    y = x.nothing\n    ...",
        none="size = 'three'",
        changes="table = {'a': 1}",
        underscores="count = count + 1",
        methods="class Mean:\n    def fit(self, y):\n        self.mean = sum(y) / len(y)\n"
        "        return self\n    def predict(self):\n        ...",
    )
    assert failed == {
        "function-given": "AttributeError",
        "none-given": "TypeError",
        "far-below": "TypeError",
        "underscores-answer": "NameError",
        **{f"more-{number}": error for number, error in enumerate(more.values())},
    }
    assert all(f"Traceback: {error}" in shown[cell] for cell, error in failed.items())


@pytest.mark.parametrize("name", sorted(path.name for path in COURSE.iterdir()))
def test_the_courses_handouts_run_untouched(name, tmp_path):
    if name == "neural-networks":
        pytest.importorskip("torch")
    folder = shutil.copytree(COURSE / name, tmp_path / name)
    notebook = json.loads((folder / f"{name}.ipynb").read_text(encoding="utf-8"))
    assert len(notebook["cells"][0]["source"]) == 2
    shown, failed = run_all(notebook, folder)
    assert failed == {}
    checks = [text for cell, text in shown.items() if cell.endswith("-check")]
    assert checks and all(" yet" in text or "still `...`" in text for text in checks)


def test_an_instructors_own_first_cell_sets_it_up_too(tmp_path, engine):
    first = code("import math\nimport otter\ngrader = otter.Notebook()")
    cells = [first, *question(solution="a, b = 1, 2 # SOLUTION", tests=["a"])]
    source = write_source(tmp_path, cells, "init_cell: false\nexport_cell: false")
    shown, failed = run(build_assignment(source, tmp_path / "out", engine=engine).student)
    assert failed == {} and "Not answered yet: `a` and `b`" in shown["q1-answer"]


def test_the_export_cell_makes_its_zip_where_no_pdf_can_be_made(tmp_path, engine):
    cells = [
        code("import os\nos.environ['PATH'] = ''"),
        *question(solution="a = 1 # SOLUTION", tests=["a"]),
    ]
    source = write_source(tmp_path, cells, "export_cell: {run_tests: false}")
    student = build_assignment(source, tmp_path / "out", engine=engine).student
    shown, failed = run(student)
    assert failed == {}
    [text] = [text for text in shown.values() if "No PDF could be made" in text]
    assert "Warning" not in text
    [exported] = student.glob("hw_*.zip")
    with zipfile.ZipFile(exported) as archive:
        assert {"hw.ipynb", "__zip_filename__"} <= set(archive.namelist())
