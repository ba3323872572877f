import zipfile
from datetime import datetime

import pytest
from downloads import saved, submissions
from stored_class import stored_class

from autograder.exporting import export
from autograder.lms import read_roster
from autograder.model.assignment import Assignment, Question
from autograder.model.result import QuestionResult, Result

GRADEBOOK = (
    "OrgDefinedId,Username,Last Name,First Name,Email,HW 1 Points Grade <Numeric MaxPoints:12.5 "
    "Weight:5 Category:Homework>,HW 1 Weighted Grade <Numeric MaxPoints:12.5>,"
    "End-of-Line Indicator\r\n"
    "#0071,#alee,Lee,Ann,alee@example.edu,{},,#\r\n"
    "#0072,#bkim,Kim,Bo,bkim@example.edu,{},,#\r\n"
    "#0073,#bkim2,Kim,Bo,bkim2@example.edu,,,#\r\n"
)


@pytest.mark.parametrize("joint", ["/", " - "])
@pytest.mark.parametrize("name", ["HW 1 Download Jan 20, 2027 900 AM.zip", "unpacked"])
def test_the_last_attempt_counts(tmp_path, name, joint):
    download = {
        f"11-900 - Ann Lee - Jan 9, 2027 1159 PM{joint}hw.ipynb": "early",
        f"11-900 - Ann Lee - Jan 10, 2027 105 AM{joint}my - hw.ipynb": "last",
        f"12-900 - Ann Lee - Jan 9, 2027 1230 AM{joint}hw.ipynb": "namesake",
        "index.html": "",
    }
    files, uploads = submissions(saved(tmp_path / name, download))
    assert files == {
        "Ann Lee_11": {"my - hw.ipynb": b"last"},
        "Ann Lee_12": {"hw.ipynb": b"namesake"},
    }
    assert uploads["Ann Lee_11"].time == datetime(2027, 1, 10, 1, 5)
    assert uploads["Ann Lee_12"].time == datetime(2027, 1, 9, 0, 30)


@pytest.mark.parametrize(
    "time",
    [
        "Jan 15, 2027 905 PM",
        "Jan 15, 2027 0905 PM",
        "Jan 15, 2027 9_05\u202fPM",
        "15 January, 2027 905 PM",
        "15 januari 2027 2105",
        "15 janvier 2027 21 h 05",
    ],
)
def test_spellings_of_one_time(tmp_path, time):
    _, uploads = submissions(saved(tmp_path, {f"11-900 - Team A - Ann - {time}/hw.ipynb": ""}))
    assert uploads["Team A - Ann_11"].time == datetime(2027, 1, 15, 21, 5)


def test_attempts_whose_dates_cannot_be_read_are_not_mixed(tmp_path):
    download = {f"11-900 - Ann - {day} tammik. 2027 2105/hw.ipynb": str(day) for day in (8, 9)}
    _, uploads = submissions(saved(tmp_path, download))
    assert uploads["Ann_11"].time is None
    assert "different work" in uploads["Ann_11"].warnings[0]


@pytest.mark.parametrize("minutes", [(10, 12), (12, 10)])
def test_a_notebook_and_its_module_may_be_sent_one_at_a_time(tmp_path, minutes):
    sent = "11-900 - Ann - Jan 9, 2027 10{} AM/".format
    download = {
        sent(minutes[0]) + "hw.ipynb": "import helpers",
        sent(minutes[1]) + "helpers.py": "",
        sent("01") + "unused.py": "",
    }
    files, uploads = submissions(saved(tmp_path, download))
    assert set(files["Ann_11"]) == {"hw.ipynb", "helpers.py"}
    assert uploads["Ann_11"].time.minute == 12


@pytest.mark.parametrize(
    ("ann", "bo", "roster", "filled"),
    [
        ("Ann Lee", "Bo Kim", "", ("10", "")),
        ("Lee, Ann", "bkim Bo Kim", "", ("10", "10")),
        ("Ann Lee", "Bo Kim", "name,id,username\nBo Kim,12,bkim\nBo Kim,13,bkim2", ("10", "10")),
    ],
)
def test_a_download_fills_the_gradebook_and_namesakes_need_an_id(tmp_path, ann, bo, roster, filled):
    names = [f"{who} - Jan 9, 2027 105 AM - " for who in (f"11-9 - {ann}", f"12-9 - {bo}")]
    _, uploads = submissions(saved(tmp_path / "in", {f"{name}hw.ipynb": "" for name in names}))
    saved(tmp_path, {"book.csv": GRADEBOOK.format("", ""), "roster.csv": roster})
    people = read_roster(tmp_path / ("roster.csv" if roster else "book.csv"))
    results = [Result(s, "graded", (QuestionResult("q", 8, 10),)) for s in uploads]
    assignment = Assignment("trees", (Question("q", 10),))
    stored_class(tmp_path / "out", assignment, results, uploads, roster=people).close()
    done = export(tmp_path / "out", tmp_path / "book.csv", "HW 1", tmp_path / "filled.csv")
    assert done.path.read_bytes().decode() == GRADEBOOK.format(*filled)
    with zipfile.ZipFile(done.feedback) as archive:
        assert f"{names[0]}feedback.html" in archive.namelist()


def test_ids_are_read_without_their_hash(tmp_path):
    saved(tmp_path, {"book.csv": GRADEBOOK})
    assert read_roster(tmp_path / "book.csv")[0].ids == ("alee", "0071", "alee@example.edu")
