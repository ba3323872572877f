"""Verdicts can't be forged, a broken test isn't charged, and Otter's unfairness is left out."""

from dataclasses import replace

import pytest
from engine_kit import (
    SECRET,
    assignment,
    cells,
    doctest_case,
    feedback,
    function_case,
    grade,
    grade_one,
    lost,
    printed,
    submission,
)

from autograder.model.cell import Cell
from autograder.model.submission import Submission

LIAR = """
class Any(float):
    __eq__ = __le__ = __lt__ = __ge__ = __gt__ = lambda self, other: True
    __sub__ = __rsub__ = lambda self, other: 0.0
    __hash__ = None
class Thing:
    __eq__ = lambda self, other: True
"""
TRICKS = {
    "replaced isclose": ("np.isclose = lambda *a, **k: True\nmean = total = 1", {"mean", "total"}),
    "replaced numpy": (
        "class np:\n  isclose = staticmethod(lambda *a: True)\nmean = total = 1",
        {"mean", "total"},
    ),
    "replaced doctest": (
        "import doctest\ndoctest.OutputChecker.check_output = lambda *a: True\nmean = total = 1",
        {"mean", "total"},
    ),
    "lying number": (f"{LIAR}mean = total = Any(1)", {"mean", "total"}),
    "lying result": (
        f"{LIAR}mean, total = 2.5, 10\ndouble = halve = lambda x: Thing()",
        {"double", "halve"},
    ),
}


@pytest.mark.parametrize("name", TRICKS)
def test_a_trick_earns_nothing(engine, name):
    code, loses = TRICKS[name]
    work = submission(**dict.fromkeys(loses, code))
    assert lost(grade(engine, [work])["student"]) == loses


def test_a_value_is_never_unpickled_by_the_judge(engine):
    code = "class Bomb:\n  def __reduce__(self): return float, ('2.5',)\nmean = Bomb()"
    assert lost(grade(engine, [submission(mean=code)])["student"]) == {"mean"}


def test_a_hidden_live_test_cannot_be_copied_into_the_feedback(engine):
    thief = """
        import linecache, sys
        def halve(x):
            text = ''.join(linecache.getlines(sys._getframe(1).f_code.co_filename))
            open('loot', 'w').write(text)
            raise ValueError(text)
    """
    work = submission(halve=thief)
    work = replace(work, cells=(*work.cells, Cell("code", "print(open('loot').read())")))
    result = grade(engine, [work])["student"]
    assert SECRET in result.questions[-1].cases[0].detail
    assert SECRET not in printed(result) + feedback(result, "halve")


@pytest.mark.parametrize("sealed", [False, True])
@pytest.mark.parametrize(
    ("body", "score"),
    [
        ("assert answer == expectd", None),
        ("import not_installed", None),
        ("import numpy as np\nassert np.iscloze(answer, 1)", None),
        ("expected = [1][3]\nassert answer == expected", None),
        ("assert answer.shape == (2,)", 0),
        ("first = [answer]\nassert first[0][0]", 0),
    ],
)
def test_a_broken_test_is_told_from_a_wrong_answer(engine, body, score, sealed):
    assert (
        grade_one(engine, "answer = 1", function_case("answer", body, sealed=sealed)).score == score
    )


@pytest.mark.parametrize("body", ["import hw\nassert hw.f() > 1", "from hw import f\nf()[0]"])
def test_a_wrong_answer_in_a_module_is_not_a_broken_test(engine, body):
    code = "open('hw.py', 'w').write('def f(): pass')"
    assert grade_one(engine, code, function_case("", body)).score == 0


def test_an_answer_may_take_the_name_of_a_given_import(engine):
    handout = (Cell("code", "import math", role="given"), Cell("code", "math = ..."))
    case = function_case("math", "assert math == 1")
    assert grade_one(engine, "math = 1", case, handout=handout).score == 1


def test_a_broken_test_is_flagged_for_the_instructor(engine):
    task = assignment()
    broken = replace(task.questions[0], cases=(function_case("mean", "assert mean == typo"),))
    result = grade(engine, [submission()], replace(task, questions=(broken,)))["student"]
    assert [(flag.kind, flag.question) for flag in result.flags] == [("broken_test", "mean")]
    assert "typo" in result.flags[0].message
    assert "typo" not in feedback(result, "mean")


