"""Whatever happens to the folder, its files agree or `grade` refuses, and no work is lost."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner
from grade_kit import bundle, hand_in, totals
from source_kit import files_in

from autograder.cli import main
from autograder.gradebook import Gradebook, Mark
from autograder.report import write_missing_pages

GRADE = "grade autograder.zip in --out out"
EXPORT = "export out --gradebook lms.csv --column HW --out filled.csv --points 2"


def run(line, exit_code=0):
    done = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert done.exit_code == exit_code, done.output
    return " ".join(done.output.split())


def mark(student, points, text=""):
    with Gradebook("out") as book:
        book.set_mark(student, "q2", Mark(points, text))
        write_missing_pages(book)


def set_aside(out):
    return {name.partition("/")[2]: data for name, data in files_in(out / "set-aside").items()}


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bundle(tmp_path)
    hand_in(tmp_path / "in/a.ipynb", "x = 1")
    hand_in(tmp_path / "in/b.ipynb", "x = 0")
    (tmp_path / "lms.csv").write_text("id,HW\na,\n")
    run(GRADE)
    return tmp_path / "out"


@pytest.mark.parametrize("first", [GRADE, EXPORT])
def test_after_an_older_database_is_restored_all_files_agree(out, first):
    shutil.copy(out / "gradebook.sqlite", "backup")
    mark("a", 1, "Marked later.")
    run(f"grade autograder.zip {hand_in(out.parent / 'c.ipynb', 'x = 1').name} --out out")
    shutil.copy("backup", out / "gradebook.sqlite")
    run(first)
    assert totals(out) == {"a": "1", "b": "0"}
    assert "Kept apart" in run(GRADE)
    run(EXPORT)
    assert (out.parent / "filled.csv").read_text() == "id,HW\na,1\n"
    assert json.loads((out / "results/a.json").read_text())["total"] == 1
    assert "Marked later." not in (out / "feedback/a.html").read_text()
    assert not list(out.glob("[rf]*/c.*"))
    kept = set_aside(out)
    assert b"a,graded,2" in kept["grades.csv"] and b"Marked later." in kept["results/a.json"]
    assert "results/b.json" not in kept


def test_so_they_do_after_a_database_comes_back_from_another_marker(out):
    shutil.copytree(out, "theirs")
    with Gradebook("theirs") as book:
        book.set_mark("a", "q2", Mark(1, "From home."))
    shutil.copy("theirs/gradebook.sqlite", out)
    run(EXPORT)
    assert totals(out)["a"] == "2"
    assert "From home." in (out / "feedback/a.html").read_text()


@pytest.mark.parametrize("name", ["grades.csv", "results/a.json", "feedback/a.html", "report.html"])
def test_an_edit_to_a_made_file_is_noticed_and_kept_aside(out, name, caplog):
    edits = []
    for points in (0.5, 1):
        edits.append((out / name).read_bytes().replace(b"1", b"7"))
        (out / name).write_bytes(edits[-1])
        mark("a", points)
    assert sorted(set_aside(out).values()) == sorted(edits)
    assert totals(out)["a"] == "2"
    assert f"{name} did not match" in caplog.text
    assert "did not match" in (out / "report.html").read_text()
    assert "did not match" in run(GRADE)


def test_ordinary_work_in_a_copied_folder_sets_nothing_aside(out):
    shutil.copytree(out.rename("first"), out, copy_function=shutil.copy)
    (out / "feedback/notes.txt").write_text("mine")
    with Gradebook(out) as book:
        book.set_mark("a", "q2", Mark(1))
    run(EXPORT.replace(" --points 2", ""), exit_code=1)
    run(f"{GRADE} --regrade --drop b")
    assert not (out / "set-aside").exists() and (out / "feedback/notes.txt").exists()


def test_the_documented_history(out, capsys):
    page = (Path(__file__).parents[2] / "docs/stored-work.md").read_text()
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    hand_in(out.parent / "in/a.ipynb", "y = 2")
    run(GRADE)
    assert totals(out)["a"] == "1"
    exec(example.replace("student-01", "a").replace("graded", "out"), {})
    assert capsys.readouterr().out.startswith("kim 20")
    # The mark was given to the later answer, so it waits for a person.
    assert totals(out)["a"] == "0"


def other_database(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE mine (x)")


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:9000]),
        lambda path: path.write_bytes(bytes(path.stat().st_size)),
        other_database,
    ],
    ids=["empty", "cut short", "zeros", "another program's"],
)
def test_a_ruined_database_is_refused_and_nothing_is_touched(out, damage):
    mark("a", 1)
    damage(out / "gradebook.sqlite")
    before = files_in(out)
    for command in (GRADE, f"{GRADE} --regrade", EXPORT, "review out --no-browser"):
        assert "gradebook.sqlite is damaged" in run(command, exit_code=1)
    assert files_in(out) == before


@pytest.mark.parametrize(
    ("damage", "names", "total"),
    [
        ("UPDATE versions SET entry = x'7bff' WHERE student = 'a'", "scores of a", "2"),
        ("UPDATE results SET result = '{}'", "result of", "2"),
        ("DELETE FROM results", "result of", "2"),
        ("UPDATE marks SET mark = NULL", "mark of a for q2", "1"),
        ("UPDATE comments SET points = 'many'", "comment on q1", "2"),
        ("UPDATE configs SET config = substr(config, 1, 50)", "assignment", "2"),
        ("INSERT INTO baseline VALUES (1, '[')", "scores before", "2"),
    ],
)
def test_a_damaged_record_is_named_and_a_regrade_keeps_the_rest(out, damage, names, total):
    with Gradebook(out) as book:
        book.add_comment("q1", "Neat.")
    mark("a", 1)
    with closing(sqlite3.connect(out / "gradebook.sqlite")) as database, database:
        database.execute(damage)
    (out / "results/a.json").unlink()
    said = run(GRADE, exit_code=1)
    assert "gradebook.sqlite is damaged" in said and names in said and "--regrade" in said
    said = run(f"{GRADE} --regrade")
    assert totals(out) == {"a": total, "b": "0"}
    if total == "1":
        assert "is cleared" in said and b"a,graded,2" in set_aside(out)["grades.csv"]


def test_damaged_stored_files_give_no_score_until_the_original_is_graded(out):
    with closing(sqlite3.connect(out / "gradebook.sqlite")) as database, database:
        database.execute("UPDATE files SET files = x'c1'")
    assert "Only the original" in run("grade autograder.zip in/b.ipynb --out out --regrade")
    assert totals(out) == {"a": "", "b": "0"}
    run(GRADE)
    assert totals(out) == {"a": "1", "b": "0"}
