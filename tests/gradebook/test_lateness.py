from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stored_class import stored_class

from autograder.dates import parse_time
from autograder.errors import InputError
from autograder.gradebook import ClassList, GradingConfig
from autograder.gradebook.lateness import lateness_of
from autograder.gradebook.records import ExtraTime
from autograder.lms import read_extensions
from autograder.model.assignment import Assignment, Question
from autograder.model.people import Extension, Person, Upload
from autograder.model.result import QuestionResult, Result
from autograder.model.settings import LatePolicy, Settings, read_settings

DUE = datetime(2027, 1, 15, 23, 59)
POLICY = LatePolicy(DUE, "America/New_York", grace_minutes=10, penalty_per_day=10, max_penalty=25)
ASSIGNMENT = Assignment("trees", (Question("q", 10),), settings=Settings(late=POLICY))


@pytest.mark.parametrize(
    ("submitted", "days", "penalty"),
    [
        (DUE, 0, 0),
        (DUE + timedelta(minutes=10), 0, 0),
        (DUE + timedelta(minutes=10, seconds=1), 1, 10),
        (DUE + timedelta(days=1), 1, 10),
        (DUE + timedelta(days=1, seconds=1), 2, 20),
        (DUE + timedelta(days=9), 9, 25),
        (datetime(2027, 1, 16, 4, 59, tzinfo=UTC), 0, 0),
    ],
)
def test_days_and_penalty(submitted, days, penalty):
    lateness = lateness_of(submitted, False, POLICY)
    assert (lateness.days, lateness.penalty) == (days, penalty)


def test_a_day_runs_to_the_same_time_when_the_clocks_change():
    policy = LatePolicy(datetime(2027, 11, 6, 23, 59), "America/New_York")
    assert lateness_of(datetime(2027, 11, 7, 23, 30), False, policy).days == 1


@given(st.integers(-(10**6), 10**7), st.integers(0, 10**6), st.floats(0, 30))
@settings(derandomize=True, deadline=None)
def test_later_never_costs_less_and_an_extension_never_more(seconds, more, extra):
    time = DUE + timedelta(seconds=seconds)
    extended = lateness_of(time, False, POLICY, Extension("", days=extra))
    later = lateness_of(time + timedelta(seconds=more), False, POLICY)
    assert 0 <= extended.penalty <= lateness_of(time, False, POLICY).penalty <= later.penalty <= 25


def test_the_raw_score_stands_beside_the_final_one(tmp_path):
    late = DUE + timedelta(hours=30)
    uploads = {
        "extended": Upload("", "Student One", "blackboard", "s1", late),
        "late": Upload("", "Student Two", "blackboard", "s2", late),
        "moodle": Upload("", "Student Three", "moodle", "13"),
        "timed": Upload("", "fourstudent", "canvas", "104", marked_late=True),
        "untimed": Upload("", "fivestudent", "canvas", "105", marked_late=True),
    }
    with stored_class(
        tmp_path,
        ASSIGNMENT,
        [Result(student, "graded", (QuestionResult("q", 8, 10),)) for student in uploads],
        uploads,
        roster=(Person("Student Three", "moodle", "13", submitted=DUE + timedelta(hours=1)),),
        extensions=(Extension("S1", days=2), Extension("Four, Student", submitted=late)),
    ) as book:
        assert book.grades_path.read_text().splitlines() == [
            "student,status,total,possible,q,raw_total,days_late,late_penalty_percent",
            "extended,graded,8,10,8,8,0,0",
            "late,graded,6.4,10,8,8,2,20",
            "moodle,graded,7.2,10,8,8,1,10",
            "timed,graded,6.4,10,8,8,2,20",
            "untimed,graded,8,10,8,8,,",
        ]
        assert "time is not known" in book.standing("untimed").attention[0]


@pytest.mark.parametrize(("granted", "counted"), [(-4, 0), (4, 4)])
def test_a_servers_extension_that_the_usual_date_has_passed_is_ignored(granted, counted):
    due = DUE.replace(tzinfo=POLICY.zone)
    extra = {"ann": ExtraTime(due + timedelta(days=granted))}
    lateness = ClassList(GradingConfig(ASSIGNMENT, ""), extra).lateness("ann", Upload("", "ann"), 0)
    assert lateness.due == due + timedelta(days=counted)


