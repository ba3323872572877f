"""Canvas shows feedback under the name of the student's upload, so it must open as such a file."""

import ast
import io
import zipfile
from xml.etree import ElementTree

import nbformat
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from stored_class import stored_class

from autograder.exporting import export
from autograder.gradebook import Mark
from autograder.model.assignment import Assignment, Question
from autograder.model.people import Upload
from autograder.model.result import QuestionResult, Result

COMMENT = "Close: <b> & *x* costs $2 or $3.\n\n    print('é')"


def exported(tmp_path, shown_as, path=""):
    upload = Upload(
        path, "one", "canvas", "101", feedback_prefix="one_101_9_", feedback_shown_as=shown_as
    )
    results = [Result("one", "graded", (QuestionResult("q", 6, 8),))]
    assignment = Assignment("trees", (Question("q", 8),))
    with stored_class(tmp_path / "out", assignment, results, {"one": upload}) as book:
        book.set_mark("one", "q", Mark(7, text=COMMENT))
    (tmp_path / "lms.csv").write_text("Student,ID,SIS User ID,HW\nOne,101,,\n")
    done = export(tmp_path / "out", tmp_path / "lms.csv", "HW", tmp_path / "filled.csv", points=8)
    with zipfile.ZipFile(done.feedback) as archive:
        return {name: archive.read(name) for name in archive.namelist()}, done.notices


def page_text(data):
    return BeautifulSoup(data, "html.parser").get_text()


def notebook_text(data):
    notebook = nbformat.reads(data.decode(), 4)
    nbformat.validate(notebook)
    return page_text(MarkdownIt().render(notebook.cells[0].source))


def script_text(data):
    assert ast.parse(data).body == []
    return data.decode()


def member(data, name):
    return zipfile.ZipFile(io.BytesIO(data)).read(name)


OPENERS = {
    ".ipynb": notebook_text,
    ".html": page_text,
    ".py": script_text,
    ".txt": bytes.decode,
    ".zip": lambda data: page_text(member(data, "feedback.html")),
    ".docx": lambda data: "".join(ElementTree.XML(member(data, "word/document.xml")).itertext()),
}


@pytest.mark.parametrize("suffix", OPENERS)
def test_feedback_opens_as_the_kind_of_file_that_was_uploaded(tmp_path, suffix):
    files, _ = exported(tmp_path, f"hw1{suffix.upper()}")
    text = OPENERS[suffix](files[f"one_101_9_feedback{suffix}"])
    assert "Close: <b> & *x* costs $2 or $3." in text
    assert "print('é')" in text
    assert "7 / 8" in text


def test_feedback_on_a_pdf_is_a_pdf(tmp_path):
    data = exported(tmp_path, "hw1.pdf")[0]["one_101_9_feedback.pdf"]
    assert data.startswith(b"%PDF-")
    assert b"/Count 1" in data


def test_a_result_of_format_1_goes_by_its_path(tmp_path):
    assert list(exported(tmp_path, "", "in/one_101_9_hw.ipynb")[0]) == ["one_101_9_feedback.ipynb"]


def test_a_page_that_would_not_open_is_left_for_a_person(tmp_path):
    files, [notice] = exported(tmp_path, "photo.heic")
    assert not files
    assert "one.html yourself" in notice
