import csv
import json

import pytest
from browser import assert_inert, chromium, listener
from sample_results import ASSIGNMENT, MODEL_ANSWER, active_content, graded, not_graded
from stored_class import stored_class

from autograder.gradebook import Mark
from autograder.web import serve_review

expect = pytest.importorskip("playwright.sync_api").expect
STUDENTS = ["student-01", "student-02", "student-03"]


@pytest.fixture(scope="module")
def context():
    with chromium() as browser:
        yield browser.new_context()


@pytest.fixture
def book(tmp_path):
    results = [graded(s, right=s != "student-02", text=f"reason {s[-1]}") for s in STUDENTS]
    with stored_class(tmp_path, ASSIGNMENT, [*results, not_graded("student-04")]) as book:
        yield book


@pytest.fixture
def open_tab(context, book):
    errors = []
    with serve_review(book.folder) as review:

        def open_tab(question="why"):
            page = context.new_page()
            page.on("pageerror", lambda error: errors.append(error))
            page.goto(review.url)
            with page.expect_navigation():
                page.get_by_role("link", name=question).click()
            return page

        yield open_tab
        for page in context.pages:
            page.close()
    assert not errors


def author(page):
    return "student-0" + page.locator("#answer .prose").inner_text().split()[-1]


def go(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def saved(page):
    expect(page.locator("#status")).to_have_text("Saved")


def written(book, student):
    return book.standing(student).questions[1]


def test_a_class_is_marked_from_the_keyboard_and_every_file_follows(open_tab, book):
    page = open_tab()
    expect(page.locator("#model-answer")).to_contain_text(MODEL_ANSWER)
    first = author(page)
    page.keyboard.press("f")
    go(page, "j")
    second = author(page)
    page.keyboard.type("cSay more, just a bit")
    page.keyboard.press("Escape")
    page.keyboard.type("p1,5")
    go(page, "Enter")
    third = author(page)
    page.keyboard.press("0")
    saved(page)

    rows = csv.DictReader(book.grades_path.read_text().splitlines())
    scores = {row["student"]: row["why"] for row in rows}
    assert scores == {first: "3", second: "1.5", third: "0", "student-04": ""}
    assert json.loads(book.result_path(second).read_text())["questions"][1]["score"] == 1.5
    assert "Say more, just a bit" in book.feedback_path(second).read_text()
    assert "To mark" not in book.report_path.read_text()
    go(page, "k")
    expect(page.locator("#points")).to_have_value("1.5")


def test_names_are_hidden_until_asked_for(open_tab):
    page = open_tab()
    assert "student-0" not in page.content() + page.url
    go(page, "n")
    expect(page.locator("#answer h2")).to_contain_text(author(page))


def test_a_reusable_comment_carries_points_and_an_edit_reaches_everyone(open_tab, book):
    page = open_tab()
    first = author(page)
    page.keyboard.type("rNo mention of overfitting")
    page.keyboard.press("Tab")
    page.keyboard.type("-1\n")
    expect(page.locator("#score")).to_have_text("2")
    go(page, "u")
    second = author(page)
    page.keyboard.press("1")
    expect(page.locator("#score")).to_have_text("2")

    page.get_by_role("button", name="Edit").click()
    page.get_by_role("button", name="Delete").click()
    expect(page.locator("#problem")).to_contain_text("Take it off")
    page.fill("#comment-points", "-2")
    page.keyboard.press("Enter")
    expect(page.locator("#score")).to_have_text("1")
    assert [written(book, student).score for student in (first, second)] == [1, 1]
    assert "No mention of overfitting <b>(-2)</b>" in book.feedback_path(first).read_text()


@pytest.mark.parametrize(
    ("choice", "mark"),
    [
        ("Keep both", Mark(3, "from the first tab\nfrom the second")),
        ("Keep mine", Mark(None, "from the second")),
        ("Keep that", Mark(3, "from the first tab")),
    ],
)
def test_two_tabs_on_one_answer_lose_nothing(open_tab, book, choice, mark):
    one, two = open_tab(), open_tab()
    one.keyboard.type("fcfrom the first tab")
    saved(one)
    two.fill("#text", "from the second")
    two.locator("a[data-keys~=j]").click()

    expect(two.locator("#conflict")).to_contain_text("from the first tab")
    expect(two.locator("#text")).to_have_value("from the second")
    assert written(book, author(two)).mark == Mark(3, "from the first tab")
    two.get_by_role("button", name=choice).click()
    saved(two)
    assert written(book, author(two)).mark == mark


def test_a_regrade_under_an_open_tab_shows_the_new_answer_before_any_mark(open_tab, book):
    page = open_tab()
    student = author(page)
    stored_class(book.folder, ASSIGNMENT, [graded(student, text="handed in again")]).close()
    page.keyboard.press("f")
    expect(page.locator("#answer")).to_contain_text("handed in again")
    assert written(book, student).mark is None


def test_a_mark_whose_answer_changed_is_flagged_until_confirmed(open_tab, book):
    for student in STUDENTS:
        book.set_mark(student, "why", Mark(2))
    stored_class(book.folder, ASSIGNMENT, [graded("student-03", text="new reason 3")]).close()
    page = open_tab()
    assert author(page) == "student-03"
    page.keyboard.press("y")
    expect(page.locator("#changed")).to_be_hidden()
    assert not written(book, "student-03").answer_changed


def test_one_student_is_found_and_overridden_and_a_bad_mark_holds_the_page(open_tab, book):
    page = open_tab("accuracy")
    page.keyboard.type("/NT-02")
    go(page, "Enter")
    page.fill("#points", "7")
    page.keyboard.press("Enter")
    expect(page.locator("#problem")).to_contain_text("from 0 to 2")
    expect(page.locator("#status")).to_have_text("Not saved")
    page.fill("#points", "1")
    saved(page)
    assert book.standing("student-02").total == 1
    page.get_by_role("button", name="Clear").click()
    expect(page.locator("#score")).to_have_text("0")
    assert book.standing("student-02").questions[0].mark is None


def test_students_markup_is_inert(open_tab, book):
    with listener() as (address, asked):
        markup, markdown, outputs = active_content(address)
        results = [graded(student, text=markdown, outputs=outputs) for student in STUDENTS]
        stored_class(book.folder, ASSIGNMENT, results).close()
        book.add_comment("why", markup)
        page = open_tab()
        go(page, "w")
        assert_inert(page, own_scripts=1)
        page.keyboard.press("1")
        saved(page)
    assert asked == []


def test_keys_typed_ahead_reach_the_answer_that_they_were_meant_for(open_tab, book):
    page = open_tab()
    page.keyboard.type("fjp1.5\ncjust fine")
    expect(page.locator("#text")).to_have_value("just fine")
    saved(page)
    marks = {(written(book, s).score, written(book, s).mark.text) for s in STUDENTS}
    assert marks == {(3, ""), (1.5, ""), (None, "just fine")}
    page.go_back()
    expect(page.locator("#points")).to_have_value("1.5")
