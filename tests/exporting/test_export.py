import csv
import io
import zipfile

import openpyxl
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from stored_class import stored_class

from autograder.cli.export_command import command
from autograder.errors import InputError
from autograder.exporting import export
from autograder.gradebook import Mark
from autograder.lms import Roster, read_class_table, read_roster
from autograder.model.assignment import Assignment, Question
from autograder.model.people import Person, Upload
from autograder.model.result import QuestionResult, Result

ASSIGNMENT = Assignment("trees", (Question("code", 6), Question("essay", 2, manual=True)))

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,HW 1 (71),HW 10 (72),Current Score\r
,,,,,Manual Posting,,\r
    Points Possible,,,,,50.00,10.00,(read only)\r
"One, Student",101,0001,s1,A,{},"7.50",75\r
"Two, Student",102,0002,s2,A,,,\r
"Three, Student",103,0003,s3,A,,,\r
"Four, Student",104,0004,s4,A,EX,,\r
"One, Student",105,0005,s5,A,12.00,,\r
"""
MOODLE = """\
\ufeffID;"Vollständiger Name";E-Mail-Adresse;Status;Bewertung;Bestwertung;"Bewertung kann \
geändert werden";"Zuletzt geändert (Abgabe)";"Zuletzt geändert (Bewertung)";Feedback
Teilnehmer/in101;"Student One";s1@example.edu;Abgegeben;{};50,00;Ja;\
"Freitag, 15. Januar 2027, 23:59";-;"two
lines"
Teilnehmer/in105;"Student One";s5@example.edu;Keine;;50,00;Ja;-;-;
Summe;;;;;100,00
"""
BLACKBOARD = """\
\ufeff"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"HW 1 [Total Pts: 50 Score] |1344236"
"One"\t"Student"\t"101"\t"0001"\t"{}"
"Two"\t"Student"\t"102"\t"0002"\t"Needs Grading"
"""


def graded_class(folder, lms):
    """Ready with 7 of 8, unmarked, unreadable, excused, and not in the gradebook."""
    scores = {"101": 6, "102": 6, "103": None, "104": 6, "999": 6}
    results = [
        Result(
            id,
            "graded" if score else "not_graded",
            (QuestionResult("code", score, 6), QuestionResult("essay", None, 2)),
            reason="" if score else "It is empty.",
        )
        for id, score in scores.items()
    ]
    uploads = {id: Upload("", "Student", lms, id, feedback_prefix=f"s_{id}_9_") for id in scores}
    with stored_class(folder, ASSIGNMENT, results, uploads) as book:
        for id in ("101", "104", "999"):
            book.set_mark(id, "essay", Mark(1))
    return folder


def exported(tmp_path, lms, text, column="hw 1", encoding="utf-8", **options):
    (tmp_path / "lms.csv").write_bytes(text.encode(encoding))
    folder = graded_class(tmp_path / "out", lms)
    return export(folder, tmp_path / "lms.csv", column, tmp_path / "filled.csv", **options)


@pytest.mark.parametrize(
    ("lms", "text", "column", "encoding", "grade"),
    [
        ("canvas", CANVAS, "hw 1", "utf-8", "43.75"),
        ("canvas", CANVAS, "HW 1 (71)", "utf-8-sig", "43.75"),
        ("moodle", MOODLE, "Bewertung", "utf-8", "43,75"),
        ("blackboard", BLACKBOARD, "HW 1", "utf-16-le", "43.75"),
    ],
    ids=["canvas", "canvas with a BOM", "moodle", "blackboard"],
)
def test_one_cell_changes_and_no_other_byte(tmp_path, lms, text, column, encoding, grade):
    done = exported(tmp_path, lms, text.format(""), column, encoding)
    assert done.path.read_bytes() == text.format(grade).encode(encoding)


def test_who_is_left_out_is_listed_and_gets_no_page(tmp_path):
    done = exported(tmp_path, "canvas", CANVAS.format(""))
    assert dict(done.skipped) == {
        "Two, Student (102)": "not fully marked: essay",
        "Three, Student (103)": "not graded: It is empty.",
        "Four, Student (104)": "excused",
        "One, Student (105)": 'missing; the cell keeps its "12.00"',
    }
    assert done.unmatched == ("999",)
    with zipfile.ZipFile(done.feedback) as archive:
        assert archive.namelist() == ["s_101_9_feedback.html"]
        page = archive.read("s_101_9_feedback.html")
    assert page == (tmp_path / "out/feedback/101.html").read_bytes()


@pytest.mark.parametrize(
    ("text", "column", "says"),
    [
        (CANVAS, "HW 2", r'named "HW 2".*these: "HW 1 \(71\)", "HW 10 \(72\)"\.$'),
        (CANVAS, "SIS User ID", "no grade column"),
        (CANVAS, "Current Score", "calculates"),
        (CANVAS.replace("HW 10", "HW 1"), "HW 1", "several columns"),
        (CANVAS.replace("50.00", "0.00"), "HW 1", "--points"),
        (BLACKBOARD.replace(": 50", ": 1,000"), "HW 1", "--points"),
        ("id,HW 1\n101,", "HW 1", "--points"),
        ("a,HW 1\n101,", "HW 1", "who a row is about"),
        ('id,HW 1\n101,"\n102,\n', "HW 1", "never closed"),
    ],
    ids=range(9),
)
def test_a_doubtful_gradebook_is_refused(tmp_path, text, column, says):
    with pytest.raises(InputError, match=says):
        exported(tmp_path, "canvas", text, column)
    assert not (tmp_path / "filled.csv").exists()


def test_any_table_can_be_filled_given_its_points(tmp_path):
    done = exported(tmp_path, "blackboard", "username,HW 1\n101", points=100)
    assert done.path.read_text() == "username,HW 1\n101,87.5"


def test_the_instructors_own_file_is_never_overwritten(tmp_path):
    exported(tmp_path, "canvas", CANVAS)
    with pytest.raises(InputError, match="overwritten"):
        export(tmp_path / "out", tmp_path / "lms.csv", "HW 1", tmp_path / "lms.csv")


@pytest.mark.parametrize("own", ["filled.csv", "filled-feedback.zip"])
@pytest.mark.parametrize("text", [CANVAS, CANVAS.replace("101", "777")], ids=["pages", "no pages"])
def test_no_file_of_the_instructors_is_replaced_or_deleted(tmp_path, own, text):
    (tmp_path / own).write_text("mine")
    with pytest.raises(InputError, match=f"{own} would be overwritten"):
        exported(tmp_path, "canvas", text)
    assert [path.read_text() for path in tmp_path.glob("filled*")] == ["mine"]


def test_an_earlier_export_is_replaced_until_somebody_edits_it(tmp_path):
    out = exported(tmp_path, "canvas", CANVAS).path
    export(tmp_path / "out", tmp_path / "lms.csv", "HW 1", out, points=80)
    assert ",70," in out.read_text()
    out.write_text(out.read_text().replace(",70,", ",71,"))
    with pytest.raises(InputError, match="not an unchanged export"):
        export(tmp_path / "out", tmp_path / "lms.csv", "HW 1", out)
    assert ",71," in out.read_text()


@pytest.mark.parametrize("name", ["grades.csv", "gradebook.sqlite", "feedback/101.html", ""])
def test_the_graded_folder_is_not_written_over(tmp_path, name):
    exported(tmp_path, "canvas", CANVAS)
    with pytest.raises(InputError, match="overwritten"):
        export(tmp_path / "out", tmp_path / "lms.csv", "HW 1", tmp_path / "out" / name)


@pytest.mark.parametrize(
    "name", ["results/lms.csv", "results/7.json", "Feedback/a.csv", "set-aside/a.csv"]
)
def test_an_export_never_goes_where_it_would_be_set_aside(tmp_path, name):
    exported(tmp_path, "canvas", CANVAS)
    with pytest.raises(InputError, match="`autograder grade` manages"):
        export(tmp_path / "out", tmp_path / "lms.csv", "HW 1", tmp_path / "out" / name)
    assert not (tmp_path / "out" / name).exists()


def test_a_windows_csv_keeps_its_bytes(tmp_path):
    text = CANVAS.replace("Two,", "Müller–Šimek,")  # noqa: RUF001
    done = exported(tmp_path, "canvas", text.format(""), encoding="cp1252")
    assert done.path.read_bytes() == text.format("43.75").encode("cp1252")


def test_a_workbook_is_filled_as_a_workbook_or_as_csv(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Marks"], [], ["username", "note", "HW 1"], [101, "=1+1"], ["Total", "", "=C4"]]:
        book.active.append(row)
    book.active["B4"].data_type = "s"
    book.save(tmp_path / "lms.xlsx")
    folder = graded_class(tmp_path / "out", "blackboard")
    for name in ("a.xlsx", "b.csv"):
        done = export(folder, tmp_path / "lms.xlsx", "HW 1", tmp_path / name, points=100)
        assert (done.filled, done.skipped) == (1, ())
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert (sheet["C4"].value, sheet["C5"].value, sheet["B4"].data_type) == (87.5, "=C4", "s")
    assert "101,'=1+1,87.5" in (tmp_path / "b.csv").read_text().splitlines()


def test_a_long_list_of_missing_students_is_summed_up(tmp_path):
    absent = "".join(f"Absent {n},{n},,,A,{n % 50},,\n" for n in range(1000, 5000))
    exported(tmp_path, "canvas", CANVAS + absent)
    arguments = [tmp_path / "out", "--gradebook", tmp_path / "lms.csv", "--column", "HW 1"]
    arguments = [*map(str, arguments), "--out", str(tmp_path / "filled.csv")]
    said = CliRunner().invoke(command, arguments).output
    assert len(said.splitlines()) < 25
    assert "and 3,991 more: missing" in said
    assert "Three, Student (103): not graded" in said
    assert "Absent 4999" in CliRunner().invoke(command, [*arguments, "--list-all"]).output


def test_the_roster_says_who_is_missing_and_what_matched_nobody(tmp_path):
    (tmp_path / "roster.csv").write_text(CANVAS, newline="")
    results = [Result(s, "graded", ()) for s in ("S2", "student_three", "Student One", "0004")]
    roster = read_roster(tmp_path / "roster.csv")
    with stored_class(tmp_path / "out", Assignment("trees", ()), results, roster=roster) as book:
        assert book.missing() == ["One, Student (101)", "One, Student (105)"]
        assert book.unmatched() == ["Student One"]


def test_an_id_of_another_kind_matches_nobody():
    moodle = Roster([Person("Student One", "moodle", "7")])
    assert moodle.match(Upload("", "Team Red", "moodle", "7")) is None
    numbered = Roster([Person("Student One", ids=("7",))])
    assert numbered.match(Upload("", "twostudent", "canvas", "7")) is None


@given(
    st.lists(st.lists(st.text('a ,;\t"\n=é', max_size=6), min_size=3, max_size=3), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
@settings(derandomize=True, deadline=None)
def test_filling_keeps_every_other_cell(tmp_path_factory, cells, separator, quoting):
    rows = [["id", "a", "b", "c"], *([f"s{n}", *own] for n, own in enumerate(cells))]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(rows)
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(text.getvalue().encode())
    table = read_class_table(path).table
    filled = table.filled(2, {row.line: "1,5" for row in table.rows}).decode()
    for row in rows[1:]:
        row[2] = "1,5"
    assert list(csv.reader(io.StringIO(filled, newline=""), delimiter=separator)) == rows
