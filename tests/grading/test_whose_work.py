"""Work continues an earlier submission only on evidence. Anything else is kept beside it."""

import json
import shutil

import pytest
from click.testing import CliRunner
from grade_kit import bundle, hand_in, totals
from source_kit import answered, markdown, question, write_source

from autograder.build import build_assignment
from autograder.cli import main
from autograder.errors import InputError
from autograder.exporting import export
from autograder.gradebook import Gradebook, Mark
from autograder.grading import grade

RIGHT, HALF, WRONG = "x = 1; y = 2", "x = 1", "x = 0"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """`grade`, in a folder where monday/alex.ipynb has been graded and marked down to 1.5."""
    monkeypatch.chdir(tmp_path)
    tests = bundle(tmp_path)
    grade(tests, hand_in(tmp_path / "monday/alex.ipynb", RIGHT), "out")
    with Gradebook("out") as book:
        book.set_mark("alex", "q2", Mark(0.5))

    def run(*paths, **options):
        run.notices = grade(tests, paths, "out", **options).notices
        return totals(tmp_path / "out")

    return run


def test_a_namesake_never_takes_the_place_of_a_file_that_has_moved(run, tmp_path):
    (tmp_path / "monday").rename("done")
    hand_in(tmp_path / "tuesday/alex.ipynb", WRONG)
    assert run("tuesday") == {"alex": "1.5", "alex~2": "0"}
    assert run("done", "tuesday") == {"alex": "1.5", "alex~2": "0"}
    report = (tmp_path / "out/report.html").read_text()
    assert "done/alex.ipynb) and alex~2" in report and "came under one name" in report


def test_nor_does_one_in_a_folder_that_is_mostly_a_copy(run, tmp_path):
    hand_in(tmp_path / "monday/sam.ipynb", HALF)
    run("monday")
    shutil.copytree("monday", "tuesday")
    hand_in(tmp_path / "tuesday/alex.ipynb", WRONG)
    assert run("tuesday") == {"alex": "1.5", "alex~2": "0", "sam": "1"}


def test_a_dropped_students_marks_go_to_nobody_else_and_come_back_with_them(run, tmp_path):
    hand_in(tmp_path / "tuesday/alex.ipynb", WRONG)
    assert run("tuesday", drop=["alex"]) == {"alex~2": "0"}
    assert run("monday") == {"alex": "1.5", "alex~2": "0"}


def test_marks_stay_with_the_work_when_folders_swap_names(run, tmp_path):
    hand_in(tmp_path / "tuesday/alex.ipynb", WRONG)
    run("tuesday")
    for old, new in [("monday", "spare"), ("tuesday", "monday"), ("spare", "tuesday")]:
        (tmp_path / old).rename(new)
    assert run("monday", "tuesday") == {"alex": "1.5", "alex~2": "0"}


def test_a_namesake_who_copies_the_other_stays_a_person_of_their_own(run, tmp_path):
    hand_in(tmp_path / "tuesday/alex.ipynb", WRONG)
    run("tuesday")
    hand_in(tmp_path / "tuesday/alex.ipynb", RIGHT)
    assert run("tuesday") == {"alex": "1.5", "alex~2": "2"}


def test_replace_does_not_choose_between_two_namesakes(run, tmp_path):
    run(hand_in(tmp_path / "tuesday/alex.ipynb", WRONG))
    mailed = hand_in(tmp_path / "mail/alex.ipynb", HALF)
    assert run(mailed, replace_namesakes=True) == {"alex": "1.5", "alex~2": "0", "alex~3": "1"}
    assert "more than one" in run.notices[0]
    named = mailed.rename(mailed.with_stem("alex~2"))
    assert run(named, replace_namesakes=True, drop=["alex~3"]) == {"alex": "1.5", "alex~2": "1"}


def test_a_replaced_version_is_kept_and_does_not_come_back_by_itself(run, tmp_path):
    first = (tmp_path / "monday/alex.ipynb").read_bytes()
    mailed = hand_in(tmp_path / "mail/alex.ipynb", WRONG)
    assert run(mailed, replace_namesakes=True) == {"alex": "0"}
    assert run("monday") == run("monday", "mail", regrade=True) == {"alex": "0"}
    assert "keeps their later attempt" in run.notices[0]
    with Gradebook("out") as book:
        old, new = book.history.versions("alex")
        assert book.files("alex", old.id) == {"alex.ipynb": first}
        assert [book.result("alex", v.id).questions[0].score for v in (old, new)] == [1, 0]
        assert old.change.author and old.change.time < new.change.time


def test_a_pair_of_namesakes_can_be_dismissed_until_a_third_comes(run, tmp_path):
    def is_listed():
        return "came under one name" in (tmp_path / "out/report.html").read_text()

    run(hand_in(tmp_path / "tuesday/alex.ipynb", WRONG))
    with pytest.raises(InputError, match="--keep-both sam"):
        run(keep_both=["sam"])
    assert run(keep_both=["alex~2"]) == {"alex": "1.5", "alex~2": "0"}
    assert not is_listed()
    run("tuesday", regrade=True)
    assert not is_listed()
    run(hand_in(tmp_path / "friday/alex.ipynb", HALF))
    assert is_listed()