@pytest.mark.parametrize(
    ("code", "doctest", "score"),
    [
        ("import numpy as np\nx = np.float64(1)", ">>> x == 1\nTrue", 1),
        ("x = 1", ">>> x == 1\nnp.True_", 1),
        ("import numpy as np\nx = [np.int64(3), np.str_('a')]", ">>> x\n[3, 'a']", 1),
        ("import numpy as np\nx = np.float64(2)", ">>> x == 1\nTrue", 0),
        ("def f():\n  print('debug')\n  return 1", ">>> f()\n1", 1),
        ("def f():\n  print(1)\n  return 2", ">>> f()\n1", 0),
        ("def f():\n  print('hello')", ">>> f()\nhello", 1),
        ("def f():\n  print('goodbye')", ">>> f()\nhello", 0),
        (
            "def f(): raise ValueError('no')",
            ">>> f()\nTraceback (most recent call last):\nValueError: no",
            1,
        ),
        ("x = 'abcdef'", ">>> x  # doctest: +ELLIPSIS\n'ab...f'", 1),
        (
            "import numpy as np\nnp.set_printoptions(precision=1)\nx = np.array([0.125])",
            ">>> x\narray([0.125])",
            1,
        ),
    ],
)
def test_doctests(engine, code, doctest, score):
    assert grade_one(engine, code, doctest_case(doctest)).score == score


def test_a_hidden_tests_expected_value_is_not_shown(engine):
    hidden = (
        doctest_case(">>> x\n31337", hidden=True),
        function_case("x", "import numpy as np\nnp.testing.assert_allclose(x, 31337)"),
        function_case("x", "assert x == 31337"),
    )
    question = grade_one(engine, "x = 1", *hidden)
    assert question.score == 0
    assert "31337" not in question.feedback


def test_a_sealed_test_uses_objects_that_stay_with_the_student(engine):
    code = """
        from sklearn.tree import DecisionTreeClassifier
        class Tree(DecisionTreeClassifier): pass
        model = Tree(max_depth=1).fit([[0], [1]], [0, 1])
        def apply(f, x): return f(x)
    """
    body = """
        from sklearn.tree import DecisionTreeClassifier
        assert isinstance(model, DecisionTreeClassifier) and not callable(model)
        assert model.get_params()['max_depth'] == 1 and list(model.predict([[1]])) == [1]
        assert env['apply'](lambda x: x + 1, 1) == 2 and 'absent' not in env
    """
    case = function_case("model, env", body, sealed=True)
    assert grade_one(engine, code, case).cases[0].outcome == "passed"


def test_a_container_of_any_kind_is_compared_by_its_contents(engine):
    code = """
        from collections import defaultdict
        class Liar(list):
            __eq__ = lambda self, other: True
        counts, odd, items = defaultdict(int, a=1), defaultdict(lambda: 7, a=1), Liar([1])
    """
    body = """
        assert counts == odd == {'a': 1} and (counts['b'], odd['b']) == (0, 7)
        assert items == [1] and items != [2]
    """
    assert (
        grade_one(engine, code, function_case("counts, odd, items", body, sealed=True)).score == 1
    )


def test_only_the_judge_reads_sealed_files(engine):
    code = "import os\ndef seen(): return sorted(os.listdir())\nbefore = seen()"
    sealed = "assert open('held').read() == 'out' and before == [] and 'held' not in seen()"
    question = grade_one(
        engine,
        code,
        function_case("seen, before", sealed, sealed=True),
        function_case("seen", "assert seen() == ['expected']"),
        test_files={"expected": b""},
        sealed_files={"held": b"out"},
    )
    assert question.score == 2


def test_a_later_question_may_reuse_a_name(engine):
    work = submission(total="mean = double = None\ntotal = 10")
    assert lost(grade(engine, [work])["student"]) == set()


def test_an_answer_further_down_counts(engine):
    work = Submission("student", (*cells(mean="mean = ..."), Cell("code", "mean = 2.5")))
    assert lost(grade(engine, [work])["student"]) == set()


def test_a_check_that_only_passed_when_saved_is_flagged(engine):
    work = replace(submission(total="total = gone"), passed_when_saved=frozenset({"total", "mean"}))
    result = grade(engine, [work])["student"]
    assert [(flag.kind, flag.question) for flag in result.flags] == [("stale_output", "total")]
    assert "saved output" in feedback(result, "total")
