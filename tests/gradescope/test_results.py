import json
from dataclasses import replace

import pytest
from handed_in import ASSIGNMENT

from autograder.gradescope.results import results_of
from autograder.model.assignment import Case
from autograder.model.result import CaseResult, Flag, Measurement, QuestionResult, Result

PUBLIC = CaseResult("public", "passed", 1, hidden=False)
HIDDEN = CaseResult("hidden", "failed", 3, hidden=True, message="Off by one.", detail="assert x")
QUESTION = QuestionResult("total", 1, 4, "Off by one.", cases=(PUBLIC, HIDDEN))
RESULT = Result("s", "graded", (QUESTION, QuestionResult("why", None, 2, manual=True)))
WITH_HIDDEN = replace(
    ASSIGNMENT, questions=(replace(ASSIGNMENT.questions[0], cases=(Case("h", "", "", 3, True),)),)
)


def test_the_public_entry_is_the_same_whatever_the_hidden_tests_found():
    passed = replace(QUESTION, score=4, cases=(PUBLIC, replace(HIDDEN, outcome="passed")))
    first, second = (
        results_of(WITH_HIDDEN, replace(RESULT, questions=(question,)))["tests"][0]
        for question in (QUESTION, passed)
    )
    assert first == second
    assert (first["status"], first["visibility"]) == ("passed", "visible")


@pytest.mark.parametrize(
    ("assignment", "visibility"),
    [
        (WITH_HIDDEN, "hidden"),
        (replace(WITH_HIDDEN, show_hidden=True), "after_published"),
        (replace(WITH_HIDDEN, show_all_public=True), "hidden"),
        (replace(ASSIGNMENT, show_all_public=True), "visible"),
    ],
)
def test_scores_are_shown_as_configured(assignment, visibility):
    results = results_of(assignment, RESULT)
    assert [t["visibility"] for t in results["tests"] if "score" in t] == [visibility]
    assert "assert x" not in json.dumps(results)


@pytest.mark.parametrize(
    ("settings", "score"),
    [({}, 1), ({"points_possible": 100}, 25), ({"score_threshold": 0.25}, 4)],
)
def test_the_total_leaves_out_written_answers(settings, score):
    assert results_of(replace(WITH_HIDDEN, **settings), RESULT)["score"] == score


def test_a_broken_test_gives_no_score_and_reaches_only_the_instructor():
    broken = replace(QUESTION, score=None, cases=(PUBLIC, replace(HIDDEN, outcome="broken")))
    result = replace(RESULT, questions=(broken,), flags=(Flag("broken_test", "It broke."),))
    tests = results_of(replace(WITH_HIDDEN, show_hidden=True), result)["tests"]
    assert not any("score" in test for test in tests)
    assert [t["visibility"] for t in tests if "assert x" in t["output"]] == ["hidden"]


def test_students_text_is_never_read_as_html():
    results = results_of(WITH_HIDDEN, replace(RESULT, notes=("<b>a.ipynb</b>",)))
    assert results["output"] == "<b>a.ipynb</b>"
    assert results["output_format"] == results["test_output_format"] == "text"


def test_the_visible_entries_do_not_give_a_second_try_away():
    failed = replace(PUBLIC, outcome="failed", message="Not a number.")
    first = replace(QUESTION, score=0, cases=(failed, HIDDEN))
    second = replace(
        QUESTION, feedback="Tried again.", second_try="follow_through", first_public_cases=(failed,)
    )
    both = (results_of(WITH_HIDDEN, replace(RESULT, questions=(q,))) for q in (first, second))
    one, other = (
        (each["output"], [test for test in each["tests"] if test["visibility"] == "visible"])
        for each in both
    )
    assert one == other
    assert [(test["status"], "score" in test) for test in one[1]] == [("failed", False)]


def test_recorded_scores_make_a_leaderboard():
    scores = Measurement("AUC", 0.9), Measurement("RMSE", 3.5, higher_is_better=False)
    question = replace(QUESTION, cases=(replace(HIDDEN, measurements=scores),))
    assert results_of(WITH_HIDDEN, replace(RESULT, questions=(question,)))["leaderboard"] == [
        {"name": "total: AUC", "value": 0.9},
        {"name": "total: RMSE", "value": 3.5, "order": "asc"},
    ]
    assert "leaderboard" not in results_of(WITH_HIDDEN, RESULT)
