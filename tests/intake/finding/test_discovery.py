import zipfile
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.errors import InputError
from autograder.intake import find_submissions
from autograder.lms import read_file_names
from autograder.model.assignment import Assignment, Question

ASSIGNMENT = Assignment("trees", (Question("q", 1, defines=("depth", "model", "score")),))


def lay_out(root, files, zipped=False):
    if zipped:
        with zipfile.ZipFile(root.with_suffix(".zip"), "w") as archive:
            for name, text in files.items():
                archive.writestr(name, text)
        return root.with_suffix(".zip")
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return root


def found(*paths):
    """Each student's files and arrival, and the strays."""
    with find_submissions(paths, ASSIGNMENT) as result:
        files = {
            p.student: {n: b.decode() for n, b in p.read()[0].items()} for p in result.handed_in
        }
        assert len(files) == len(result.handed_in)
        return files, {p.student: p.upload for p in result.handed_in}, result.strays


@pytest.fixture(params=["zip", "folder", "zip in a folder", "nested folder"])
def download(request, tmp_path):
    def make(files):
        path = lay_out(tmp_path / "download", files, zipped="zip" in request.param)
        return found(path if request.param in ("zip", "folder") else tmp_path)

    return make


def test_canvas(download):
    files, uploads, strays = download(
        {
            "onestudent_101_5001_trees-2.ipynb": "one",
            "onestudent_101_5002_my_helpers-1.py": "helpers",
            "twostudent_LATE_102_5003_hw_3_4_final.ipynb": "two",
            "thréestudent_103_text.html": "typed in",
            "LATE_anon_x7Kq2_5004_trees.ipynb": "anonymous",
            "fourstudent_104_5005_trees.ipynb": "first upload",
            "fourstudent_104_5006_trees-1.ipynb": "second upload",
            "__MACOSX/._onestudent_101_5001_trees.ipynb": "",
        }
    )
    assert files == {
        "onestudent_101": {"trees.ipynb": "one", "my_helpers.py": "helpers"},
        "twostudent_102": {"hw_3_4_final.ipynb": "two"},
        "thréestudent_103": {"text.html": "typed in"},
        "anon_x7Kq2": {"trees.ipynb": "anonymous"},
        "fourstudent_104": {
            "trees.ipynb": "second upload",
            "earlier uploads/trees.ipynb": "first upload",
        },
    }
    assert {s for s, a in uploads.items() if a.marked_late} == {"twostudent_102", "anon_x7Kq2"}
    assert uploads["twostudent_102"].feedback_prefix == "twostudent_LATE_102_5003_"
    assert not strays


def test_moodle(download):
    files, uploads, _ = download(
        {
            "Student One_11_assignsubmission_file/trees.ipynb": "one",
            "Student One_11_assignsubmission_file/lib/util.py": "util",
            "Student One_12_assignsubmission_file_/trees.ipynb": "namesake",
            "Student Flat_13_assignsubmission_file_my_trees.ipynb": "flat",
        }
    )
    assert files == {
        "Student One_11": {"trees.ipynb": "one", "lib/util.py": "util"},
        "Student One_12": {"trees.ipynb": "namesake"},
        "Student Flat_13": {"my_trees.ipynb": "flat"},
    }
    assert uploads["Student One_12"].feedback_prefix == "Student One_12_assignsubmission_file_/"


def test_blackboard(download):
    one = "HW_1_student_01_attempt_2027-01-"
    files, uploads, _ = download(
        {
            f"{one}14-09-00-00_trees.ipynb": "early",
            f"{one}14-09-00-00_old.py": "old",
            f"{one}15-22-10-05_trees.ipynb": "last",
            f"{one}15-22-10-05.txt": "Name: Student One (student_01)\r\nAssignment: HW_1\r\n"
            "Date Submitted: Friday, January 15, 2027 10:10:05 PM UTC\r\n",
            "HW_1_123456_attempt_2027-01-14-09-00-00_trees.ipynb": "work",
            "HW_1_123456_attempt_2027-01-16-09-00-00_notes.pdf": "afterthought",
            "HW_1_nofile_Versuch_2027-01-14-09-00-00.txt": "",
        }
    )
    assert files == {
        "student_01": {"trees.ipynb": "last"},
        "123456": {"trees.ipynb": "work"},
        "nofile": {},
    }
    last = uploads["student_01"]
    assert (last.name, last.attempts) == ("Student One", 2)
    assert last.time == datetime(2027, 1, 15, 22, 10, 5, tzinfo=UTC)
    assert "earlier one was graded" in uploads["123456"].warnings[0]


def test_the_later_of_two_downloads_counts_in_either_order(tmp_path):
    old = lay_out(tmp_path / "old", {"one_101_5001_trees.ipynb": "old"}, zipped=True)
    new = lay_out(tmp_path / "new", {"one_LATE_101_6001_trees.ipynb": "new"}, zipped=True)
    assert found(old, new)[0] == found(new, old)[0] == {"one_101": {"trees.ipynb": "new"}}


