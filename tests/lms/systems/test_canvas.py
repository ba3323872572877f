import pytest
from downloads import saved, submissions
from handed_in import RIGHT, blank, cell, notebook, passing, position, read, solved

UUID = "0b9c1f52-7d3e-4a61-9c0e-5f2d8a7b4e13"
OTHER_PART = notebook([cell('grader.check("tree")')], otter={"assignment_name": "trees"})


def uploaded(tmp_path, files):
    names = {f"one_101_{5001 + n}_{name}": data for n, (name, data) in enumerate(files.items())}
    found, uploads = submissions(saved(tmp_path / "submissions.zip", names))
    return found["one_101"], uploads["one_101"]


def answering(*questions):
    cells = blank()
    for at in (position(cells, f"{question}-answer") for question in questions):
        cells[at] = solved()[at]
    return notebook(cells)


@pytest.mark.parametrize("mark", ["-7", f"-{UUID}", f"-1-{UUID}"])
def test_a_module_gets_its_name_back(tmp_path, mark):
    files, _ = uploaded(tmp_path, {f"lists-{UUID}.ipynb": "", f"my_helpers{mark}.py": ""})
    assert set(files) == {"lists.ipynb", "my_helpers.py"}


def test_data_is_there_under_both_names(tmp_path):
    files, _ = uploaded(tmp_path, {"week-1.csv": "1", "week-2.csv": "2", f"x-{UUID}.tar.gz": "x"})
    assert (files["week-1.csv"], files["week-2.csv"], files["x.tar.gz"]) == (b"1", b"2", b"x")


@pytest.mark.parametrize(
    "names",
    [
        ("part-1.ipynb", "part-2.ipynb"),
        ("part-1-3.ipynb", "part-2-3.ipynb"),
        ("part.ipynb", "part-2.ipynb"),
        (f"part-1-{UUID}.ipynb", f"part-2-{UUID}.ipynb"),
    ],
)
@pytest.mark.parametrize("other", [OTHER_PART, notebook(blank())], ids=["other part", "blank"])
@pytest.mark.parametrize("step", [1, -1])
def test_of_two_parts_this_assignments_is_graded(tmp_path, names, other, step):
    files, _ = uploaded(
        tmp_path, dict(zip(names, [notebook(solved()), other][::step], strict=True))
    )
    assert passing(read(files)) == set(RIGHT)


@pytest.mark.parametrize("first", ["lists.ipynb", "lists-1.ipynb"])
def test_of_two_versions_the_later_is_graded(tmp_path, first):
    draft = notebook(solved()).replace(b"sum(values)", b"len(values)")
    files, _ = uploaded(tmp_path, {first: draft, "lists-2.ipynb": notebook(solved())})
    assert passing(read(files)) == set(RIGHT)


def test_half_of_the_work_is_never_graded_as_the_whole(tmp_path):
    halves = {"part-1.ipynb": answering("total"), "part-2.ipynb": answering("largest")}
    assert "part-1.ipynb, part-2.ipynb" in read(uploaded(tmp_path, halves)[0]).unreadable


def test_feedback_answers_the_notebook_rather_than_the_last_file(tmp_path):
    _, upload = uploaded(tmp_path, {"plot.png": "", "lists.ipynb": "", "data.csv": ""})
    assert (upload.feedback_prefix, upload.feedback_shown_as) == ("one_101_5002_", "lists.ipynb")
