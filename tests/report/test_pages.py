import html
import re
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from browser import assert_inert, listener
from sample_results import (
    ASSIGNMENT,
    CODE,
    DETAIL,
    HIDDEN_NAME,
    HIDDEN_SOURCE,
    MISTAKE,
    MODEL_ANSWER,
    PNG,
    SET_UP,
    SOLUTION,
    active_content,
    graded,
    not_graded,
)

from autograder.gradebook import Mark
from autograder.model.people import Person, Upload
from autograder.model.result import CellError, CellRun, Flag, Measurement, Output
from autograder.model.settings import LatePolicy, Settings
from autograder.report import write_class_report, write_feedback_page, write_missing_pages


def words(path):
    body = path.read_text(encoding="utf-8").partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


def test_feedback_shows_the_score_the_mistake_the_work_and_the_marks(store):
    outputs = [Output("text", "\x1b[31m0.91\x1b[0m"), Output("png", PNG)]
    book = store(graded("student-01", right=False, outputs=outputs, notes=("Restored a cell.",)))
    comment = book.add_comment("why", "Say what overfitting is.", -1)
    book.set_mark("student-01", "why", Mark(3, "Nearly there.", (comment.id,)))
    book.set_mark("student-01", "accuracy", Mark(0.5))
    path = write_feedback_page(book, "student-01")
    for expected in (
        "2.5 of 5",
        f"accuracy Partly right {MISTAKE} 0.5 / 2",
        "The tests gave 0, which was changed to 0.5.",
        "accuracy = model. score (X, y) 0.91",
        "Say what overfitting is. (-1) Nearly there.",
        "Restored a cell.",
    ):
        assert expected in words(path)
    assert f"data:image/png;base64,{PNG}" in path.read_text()
    assert "<mfrac>" in path.read_text()
    assert "grader." not in words(path)


def test_feedback_holds_no_hidden_test_and_no_solution(store):
    broken = Flag("broken_test", HIDDEN_SOURCE, "accuracy")
    book = store(graded("student-01", right=False, flags=(broken,)))
    source = write_feedback_page(book, "student-01").read_text()
    for secret in (HIDDEN_SOURCE, HIDDEN_NAME, DETAIL, SOLUTION, MODEL_ANSWER):
        assert max(secret.split(), key=len).strip("()") not in source


def test_an_error_is_shown_at_its_cause(store):
    cells = (
        CellRun(SET_UP, error=CellError("FileNotFoundError", "pima.csv", 1)),
        CellRun(CODE, error=CellError("NameError", "pima", 1), caused_by=0),
    )
    path = write_feedback_page(store(graded("student-01", cells=cells)), "student-01")
    assert "FileNotFoundError on line 1 pima.csv" in words(path)
    assert "Stopped by the error in cell 1" in words(path)
    assert path.read_text().count('class="line faulty"') == 1


def test_work_that_was_not_graded_shows_the_reason_and_no_score(store):
    text = words(write_feedback_page(store(not_graded("student-01")), "student-01"))
    assert "Not graded The file is empty." in text
    assert "of 5" not in text


def test_the_raw_score_stays_beside_a_late_one(store):
    policy = LatePolicy(datetime(2030, 1, 1, tzinfo=UTC), penalty_per_day=10)
    upload = Upload("", "student-01", time=datetime(2030, 1, 2, 9, tzinfo=UTC))
    book = store(
        graded("student-01"),
        assignment=replace(ASSIGNMENT, settings=Settings(late=policy)),
        uploads={"student-01": upload},
    )
    feedback = words(write_feedback_page(book, "student-01"))
    assert "2 earned, less 20% for 2 days late" in feedback
    assert "1.6 of 5" in feedback
    assert "2 raw, 2 days late 1.6" in words(write_class_report(book))