@given(st.from_regex(r"[\w -]{1,20}|x_victim_attempt_2027-01-01-00-00-00_x|x_9_9", fullmatch=True))
@settings(derandomize=True, deadline=None, max_examples=60)
def test_a_student_cannot_rename_their_way_into_another_identity(chosen):
    for own, other, id in [
        (f"one_101_5001_{chosen}.ipynb", "two_102_5002_a.ipynb", "101"),
        (f"One_11_assignsubmission_file/{chosen}.ipynb", "Two_12_assignsubmission_file/a", "11"),
        (
            f"HW_one_attempt_2027-01-15-10-00-00_{chosen}.ipynb",
            "HW_two_attempt_2027-01-15-10-00-00_a.ipynb",
            "HW_one",
        ),
    ]:
        assert [
            names[own].id for names in read_file_names([own, other]).values() if own in names
        ] == [id]


@pytest.mark.parametrize(
    "stems",
    [
        ["lab_1_2_one", "lab_1_3_two"],
        ["one_2027_10_15_final", "two_2027_10_15T10_20_30_123456"],
        ["hw_20270115_1030_one", "hw_20270115_1145_two"],
        ["cs_229_1_one", "cs_229_1_two"],
        [f"cs_229_{20480 + n}_trees" for n in range(4)],
    ],
)
def test_numbers_in_plain_names_are_not_taken_for_canvas(tmp_path, stems):
    files, _, _ = found(lay_out(tmp_path, {f"{stem}.ipynb": "" for stem in stems}))
    assert sorted(files) == sorted(stems)


def test_a_folder_of_plain_work(tmp_path):
    files, _, strays = found(
        lay_out(
            tmp_path,
            {
                "imports-helper.ipynb": "import os, helpers",
                "imports-classmate.ipynb": "import script",
                "imports-classmate.pdf": "",
                "helpers.py": "def depth(): ...",
                "script.py": "depth = model = score = 1",
                "printed.html": "",
                "in-folder/trees.ipynb": "",
                "in-folder/Untitled1.ipynb": "",
                "in-folder/data/extra.csv": "",
                "in-folder/.ipynb_checkpoints/trees-checkpoint.ipynb": "",
                "renamed/deep/mine.ipynb": "",
                "late/tardy.ipynb": "",
                "monday/first.ipynb": "",
                "monday/second.ipynb": "",
                "notes.txt": "",
            },
        )
    )
    assert {student: sorted(own) for student, own in files.items()} == {
        "imports-helper": ["helpers.py", "imports-helper.ipynb"],
        "imports-classmate": ["imports-classmate.ipynb"],
        "script": ["script.py"],
        "printed": ["printed.html"],
        "in-folder": ["Untitled1.ipynb", "data/extra.csv", "trees.ipynb"],
        "renamed": ["deep/mine.ipynb"],
        "tardy": ["tardy.ipynb"],
        "first": ["first.ipynb"],
        "second": ["second.ipynb"],
    }
    assert [path.rpartition("/")[2] for path in strays] == ["imports-classmate.pdf", "notes.txt"]


def test_a_lone_notebook_brings_the_files_that_it_uses(tmp_path):
    files = {"a.ipynb": "from util import f", "util.py": "open('x.csv')", "x.csv": "", "y.csv": ""}
    lay_out(tmp_path, files)
    for path in (tmp_path, tmp_path / "a.ipynb"):
        assert sorted(found(path)[0]["a"]) == ["a.ipynb", "util.py", "x.csv"]


def test_a_link_in_a_students_folder_is_not_followed(tmp_path):
    lay_out(tmp_path, {"class/one/trees.ipynb": "", "solution.py": "secret"})
    (tmp_path / "class/one/answers.py").symlink_to(tmp_path / "solution.py")
    assert found(tmp_path / "class")[0] == {"one": {"trees.ipynb": ""}}


def test_one_oversized_or_damaged_file_in_a_download_costs_only_its_owner(tmp_path):
    names = {"one_101_5001_a.ipynb": "AAAAAAAA", "two_102_5002_a.ipynb": "fine"}
    path = lay_out(tmp_path / "download", names, zipped=True)
    path.write_bytes(path.read_bytes().replace(b"AAAAAAAA", b"BBBBBBBB"))
    with find_submissions([path], ASSIGNMENT) as result:
        damaged, fine = result.handed_in
        assert "damaged" in damaged.read()[1]
        assert fine.read() == ({"a.ipynb": b"fine"}, "")
        fine.listing.sizes["two_102_5002_a.ipynb"] = 10**9
        assert "limit" in fine.read()[1]


def test_a_missing_path_is_named(tmp_path):
    with pytest.raises(InputError, match="nowhere does not exist"):
        found(tmp_path / "nowhere")


def test_a_notebook_that_lost_its_suffix_is_still_a_submission(tmp_path):
    work = '{"cells": [{"cell_type": "code"}]}'
    laid_out = {"one.json": work, "two": work, "three/trees.txt": work, "notes.json": "{}"}
    files, _, strays = found(lay_out(tmp_path, laid_out))
    assert set(files) == {"one", "two", "three"}
    assert strays == [f"{tmp_path}/notes.json"]
