"""What the build adds for students: they see it, and it never changes how their work is graded."""

import json
import re

import pytest
from source_kit import answered, code, files_in, markdown, question, write_source

from autograder import check
from autograder.build import build_assignment
from autograder.intake import read_submission

RIGHT = "def square(x):\n    return math.prod([x, x])"
FIRST_CELLS = {
    "otter": '# Initialize Otter\nimport otter\ngrader = otter.Notebook("hw.ipynb")',
    "0.1": '''# Initialize Otter
import otter

def _this_notebook(grader, name="hw.ipynb"):
    """Keeps the checks working if you rename or copy this file."""
    import os, pathlib
    return name

otter.Notebook._notebook = property(_this_notebook, lambda grader, name: None)
grader = otter.Notebook("hw.ipynb")''',
    "0.1 on Colab": """# Initialize Otter
import otter

def _unpack_handout():
    import glob, os, zipfile

_unpack_handout()
grader = otter.Notebook()""",
    "now": 'from autograder_handout import otter\ngrader = otter.Notebook("hw.ipynb")',
    "now on Colab": '!unzip -nq "handout*.zip" -x "*.ipynb"  # First upload it.\n'
    "from autograder_handout import otter\ngrader = otter.Notebook()",
}


def build(folder, engine, config=""):
    no_prompt = question("q3", "z = 1 # SOLUTION", ["z"], "points: 0.5")
    del no_prompt[1]
    stated = question("q4", "w = 1 # SOLUTION", ["w"], "points: 4")
    stated[1] = markdown("### Question 4 (4 points)")
    written = question("why", markdown("Because."), [], "manual: true\npoints: 3")
    cells = [code("import math"), *question(settings="points: 2"), *written, *no_prompt, *stated]
    source = write_source(folder, cells, f"export_cell: false\n{config}")
    return build_assignment(source, folder / "out", engine=engine)


@pytest.fixture(scope="module")
def built(tmp_path_factory, engine):
    return build(tmp_path_factory.mktemp("additions"), engine)


def points_in(built):
    sources = ("".join(cell["source"]) for cell in answered(built.student / "hw.ipynb")["cells"])
    return [line for source in sources for line in source.split("\n") if "oints" in line]


def test_each_question_shows_its_points_once(built, tmp_path, engine):
    expected = ["_Points:_ 2", "_Points:_ 3", 'grader.check("q3")  # Points: 0.5']
    assert points_in(built) == [*expected, "### Question 4 (4 points)"]
    assert points_in(build(tmp_path, engine, "show_question_points: true"))[:3] == expected
    assert len(points_in(build(tmp_path, engine, "show_question_points: false"))) == 1


def submission(built, first_cell, script=False):
    notebook = answered(built.student / "hw.ipynb", q1=RIGHT)
    notebook["cells"][0]["source"] = first_cell
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"])
        if "autograder_handout" not in first_cell:
            cell["source"] = cell["source"].split("\n\n_Points:_")[0].split("  # Points:")[0]
    files = {"hw.ipynb": json.dumps(notebook).encode()}
    if script:
        parts = (
            c["source"] if c["cell_type"] == "code" else f'"""{c["source"]}"""'
            for c in notebook["cells"]
        )
        files = {"hw.py": "\n\n".join(parts).encode()}
    return read_submission("student", files, built.assignment)


def graded_part(submission):
    cells = (cell for cell in submission.cells if cell.role != "check")
    return submission.notes, [(c.source.strip(), c.role, c.question, c.tests_after) for c in cells]


@pytest.mark.parametrize("script", [False, True])
@pytest.mark.parametrize("version", FIRST_CELLS)
def test_every_version_of_the_handout_is_read_alike(built, version, script):
    expected = graded_part(submission(built, FIRST_CELLS["otter"], script))
    assert graded_part(submission(built, FIRST_CELLS[version], script)) == expected


def test_a_students_own_code_in_any_first_cell_runs(built, engine):
    sources = [f"{first}\nprint('mine')" for first in FIRST_CELLS.values()]
    work = [submission(built, source) for source in sources]
    for result in engine.grade(built.assignment, work, count=len(work)):
        assert (result.cells[0].error, result.notes) == (None, ())
        assert [output.data for output in result.cells[0].outputs] == ["mine\n"]
        assert result.questions[0].score == 2


def test_the_module_is_never_taken_for_the_students_own(built):
    notebook = json.dumps(answered(built.student / "hw.ipynb", q1=RIGHT))
    files = files_in(built.student) | {"hw.ipynb": notebook.encode()}
    read = read_submission("student", files, built.assignment)
    assert [path for path in read.files if path.endswith(".py")] == [] and read.notes == ()
    assert check(built.student / "hw.ipynb").own_files == ()


def test_the_joined_module_defines_each_name_once(built):
    text = (built.student / "autograder_handout.py").read_text(encoding="utf-8")
    names = re.findall(r"(?m)^(?:def |class )?(\w+)(?:\(.*:$|\($|:| =)", text)
    assert len(names) > 30 and [name for name in names if names.count(name) > 1] == []


def test_an_earlier_versions_blank_handout_is_not_graded_in_place_of_a_script(built):
    blank = answered(built.student / "hw.ipynb")
    blank["cells"][0]["source"] = FIRST_CELLS["0.1"]
    files = {"hw.ipynb": json.dumps(blank).encode(), "work.py": RIGHT.encode()}
    cells = read_submission("student", files, built.assignment).cells
    assert RIGHT in [cell.source for cell in cells]
