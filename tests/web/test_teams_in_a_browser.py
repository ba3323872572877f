"""Several markers, groups of answers, and the pages of one student."""

import pytest
from marking_kit import STUDENTS, author, expect, follow, go, saved, swapping, written
from sample_results import ASSIGNMENT, MISTAKE, graded, not_graded
from stored_class import stored_class
from titled_class import TITLED, result

from autograder.gradebook import Inputs, Mark, entry_of
from autograder.model.people import Upload
from autograder.model.settings import Limits
from autograder.web import serve_review


def store(book, results):
    stored_class(book.folder, ASSIGNMENT, results).close()


def apply(page):
    swapping(page, page.locator("#apply").click)


def test_each_marker_is_handed_other_answers_and_signs_their_marks(open_tab, book):
    store(book, [graded(f"student-0{n}", text=f"reason {n}") for n in range(4, 8)])
    kim, sam = open_tab(), open_tab(None)
    sam.fill("#marker", "Sam Ortiz")
    follow(sam, "why")
    seen = []
    for page in (kim, kim, sam, kim, sam, sam, kim):
        page.bring_to_front()
        seen.append((author(page), "kim" if page is kim else "Sam Ortiz"))
        page.keyboard.press("f")
        go(page, "j")
    assert [(r.student, r.change.author) for r in book.history.marks()] == seen
    assert len(dict(seen)) == 7
    expect(kim.locator("h2")).to_have_text("Every answer is marked")
    go(kim, "k")
    go(kim, "k")
    assert author(kim) == seen[3][0]


@pytest.mark.parametrize(("choice", "points"), [("my 1 pt", 1), ("their 3 pt", 3)])
def test_two_markers_points_are_never_merged_silently(open_tab, book, choice, points):
    page = open_tab()
    book.set_mark(author(page), "why", Mark(3, "Good"), author="sam")
    page.click(".scores [value='1.0']")
    expect(page.locator("#conflict")).to_contain_text("3 of 3, by sam")
    page.get_by_role("button", name=choice).click()
    saved(page)
    assert written(book, author(page)).mark == Mark(points, "Good")


def test_marks_are_undone_in_turn_and_restored_from_their_history(open_tab, book):
    page = open_tab()
    student = author(page)
    for key in "f0":
        page.keyboard.press(key)
        saved(page)
    go(page, "j")
    go(page, "z")
    assert (author(page), written(book, student).score) == (student, 3)
    go(page, "z")
    assert written(book, student).mark is None
    page.get_by_text("History: last by kim").click()
    page.locator("#changes li", has_text="0 pt").get_by_text("Restore").click()
    expect(page.locator("#score")).to_have_text("0")


def test_half_a_point_goes_back_for_one_mistake_in_three_clicks(open_tab, book):
    store(book, [graded(f"other-{n}", right=False) for n in range(4)])
    page = open_tab(None)
    follow(page, MISTAKE)
    page.click(".adjustments [value='0.5']")
    swapping(page, page.locator("#apply").dblclick)
    expect(page.locator("#notice")).to_have_text("Marked 5 answers.")

    def scores():
        return [s.questions[0].score for s in book.standings() if s.questions[0].mistakes]

    assert scores() == [0.5] * 5
    assert f"Part credit: {MISTAKE}" in book.feedback_path("other-0").read_text()
    go(page, "z")
    assert (scores(), book.comments()) == ([0] * 5, [])


def test_identical_answers_take_one_mark_and_spare_those_already_given(open_tab, book):
    store(book, [graded(f"other-{n}", text="The  same" + "\n" * n) for n in range(4)])
    book.set_mark("other-0", "why", Mark(1), author="sam")
    page = open_tab()
    follow(page, "Groups")
    follow(page, "Mark 4 answers")
    page.click("#full")
    book.set_mark("other-1", "why", Mark(2), author="sam")
    apply(page)
    expect(page.locator("#problem")).to_contain_text("nothing was saved")
    expect(page.locator("#apply")).to_have_text("Apply to 2 answers")
    apply(page)
    assert [written(book, f"other-{n}").score for n in range(4)] == [1, 2, 3, 3]
    assert [written(book, student).score for student in STUDENTS] == [None] * 3


def test_one_students_answers_are_shown_together_without_a_name(open_tab, book):
    page = open_tab()
    text = page.inner_text("#answer .prose")
    page.keyboard.press("f")
    go(page, "s")
    for shown in (text, "model.score", "Marked by kim"):
        expect(page.locator("main")).to_contain_text(shown)
    assert "student-0" not in page.content()


def test_an_unreadable_file_can_be_read_and_downloaded(open_tab, book):
    result, data = not_graded("student-04"), b'{"cells": [<script>cut short'
    entry = entry_of(result, ASSIGNMENT, Upload("", "student-04"), Inputs("x", "", Limits(), ""))
    book.record(entry, result, {"student-04.ipynb": data})
    page = open_tab(None)
    follow(page, "could not be graded")
    expect(page.locator(".file pre")).to_have_text(data.decode())
    assert "student-04" not in page.content()
    reply = page.request.get(page.locator("[download]").evaluate("link => link.href"))
    assert reply.body() == data
    assert reply.headers["content-disposition"] == "attachment; filename=file-1.ipynb"


def test_a_colleagues_link_does_not_sign_your_marks_with_their_name(open_tab, book):
    ana = open_tab(None)
    ana.fill("#marker", "Ana")
    follow(ana, "why")
    open_tab(None).fill("#marker", "Bo")
    bo = open_tab(address=ana.url)
    expect(bo.locator("#marking-as")).to_have_text("Marking as Bo")
    expect(bo.locator("#also-here")).to_have_text("Ana has this answer open too.")
    bo.keyboard.press("f")
    saved(bo)
    assert [record.change.author for record in book.history.marks()] == ["Bo"]
    ana.reload()
    expect(ana.locator("#marking-as")).to_have_text("Marking as Ana")


def test_groups_hold_causes_and_blanks_and_keep_them_once_marked(open_tab, server, tmp_path):
    results = [
        result("a", knn=["raised an error", "raises an error"]),
        result("b", knn=["out of range", "a percentage"]),
        result("c", ["knn"], knn=["TypeError in a cell"]),
        result("d", ["knn"], knn=["not answered"]),
    ]
    with stored_class(tmp_path / "titled", TITLED, results) as book:
        for student in "bc":
            book.set_mark(student, "knn", Mark(2))
    page = open_tab(address=server.enter_context(serve_review(book.folder)).url)
    groups = ["not answered (2)", "raised an error (1)", "a percentage (1)"]
    expect(page.locator(".mistake")).to_have_text(groups)
    follow(page, "not answered")
    expect(page.locator("#apply")).to_have_text("Apply to 2 answers")
