"""The feedback page and the class report, as people use them in each browser."""

import pytest
from titled_class import TITLED, TITLES, result

from autograder.model.cell import Cell
from autograder.model.people import Upload
from autograder.model.result import CellError, CellRun, Output
from autograder.report import write_class_report, write_feedback_page

expect = pytest.importorskip("playwright.sync_api").expect
TIMEOUT = CellError("Timeout", "ran for more than 3 s (the `cell_seconds` limit) and was stopped")


@pytest.fixture
def feedback(store, page):
    def feedback(graded):
        page.goto(write_feedback_page(store(graded, assignment=TITLED), graded.student).as_uri())
        return page

    return feedback


def ran(number, source="x", outputs=(), error=None):
    return CellRun(Cell("code", source, number=number, question="knn"), outputs, error)


def test_a_phone_shows_the_titles_and_the_mistake_without_scrolling(feedback):
    page = feedback(result("a", knn=["out of range", "this is a percentage, not a share"]))
    expect(page.locator(".overview a")).to_have_text(list(TITLES.values()))
    expect(page.locator("h2")).to_have_text(list(TITLES.values()))
    mistake = page.locator(".overview").get_by_text("this is a percentage, not a share", exact=True)
    box = mistake.bounding_box()
    assert box["width"] > 100 and box["x"] + box["width"] <= 375 and box["y"] + box["height"] <= 700


def test_a_stopped_cell_shows_at_the_top_even_with_full_marks(feedback):
    blank = CellError("TypeError", "cannot unpack non-iterable ellipsis object", 1)
    errors = [blank, CellError("KeyError", "'age'", 1), TIMEOUT]
    page = feedback(result("a", more=[ran(7 + at, error=e) for at, e in enumerate(errors)]))
    expect(page.locator("#stopped p")).to_have_text(
        [
            f"Cell 9 ({TITLES['knn']}) {TIMEOUT.message.replace('`', '')}.",
            f"Cell 8 ({TITLES['knn']}) raised KeyError: 'age'",
        ]
    )
    assert (
        page.locator("#stopped").bounding_box()["y"] < page.locator(".overview").bounding_box()["y"]
    )
    page.get_by_role("link", name="Cell 9").click()
    expect(page.locator(".cell:target")).to_contain_text("This cell ran for more than 3 s")
    assert "ellipsis" not in page.inner_text("main")


def test_feedback_has_no_numpy_reprs_and_no_backticks(feedback):
    message = "`for k in ks:\n  f(k)` gave np.False_, not np.float64(0.5). Use ``np.float64(x)``."
    shown = ran(7, outputs=(Output("text", "(np.True_, np.int64(3))"),), error=TIMEOUT)
    page = feedback(result("a", message=message, more=[shown], knn=["`k` is ignored"]))
    text = page.inner_text("main")
    assert "`" not in text and text.count("np.") == 1
    assert "gave False, not 0.5. Use np.float64(x)." in text and "(True, 3)" in text


def test_an_untouched_question_is_told_no_mistake_unless_it_is_answered_elsewhere(feedback):
    labels = {"message": "The plot has no x-axis label.", "split": ["no x-axis label"]}
    text = feedback(result("a", ["split"], **labels)).inner_text("main")
    assert "Not answered" in text and "x-axis" not in text
    elsewhere = result("b", ["split"], more=[ran(7, "split = plot()")], **labels)
    assert "The plot has no x-axis label." in feedback(elsewhere).inner_text("main")


def test_namesakes_and_neighbours_are_told_apart(store, page):
    names = {"smithben_1": "Smith, Ben", "smithben_2": "smith, ben", "doejane_3": "Doe, Jane"}
    uploads = {student: Upload("", name, "moodle") for student, name in names.items()}
    book = store(*(result(s, knn=["leak"]) for s in names), assignment=TITLED, uploads=uploads)
    write_feedback_page(book, "smithben_2")
    page.goto(write_class_report(book).as_uri())
    expected = ["Doe, Jane", "Smith, Ben (smithben_1)", "smith, ben (smithben_2)"]
    expect(page.locator("#students a")).to_have_text(expected)
    expect(page.locator("#mistakes .who")).to_have_text("; ".join(expected))
    page.locator("#mistakes a").last.click()
    expect(page.locator("header")).to_contain_text("smithben_2")


@pytest.fixture
def report(store, page):
    failed = [{}, {"knn": ["leak"]}, {"knn": ["leak"], "model": ["unfitted"]}]
    book = store(*(result(f"s{n}", **failed[n % 3]) for n in range(1, 61)), assignment=TITLED)
    write_feedback_page(book, "s31")
    page.goto(write_class_report(book).as_uri())
    return page


def test_tables_sort_by_any_column_from_the_mouse_or_the_keyboard(report):
    scores = report.locator("#students td.figure")
    report.get_by_role("button", name="Score").click()
    expect(scores).to_have_text(["2"] * 20 + ["4"] * 20 + ["6"] * 20)
    report.get_by_role("button", name="Score").press("Enter")
    expect(scores).to_have_text(["6"] * 20 + ["4"] * 20 + ["2"] * 20)
    report.locator("#students").get_by_role("button", name="Student").click()
    expect(report.locator("#students a")).to_have_text([f"s{n}" for n in range(1, 61)])
    report.get_by_role("button", name="Pass rate").click()
    expect(report.locator("#questions td:first-child")).to_have_text(list(TITLES.values())[::-1])


def test_back_keeps_the_order_the_open_lists_and_the_place(report):
    report.locator("#mistakes summary").first.click()
    report.get_by_role("button", name="Score").click()
    order = report.locator("#students a").all_inner_texts()
    link = report.locator("#students").get_by_role("link", name="s31")
    link.scroll_into_view_if_needed()
    place = link.bounding_box()["y"]
    link.click()
    expect(report.locator("#total")).to_have_text("4")
    report.evaluate("history.back()")
    expect(report.locator("#students a")).to_have_text(order)
    assert report.locator("#mistakes details").first.evaluate("list => list.open")
    assert link.bounding_box()["y"] == pytest.approx(place, abs=2)
