"""Homework in modules, from the source to the pages."""

import io
import json
import re
import zipfile
from pathlib import Path

import pytest
from jupyter_kit import run_all
from source_kit import answered, code, files_in, markdown, question, raw, write_source

from autograder import grade
from autograder.audit import audit_assignment
from autograder.build import build_assignment
from autograder.engine import Engine
from autograder.errors import BuildError
from autograder.gradebook import Gradebook
from autograder.gradescope import container
from autograder.intake import read_submission
from autograder.selfcheck import check

LAYERS = '''\
import numpy as np

from nn.given import SCALE


def affine(x, w):
    """Multiply."""
    return np.asarray(x) @ np.asarray(w) * SCALE  # SOLUTION


def relu(x):
    # BEGIN SOLUTION
    return _at_least(x, 0)
    # END SOLUTION


# BEGIN SOLUTION NO PROMPT
def _at_least(values, lowest):
    return np.maximum(np.asarray(values), lowest)
# END SOLUTION
'''
NET = """\
from .layers import affine, relu


class Net:
    def __init__(self, w):
        self.w = w

    def size(self):
        return sum(len(row) for row in self.w)  # SOLUTION

    def forward(self, x):
        return relu(affine(x, self.w))  # SOLUTION
"""
FILES = {
    "nn/__init__.py": "",
    "nn/given.py": "SCALE = 1\n",
    "nn/layers.py": LAYERS,
    "nn/net.py": NET,
    "settings.toml": "[limits]\ntest_seconds = 2\ncell_seconds = 2",
}
TESTS = {
    "affine": [
        "def test_shape(affine):\n    assert not isinstance(affine([[1]], [[1]]), str)",
        "def test_value(affine):\n    assert affine([[1, 2]], [[3], [4]]).tolist() == [[11]]",
    ],
    "relu": [
        "def test_relu():\n    from nn import layers\n    from autograder import checks\n"
        "    assert layers.relu([-1, 2]).tolist() == [0, 2]"
    ],
    "size": ["def test_size():\n    from nn.net import Net\n    assert Net([[1, 2]]).size() == 2"],
    "forward": [
        "# HIDDEN\ndef test_forward(Net):\n"
        "    assert Net([[2, -3]]).forward([[1]]).tolist() == [[2, 0]]"
    ],
}
FUNCTIONS = "tests: {ok_format: false}"


def asking(name, *tests):
    opening = [raw(f"# BEGIN QUESTION\nname: {name}\npoints: 1"), markdown(f"Write {name}.")]
    return [
        *opening,
        raw("# BEGIN TESTS"),
        *map(code, tests),
        raw("# END TESTS"),
        raw("# END QUESTION"),
    ]


def source(folder, files=FILES, config="files: [nn]", more=()):
    cells = [code("from nn.layers import affine, relu\nfrom nn.net import Net"), *more]
    cells += [cell for name, tests in TESTS.items() for cell in asking(name, *tests)]
    return write_source(folder, cells, f"{config}\n{FUNCTIONS}", files=files)


@pytest.fixture(scope="module")
def engine():
    with Engine(["numpy", "autograder.checks"], jobs=1, sandbox="prefer") as started:
        yield started


@pytest.fixture(scope="module")
def built(tmp_path_factory, engine):
    folder = tmp_path_factory.mktemp("modules")
    return build_assignment(source(folder / "source"), folder / "out", engine=engine)


def graded(engine, assignment, files):
    files = {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}
    submission = read_submission("student", files, assignment)
    assert not submission.unreadable
    (result,) = engine.grade(assignment, [submission])
    return result


def scores(result):
    return [question.score for question in result.questions]


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def test_the_handout_has_starters_and_no_solution(built):
    handout = files_in(built.student)
    assert b"def relu(x):\n    ...\n" in handout["nn/layers.py"]
    assert handout["nn/given.py"] == b"SCALE = 1\n"
    assert not any(re.search(rb"_at_least|len\(row\) for row in self", d) for d in handout.values())
    assert built.assignment.student_files == ("nn/layers.py", "nn/net.py")
    assert all(case.sealed for question in built.assignment.questions for case in question.cases)


def test_an_untouched_handout_earns_nothing_and_is_unanswered(built, engine):
    result = graded(engine, built.assignment, files_in(built.student))
    assert scores(result) == [0, 0, 0, 0]
    assert {case.mistake for q in result.questions for case in q.cases} == {"not answered"}
    assert result.questions[3].feedback == "Not written yet: `Net.forward` in nn/net.py."


@pytest.mark.parametrize("way", ["alone", "renamed", "zip", "beside the starters"])
def test_modules_are_found_however_they_come(built, engine, way):
    handout, own = files_in(built.student), {"nn/layers.py": LAYERS, "nn/net.py": NET}
    whole = {f"work/{name}": data for name, data in (handout | own).items() if name != "hw.ipynb"}
    files = {
        "alone": {"layers.py": LAYERS, "net.py": NET},
        "renamed": {"hw.ipynb": handout["hw.ipynb"], "Layers-2.py": LAYERS, "ann.py.txt": NET},
        "zip": {"work.zip": zipped(whole)},
        "beside the starters": handout | {"layers (1).py": LAYERS, "net.py": NET},
    }[way]
    assert scores(graded(engine, built.assignment, files)) == [1, 1, 1, 1]