def test_the_report_leads_with_what_needs_a_person(store):
    wrong = [graded(f"student-0{number}", right=False) for number in range(1, 5)]
    slow = graded("student-05", flags=(Flag("timeout", "Cell 3 took too long."),))
    roster = tuple(Person(f"student-0{number}") for number in range(2, 8))
    text = words(write_class_report(store(*wrong, slow, not_graded("student-06"), roster=roster)))
    in_order = (
        "Not graded The file is empty. student-06",
        f"Nearly everybody fails accuracy: 4 of 5 fail {HIDDEN_NAME}",
        "Timed out Cell 3 took too long. student-05",
        "Not matched student-01",
        "Missing student-07",
        "why: 5 answers to mark",
        "Median 0 Mean 0.4 Lowest 0 Highest 2",
        "accuracy 20% 0.4 / 2",
        f"4 {MISTAKE} in accuracy student-01 ; student-02 ; student-03 ; student-04",
    )
    positions = [text.index(part) for part in in_order]
    assert positions == sorted(positions)


def test_a_flag_is_settled_by_marking_its_question(store):
    book = store(graded("student-01", flags=(Flag("stale_output", "It passed.", "accuracy"),)))
    assert "It passed." in words(write_class_report(book))
    book.set_mark("student-01", "accuracy", Mark(2))
    book.set_mark("student-01", "why", Mark(3))
    write_missing_pages(book)
    assert "Needs a person Nothing does" in words(book.report_path)
    assert (
        "tenth of the possible score: 0, 0, 0, 0, 0, 0, 0, 0, 0, 1" in book.report_path.read_text()
    )


@pytest.mark.parametrize("results", [[], [not_graded("student-01")]])
def test_a_class_without_scores_has_a_report(store, results):
    assert "0 graded" in words(write_class_report(store(*results)))


def test_students_markup_neither_runs_nor_loads_nor_widens_a_page(store, page):
    with listener() as (address, asked):
        markup, markdown, outputs = active_content(address)
        name = "javascript:x #1 100% & 'q'"
        result = graded(name, right=False, text=markdown, outputs=outputs, notes=(markup,))
        wrong = replace(result.questions[0].cases[0], mistake=markup)
        result = replace(
            result,
            questions=(replace(result.questions[0], feedback=markup, cases=(wrong,)),),
            cells=(
                *result.cells,
                CellRun(replace(CODE, source=markup), (), CellError(markup, markup)),
            ),
            flags=(Flag("crash", markup),),
        )
        uploads = {name: Upload("", markup, "moodle", warnings=(markup,))}
        book = store(result, not_graded("student-02", markup), uploads=uploads, strays=(markup,))
        write_missing_pages(book)
        for path in (book.feedback_path(name), book.feedback_path("student-02"), book.report_path):
            page.goto(path.as_uri())
            assert_inert(page, own_scripts=path == book.report_path)
            assert page.evaluate("document.documentElement.scrollWidth") <= 375
            assert page.evaluate("getComputedStyle(document.body).margin") == "0px"
        page.locator("#students a").first.click()
        assert page.locator("#total").is_visible()
        # The policy stands behind the sanitiser.
        blocked = """address => new Promise(resolve => {
            addEventListener("securitypolicyviolation", event => resolve(event.effectiveDirective));
            new Image().src = address;
        })"""
        assert page.evaluate(blocked, address) == "img-src"
    assert asked == []


def with_first_case(result, case, **fields):
    first, written = result.questions
    first = replace(first, cases=(replace(first.cases[0], **case),), **fields)
    return replace(result, questions=(first, written))


def test_both_pages_show_a_second_try_and_feedback_shows_part_credit(store):
    again = with_first_case(
        graded("ann", right=False), {"credit": 0.75}, score=1.5, second_try="follow_through"
    )
    book = store(again, graded("bob"))
    assert "Second try 1.5 / 2" in (page := words(write_feedback_page(book, "ann")))
    assert "still earned 1.5 of 2." in page
    assert "Second try" not in words(write_feedback_page(book, "bob"))
    report = words(write_class_report(book))
    assert "1 accuracy Marked with the solution's earlier answer ann" in report


def test_the_report_ranks_recorded_scores_and_equal_ones_share_a_rank(store):
    errors = {"ann": 3.5, "bob": 2, "cat": 2}
    results = (
        with_first_case(graded(name), {"measurements": (Measurement("<b>RMSE", error, False),)})
        for name, error in errors.items()
    )
    report = words(write_class_report(store(*results, graded("dan"))))
    assert "Leaderboard: <b>RMSE accuracy; lower is better 1 bob 2 1 cat 2 3 ann 3.5" in report
