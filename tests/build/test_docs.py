import re
from pathlib import Path

from source_kit import answered, cell, write_notebook

PAGE = (Path(__file__).parents[2] / "docs" / "writing-an-assignment.md").read_text()
KINDS = {"yaml": "raw", "python": "code", "markdown": "markdown"}


def blocks(heading):
    section = PAGE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL)


def test_the_example_notebook_builds_and_grades(tmp_path, monkeypatch, scores):
    monkeypatch.chdir(tmp_path)
    cells = [cell(KINDS[language], text) for language, text in blocks("A whole source notebook")]
    write_notebook(tmp_path, cells)
    names = {}
    exec(blocks("Building")[0][1], names)
    built = names["built"]
    assert built.notes == ()
    handout = built.student / "hw.ipynb"
    right = answered(handout, centre="centre = lambda x: x - sum(x) / len(x)")
    assert scores(built.assignment, right) == {"centre": 2, "why_centre": None}
    assert scores(built.assignment, answered(handout))["centre"] == 0
