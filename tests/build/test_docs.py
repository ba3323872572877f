from docs_kit import as_cells, blocks, sections
from source_kit import answered, write_notebook

PAGE = sections("writing-an-assignment.md")


def test_the_example_notebook_builds_and_grades(tmp_path, monkeypatch, scores):
    monkeypatch.chdir(tmp_path)
    cells = as_cells(PAGE["A whole source notebook"])
    write_notebook(tmp_path, cells)
    names = {}
    exec(blocks(PAGE["Building"], "python")[0], names)
    built = names["built"]
    assert built.notes == ()
    handout = built.student / "hw.ipynb"
    right = answered(handout, centre="centre = lambda x: x - sum(x) / len(x)")
    assert scores(built.assignment, right) == {"centre": 2, "why_centre": None}
    assert scores(built.assignment, answered(handout))["centre"] == 0
