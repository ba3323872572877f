"""Zips that Otter made grade as Otter grades them."""

import json
import subprocess
import sys
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from otter.test_files import TestCase as OtterCase
from otter.test_files import TestFile as OtterFile
from source_kit import code, question, saved_output, with_config, write_source

from autograder.build import compile_assignment, read_bundle
from autograder.build.inputs.imports import installed_imports
from autograder.build.otter.points import share_points
from autograder.errors import InputError

FUNCTIONS = """
import math
from otter.test_files import test_case

OK_FORMAT = False
name = "q2"
THIRD = 1 / 3
points = 3 * THIRD

def near(a, b):
    return math.isclose(a, b)

@test_case("first", THIRD)
def test_public(half):
    assert near(half, 0.5)

@test_case(hidden=True, failure_message="No.")
def test_hidden(env):
    assert env["half"] == 0.5, "the secret"
"""
DOCTESTS = """
OK_FORMAT = True
test = {"name": "q10", "points": [1, 2], "all_or_nothing": True, "suites": [{"cases": [
    {"code": '''
     >>> half
     0.5
     ''', "hidden": False},
    {"code": ">>> half > 1\\nTrue"},
]}]}
"""
GRADE_WITH_OTTER = """
import glob, json, otter.api, otter.assign
otter.assign.main("hw.ipynb", "dist", no_run_tests=True)
notebook = json.load(open("dist/student/hw.ipynb"))
answers = [cell for cell in notebook["cells"] if "..." in "".join(cell["source"])]
answers[0]["source"] = "square = lambda x: 2 * x"
answers[1]["source"] = "square = random.random()"
json.dump(notebook, open("dist/hw.ipynb", "w"))
graded = otter.api.grade_submission("dist/hw.ipynb", glob.glob("dist/*/*.zip")[0], quiet=True)
json.dump({name: test.score for name, test in graded.results.items()}, open("otter.json", "w"))
"""


def otter_zip(folder, members, **config):
    path = folder / "hw-autograder_2024_01_02T03_04_05_678.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in ({"otter_config.json": json.dumps(config)} | members).items():
            archive.writestr(name, text)
    return path


def test_scores_equal_otters_own(tmp_path, engine, scores):
    first = [
        code(with_config("points: 1", "square(2)"), outputs=saved_output("4")),
        code("# HIDDEN\nsquare(3)", outputs=saved_output("9")),
        "assert square(0) == 0",
    ]
    second = [code("round(square, 4)", outputs=saved_output("0.6394"))]
    cells = [
        code("import random"),
        *question("q1", tests=first, settings="points: 4"),
        *question("q2", "square = random.random() # SOLUTION", second),
    ]
    source = write_source(tmp_path, cells, "generate: {seed: 42}")
    subprocess.run([sys.executable, "-c", GRADE_WITH_OTTER], cwd=tmp_path, check=True)
    otters = json.loads((tmp_path / "otter.json").read_text())
    work = json.loads((tmp_path / "dist" / "hw.ipynb").read_text())
    assert otters == {"q1": 2.5, "q2": 1}
    assert scores(read_bundle(next(tmp_path.glob("dist/*/*.zip"))), work) == otters
    assert scores(compile_assignment(source, engine), work) == otters


def test_test_files_written_by_hand(tmp_path, scores):
    members = {"tests/q10.py": DOCTESTS, "tests/q2.py": FUNCTIONS, "files/data/a.csv": "1"}
    assignment = read_bundle(otter_zip(tmp_path, members, seed=3, score_threshold=0.5))
    assert (assignment.name, assignment.seed, assignment.score_threshold) == ("hw", 3, 0.5)
    assert assignment.files == {"data/a.csv": b"1"}
    q2, q10 = assignment.questions
    assert [(case.name, case.hidden) for case in q2.cases] == [("first", False), ("q2 - 2", True)]
    assert [case.hidden for case in q10.cases] == [False, True]
    assert "secret" not in q2.cases[0].source and "otter" not in q2.cases[0].source
    work = {"cells": [code("half = 1 / 2")], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    assert scores(assignment, work) == {"q2": 1, "q10": 0}


@pytest.mark.parametrize(
    ("members", "config", "says"),
    [
        ({}, {"plugins": ["a.B"]}, "`plugins`"),
        ({}, {"grade_from_log": True}, "`grade_from_log`"),
        ({}, {"lang": "r"}, "is R"),
        ({"tests/q1.py": "test = {"}, {}, "tests/q1.py"),
        ({}, {}, "no tests"),
    ],
)
def test_what_would_change_grades_is_refused_by_name(members, config, says, tmp_path):
    with pytest.raises(InputError, match=says):
        read_bundle(otter_zip(tmp_path, members, **config))


QUARTERS = st.none() | st.integers(0, 12).map(lambda quarters: quarters / 4)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    QUARTERS | st.lists(QUARTERS, min_size=1, max_size=3),
    st.lists(QUARTERS, min_size=1, max_size=3),
)
def test_points_are_shared_as_otter_shares_them(total, prices):
    cases = [OtterCase("", "", False, price, None, None) for price in prices]
    try:
        otters = [case.points for case in OtterFile.resolve_test_file_points(total, cases)]
    except ValueError:
        with pytest.raises(ValueError, match="points"):
            share_points(total, prices)
    else:
        assert share_points(total, prices) == pytest.approx(otters)


def test_imports_are_the_installed_modules_that_code_names():
    cells = [
        "%matplotlib inline\nimport json as j, helper, not_installed  # import csv",
        "from sklearn import (naive_bayes,\n    clone)\nx = ...(",
        ">>> from autograder.checks import split\nimport otter",
    ]
    assert installed_imports(cells, ["helper.py"]) == (
        *("autograder.checks", "json", "matplotlib.pyplot", "sklearn", "sklearn.naive_bayes"),
    )