def test_an_extension_must_name_one_student():
    uploads = {f"s{n}": Upload("", "Same Name", "moodle", str(n)) for n in (1, 2)}

    def unused(*names):
        course = GradingConfig(ASSIGNMENT, "", extensions=tuple(map(Extension, names)))
        return ClassList(course).unused_extensions(uploads)

    assert unused("s1", "typo") == ["typo"]
    with pytest.raises(InputError, match="fits s1 and s2"):
        unused("Same Name")


@pytest.mark.parametrize(
    "text",
    [
        "2027-01-15 23:59",
        "2027/1/15 23:59",
        "15.01.2027 23:59",
        "1/15/27 11:59 PM",
        "Jan 15, 2027 at 11:59pm",
        "Friday, 15 January 2027, 11:59 PM",
        "Freitag, 15. Januar 2027, 23:59",
        "vendredi 15 janvier 2027, 23:59",
        "viernes, 15 de enero de 2027, 23:59",
    ],
)
def test_spellings_of_one_time(text):
    assert parse_time(text) == DUE


def test_a_date_alone_lasts_all_day_and_an_offset_keeps_its_sign():
    assert parse_time("2027-01-15") == parse_time("15 Jan 2027") == DUE.replace(second=59)
    assert parse_time("15 Jan 2027 10:00 GMT+2") == datetime(2027, 1, 15, 8, tzinfo=UTC)


@pytest.mark.parametrize("text", ["01/02/2027", "15 January", "soon", "2027-01-15 10:00 IST", "3"])
def test_an_unclear_date_is_refused(text):
    with pytest.raises(ValueError, match="write it like"):
        parse_time(text)


def test_extensions_as_a_spreadsheet_saves_them(tmp_path):
    path = tmp_path / "extensions.csv"
    text = "Extensions\n\nE-mail; Due Date ;DAYS\ns1@example.edu;15.01.2027 23:59;\n;;\ns2;;1,5\n"
    path.write_text(text, encoding="utf-8-sig")
    assert read_extensions(path) == (Extension("s1@example.edu", DUE), Extension("s2", days=1.5))


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("student,due\ns1,01/02/2027", "line 2.*more than one date"),
        ("student,days\ns1,two", "line 2.*not a number"),
        ("student,days\ns1,1\nS1,2", "line 3.*earlier row"),
        ("student,days\n,1", "whose"),
        ("student,days,when\ns1,,2027-01-20", "not under a `due`"),
        ("student,days\nOne, Student,1", "more cells than headings"),
        ("student,reason\ns1,ill", "needs a header row"),
        ("", "is empty"),
    ],
)
def test_bad_extensions(tmp_path, text, says):
    (tmp_path / "extensions.csv").write_text(text)
    with pytest.raises(InputError, match=says):
        read_extensions(tmp_path / "extensions.csv")


@pytest.mark.parametrize("due", ["2027-01-15T23:59:00", '"15 Jan 2027, 11:59 pm"'])
def test_settings(tmp_path, due):
    path = tmp_path / "settings.toml"
    assert read_settings(path) == Settings()
    path.write_text(f'[late]\ndue = {due}\ntimezone = "UTC"', encoding="utf-8-sig")
    assert read_settings(path).late == LatePolicy(DUE, "UTC")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("[late]\ndue = 2027-01-15", "needs its time zone"),
        ('[late]\ndue = 2027-01-15\ntimezone = "Mars"', "not a time zone"),
        ("[limits]\ncell_second = 1", "cell_second`.*takes cell_seconds"),
        ("[limits]\ncell_seconds = inf", "infinite"),
        ("[late]\npenalty_per_day = 10%", "not valid TOML"),
    ],
)
def test_bad_settings(tmp_path, text, says):
    (tmp_path / "settings.toml").write_text(text)
    with pytest.raises(InputError, match=f"settings.toml.*{says}"):
        read_settings(tmp_path / "settings.toml")
