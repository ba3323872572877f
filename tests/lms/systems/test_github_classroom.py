from datetime import UTC, datetime

import pytest
from downloads import saved, submissions
from stored_class import stored_class

from autograder.exporting import export
from autograder.lms import Roster, read_roster
from autograder.model.assignment import Assignment, Question
from autograder.model.people import Person
from autograder.model.result import QuestionResult, Result

FILES = ("README.md", "lists.ipynb", "notes/knn.ipynb", "notes/svm.ipynb")


def clones(*folders, files=FILES):
    return {f"{folder}/{file}": "" for folder in folders for file in files}


@pytest.mark.parametrize(
    ("saved_as", "prefix", "git"),
    [
        ("ml-hw-1-submissions", "ml-hw-1-", False),
        ("ml-hw-1-submissions.zip", "ml-hw-1-", False),
        ("all.zip", "ml-hw-1-submissions/ml-hw-1-", False),
        ("repos", "ml-hw-1-", True),
        ("repos.zip", "lists-", True),
    ],
)
def test_a_repository_is_one_students_and_named_by_login(tmp_path, saved_as, prefix, git):
    folders = [prefix + login for login in ("ann-lee", "BoKim7")]
    download = clones(*folders, files=(*FILES, *[".git/HEAD"] * git))
    files, _ = submissions(saved(tmp_path / saved_as, download))
    assert {login: set(own) for login, own in files.items()} == {
        "ann-lee": set(FILES),
        "BoKim7": set(FILES),
    }


def test_one_clone_can_be_graded_alone(tmp_path):
    clone = saved(tmp_path / "hw-submissions/hw-ann", dict.fromkeys(FILES, ""))
    assert set(submissions(clone)[0]) == {"ann"}


def test_other_folders_keep_their_names_and_still_match_a_roster(tmp_path):
    download = clones("student-01", "student-02", files=["hw.ipynb", ".git/HEAD"])
    _, uploads = submissions(saved(tmp_path, download | {"lists-alee/hw.ipynb": ""}))
    assert set(uploads) == {"student-01", "student-02", "lists-alee"}
    assert Roster([Person("Ann", ids=("alee",))]).match(uploads["lists-alee"]).name == "Ann"


@pytest.mark.parametrize("folders", [["lists-main"], ["torch-audio", "torch-vision"]])
@pytest.mark.parametrize("name", ["ann", "ann.zip"])
def test_repositories_among_one_students_files_are_theirs(tmp_path, folders, name):
    own = clones(*folders, files=["setup.py", ".git/HEAD"])
    saved(
        tmp_path / name, own | {f"{folders[0]}/hw.ipynb" if len(folders) == 1 else "hw.ipynb": ""}
    )
    assert set(submissions(tmp_path)[0]) == {"ann"}


def test_the_grades_file_gives_times(tmp_path):
    text = (
        "assignment_name,github_username,roster_identifier,submission_timestamp,points_awarded\n"
        "hw,octo,alee@example.edu,2027-01-15 22:10:05 UTC,0\n"
    )
    [person] = read_roster(saved(tmp_path, {"grades.csv": text}) / "grades.csv")
    assert (person.lms_id, person.submitted) == ("octo", datetime(2027, 1, 15, 22, 10, 5, 0, UTC))


def test_classrooms_roster_leads_from_a_login_to_a_gradebooks_row(tmp_path):
    # One's login is the other's campus user name.
    _, uploads = submissions(saved(tmp_path / "hw-submissions", clones("hw-octo", "hw-alee")))
    book = "name,username,HW\nAnn Lee,alee,{}\nBo Kim,bkim,{}\n"
    roster = 'identifier,github_username,github_id,name\nalee,Octo,1,\n"Kim, Bo",alee,2,bk\n'
    saved(tmp_path, {"book.csv": book.format("", ""), "roster.csv": roster})
    scores = {"octo": 3, "alee": 5}
    results = [Result(s, "graded", (QuestionResult("q", scores[s], 10),)) for s in scores]
    people, assignment = (
        read_roster(tmp_path / "roster.csv"),
        Assignment("hw", (Question("q", 10),)),
    )
    stored_class(tmp_path / "out", assignment, results, uploads, roster=people).close()
    done = export(tmp_path / "out", tmp_path / "book.csv", "HW", tmp_path / "o.csv", points=10)
    assert done.path.read_text() == book.format(3, 5)
