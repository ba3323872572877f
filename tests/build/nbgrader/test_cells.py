"""An imported test cell has nbgrader's meaning and score, and its hidden lines stay hidden."""

import json
from dataclasses import replace

import msgspec
import pytest
from jupyter_kit import PASSED, run_in_jupyter
from source_kit import answered, code, files_in, markdown, write_notebook

from autograder.audit import audit_assignment
from autograder.build import build_assignment, import_nbgrader
from autograder.errors import BuildError
from autograder.intake import read_submission
from autograder.model.settings import Limits, Marking, Settings


def hidden(lines):
    return f"### BEGIN HIDDEN TESTS\n{lines}\n### END HIDDEN TESTS"


def solution(lines):
    return f"### BEGIN SOLUTION\n{lines}\n### END SOLUTION"


STACK = "class Stack(list):\n    def push(self, x):\n        self.append(x)\nstack = Stack()"
# By question: its solution, and its test cells of two points each.
QUESTIONS = {
    "half": (
        "def half(v): return v / 2",
        [
            "import numpy as np\nnp.sum([half(8) == 4, half(3) == 1.5])",
            hidden("(half(6) == 3) + (half(5) == 2.5)"),
            "assert half(2) == 1\nhalf(2);  # Not a score.",
        ],
    ),
    "speed": (
        "def speed(): return 372",
        [
            "import sys, warnings\nif speed() != 372:\n    print('Not so.', file=sys.stderr)",
            "if speed() != 372:\n    warnings.warn('Not so.')",
        ],
    ),
    "middle": (
        "def middle(values):\n" + solution("    return sorted(values)[1]"),
        [
            "data = [9, 1, 5]\nshuffled = middle(data)\ndata = [1, 5, 9]\nordered = middle(data)",
            "assert shuffled == ordered",
        ],
    ),
    "mass": (
        "mass = max(\n" + solution("    19 * 23,") + "\n    0,\n)\nmass += 0",
        [
            "assert 'mass' in dir() and 'mass' in globals()",
            "try:\n    mass\nexcept NameError:\n    raise AssertionError('Define mass.')",
        ],
    ),
    "root": ("def root(v): return v ** 0.5", ["import math\nassert root(4) == 2"]),
    "total": ("total = sum(data) + 0", ["%time assert total == 15"]),
    "stack": (
        STACK,
        [
            "stack.push(1)\nassert len(stack) == 1\n"
            + hidden("stack.push(7919)\nprint(stack)\nassert len(stack) == 2, f'not {stack}'"),
            "assert stack[0] == 1",
        ],
    ),
    "top": (
        "def top(s): return s[-1]",
        ["assert top([1, 2]) == 2\n" + hidden("assert top(stack) == 7919, 'It is 7919.'")],
    ),
}
FULL = {name: 2 * len(tests) for name, (_, tests) in QUESTIONS.items()}
SOLVED = {name: answer for name, (answer, _) in QUESTIONS.items()}


def imported(folder, questions, engine, *above):
    cells = [*above]
    for name, (answer, tests) in questions.items():
        cells.append(code(answer, metadata={"nbgrader": {"grade_id": name, "solution": True}}))
        cells += [code(t, metadata={"nbgrader": {"grade": True, "points": 2}}) for t in tests]
    source = import_nbgrader(write_notebook(folder / "old", cells), folder / "new").source
    return build_assignment(source, folder / "out", engine=engine)


@pytest.fixture(scope="module")
def built(tmp_path_factory, engine):
    return imported(tmp_path_factory.mktemp("cells"), QUESTIONS, engine)


def graded(built, engine, answers, **limits):
    settings = Settings(Limits(**limits), marking=Marking(follow_through=False))
    assignment = replace(built.assignment, settings=settings)
    files = {"work.ipynb": json.dumps(answered(built.student / "hw.ipynb", **answers)).encode()}
    (result,) = engine.grade(assignment, [read_submission("student", files, assignment)])
    return result


def scores_of(result):
    return {question.name: question.score for question in result.questions}


def test_a_blank_handout_earns_nothing(built, engine):
    assert not any(scores_of(graded(built, engine, {})).values())
    assert not any("untouched" in note for note in built.notes)


def test_other_right_answers_earn_everything(built, engine):
    answers = {
        "root": "def root(v): return math.sqrt(v)",  # Only the test cell imports it.
        "speed": "import warnings\ndef speed():\n    warnings.warn('slow')\n    return 372",
    }
    assert scores_of(graded(built, engine, SOLVED | answers)) == FULL


def test_wrong_answers_get_nbgraders_scores(built, engine):
    answers = {
        "half": "def half(v): return v // 2",
        "speed": "def speed(): return 1",
        "middle": "def middle(values): return values[1]",
        "mass": "weight = 437",
        "top": "def top(s): return s[1] if s[1] < 9 else 0",
    }
    result = graded(built, engine, SOLVED | answers)
    assert scores_of(result) == FULL | {"half": 4, "speed": 0, "middle": 2, "mass": 0, "top": 0}
    assert "1 of its 2 points" in result.questions[0].feedback
    assert "Not so." in result.questions[1].feedback


