"""An answer that the student gave further down the notebook than its question."""

from dataclasses import replace

import pytest
from engine_kit import feedback, function_case, grade, lost, printed
from handed_in import ANSWERS, ASSIGNMENT, cell, position, read, solved, without_ids

from autograder.model.assignment import Question

MODULE = "open('mine.py', 'w').write('position = 2')"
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
    **{
        f"below {stub!r}": (notebook({"why-answer": [ANSWERS["scaled"]]}, scaled=stub), set())
        for stub in (
            "def scaled(x):\n    # See below.\n    ...\nscaled(1)",
            "def scaled(x):\n    pass",
            "def scaled(x):\n    'Scales x.'\n    return ...",
            "def scaled(x):\n    raise NotImplementedError()",
        )
    },
    **{
        f"by {code!r}": (notebook({"why-answer": [MODULE, code]}, largest="result = 5"), set())
        for code in (
            "from mine import *",
            "%run mine.py",
            "def find():\n    global position\n    position = 2\nfind()",
        )
    },
    "an import that doesn't give it": (
        notebook({"offset": ["from math import *"]}, total="", largest="result = 12"),
        {"total", "largest"},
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


def test_a_given_cell_is_not_the_students_answer(engine):
    given = replace(ASSIGNMENT.handout[2], id="later", source="position = 2", number=16)
    task = replace(ASSIGNMENT, handout=(*ASSIGNMENT.handout, given))
    for below in ([], ["position = 7"]):
        cells = [*notebook({"why-answer": below}, largest="result = 5"), cell(given.source)]
        assert "largest" in lost(graded(engine, cells, task))


def test_a_cell_that_is_the_solutions_own_is_no_blank(engine):
    cells = read(solved()).cells
    task = replace(ASSIGNMENT, handout=cells, solution=cells)
    assert lost(graded(engine, notebook({"why-answer": ["position = 0"]}), task)) == {"why"}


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


@pytest.mark.parametrize("sealed", [False, True])
def test_a_name_that_a_test_reads_from_env_may_be_given_further_down(engine, sealed):
    task = with_largest(function_case("env", "assert env['position'] == 2", sealed=sealed))
    cells = notebook({"why-answer": ["position = 2"]}, largest="result = 5")
    assert graded(engine, cells, task).questions[1].score == 1
