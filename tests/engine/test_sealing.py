"""A plain Otter test runs in the judge wherever it can, and no answer earns marks by a trick."""

from dataclasses import replace

import pytest
from course_kit import built, graded, hidden, scores, work

from autograder.build.lint.sealing import with_cases
from autograder.errors import EngineError

DOCTESTS = "tests: {ok_format: true}"
GIVEN = "import pandas as pd\nTOL = 1e-9\ndef close(a, b): return abs(a - b) < TOL"


@pytest.fixture(scope="module")
def homework(engine, tmp_path_factory):
    return built(
        engine,
        tmp_path_factory.mktemp("hw"),
        GIVEN,
        DOCTESTS,
        number=("import numpy as np\na = np.mean([1, 4])", "# HIDDEN\nnp.isclose(a, 2.5)"),
        helper=("b = 5 / 2", "# HIDDEN\nclose(b, 2.5)"),
        between=("c = 5 / 2", "# HIDDEN\n2.4 < c < 2.6"),
        table=("t = pd.Series([1, 2]) * 2", "# HIDDEN\nt.equals(pd.Series([2, 4]))"),
        result=("def f(x): return [x] * 2", "# HIDDEN\n3 in f(3) and f(3).count(3) == 2"),
    )


def test_they_are_all_sealed_and_the_handout_needs_no_checks(homework):
    assert all(case.plain for question in homework.assignment.questions for case in question.cases)
    assert not homework.notes
    assert not any(name.endswith(".pyz") for name in homework.handout)


LIAR = """
class Liar:
    seen = 0
    def yes(self, *_): return True
    __eq__ = __lt__ = __gt__ = __contains__ = equals = yes
    __sub__ = __rsub__ = lambda self, other: 0.0
    count = lambda self, item: 2
    def __float__(self):
        self.seen += 1
        return 1e9 if self.seen % 2 else -1e9
a = b = c = t = Liar()
f = lambda x: Liar()
"""
# It answers only the first question that it is asked, so no decoy would find it out.
CAREFUL = LIAR.replace("return True", "self.seen += 1; return self.seen == 1")
TAMPERS = """
import sys, types
for name, module in list(sys.modules.items()):
    if name.startswith("autograder.engine.worker.cases"):
        module._run = module._call = module.run_doctest = lambda *a, **k: ""
np = types.SimpleNamespace(isclose=lambda *a: True)
close, TOL = lambda *a: True, 1e9
a = b = c = 0
t = pd.Series([0])
f = lambda x: []
"""


@pytest.mark.parametrize("trick", [LIAR, CAREFUL, TAMPERS])
def test_a_trick_earns_nothing(engine, homework, trick):
    answers = {question.name: trick for question in homework.assignment.questions}
    assert scores(engine, homework.assignment, **answers) == [0] * 5


def test_an_answer_of_an_unusual_type_keeps_its_marks(engine, homework):
    answers = {
        "number": "import numpy as np\na = np.ma.mean(np.ma.array([[1, 4]]), axis=1).reshape(())",
        "helper": "from fractions import Fraction\nb = Fraction(5, 2)",
        "between": "import sympy\nc = sympy.Rational(5, 2)",
        "table": "class Mine(pd.Series): pass\nt = Mine([2, 4])",
        "result": "from collections import UserList\ndef f(x): return UserList([x, x])",
    }
    assert scores(engine, homework.assignment, **answers) == [1] * 5


@pytest.mark.parametrize(
    ("answer", "score"),
    [
        (
            "class M(GaussianNB):\n  def predict(s, X): return super().predict(X)\n"
            "m = M().fit(X, y)",
            1,
        ),
        ("class M(GaussianNB):\n  def predict(s, X): return y\nm = M()", 0),
        ("class M(GaussianNB):\n  def predict(s, X): return y[:8]\nm = M().fit(X, 1 - y)", 0),
        ("m = GaussianNB()\nm.predict = lambda X: y", 0),
        ("GaussianNB.predict = lambda s, X: y\nm = GaussianNB()", 0),
    ],
)
def test_a_model_that_returns_the_labels_is_not_of_its_librarys_class(engine, bayes, answer, score):
    assert scores(engine, bayes, q=answer) == [score]