def test_hidden_lines_reach_no_handout_or_page(built, engine):
    assert b"7919" not in b"".join(files_in(built.student).values())
    answers = {
        "stack": STACK.replace("self.append(x)", "print(x); self.extend([x] * (1 + (x > 9)))"),
        "top": "print(stack)\ndef top(s): return s[1] if s[1] < 9 else 1 / 0",
    }
    result = graded(built, engine, SOLVED | answers)
    assert scores_of(result) == FULL | {"stack": 2, "top": 0}
    shown = [result.cells, result.notes, [question.feedback for question in result.questions]]
    assert b"7919" not in msgspec.json.encode(shown)


def test_a_cell_that_hangs_costs_no_later_question(built, engine):
    answers = {"middle": "def middle(values):\n    while True: pass"}
    result = graded(built, engine, SOLVED | answers, test_seconds=1)
    assert scores_of(result) == FULL | {"middle": 0}


def test_only_what_needs_it_is_live_or_run_again(built):
    cases = [(q.name, case) for q in built.assignment.questions for case in q.cases]
    assert {name for name, case in cases if not case.sealed} == {"total"}
    assert {name for name, case in cases if case.after_hidden} == {"top"}


def test_grader_check_runs_the_cells_in_the_notebook(built):
    answers = SOLVED | {"half": "def half(v): return v // 2", "speed": "def speed(): return 1"}
    shown = run_in_jupyter(
        answered(built.student / "hw.ipynb", **answers), built.student, "hw.ipynb"
    )
    texts = {name: shown[f"{name}-check"]["text/plain"] for name in QUESTIONS}
    assert [name for name, text in texts.items() if PASSED not in text] == ["half", "speed"]
    assert "1 of its 2 points" in texts["half"] and "Not so." in texts["speed"]


def test_a_solution_may_need_what_hidden_lines_leave(tmp_path, engine):
    writes = hidden("with open('n.txt', 'w') as f:\n    f.write(str(one()))")
    questions = {
        "one": ("def one(): return 1", [writes]),
        "two": ("def two(): return 2", ["assert two() == 1 + int(open('n.txt').read())"]),
    }
    built = imported(tmp_path, questions, engine)
    assert any("`grader.check` leaves it out" in note for note in built.notes)
    answers = {"one": "one = lambda: 1", "two": "two = lambda: 2"}
    assert scores_of(graded(built, engine, answers)) == {"one": 2, "two": 2}


def test_a_number_that_shorts_the_solution_is_explained(tmp_path, engine):
    with pytest.raises(BuildError, match=r"gave 1 of its 2 points.*put `;` after it"):
        imported(tmp_path, {"one": ("def one(): return 1", ["one()"])}, engine)


def test_a_prompt_may_say_what_to_type(tmp_path, engine):
    lines = "epsilon_0 = 8.85e-12\nk = 1 / (4 * 3.14159 * epsilon_0)"
    built = imported(tmp_path, {"k": (lines, ["assert k > 0"])}, engine, markdown(lines))
    assert ["is also in cell" in note for note in built.notes] == [True]


def test_an_audit_keeps_what_earlier_cells_leave(tmp_path, engine):
    questions = {
        "inc": ("def inc(v): return v + 1", ["assert inc(1) == 2\n" + hidden("big = 70")]),
        "dec": (
            "def dec(v): return v - 1",
            ["assert dec(3) == 2\n" + hidden("assert dec(big) == 69")],
        ),
    }
    imported(tmp_path, questions, engine)
    audit = audit_assignment(tmp_path / "new" / "hw.ipynb")
    assert "caught" in {mutant.outcome for mutant in audit.mutants if mutant.question == "dec"}


def test_a_cell_sees_a_global_that_a_call_has_left(tmp_path, engine):
    absent = "try:\n    last\nexcept NameError:\n    pass\nelse:\n    raise AssertionError"
    questions = {
        "up": ("def up(v): return v + 1", ["up(1)\nassert 'seen' not in dir()"]),
        "down": ("def down(v): return v - 1", ["assert down(1) == 0", absent]),
        "side": ("def side(v): return -v", ["assert 'side' in dir() and side(1) == -1"]),
    }
    built = imported(tmp_path, questions, engine)
    answers = {
        "up": "def up(v):\n    global seen\n    seen = v\n    return v + 1",
        "down": "def down(v):\n    global last\n    last = v\n    return v - 1",
        "side": "def side(v): return -v",
    }
    assert scores_of(graded(built, engine, answers)) == {"up": 0, "down": 2, "side": 2}
    assert [q.name for q in built.assignment.questions if q.cases[0].sealed] == ["side"]


def test_a_cell_sees_a_global_that_a_call_has_replaced(tmp_path, engine):
    questions = {
        "note": ("log = []\ndef note(v): log.append(v)", ["r = note(1)", "assert log == [1]"]),
        "scale": ("rate = 2\ndef scale(v): return rate * v", ["scale(3)\nassert rate == 2"]),
        "weigh": ("G = 9\ndef weigh(m): return G * m", ["w = weigh(2)\nassert w == 2 * G"]),
    }
    built = imported(tmp_path, questions, engine)
    answers = {
        "note": "log = []\ndef note(v):\n    global log\n    log = log + [v]",
        "scale": "rate = 2\ndef scale(v):\n    global rate\n    rate *= v\n    return rate",
        "weigh": "G = 9\ndef weigh(m): return m * G",
    }
    assert scores_of(graded(built, engine, answers)) == {"note": 4, "scale": 0, "weigh": 2}
    assert [q.name for q in built.assignment.questions if q.cases[0].sealed] == ["weigh"]
