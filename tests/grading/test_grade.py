"""`grade` on real notebooks and processes. The bundle is in Otter's format, the least to write."""

import json
import re
import shlex
import signal
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from click.testing import CliRunner
from grade_kit import bundle, hand_in, notebook, totals

from autograder.build import load_assignment
from autograder.cli import main
from autograder.errors import InputError
from autograder.gradebook import Gradebook, Mark
from autograder.grading import grade
from autograder.lms import read_extensions, read_roster

DOCS = "".join(
    (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")
    for page in ("grading-a-class.md", "lms.md")
)
COMMAND = [sys.executable, "-m", "autograder", "grade", "autograder.zip", "in", "--out", "out"]


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", DOCS, re.DOTALL)


def test_a_class_is_graded_and_then_only_what_changes(tmp_path):
    tests, class_, out = bundle(tmp_path), tmp_path / "in", tmp_path / "out"
    hand_in(class_ / "right.ipynb", "x = 1; y = 2")
    hand_in(class_ / "other.ipynb", "x = 5; y = 2")
    (class_ / "empty.ipynb").touch()
    seen = []
    run = grade(tests, class_, out, progress=lambda *counts: seen.append(counts))
    assert (run.graded, run.score_changes, seen[-1]) == (3, (), (3, 3))
    assert totals(out) == {"empty": "", "other": "1", "right": "2"}
    with Gradebook(out) as book:
        book.set_mark("right", "q2", Mark(0.5))

    written = (out / "results/other.json").stat().st_mtime_ns
    hand_in(class_ / "right.ipynb", "x = 0; y = 2")
    run = grade(tests, [class_ / "right.ipynb", hand_in(tmp_path / "tardy.ipynb", "x = 1")], out)
    assert (run.graded, run.unchanged) == (2, 2)
    assert [(m.student, m.before, m.after, m.why) for m in run.score_changes] == [
        ("right", 1.5, 0, "new submission (q1 1 to 0, q2 0.5 to none)")
    ]
    assert (out / "results/other.json").stat().st_mtime_ns == written
    assert json.loads((out / "results/right.json").read_text())["questions"][1]["answer_changed"]

    # A fixed test applies to everyone, also to those whose files are gone.
    (tmp_path / "tardy.ipynb").unlink()
    run = grade(bundle(tmp_path, x=5), class_ / "right.ipynb", out)
    assert totals(out) == {"empty": "", "other": "2", "right": "0", "tardy": "0"}
    assert [change.student for change in run.score_changes] == ["other", "tardy"]
    assert "the tests of q1 changed" in run.score_changes[0].why
    assert len(list(out.glob("feedback/*.html"))) == 4

    with pytest.raises(InputError, match=r"another assignment \(numbers\)"):
        grade(bundle(tmp_path, name="letters"), class_, out)


def test_namesakes_never_overwrite_each_other(tmp_path):
    tests, out = bundle(tmp_path), tmp_path / "out"
    first = hand_in(tmp_path / "a/same.ipynb", "x = 1; y = 2")
    second = hand_in(tmp_path / "b/Same.ipynb", "x = 1")
    grade(tests, [first, second], out)
    assert grade(tests, [second, first], out).graded == 0

    third = hand_in(tmp_path / "c/same.ipynb", "y = 0")
    [notice] = grade(tests, third, out).notices
    assert totals(out) == {"same": "2", "Same~2": "1", "same~3": "0"}
    assert "--replace --drop 'same~3'" in notice
    grade(tests, third, out, replace_namesakes=True, drop=["same~3"])
    assert totals(out) == {"same": "0", "Same~2": "1"}
    assert not (out / "feedback/same~3.html").exists()

    (tmp_path / "b").rename(tmp_path / "moved")
    assert grade(tests, tmp_path / "moved", out).graded == 0
    assert len(totals(out)) == 2


def test_more_time_reruns_only_those_who_ran_out(tmp_path):
    tests, out = bundle(tmp_path), tmp_path / "out"
    hand_in(tmp_path / "in/slow.ipynb", "import time; time.sleep(2); x = 1; y = 2")
    hand_in(tmp_path / "in/quick.ipynb", "x = 1; y = 2")
    grade(tests, tmp_path / "in", out, cell_timeout=0.3)
    run = grade(tests, tmp_path / "in", out, cell_timeout=30)
    assert (run.graded, totals(out)["slow"]) == (1, "2")
    assert "the limits changed" in run.score_changes[0].why


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_goes_on_where_it_was(tmp_path, stop):
    bundle(tmp_path)
    out = tmp_path / "out"
    hand_in(tmp_path / "in/a.ipynb", "x = 1; y = 2")
    hand_in(tmp_path / "in/b.ipynb", "import time; time.sleep(100)")
    with subprocess.Popen(
        [*COMMAND, "--jobs", "1"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        # A test run in the background would pass on its deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        while process.poll() is None and not (out / "feedback/a.html").exists():
            time.sleep(0.02)
        process.send_signal(getattr(signal, stop))
        said = process.stderr.read()
    if stop == "SIGINT":
        assert (process.returncode, totals(out)) == (130, {"a": "2"})
        assert b"same command goes on" in said
    hand_in(tmp_path / "in/b.ipynb", "x = 1")
    again = subprocess.run(COMMAND, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "1 run now, 1 unchanged" in again.stdout
    assert totals(out) == {"a": "2", "b": "1"}
    assert not list(out.rglob("*.partial"))


def test_a_full_disk_is_explained_and_loses_nothing(tmp_path):
    tests, out = load_assignment(bundle(tmp_path)), tmp_path / "out"
    hand_in(tmp_path / "in/a.ipynb", "x = 1; y = 2")
    hand_in(tmp_path / "in/b.ipynb", "x = 1  # " + "padding " * 100_000)
    with pytest.MonkeyPatch.context() as patch:
        opened = Gradebook.__init__

        def on_a_small_disk(book, *args, **options):
            opened(book, *args, **options)
            book.store.run("PRAGMA max_page_count = 100")

        patch.setattr(Gradebook, "__init__", on_a_small_disk)
        with pytest.raises(InputError, match=r"disk is full.*same command"):
            grade(tests, tmp_path / "in", out, jobs=1)
    assert totals(out) == {"a": "2"}
    assert grade(tests, tmp_path / "in", out).graded == 1


def test_two_runs_into_one_folder_take_turns(tmp_path):
    tests = bundle(tmp_path)
    for number in range(3):
        hand_in(tmp_path / f"in/s{number}.ipynb", f"x = {number}; y = 2")
    with ThreadPoolExecutor(2) as pool:
        runs = pool.map(lambda _: grade(tests, tmp_path / "in", tmp_path / "out"), range(2))
        assert sorted(run.graded for run in runs) == [0, 3]
    assert totals(tmp_path / "out") == {"s0": "1", "s1": "2", "s2": "1"}


def test_with_nothing_to_redo_nothing_heavy_is_imported(tmp_path):
    bundle(tmp_path)
    hand_in(tmp_path / "in/a.ipynb", "x = 1")
    (tmp_path / "lms.csv").write_text("id,HW\na,\n")
    export = shlex.split("export out --gradebook lms.csv --column HW --out f.csv --points 4")
    subprocess.run(COMMAND, cwd=tmp_path, check=True, capture_output=True)
    for arguments in (COMMAND[3:], export):
        command = [sys.executable, "-X", "importtime", "-m", "autograder", *arguments]
        done = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True)
        heavy = r"\| +(numpy|pandas|otter|IPython|nbformat|jinja2|autograder\.engine\.pool)$"
        assert not re.findall(heavy, done.stderr, re.MULTILINE)
    assert (tmp_path / "f.csv").read_text() == "id,HW\na,2\n"


def test_other_work_in_the_folder_is_not_overwritten(tmp_path):
    (tmp_path / "grades.csv").write_text("mine")
    with pytest.raises(InputError, match="could overwrite other work"):
        grade(bundle(tmp_path), hand_in(tmp_path / "a.ipynb", "x = 1"), tmp_path)
    assert (tmp_path / "grades.csv").read_text() == "mine"


def test_the_documented_way_from_a_download_to_an_upload(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bundle(tmp_path)
    roster, extensions = examples("csv")
    Path("roster.csv").write_text(roster)
    Path("extensions.csv").write_text(extensions)
    Path("late.toml").write_text(examples("toml")[0])
    assert len(read_roster(Path("roster.csv"))) == len(read_extensions(Path("extensions.csv"))) == 2
    book = "Last Name,First Name,Username,Homework 1 [Total Pts: 20 Score] |77\n" + "".join(
        f"{name},Student,student-0{n},{{}}\n" for n, name in enumerate(["One", "Two", "Three"], 1)
    )
    Path("gradebook.csv").write_text(book.format("", "", ""))
    with zipfile.ZipFile("submissions.zip", "w") as archive:
        for number in (1, 2, 3):
            name = f"HW_student-0{number}_attempt_2027-01-17-08-00-00_work.ipynb"
            archive.writestr(name, notebook("x = 1; y = 2"))

    def run(line):
        words = shlex.split(line.replace("supervised-learning", "autograder.zip"))[2:]
        done = CliRunner().invoke(main, words, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.output

    grading, _review, exporting = examples("console")[0].splitlines()
    run(grading)
    said = run(f"{grading} --settings late.toml --extensions extensions.csv")
    assert "student-03: 2 -> 1.6 (late penalty 0% to 20%)" in said
    assert "moved" not in run(grading)
    run(exporting)
    assert Path("filled.csv").read_text() == book.format(20, 18, 16)

    # An earlier attempt that turns up later does not replace the one that counts.
    old = hand_in(tmp_path / "HW_student-01_attempt_2027-01-10-08-00-00_work.ipynb", "x = 0")
    assert "keeps their later attempt" in grade("autograder.zip", old, "graded").notices[0]


def test_an_old_worksheet_does_not_date_a_new_version(tmp_path):
    tests, out = bundle(tmp_path), tmp_path / "out"
    work = hand_in(tmp_path / "in/Student One_7_assignsubmission_file/work.ipynb", "x = 1")
    (tmp_path / "late.toml").write_text(examples("toml")[0])
    (tmp_path / "sheet.csv").write_text(
        "Identifier,Full name,Grade,Maximum Grade,Last modified (submission)\n"
        'Participant 7,Student One,,10.00,"Saturday, 16 January 2027, 9:00 AM"\n'
    )
    options = {"settings": tmp_path / "late.toml", "roster": tmp_path / "sheet.csv"}
    grade(tests, tmp_path / "in", out, **options)
    assert totals(out) == {"Student One_7": "0.9"}
    hand_in(work, "x = 1; y = 2")
    grade(tests, tmp_path / "in", out)
    with Gradebook(out) as book:
        assert book.standing("Student One_7").lateness.days is None


def test_the_documented_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bundle(tmp_path)
    hand_in(tmp_path / "submissions/student-01.ipynb", "x = 0; y = 2")
    Path("gradebook.csv").write_text("username,Homework 1\nstudent-01,\n")
    names = {}
    exec(examples("python")[0], names)
    assert names["totals"] == {"student-01": 1.5}
    assert Path("filled.csv").read_text().endswith("student-01,7.5\n")


def test_a_file_sent_by_mail_replaces_an_upload_to_the_lms(tmp_path):
    tests, download, out = bundle(tmp_path), tmp_path / "in", tmp_path / "out"
    hand_in(download / "onestudent_101_5001_numbers.ipynb", "x = 0")
    mailed = hand_in(tmp_path / "onestudent_101.ipynb", "x = 1; y = 2")
    grade(tests, download, out)
    [advice] = grade(tests, [download, mailed], out).notices
    assert "--replace --drop 'onestudent_101~2'" in advice
    grade(tests, mailed, out, replace_namesakes=True, drop=["onestudent_101~2"])
    assert grade(tests, [download, mailed], out).graded == grade(tests, download, out).graded == 0
    assert totals(out) == {"onestudent_101": "2"}
    with Gradebook(out) as book:
        assert book.standing("onestudent_101").upload.lms_id == "101"


def test_a_zipped_folder_of_a_class_is_graded_as_a_class(tmp_path):
    with zipfile.ZipFile(tmp_path / "class.zip", "w") as archive:
        archive.writestr("one.ipynb", notebook("x = 1; y = 2"))
        archive.writestr("two.ipynb", notebook("x = 0; y = 2"))
    assert not grade(bundle(tmp_path), tmp_path / "class.zip", tmp_path / "out").notices
    assert totals(tmp_path / "out") == {"one": "2", "two": "1"}
