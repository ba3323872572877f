from datetime import UTC, datetime

import pytest
from downloads import saved, submissions

from autograder.errors import InputError
from autograder.lms import Roster
from autograder.model.people import Person

METADATA = """\
---
submission_501:
  :submitters:
  - :name: Ann Lee
    :sid: 0071
    :email: ALee@example.edu
  :created_at: 2027-01-15 17:34:00.861687000 Z
  :score: 2.0
  :results:
    output: |-
      Score: 2.0
submission_502:
  :submitters:
  - :name: Bo Kim
    :sid:
    :email: bkim@example.edu
  - :name: Cy Roe
    :email: alee@private.example
  :created_at: 2027-01-15 16:00:00.000000000 -08:00
"""


def export_of(path, metadata=METADATA):
    files = {f"submission_{n}/hw.ipynb": str(n) for n in (501, 502, 503)}
    files["submission_metadata.yml"] = metadata
    return saved(path, {f"assignment_77_export/{name}": data for name, data in files.items()})


@pytest.mark.parametrize("name", ["submissions.zip", "unpacked"])
def test_each_submitter_gets_their_work_and_its_time(tmp_path, name):
    files, uploads = submissions(export_of(tmp_path / name))
    assert {student: own["hw.ipynb"] for student, own in files.items()} == {
        "alee@example.edu": b"501",
        "bkim@example.edu": b"502",
        "alee@private.example": b"502",
        "submission_503": b"503",
    }
    assert uploads["bkim@example.edu"].time == datetime(2027, 1, 16, tzinfo=UTC)
    assert uploads["alee@example.edu"].time == datetime(2027, 1, 15, 17, 34, 0, 861687, UTC)
    assert "does not say whose" in uploads["submission_503"].warnings[0]


def test_a_roster_is_matched_by_number_email_or_name(tmp_path):
    _, uploads = submissions(export_of(tmp_path))
    people = [
        Person("Annie Li", ids=("0071", "alee")),
        Person("Kim, Bo", ids=("bkim",)),
        Person("Kim, Bo", ids=("bkim2",)),
        Person("Cy Roe"),
    ]
    matched = [Roster(people).match(upload) for upload in uploads.values()]
    assert matched == [people[0], people[1], people[3], None]


def test_a_later_export_has_the_same_students(tmp_path):
    later = {
        "submission_777/hw.ipynb": "new",
        "submission_metadata.yml": METADATA.replace("501", "777").replace("15 17", "16 17"),
    }
    files, _ = submissions(saved(tmp_path / "b.zip", later), export_of(tmp_path / "a.zip"))
    assert files["alee@example.edu"] == {"hw.ipynb": b"new"}


@pytest.mark.parametrize("text", ["", "a: [", "- 1"])
def test_damaged_metadata_is_named(tmp_path, text):
    with pytest.raises(InputError, match=r"in.zip/assignment_77_export/submission_metadata.yml is"):
        submissions(export_of(tmp_path / "in.zip", text))