def test_two_equally_likely_versions_wait_for_a_person(built):
    files = {"a/layers.py": LAYERS.encode(), "b/layers.py": LAYERS.encode() + b"x = 1"}
    assert "more than one version" in read_submission("s", files, built.assignment).unreadable


@pytest.mark.parametrize(
    ("old", "new", "expected", "said"),
    [
        ("* SCALE", "* SCALE + 1", [0.5, 1, 1, 1], "depends on `affine`"),
        ("* SCALE", "* (SCALE", [0, 1, 1, 1], "never closed (nn/layers.py, line 8)"),
        ("* SCALE", "* SCALES", [0, 1, 1, 1], "is not defined (nn/layers.py, line 8)"),
        ("def affine", "def afine", [0, 1, 1, 1], "`affine` is not defined in nn/layers.py"),
        ("return _at_least(x, 0)", "while True: pass", [1, 0, 1, 1], "test_seconds"),
        ("def size(self):", "def size(self)", [1, 1, 0, 1], "nn/net.py, line 8"),
        ("def relu(x):", "print(1 / 0)\ndef relu(x):", [1, 1, 1, 1], "line 11, raised Zero"),
        ("def relu(x):", "while True: pass\ndef relu(x):", [1, 1, 1, 1], "line 11, took too long"),
        ("return relu(affine(x, self.w))", "return affine(x, self.w)", [1, 1, 1, 0], "hidden"),
    ],
)
def test_a_mistake_costs_only_its_own_question(built, engine, old, new, expected, said):
    files = {"layers.py": LAYERS.replace(old, new), "net.py": NET.replace(old, new)}
    result = graded(engine, built.assignment, files)
    assert scores(result) == expected
    assert said in "\n".join([*result.notes, *(q.feedback for q in result.questions)])


def test_a_second_try_shows_no_solution_and_earns_nothing_for_a_wrong_or_blank_answer(
    built, engine
):
    layers = built.assignment.starter_files["nn/layers.py"]
    result = graded(engine, built.assignment, {"layers.py": layers, "net.py": NET})
    assert scores(result) == [0, 0, 1, 1]
    assert "_at_least" not in repr(result)
    wrong = NET.replace("relu(affine(x, self.w))", "affine(x, self.w)")
    assert scores(graded(engine, built.assignment, {"net.py": wrong})) == [0, 0, 1, 0]
    blank = {"layers.py": LAYERS.replace("* SCALE", "* 2")}
    assert scores(graded(engine, built.assignment, blank)) == [0.5, 1, 0, 0]


@pytest.mark.parametrize(
    ("files", "config", "more", "said"),
    [
        ({"nn/layers.py.bak": LAYERS}, "files: [nn]", [], "also in nn/layers.py.bak"),
        ({}, "files: [nn]", [code("# return sum(len(row) for row in self.w)")], "also in cell 2"),
        ({"nn/net.py": NET + "# begin solution\nx = 1\n"}, "files: [nn]", [], "has no effect"),
        ({"nn/net.py": NET + "# BEGIN SOLUTION\n"}, "files: [nn]", [], "nn/net.py: BEGIN"),
        ({}, "files: [nn]\nstudent_files: [nn/given.py]", [], "would get all of it"),
        ({}, "autograder_files: [nn]", [], "students' code could read it"),
    ],
)
def test_a_build_that_would_leak_stops(tmp_path, engine, files, config, more, said):
    with pytest.raises(BuildError, match=said):
        build_assignment(
            source(tmp_path, FILES | files, config, more), tmp_path / "o", engine=engine
        )


@pytest.mark.parametrize("form", ["folder", "zip"])
def test_a_class_is_graded_and_its_pages_show_each_questions_code(built, tmp_path, form):
    wrong = LAYERS.replace("* SCALE", "* SCALES")
    notebook = (built.student / "hw.ipynb").read_text()
    files = {"ann_layers.py": LAYERS, "ann_net.py": NET, "bob/layers.py": wrong}
    files |= {"cy.ipynb": notebook, "cy_layers.py": LAYERS}
    files |= {"di/layers.py.txt": LAYERS, "ed_layers.py.txt": LAYERS, "ed_net.py.txt": NET}
    handed_in = tmp_path / ("homework.zip" if form == "zip" else "homework")
    if form == "zip":
        handed_in.write_bytes(zipped(files))
    for name, text in files.items() if form == "folder" else ():
        (handed_in / name).parent.mkdir(parents=True, exist_ok=True)
        (handed_in / name).write_text(text)
    grade(built.bundle, [handed_in], out=tmp_path / "graded", jobs=1)
    pages = {p.stem: p.read_text() for p in (tmp_path / "graded/feedback").iterdir()}
    totals = {name: re.search(r'id="total">([\d.]+)', page)[1] for name, page in pages.items()}
    assert totals == {"ann": "4", "bob": "1", "cy": "2", "di": "2", "ed": "4"}
    first, second = pages["bob"].split('id="question-')[1:3]
    assert "* SCALES" in first and "_at_least" not in first and "lowest" in second
    assert pages["bob"].count("This question is as it was handed out.") == 2


