"""`autograder check`, in a copy of a real handout."""

import json
import re
import shlex
import shutil

import pytest
from click.testing import CliRunner

from autograder.cli import main

NOTEBOOK = "supervised-learning.ipynb"


@pytest.fixture
def folder(tmp_path, request, monkeypatch):
    handout = request.config.rootpath / "assignments" / "supervised-learning"
    monkeypatch.chdir(shutil.copytree(handout, tmp_path / "homework"))
    return tmp_path / "homework"


def answer(folder, code):
    content = json.loads((folder / NOTEBOOK).read_text(encoding="utf-8"))
    for cell in content["cells"]:
        cell["source"] = code.get(cell["id"], cell["source"])
    (folder / NOTEBOOK).write_text(json.dumps(content))


def test_the_documented_command_passes_right_answers(folder, request):
    root = request.config.rootpath
    source = json.loads((root / "solutions" / "supervised-learning" / NOTEBOOK).read_bytes())
    answer(folder, {c["id"]: c["source"] for c in source["cells"] if c["id"].endswith("-answer")})
    before = {path: path.read_bytes() for path in folder.iterdir()}
    page = (root / "docs" / "for-students.md").read_text()
    arguments = shlex.split(re.search(r"^autograder (check .*)", page, re.M)[1])

    done = CliRunner().invoke(main, arguments)

    assert done.exit_code == 0, done.output
    assert "8 of 8 questions pass their public tests" in done.output
    assert re.search(r"why_hold_out +marked by a person", done.output)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_failure_names_its_cell_and_helpers_are_found(folder):
    (folder / "mine.py").write_text("def halves(table):\n    return table['Sugar']\n")
    answer(folder, {"split-answer": "from mine import halves\nhalves(pima)"})

    done = CliRunner().invoke(main, ["check", NOTEBOOK])

    assert done.exit_code == 1
    assert re.search(r"Cell \d+ \(split\), line 2: KeyError: 'Sugar'", done.output)
    assert re.search(r"split +FAILED", done.output)
    assert "Hand in with the notebook: mine.py" in done.output


def test_a_notebook_away_from_its_handout_is_told_where_to_go(folder):
    done = CliRunner().invoke(main, ["check", str(shutil.move(NOTEBOOK, folder.parent))])
    assert done.exit_code == 1
    assert "where you unpacked handout.zip" in done.output