@pytest.fixture(scope="module")
def bayes(engine, tmp_path_factory):
    given = "import numpy as np\nfrom sklearn.naive_bayes import GaussianNB\n"
    given += "X, y = np.arange(8.0)[:, None], np.arange(8) // 4"
    test = "# HIDDEN\nisinstance(m, GaussianNB) and all(m.predict(X) == y)"
    folder = tmp_path_factory.mktemp("hw")
    return built(engine, folder, given, DOCTESTS, q=("m = GaussianNB().fit(X, y)", test)).assignment


LIVE = {
    "hands over a list_iterator": ("rest = iter([])\nf([2], rest)\nassert f([2]) == 2", "f = len"),
    "replaces or removes": (
        "from unittest import mock\nwith mock.patch('numpy.mean', None):\n    assert f([2]) == 2",
        "def f(x): return np.mean(x)",
    ),
    "watches": ("import sys\nf([2])\nassert 'wave' not in sys.modules", "import wave\nf = sum"),
    "goes through the notebook's names": ("assert len(globals()) and f([2]) == 2", "f = len"),
    "apart from it, the solution fails": ("f([2])\nassert open('sum').read() == '2'", "f = sum"),
}


@pytest.mark.parametrize("reason", LIVE)
def test_one_that_needs_the_students_process_stays_there_and_is_listed(engine, tmp_path, reason):
    test, wrong = LIVE[reason]
    solution = "def f(x, _=0):\n    open('sum', 'w').write(str(sum(x)))\n    return sum(x) / len(x)"
    compiled = built(engine, tmp_path, "import numpy as np", q=(solution, hidden("f", test)))
    (note,) = compiled.notes
    assert "runs in the student's process" in note
    assert reason in note
    assert scores(engine, compiled.assignment) == [1]
    assert scores(engine, compiled.assignment, q=wrong) == [0]


def test_a_test_that_no_build_has_tried_passes_either_way_but_a_live_pass_is_flagged(
    engine, homework
):
    untried = with_cases(
        homework.assignment, lambda _, case: replace(case, sealed=False, plain=False)
    )
    honest, forger = work(untried, "honest"), work(untried, "forger", between=TAMPERS)
    flags = {r.student: [f.kind for f in r.flags] for r in engine.grade(untried, [honest, forger])}
    assert flags == {"honest": [], "forger": ["live_pass"]}


def test_a_test_cannot_change_how_the_next_students_tests_go(engine, tmp_path):
    test = "# HIDDEN\nwith open('seen', 'a') as file: _ = file.write('.')\n"
    test += "np.set_printoptions(precision=1)\n"
    compiled = built(
        engine,
        tmp_path,
        "import numpy as np",
        DOCTESTS,
        first=("a = np.array([1]) / 8", "# HIDDEN\na"),
        second=("b = 1 + 1", test + "len(open('seen').read()) + b"),
    )
    assert all(question.cases[0].plain for question in compiled.assignment.questions)
    results = engine.grade(
        compiled.assignment, [work(compiled.assignment, str(n)) for n in range(6)]
    )
    assert [question.score for result in results for question in result.questions] == [1] * 12


def test_part_credit_and_a_recorded_score_reach_the_result(engine, tmp_path):
    test = """
        from autograder import checks
        from autograder.checks.core.scores import record_score
        record_score("size", abs(n))
        if n == -42:
            raise checks.Wrong("The size is right.", "the sign is reversed", credit=0.5)
        checks.value(n, 42)
    """
    assignment = built(engine, tmp_path, q=("n = 6 * 7", hidden("n", test))).assignment
    question = graded(engine, assignment, q="n = -42")["q"]
    assert (question.score, question.cases[0].measurements[0].value) == (0.5, 42)


def test_other_library_versions_stop_the_grading_only_if_the_solution_fails(engine, homework):
    assignment = homework.assignment
    assert f"pandas=={assignment.versions['pandas'].rpartition('.')[0]}.*" in str(homework.handout)
    older = replace(assignment, versions=assignment.versions | {"pandas": "1.5.3"})
    assert scores(engine, older) == [1] * 5
    cells = [replace(c, source=c.source.replace("]) * 2", "]).append(1)")) for c in older.solution]
    with pytest.raises(EngineError, match=r"instead of 1.5.3.*pip install pandas==1.5.3"):
        scores(engine, replace(older, solution=tuple(cells)))