def test_a_drop_that_the_same_run_undoes_is_reported(run):
    assert run("monday", drop=["alex"]) == {"alex": "1.5"}
    assert "alex was not dropped" in run.notices[0]
    assert run(drop=["alex"]) == {}


def test_a_mark_on_another_version_is_not_exported_until_it_is_confirmed(run, tmp_path):
    run(hand_in(tmp_path / "monday/alex.ipynb", HALF))
    (tmp_path / "class.csv").write_text("name,username,HW\nAlex A,alex,\n")
    done = export("out", "class.csv", "HW", "filled.csv", points=2)
    assert done.filled == 0 and "marked in another version: look at q2" in done.skipped[0][1]
    assert "Not marked yet" in (tmp_path / "out/feedback/alex.html").read_text()
    with Gradebook("out") as book:
        assert book.standing("alex").unmarked == ("q2",)
        book.set_mark("alex", "q2", Mark(0.5))
    assert export("out", "class.csv", "HW", "filled.csv", points=2).filled == 1


def test_other_writing_at_the_same_path_inherits_no_mark(tmp_path):
    cells = question("why", markdown("To test."), [], "manual: true\npoints: 3")
    built = build_assignment(write_source(tmp_path, cells), tmp_path / "built")
    work, out = tmp_path / "alex.ipynb", tmp_path / "out"

    def run(text, **options):
        work.write_text(json.dumps(answered(built.student / "hw.ipynb", why=text)))
        grade(built.bundle, work, out, **options)
        return totals(out)

    run("Unseen rows show overfiting.")
    with Gradebook(out) as book:
        book.set_mark("alex", "why", Mark(3))
    assert run("Unseen rows show overfitting.") == {"alex": "0"}
    with Gradebook(out) as book:
        assert book.standing("alex").questions[0].mark == Mark(3)
        book.set_mark("alex", "why", Mark(3))
    for text in ("It saves time.", "It saves time.", "It saves much time."):
        assert run(text) == {"alex": "3", "alex~2": "0"}
    assert run("It saves much time.", replace_namesakes=True, drop=["alex~2"]) == {"alex": "0"}


ANN = "1-9 - Ann Lee - Oct {}, 2025 1022 AM"
METADATA = "submission_7:\n  :submitters:\n  - :name: Ann Lee\n    :email: ann@example.edu\n"


@pytest.mark.parametrize(
    ("paths", "student"),
    [
        (["hw-submissions/hw-ann/hw.ipynb"], "hw-ann"),
        (["submission_7/hw.ipynb"], "submission_7"),
        ([f"{ANN.format(3)} - hw.ipynb"], f"{ANN.format(3)} - hw"),
        ([f"{ANN.format(day)}/hw.ipynb" for day in (10, 9)], ANN.format(10)),
    ],
)
def test_an_upload_continues_what_was_graded_as_plain_files(tmp_path, monkeypatch, paths, student):
    tests, out, download = bundle(tmp_path), tmp_path / "out", tmp_path / "download"
    for path in paths:
        hand_in(download / path, RIGHT)
    (download / "submission_metadata.yml").write_text(METADATA)
    with monkeypatch.context() as as_version_0_1:
        as_version_0_1.setattr("autograder.intake.finding.downloads.read_file_names", lambda *_: {})
        grade(tests, download, out)
    with Gradebook(out) as book:
        book.set_mark(student, "q2", Mark(0.5))
    moved = download.rename(tmp_path / "moved")
    for _ in range(2):
        grade(tests, moved, out)
        assert totals(out) == {student: "1.5"}
    with Gradebook(out) as book:
        assert book.standing(student).upload.lms


def test_no_file_that_is_given_twice_is_passed_over(run, tmp_path):
    (tmp_path / "a.toml").write_text("[limits]\ndisk_mb = 50\noutput_mb = 3")
    (tmp_path / "b.toml").write_text("[limits]\noutput_mb = 4")
    command = ["grade", "autograder.zip", "--out", "out"]
    said = CliRunner().invoke(main, [*command, "--settings=a.toml", "--settings=b.toml"]).output
    assert "From a.toml: disk_mb = 50\n" in said and "From b.toml: output_mb = 4\n" in said
    for option in ("--roster", "--extensions"):
        said = CliRunner().invoke(main, [*command, option, "a.toml", option, "b.toml"]).output
        assert "only one file" in said


def test_the_lock_file_of_an_open_document_is_nobodys_work(run, tmp_path):
    (tmp_path / "monday/~$notes.docx").write_text("owner")
    assert run("monday") == {"alex": "1.5"}
