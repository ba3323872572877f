import csv
import random
import re
import subprocess
import sys
from pathlib import Path

from browser import assert_inert, chromium, listener
from click.testing import CliRunner
from copied_work_kit import honest_class, store
from sample_results import active_content

import autograder
from autograder.cli import main
from autograder.report import write_class_report
from benchmarks.copied_work import handing_in
from benchmarks.copied_work.disguises import disguised
from benchmarks.copied_work.labelled_class import CODE, DISGUISE

DOCS = Path(__file__).parents[2] / "docs" / "copied-work.md"


def rows(folder):
    return list(csv.reader((folder / "similar.csv").read_text().splitlines()))


def with_copies():
    answers = honest_class(8)
    answers["s01"] |= disguised({q: answers["s00"][q] for q in CODE}, DISGUISE, random.Random(0))
    return answers | {"s03": answers["s02"]}


def test_from_notebooks_to_the_table_and_never_to_a_student(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assignment, handout = handing_in.build_homework(tmp_path / "source")
    handing_in.write_notebooks(with_copies(), handout, tmp_path / "in")
    (tmp_path / "in" / "unreadable.ipynb").write_text("<html>")
    out = autograder.grade(assignment, "in", "graded", sandbox="prefer").folder
    grades = (out / "grades.csv").read_text()

    done = CliRunner().invoke(main, ["similar", "graded"])
    assert done.output.endswith("2 pairs to look at: graded/similar.csv\n")
    header, *pairs = rows(out)
    assert header == ["student_a", "student_b", "strength", "alike_in", "page"]
    assert [pair[:2] for pair in pairs] == [["s02", "s03"], ["s00", "s01"]]
    assert all(f'href="{pair[4]}"' in (out / "report.html").read_text() for pair in pairs)
    assert "among 8 submissions" in (out / pairs[0][4]).read_text()
    assert (out / "grades.csv").read_text() == grades
    for path in (*out.glob("feedback/*"), *out.glob("results/*")):
        assert set(re.findall(r"\bs0\d\b", path.read_text())) <= {path.stem}
        assert "similar/" not in path.read_text()
    exec(re.search(r"```python\n(.*?)```", DOCS.read_text(), re.DOTALL)[1], {})


def test_a_new_version_or_a_dropped_student_takes_the_pair_and_its_page_away(tmp_path):
    first, second = autograder.find_similar(store(tmp_path, with_copies()))
    store(tmp_path, {"s01": honest_class(8)["s01"]})
    assert [pair.page for pair in autograder.find_similar(tmp_path)] == [first.page]
    assert not (tmp_path / second.page).exists()
    with autograder.Gradebook(tmp_path) as book:
        book.drop("s03")
        assert "No pair stands out" in write_class_report(book).read_text()
    assert len(rows(tmp_path)) == 1
    assert list(tmp_path.glob("similar/*.html")) == []


def test_deleted_or_damaged_files_are_made_again(tmp_path):
    pairs = autograder.find_similar(store(tmp_path, with_copies()))
    for name in ("similar.csv", pairs[0].page):
        (tmp_path / name).unlink()
        assert autograder.find_similar(tmp_path) == pairs
        assert (tmp_path / name).exists()
    (tmp_path / "similar" / "pairs.json").write_text("{")
    assert autograder.find_similar(tmp_path) == pairs


def test_notes_typed_into_the_table_are_kept(tmp_path):
    autograder.find_similar(store(tmp_path, with_copies()))
    with (tmp_path / "similar.csv").open("a") as table:
        table.write("spoke to both on Monday")
    autograder.find_similar(tmp_path)
    [kept] = tmp_path.glob("set-aside/*/similar.csv")
    assert kept.read_text().endswith("Monday")
    assert len(rows(tmp_path)) == 3


def test_nothing_is_compared_after_a_mark_or_for_one_submission(tmp_path):
    autograder.find_similar(store(tmp_path / "class", with_copies()))
    with autograder.Gradebook(tmp_path / "class") as book:
        book.set_mark("s00", "knn", autograder.Mark(points=0))
    store(tmp_path / "one", honest_class(1))
    for name, ending in (("class", "2 pairs to look at"), ("one", "No pair stands out")):
        command = [sys.executable, "-X", "importtime", "-m", "autograder", "similar", name]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        assert ending in done.stdout
        assert "numpy" not in done.stderr


def test_a_folder_without_grades_is_refused(tmp_path):
    done = CliRunner().invoke(main, ["similar", str(tmp_path)])
    assert done.exit_code == 1
    assert "holds no grades" in done.output
    assert list(tmp_path.iterdir()) == []


def test_the_report_opens_a_page_with_the_lines_side_by_side_and_all_as_text(tmp_path):
    with listener() as (address, asked), chromium() as browser:
        markup, markdown, _ = active_content(address)
        answers = honest_class(8)
        answers["s00"] |= {"why_scale": markdown, "": f"# {markup}"}
        answers["=1+<i>"] = answers["s00"] | {"knn": answers["s00"]["knn"] + "\nmine = 1"}
        with autograder.Gradebook(store(tmp_path, answers)) as book:
            report = write_class_report(book)
        page = browser.new_page()
        page.goto(report.as_uri())
        assert "=1+<i>" in page.locator("#similar tbody tr").inner_text()
        assert "why_scale" in page.locator("#similar tbody tr").inner_text()
        page.locator("#similar a").click()
        page.wait_for_url("**/similar/*")
        assert page.locator("h1").inner_text() == "=1+<i> and s00"
        left, right = page.locator("section:has(h2:text-is('knn')) .cell").all()
        assert left.bounding_box()["y"] == right.bounding_box()["y"]
        assert left.locator(".rare").count() == right.locator(".rare").count() > 0
        assert "mine = 1" in left.inner_text()
        assert "mine" not in "".join(left.locator(".rare, .common").all_inner_texts())
        assert_inert(page)
        assert asked == []
    assert rows(tmp_path)[1][:2] == ["'=1+<i>", "s00"]
