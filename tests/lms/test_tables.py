from datetime import date, datetime

import openpyxl
import pytest
from handed_in import zipped

from autograder.errors import InputError
from autograder.lms import read_extensions, read_roster
from autograder.model.people import Extension, Person


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_a_csv_as_excel_saves_it(tmp_path, encoding):
    path = tmp_path / "roster.csv"
    path.write_bytes("sep=;\r\nName;ID\r\nZoë Šimek;7\r\nJosé Núñez;8\r\n".encode(encoding))
    assert [person.name for person in read_roster(path)] == ["Zoë Šimek", "José Núñez"]


def test_a_roster_in_a_workbook(tmp_path):
    rows = [["Spring"], [], [None, "Name", "Student ID"], [None, " Zoë Li", 20481.0, "new"], []]
    path = workbook(tmp_path / "roster.xlsx", Notes=[["Ask about room 4"]], Class=rows)
    assert read_roster(path) == (Person("Zoë Li", ids=("20481",)),)


def test_a_workbooks_date_lasts_all_day_unless_it_shows_a_time(tmp_path):
    rows = [
        ["student", "due", "days"],
        ["a", date(2027, 2, 1)],
        ["b", datetime(2027, 2, 1)],
        ["c", datetime(2027, 2, 1, 17, 30)],
        ["d", None, 1.5],
        ["Total", None, 1.5],
    ]
    assert read_extensions(workbook(tmp_path / "more.xlsx", Extensions=rows)) == (
        Extension("a", datetime(2027, 2, 1, 23, 59, 59)),
        Extension("b", datetime(2027, 2, 1)),
        Extension("c", datetime(2027, 2, 1, 17, 30)),
        Extension("d", days=1.5),
    )


def test_a_workbook_with_two_lists_is_refused(tmp_path):
    rows = [["student", "days"], ["a", 1]]
    with pytest.raises(InputError, match=r"several sheets that list people \(HW1, HW2\)"):
        read_extensions(workbook(tmp_path / "more.xlsx", HW1=rows, HW2=rows))


@pytest.mark.parametrize(
    "data",
    [b"PK\3\4cut", zipped({"content.xml": ""}), b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0"],
    ids=["cut short", "ods", "xls"],
)
def test_another_kind_of_file_is_refused(tmp_path, data):
    (tmp_path / "roster.xlsx").write_bytes(data)
    with pytest.raises(InputError, match=r"roster.xlsx.*Save it as .xlsx or"):
        read_roster(tmp_path / "roster.xlsx")


@pytest.mark.parametrize(
    "row",
    [
        "Total,,14",
        "TOTAL,3,14",
        ",Grand total,14",
        "Class average,,7",
        "Total: 3 students,,",
        "3 students,,",
        "Section A Total,,9",
        "Mean,,7",
    ],
)
def test_a_totals_row_is_not_a_student(tmp_path, row):
    path = tmp_path / "roster.csv"
    path.write_text(f"name,id,score\nMax,1,7\nJoe Average,2,7\nTotal,tota1,7\n{row}\n")
    assert [person.name for person in read_roster(path)] == ["Max", "Joe Average", "Total"]
