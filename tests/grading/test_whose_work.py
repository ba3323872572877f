"""Work continues an earlier submission only on evidence. Anything else is kept beside it."""

import shutil

import pytest
from grade_kit import bundle, hand_in, totals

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
    assert run(mailed, replace_namesakes=True) == {"alex": "0.5"}
    assert run("monday") == run("monday", "mail", regrade=True) == {"alex": "0.5"}
    assert "keeps their later attempt" in run.notices[0]
    with Gradebook("out") as book:
        old, new = book.history.versions("alex")
        assert book.files("alex", old.id) == {"alex.ipynb": first}
        assert [book.result("alex", v.id).questions[0].score for v in (old, new)] == [1, 0]
        assert old.change.author and old.change.time < new.change.time
