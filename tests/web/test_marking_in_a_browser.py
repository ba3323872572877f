import csv
import json

import pytest
from browser import assert_inert, listener
from marking_kit import STUDENTS, add_comment, author, expect, follow, go, saved, written
from sample_results import ASSIGNMENT, MODEL_ANSWER, active_content, graded
from stored_class import stored_class

from autograder.gradebook import Mark
from autograder.web import serve_review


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
    one = open_tab()
    two = open_tab(address=one.url)
    expect(two.locator("#also-here")).to_contain_text("has this answer open too")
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
    page.evaluate("Date.now = () => 1e12")  # However busy the machine is, no page is late.
    page.keyboard.type("fjp1.5\ncjust fine")
    expect(page.locator("#text")).to_have_value("just fine")
    saved(page)
    marks = {(written(book, s).score, written(book, s).mark.text) for s in STUDENTS}
    assert marks == {(3, ""), (1.5, ""), (None, "just fine")}
    page.go_back()
    expect(page.locator("#points")).to_have_value("1.5")


def test_comments_add_up_from_one_start_and_the_sum_is_shown(open_tab, book):
    page = open_tab()
    for text, points in [("Vague", "-1"), ("Short", "-0.5"), ("Good example", "+0.5")]:
        add_comment(page, text, points)
    expect(page.locator("#sum")).to_have_text("3 to start \u2212 1 \u2212 0.5 + 0.5 = 2")
    student = author(page)
    page.select_option("#rule", "zero")
    expect(page.locator("#sum")).to_contain_text("when marked")
    assert written(book, student).score == 2
    page.click("#restart")
    expect(page.locator("#sum")).to_contain_text("= \u22121, kept to 0")


def test_a_remark_leaves_an_answer_unmarked(open_tab, book):
    page = open_tab()
    add_comment(page, "See me")
    expect(page.locator("#sum")).to_contain_text("Unmarked")
    expect(page.locator("#count-waiting")).to_have_text("3")
    assert written(book, author(page)).score is None


def test_an_award_that_is_edited_to_nothing_is_lost(open_tab):
    page = open_tab()
    add_comment(page, "Good example", "+1")
    expect(page.locator("#score")).to_have_text("1")
    page.get_by_role("button", name="Edit").click()
    page.fill("#comment-points", "0")
    page.keyboard.press("Enter")
    expect(page.locator("#score")).to_have_text("0")


def test_a_double_click_adds_one_comment(open_tab, book):
    page = open_tab()
    page.fill("#comment-text", "Vague")
    page.fill("#comment-points", "-1")
    page.dblclick("#comment-save")
    expect(page.locator("#score")).to_have_text("2")
    student = author(page)
    go(page, "j")
    assert (len(book.comments()), written(book, student).score) == (1, 2)


def test_a_comment_in_use_leads_to_its_holders_and_is_deleted_once_confirmed(open_tab, book):
    id = book.add_comment("why", "Vague", -1).id
    book.set_mark("student-01", "why", Mark(3, comment_ids=(id,)))
    book.set_mark("student-02", "why", Mark(comment_ids=(id,)))
    page = open_tab()
    page.get_by_role("button", name="Edit").click()
    expect(
        open_tab(address=page.get_attribute("#holders", "href")).locator(".member")
    ).to_have_count(2)
    page.bring_to_front()
    page.click("#comment-delete")
    expect(page.locator("#deleting")).to_contain_text("off 2 answers? 1 answer will be unmarked")
    assert book.comments()
    page.click("#delete-confirm")
    expect(page.locator(".apply")).to_have_count(0)
    assert [written(book, student).score for student in STUDENTS] == [3, None, None]
    go(page, "z")
    assert [written(book, student).score for student in STUDENTS] == [2, 2, None]


def test_clearing_an_override_takes_its_comments_too(open_tab, book):
    page = open_tab("accuracy")
    page.click(".scores [value='1.5']")
    add_comment(page, "Untidy", "-0.5")
    page.fill("#text", "Tidy it")
    page.click("#clear")
    expect(page.locator("#sum")).to_contain_text("from the tests")
    saved(page)
    assert not book.marked_questions()


def test_a_typed_comment_survives_reloading_going_on_and_going_back(open_tab):
    page = open_tab()
    page.fill("#comment-text", "Half a thought")
    for leave in (page.reload, lambda: follow(page, "Next"), page.go_back):
        leave()
        expect(page.locator("#comment-text")).to_have_value("Half a thought")


