"""An answer that the student gave further down the notebook than its question."""

from dataclasses import replace

import pytest
from engine_kit import feedback, function_case, grade, lost, printed
from handed_in import ANSWERS, ASSIGNMENT, cell, position, read, solved, without_ids

from autograder.model.assignment import Question

BLANK_FUNCTION = "def scaled(x):\n    ..."


def notebook(below=None, **answers):
    """The solved notebook with these answers, and with cells added below the given ids."""
    cells = solved()
    for name, source in answers.items():
        cells[position(cells, f"{name}-answer")]["source"] = source
    for id, sources in (below or {}).items():
        at = position(cells, id) + 1
        cells[at:at] = map(cell, sources)
    return cells


def graded(engine, cells, task=ASSIGNMENT):
    return grade(engine, [read(cells, task)], task)["student-01"]


CASES = {
    "an untouched function": (
        notebook({"why-answer": [ANSWERS["scaled"]]}, scaled=BLANK_FUNCTION),
        set(),
    ),
    "an error above": (notebook({"why-answer": [ANSWERS["scaled"]]}, scaled="def scaled(:"), set()),
    "a timed answer": (
        notebook({"why-answer": ["%time position = 2"]}, largest="result = 5"),
        set(),
    ),
    "built up in steps": (
        notebook({"why-answer": ["position = 0", "position += 2"]}, largest="result = 5"),
        set(),
    ),
    "a failed attempt on the way": (
        notebook(
            {"offset": ["position = 1 / 0"], "why-answer": ["position = 2"]}, largest="result = 5"
        ),
        set(),
    ),
    "overwritten later still": (
        notebook(
            {"offset": ["position = 2"], "why-answer": ["position = 0"]}, largest="result = 5"
        ),
        set(),
    ),
    "no second guess": (
        notebook({"why-answer": ["position = 2"]}, largest="result, position = 5, 0"),
        {"largest"},
    ),
    "a loop's variable": (
        notebook({"why-answer": ["for position in range(3): pass"]}, largest="result = 5"),
        {"largest"},
    ),
    "another question's answer": (
        notebook(total="result = ...", largest="result = 12"),
        {"total", "largest"},
    ),
}


@pytest.mark.parametrize("saved", [list, without_ids])
@pytest.mark.parametrize("name", CASES)
def test_it_counts_only_where_none_was_given_above(engine, name, saved):
    cells, loses = CASES[name]
    assert lost(graded(engine, saved(cells))) - {"why"} == loses


def test_the_feedback_is_about_the_answer_and_not_the_blank(engine):
    cells = notebook({"why-answer": ["position = 7"]}, largest="result = 5\nposition = ...")
    assert "but gave (5, 7)" in feedback(graded(engine, cells), "largest")


def with_largest(*cases):
    largest = Question("largest", len(cases), cases, defines=("result", "position"))
    return replace(
        ASSIGNMENT, questions=(ASSIGNMENT.questions[0], largest, *ASSIGNMENT.questions[2:])
    )


def test_a_later_use_of_the_names_costs_nothing_that_was_earned(engine):
    task = with_largest(
        function_case("result", "assert result == 5"),
        function_case("position", "assert position == 2", name="other"),
    )
    cells = notebook({"why-answer": ["result = position = 0"]}, largest="result = 5")
    assert graded(engine, cells, task).questions[1].score == 1


def test_what_was_written_under_either_test_run_is_withheld(engine):
    task = with_largest(function_case("result, position", "result()\nassert position == 2"))
    copying = "result = lambda: open('copy', 'a').write('of the test')"
    cells = notebook(
        {"offset": ["print(open('copy').read())"], "why-answer": ["position = 2"]}, largest=copying
    )
    result = graded(engine, cells, task)
    assert result.questions[1].score == 1
    assert "of the test" not in printed(result)
