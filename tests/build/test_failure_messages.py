"""A test's `failure_message` is told in place of its code and of what it expects."""

import json

import pytest
from jupyter_kit import run_in_jupyter
from source_kit import FUNCTION_TESTS, answered, question, with_config, write_source

from autograder.build import build_assignment
from autograder.intake import read_submission

DOCTESTS = ["square(89)", "assert square(89) == 7921"]
FUNCTIONS = [
    "def test_a(square):\n    assert square(89) == 7921",
    "def test_b(square):\n    import numpy\n    numpy.testing.assert_equal(square(89), 7921)",
]


@pytest.mark.parametrize(("config", "tests"), [("", DOCTESTS), (FUNCTION_TESTS, FUNCTIONS)])
def test_the_message_stands_alone(config, tests, tmp_path, engine):
    cells = question(tests=[with_config("failure_message: Try again.", test) for test in tests])
    source = write_source(tmp_path, cells, f"export_cell: false\n{config}")
    built = build_assignment(source, tmp_path / "out", engine=engine)
    notebook = answered(built.student / "hw.ipynb", q1="def square(x):\n    return 2 * x")
    files = {"hw.ipynb": json.dumps(notebook).encode()}
    (result,) = engine.grade(built.assignment, [read_submission("a", files, built.assignment)])
    assert result.questions[0].feedback == "Try again."
    for text in run_in_jupyter(notebook, built.student, "hw.ipynb")["q1-check"].values():
        assert "Try again." in text and "7921" not in text and "89" not in text
