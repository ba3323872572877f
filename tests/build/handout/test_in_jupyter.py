"""The handout in a real Jupyter kernel, under real Otter."""

import zipfile

import pytest
from jupyter_kit import PASSED, run_in_jupyter
from source_kit import FUNCTION_TESTS, answered, code, question, with_config, write_source

from autograder.build import build_assignment

SPLIT = "parts = [[1], [2], [3]], [[4]], [0, 1, 0], [1] # SOLUTION"
USES_CHECKS = (
    "def test_it(parts):\n    from autograder import checks  # staff only\n    checks.split(*parts)"
)


@pytest.fixture(scope="module")
def doctests(tmp_path_factory, engine):
    """In a renamed notebook, beside an untouched copy and somebody else's."""
    folder = tmp_path_factory.mktemp("doctests")
    message = with_config('failure_message: Say "four"', "assert square(2) == 4")
    cells = [
        code("import numpy as np"),
        *question(tests=["square(2) == 4", "square(0.5)", "print('<b>')\nsquare(3)", message]),
    ]
    student = build_assignment(
        write_source(folder, cells, "export_cell: {pdf: false, run_tests: false}"),
        folder / "out",
        engine=engine,
    ).student
    (student / "other.ipynb").write_text("{}")
    right = "def square(x):\n    print('debug')\n    return np.array([x])[0] ** 2"
    check = "\ngrader.check('q1')"
    return run_in_jupyter(
        answered(student / "hw.ipynb", q1=right),
        student,
        "my work.ipynb",
        "square = lambda x: '<i>'" + check,
        "def square(x):\n    return 1 / 0" + check,
        "del square" + check,
        "grader._notebook",
        "import os\nos.rename('my work.ipynb', 'final.ipynb')\nos.remove('hw.ipynb')" + check,
    )


def test_a_right_answer_passes_despite_numpy_reprs_and_prints(doctests):
    assert PASSED in doctests["q1-check"]["text/plain"]


def test_a_renamed_notebook_finds_itself(doctests):
    assert doctests["3"]["text/plain"] == "'my work.ipynb'"
    assert "q1 results" in doctests["4"]["text/plain"]


def test_a_failed_doctest_reads_as_a_sentence(doctests):
    wrong, raising, missing = (doctests[cell]["text/plain"] for cell in "012")
    assert "`square(0.5)` should give 0.25, but gave '<i>'." in wrong
    assert 'Say "four"' in wrong and "assert square(2) == 4" not in wrong
    assert "Your `square` raised ZeroDivisionError: division by zero" in raising
    assert "`square` is not defined." in missing
    assert "Traceback" not in wrong + raising + missing
    assert "<code>square(0.5)</code> should give" in doctests["0"]["text/html"]
    assert "<i>" not in doctests["0"]["text/html"]


def test_our_checks_work_on_colab_from_the_zip_alone(tmp_path, engine):
    source = write_source(
        tmp_path,
        question(solution=SPLIT, tests=[USES_CHECKS]),
        f"{FUNCTION_TESTS}\nruns_on: colab\nexport_cell: false",
    )
    built = build_assignment(source, tmp_path / "out", engine=engine)
    with zipfile.ZipFile(built.handout) as archive:
        assert b"staff only" not in archive.read("tests/q1.py")
    (tmp_path / "colab").mkdir()
    (tmp_path / "colab" / "handout.zip").write_bytes(built.handout.read_bytes())
    notebook = answered(built.student / "hw.ipynb", q1=SPLIT)
    assert notebook["cells"].pop(0)["source"] == ["%pip install -q otter-grader~=7.0.0"]
    shown = run_in_jupyter(
        notebook,
        tmp_path / "colab",
        "Copy of hw.ipynb",
        "import autograder.checks\nautograder.checks.__file__",
        "parts = ...\ngrader.check('q1')",
        "parts = [[1], [2]], [[3]], [0], [1]\ngrader.check('q1')",
    )
    assert PASSED in shown["q1-check"]["text/plain"]
    assert "autograder_checks.pyz" in shown["0"]["text/plain"]
    assert "`parts` is still `...`" in shown["1"]["text/plain"]
    assert "failed" in shown["2"]["text/plain"] and "Error" not in shown["2"]["text/plain"]