def test_a_student_checks_an_edited_module(built, tmp_path):
    for name, data in files_in(built.student).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    notebook = json.loads((tmp_path / "hw.ipynb").read_text())
    steps = {
        "break": f"open('nn/layers.py', 'w').write({LAYERS.replace('* SCALE', '* S')!r})",
        "broken": "grader.check('affine')",
        "edit": f"open('nn/layers.py', 'w').write({LAYERS!r})",
        "edited": "print(grader.check('affine').passed_all, grader.check('relu').passed_all)",
        "export": "grader.export(export_path='out.zip', pdf=False, ignore_log=True)",
    }
    notebook["cells"] = notebook["cells"][:2] + [code(text, id=id) for id, text in steps.items()]
    shown, _ = run_all(notebook, tmp_path)
    assert "`nn/layers.py`, line 8, raised NameError" in shown["broken"]
    assert shown["edited"].split() == ["True", "True"]
    assert {"nn/layers.py", "nn/net.py"} <= {*zipfile.ZipFile(tmp_path / "out.zip").namelist()}
    for path in ("hw.ipynb", "nn/layers.py"):
        result = check(tmp_path / path).result
        assert scores(result)[:3] == [1, 1, 0]
        assert "Not written yet" in result.questions[2].feedback


def test_an_audit_finds_no_fault(built):
    audit = audit_assignment(built.bundle, seeds=1, jobs=1)
    assert audit.clean and audit.verdicts and audit.modules == ("nn/layers.py", "nn/net.py")


def test_the_example_in_the_docs(tmp_path, engine):
    page = (Path(__file__).parents[1] / "docs/modules.md").read_text()
    config, module, given, *tests = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)
    cells = [raw(config), code(given), *asking("q1", tests[0]), *asking("q2", tests[1])]
    path = write_source(tmp_path, cells, files={"layers.py": module})
    assignment = build_assignment(path, tmp_path / "out", engine=engine).assignment
    assert all(case.sealed for question in assignment.questions for case in question.cases)
    assert scores(graded(engine, assignment, {"layers.py": module})) == [1, 1]
    assert scores(graded(engine, assignment, {"layers.py": module.replace("+ b", "- b")})) == [0, 1]


def test_a_canvas_download_of_modules_alone(built, tmp_path):
    files = {"doejane_101_5001_layers-1.py": LAYERS, "doejane_101_5002_net.py": NET}
    files["roerick_102_5003_layers.py"] = LAYERS
    (tmp_path / "submissions.zip").write_bytes(zipped(files))
    grade(built.bundle, [tmp_path / "submissions.zip"], out=tmp_path / "graded", jobs=1)
    with Gradebook(tmp_path / "graded") as book:
        assert "def size" in book.model_answer("size")[0].source
        assert {s.student: s.total for s in book.standings()} == {
            "doejane_101": 4,
            "roerick_102": 2,
        }


def test_a_module_alone_on_gradescope(built, tmp_path):
    zipfile.ZipFile(built.bundle).extractall(tmp_path / "source")
    for name in ("submission", "results"):
        (tmp_path / name).mkdir()
    (tmp_path / "submission/layers.py").write_text(LAYERS)
    container.grade(tmp_path)
    results = (tmp_path / "results/results.json").read_text()
    assert json.loads(results)["score"] == 2
    assert "nn/net.py, which was not handed in" in results


def test_a_check_names_the_line_and_a_given_module_leads_to_the_students(tmp_path, engine):
    module = "def half(x):\n    return x / 2  # SOLUTION\nRATE = 0.1  # SOLUTION\n"
    files = {"mine.py": module, "given.py": "import mine\ndef rate():\n    return mine.RATE\n"}
    by_check = "def test_half(half):\n    from autograder import checks\n"
    by_check += "    checks.function(half, lambda x: x / 2, [(3,)])"
    cells = [code("from mine import RATE, half"), *asking("half", by_check)]
    cells += asking("rate", "def test_rate():\n    import given\n    assert given.rate() == 0.1")
    cells += question("use", "y = half(8) # SOLUTION", ["def test_y(y):\n    assert y == 4"])
    path = write_source(tmp_path, cells, f"files: [mine.py, given.py]\n{FUNCTIONS}", files=files)
    built = build_assignment(path, tmp_path / "out", engine=engine)
    notebook = json.dumps(answered(built.student / "hw.ipynb", use="y = half(8)"))
    work = {"hw.ipynb": notebook, "mine.py": module.replace("x / 2", "x / 0").replace("0.1", "...")}
    result = graded(engine, built.assignment, work)
    assert scores(result) == [0, 0, 1]
    assert "mine.py, line 2" in result.questions[0].feedback
    assert result.questions[1].feedback == "Not written yet: `RATE` in mine.py."
    work["mine.py"] = module.partition("RATE")[0]
    assert scores(graded(engine, built.assignment, work)) == [1, 0, 1]