def test_a_tab_saves_again_after_a_restart(open_tab, book, server):
    page = open_tab()
    server.close()
    page.keyboard.type("fcTyped meanwhile")
    expect(page.locator("#problem")).to_contain_text("does not answer")
    server.enter_context(serve_review(book.folder))
    saved(page)
    assert written(book, author(page)).mark == Mark(3, "Typed meanwhile")


def test_text_that_was_never_saved_comes_back_after_a_reload(open_tab, book):
    page = open_tab()
    page.fill("#points", "many")
    page.fill("#text", "Kept")
    expect(page.locator("#problem")).to_contain_text("not a number")
    again = open_tab(address=page.url)
    expect(again.locator("#text")).to_have_value("Kept")
    again.click("#full")
    saved(again)
    assert written(book, author(again)).mark == Mark(3, "Kept")


def test_keys_pressed_while_a_save_hangs_are_dropped(open_tab, book):
    page = open_tab()
    first = author(page)
    with book.locked():
        page.keyboard.type("fj0j0")
        expect(page.locator("#notice")).to_contain_text("dropped")
    expect(page.locator("#answer h2")).to_contain_text("Answer 2")
    expect(page.locator("#notice")).to_contain_text("dropped")
    assert [(r.student, r.mark) for r in book.history.marks()] == [(first, Mark(3))]


def test_any_score_can_be_given_with_the_mouse(open_tab, book):
    page = open_tab()
    page.click(".scores [value='1.5']")
    page.click("#more")
    page.select_option("#step", "0.1")
    page.click("#less")
    expect(page.locator("#score")).to_have_text("1.65")


@pytest.mark.parametrize("size", [(1024, 640), (768, 1024), (600, 960)], ids=str)
def test_errors_and_controls_stay_in_view(open_tab, book, size):
    long = [graded(student, text="A long answer.\n\n" * 80) for student in STUDENTS]
    stored_class(book.folder, ASSIGNMENT, long).close()
    for number in range(20):
        book.add_comment("why", f"Comment {number}", -1)
    page = open_tab()
    page.set_viewport_size({"width": size[0], "height": size[1]})
    expect(page.locator("#full")).to_be_in_viewport(ratio=1)
    page.get_by_text("Whole notebook").scroll_into_view_if_needed()
    page.fill("#comment-text", "Too much")
    page.fill("#comment-points", "-9")
    page.click("#comment-save")
    for control in ("#problem", "#score", "#next", "#undo"):
        expect(page.locator(control)).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_finding_a_student_names_nobody_else(open_tab):
    page = open_tab()
    page.keyboard.type("/student-02")
    go(page, "Enter")
    expect(page.locator("#answer h2")).to_contain_text("student-02")
    go(page, "j")
    assert "student-0" not in page.content() + page.url


@pytest.mark.parametrize("refused", ["7", "2/3", "-1"])
def test_a_correction_of_refused_points_goes_into_their_box(open_tab, book, refused):
    book.add_comment("why", "Too vague", -1)
    page = open_tab()
    student = author(page)
    page.keyboard.type(f"p{refused}\n")
    expect(page.locator("#problem")).to_be_visible()
    expect(page.locator("#points")).to_be_focused()
    page.keyboard.press("1")
    go(page, "Enter")
    assert written(book, student).mark == Mark(1)


def test_the_keys_work_with_caps_lock_on(open_tab, book):
    page = open_tab()
    student = author(page)
    page.keyboard.press("F")
    go(page, "J")
    assert written(book, student).score == 3


def test_the_history_opens_in_view_on_a_small_screen(open_tab, book):
    for number in range(6):
        book.add_comment("why", f"Comment {number}", -1)
    page = open_tab()
    page.set_viewport_size({"width": 1024, "height": 640})
    page.keyboard.press("f")
    saved(page)
    page.keyboard.press("h")
    expect(page.locator("#changes li")).to_be_in_viewport()


def test_a_remark_alone_is_not_counted_as_marked(open_tab):
    page = open_tab()
    page.keyboard.press("f")
    go(page, "j")
    add_comment(page, "See the notes")
    for _ in ("as saved", "as drawn afresh"):
        expect(page.locator("#count-marked")).to_have_text("1")
        expect(page.locator("#count-waiting")).to_have_text("2")
        page.reload()
