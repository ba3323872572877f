from datetime import datetime

import pytest
from stored_class import stored_class

from autograder.exporting import export
from autograder.lms import read_roster
from autograder.model.assignment import Assignment, Question
from autograder.model.people import Extension, Upload
from autograder.model.result import QuestionResult, Result
from autograder.model.settings import LatePolicy, Settings

POLICY = LatePolicy(datetime(2027, 1, 15, 23, 59), "Europe/Berlin", penalty_per_day=10)
ASSIGNMENT = Assignment("trees", (Question("q", 10),), settings=Settings(late=POLICY))
ENGLISH = (
    "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (submission)\n"
    'Participant 7,Ann Lee (she),a@example.edu,"{}",,10.00,"Monday, 18 January 2027, 9:00 AM"\n'
)
DUTCH = (
    "Identificatie,Volledige naam,E-mailadres,Toestand,Cijfer,Maximumcijfer,Gewijzigd (inzending),"
    "Gewijzigd (cijfer)\n"
    'Deelnemer 7,Ann Lee,a@example.edu,"{}",,"10,00","maandag, 18 januari 2027, 09:00",-\n'
)
UNTIL = "Submitted for grading - Extension granted until: "


def standing(tmp_path, sheet, given_as_roster=True, **config):
    (tmp_path / "sheet.csv").write_text(sheet, encoding="utf-8")
    roster = read_roster(tmp_path / "sheet.csv") if given_as_roster else ()
    results = [Result("ann", "graded", (QuestionResult("q", 10, 10),))]
    uploads = {"ann": Upload("", "Ann Lee", "moodle", "7")}
    with stored_class(tmp_path / "out", ASSIGNMENT, results, uploads, roster=roster, **config) as b:
        return b.standing("ann")


@pytest.mark.parametrize(
    ("sheet", "status", "total"),
    [
        (ENGLISH, "Submitted for grading - 2 days 9 hours late", 7),
        (ENGLISH, UNTIL + "Monday, 18 January 2027, 11:59 PM", 10),
        (ENGLISH, UNTIL + "Monday, January 18, 2027, 9:00 AM", 10),
        (ENGLISH, UNTIL.replace("-", "\u2013") + "18 January 2027, 9:00 AM", 10),
        (ENGLISH, UNTIL + "Sunday, 17 January 2027, 11:59 PM", 9),
        (ENGLISH, UNTIL + "Friday, 1 January 2027, 11:59 PM", 7),
        (DUTCH, "Ingestuurd - Extra tijd gegeven tot: dinsdag, 19 januari 2027, 12:00", 10),
        (DUTCH, "Remis - Évalué - Prolongation jusqu'au\xa0: mardi 19 janvier 2027, 12:00", 10),
    ],
    ids=range(8),
)
def test_a_granted_extension_counts(tmp_path, sheet, status, total):
    found = standing(tmp_path, sheet.format(status))
    assert (found.total, found.attention) == (total, ())


def test_an_override_counts(tmp_path):
    sheet = ENGLISH.replace("Status,", "Status,Due date,")
    assert standing(tmp_path, sheet.format('Submitted","19 January 2027, 9:00 AM')).total == 10


@pytest.mark.parametrize(("days", "until"), [(1, "19"), (4, "16")])
def test_of_two_extensions_the_longer_counts(tmp_path, days, until):
    sheet = ENGLISH.format(f"{UNTIL}{until} January 2027, 9:00 AM")
    assert standing(tmp_path, sheet, extensions=(Extension("ann", days=days),)).total == 10


def test_an_extension_that_cannot_be_read_holds_the_grade_back(tmp_path):
    found = standing(tmp_path, ENGLISH.format(UNTIL + "03/02/2027, 12:00"))
    assert found.lateness.days is None
    assert "can't be read" in found.attention[-1]


@pytest.mark.parametrize(
    ("sheet", "status"),
    [(ENGLISH, "Draft (not submitted) - 2 days late"), (DUTCH, "Kladwerk (nog niet ingestuurd)")],
    ids=["English", "Dutch"],
)
def test_a_draft_is_graded_and_listed(tmp_path, sheet, status):
    found = standing(tmp_path, sheet.format(status))
    assert found.total == 7
    assert found.attention == ("Moodle has this as a draft, which they never submitted",)


@pytest.mark.parametrize("given_as_roster", [True, False])
def test_export_names_a_draft_once(tmp_path, given_as_roster):
    on_time = (Extension("ann", submitted=POLICY.due),)
    standing(tmp_path, ENGLISH.format("Draft (not submitted)"), given_as_roster, extensions=on_time)
    done = export(tmp_path / "out", tmp_path / "sheet.csv", "Grade", tmp_path / "filled.csv")
    assert done.notices == ("ann: Moodle has this as a draft, which they never submitted",)
