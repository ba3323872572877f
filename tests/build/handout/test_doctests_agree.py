"""`grader.check` in a real kernel and `grade` give one verdict on every public doctest."""

import pytest
from jupyter_kit import PASSED, run_in_jupyter
from source_kit import answered, code, question, write_source

from autograder.build import build_assignment

# By question: the body of its solution `f`, its test, and other bodies with their fair verdicts.
QUESTIONS = {
    "blank_line": (
        "print('a\\n\\nb')",
        "f()",
        {"print('a'); print(); print('b')": True, "print('a\\nb')": False},
    ),
    "numpy_reprs": (
        "return [1.5, True, 'a', 2j]",
        "f()",
        {
            "return [np.float64(1.5), np.True_, np.str_('a'), 2j]": True,
            "return [np.float64(2.5), True, 'a', 2j]": False,
        },
    ),
    "debugging": (
        "return 4",
        "f()",
        {
            "print('debug', end=''); return 4": True,
            "return helper.noisy(4)": True,
            "print(4)": True,
            "print(4); return 5": False,
            "print(3); print(4)": False,
        },
    ),
    "printed_by_the_test": (
        "return 4",
        "print('it is', f())",
        {"print('debug'); return 4": True, "return 5": False},
    ),
    "silent": ("pass", "f()", {"print('debug')": True, "return 1": False}),
    "spaces": ("print('  a')", "f()", {"print(' ', 'a')": True, "print('a')": False}),
    "tab": ("print('a', 1, sep=chr(9))", "f()", {"print('a 1')": False}),
    "loop": (
        "return 2",
        "for n in range(2):\n    print(n * f())",
        {"return np.int64(2)": True, "return 3": False},
    ),
    "asserted": ("return 1", "assert f() == 1", {"return 1.0": True, "return 1 / 0": False}),
}
TRIALS = [
    (name, body, fair)
    for name, (solution, _, others) in QUESTIONS.items()
    for body, fair in ({solution: True} | others).items()
]
HELPER = {"helper.py": "def noisy(x):\n    print('debug')\n    return x\n"}


def function(body):
    return f"def f():\n    {body}"


@pytest.fixture(scope="module")
def built(tmp_path_factory, engine):
    folder = tmp_path_factory.mktemp("agree")
    cells = [code("import numpy as np\nimport helper")]
    for name, (solution, test, _) in QUESTIONS.items():
        cells += question(name, f"{function(solution)} # SOLUTION", [test])
    source = write_source(folder, cells, "export_cell: false\nfiles: [helper.py]", files=HELPER)
    return build_assignment(source, folder / "out", engine=engine)


@pytest.fixture(scope="module")
def shown(built):
    checks = [f"{function(body)}\ngrader.check({name!r})" for name, body, _ in TRIALS]
    handout = answered(built.student / "hw.ipynb")
    return run_in_jupyter(handout, built.student, "trials.ipynb", *checks, "6 * 7", "_")


@pytest.mark.parametrize(("name", "body", "fair"), TRIALS)
def test_both_give_the_fair_verdict(built, shown, scores, name, body, fair):
    in_jupyter = PASSED in shown[str(TRIALS.index((name, body, fair)))]["text/plain"]
    work = answered(built.student / "hw.ipynb", **{name: function(body)})
    assert (in_jupyter, scores(built.assignment, work)[name] == 1) == (fair, fair)


def test_a_check_leaves_the_notebooks_last_value_working(shown):
    assert shown[str(len(TRIALS) + 1)]["text/plain"] == "42"
