import csv
import json

import pytest
from audit_kit import run

from autograder.demo import run_demo
from autograder.errors import InputError


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty")
    done = run(folder, "autograder", "demo")
    assert done.returncode == 0, done.stderr
    return folder / "autograder-demo", done.stdout


def rows(out):
    with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as stream:
        return {row["student"]: row for row in csv.DictReader(stream)}


def test_it_ends_by_pointing_at_the_class_report(demo):
    out, printed = demo
    assert printed.splitlines()[-1] == "Class report: autograder-demo/report.html"
    assert "wrong-several-ways-1" in (out / "report.html").read_text(encoding="utf-8")


def test_each_sample_gets_what_its_name_says(demo):
    graded = rows(demo[0])
    assert len(graded) >= 20
    full = float(graded["right-as-the-solution"]["total"])
    for name, row in graded.items():
        if name.startswith("unreadable"):
            assert (row["status"], row["total"]) == ("not_graded", "")
        elif name.startswith("untouched"):
            assert float(row["total"]) == 0
        elif name.startswith(("right", "messy", "broken-endless-loop")):
            assert float(row["total"]) == full, name
        else:
            assert 0 < float(row["total"]) < full, name


def test_the_samples_read_as_students_work(demo):
    notebooks = [path.read_text() for path in (demo[0] / "submissions").glob("right-*")]
    assert not any("SOLUTION" in text for text in notebooks)
    cells = (cell for text in notebooks for cell in json.loads(text)["cells"])
    assert len({cell["source"] for cell in cells if cell["id"] == "why_hold_out-answer"}) > 3


def test_a_second_run_keeps_what_was_edited(demo):
    out = demo[0]
    before = rows(out)
    edited = [*out.glob("solutions/*/*.ipynb"), *out.glob("assignments/*/*.ipynb")]
    for path in edited:
        path.write_text("mine")
    assert run_demo(out).graded == 0
    assert [path.read_text() for path in edited] == ["mine", "mine"]
    assert rows(out) == before


@pytest.mark.parametrize("name", ["grades.csv", "gradebook.sqlite", "submissions", "solutions"])
def test_a_folder_with_someone_elses_work_is_refused(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="--out"):
        run_demo(tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "mine")]
