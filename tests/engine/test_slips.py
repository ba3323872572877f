"""A slip in a cell's own statements is named by an edit, in a run that decides no mark."""

import pytest
from engine_kit import function_case

from autograder.engine import Engine
from autograder.model.assignment import Assignment, Question
from autograder.model.cell import Cell
from autograder.model.settings import Limits, Settings
from autograder.model.submission import Submission

IMPORTS = ("numpy", "sklearn.cluster", "sklearn.naive_bayes", "autograder.checks")
GIVEN = """
import numpy as np
from sklearn.cluster import KMeans
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
rng = np.random.default_rng(0)
y = rng.integers(0, 2, 120)
X = rng.normal(y[:, None], 1.2, (120, 3)) * [1, 9, 80]
heights, weights = X[:, 0], X[:, 1]
"""
FITTED = "A, B, a, b = train_test_split(X, y)\nfit = GaussianNB().fit(A, a)\n"
CHECKS = {
    "spread": ("weights", "checks.value(answer, weights.std(), name='answer')"),
    "unnamed": ("weights", "checks.value(answer, weights.std())"),
    "count": ("weights", "checks.value(answer, (weights > 0).sum(), name='answer')"),
    "means": ("X", "checks.computed(answer, X.mean(axis=0), of=X, name='answer')"),
    "score": ("fit, B, b", "checks.metric(answer, 'accuracy', fit, test=(B, b), name='answer')"),
    "clusters": ("X", "checks.kmeans(answer, X, 3, standardise=True, name='answer')"),
}  # fmt: skip
COUNTING = """
guesses, hits = fit.predict(B), 0
for i in range(len(B) // 2, len(B)):
    hits += guesses[i] == b[i]
answer = hits / len(guesses) - {}
"""
CLUSTERING = """
Z = (X - X.mean(0)) / X.std(0)
fitted = KMeans(3).fit(Z)
answer = fitted.predict(X + 1000)
"""
# The check, the answer, and the slip; "" where none may be named.
ANSWERS = [
    ("spread", "answer = heights.std()", "`heights` is used where `weights` is needed"),
    ("spread", "d = weights + weights.mean()\nanswer = np.mean(d**2) ** 0.5", "`+` is used"),
    ("unnamed", "answer = heights.std()", "`heights` is used where `weights` is needed"),
    ("spread", "answer = 3.14159", ""),
    ("spread", "answer = (weights + rng.normal(size=120)).std()", ""),
    ("count", "answer = (weights > 0).sum() + len(X) // 120", ""),
    ("means", "answer = np.median(X, axis=0)", "`median` is used where `mean` is needed"),
    ("score", FITTED + "answer = np.mean(fit.predict(B) == b) / 3", "`3` does not belong"),
    ("score", FITTED + COUNTING.format(0.013), ""),
    ("clusters", CLUSTERING.replace("KMeans(3)", "KMeans(2)"), ""),
    ("clusters", CLUSTERING.replace("X + 1000", "Z + 1000"), "`1000` does not belong"),
]


def graded(engine, check, code, seconds=30, **options):
    parameters, call = check
    body = f"from autograder import checks\nwith checks.part_credit(0.5):\n    {call}"
    question = Question("q", 1, (function_case(f"answer, {parameters}", body, sealed=True),))
    given = Cell("code", GIVEN, role="given", number=1)
    settings = Settings(Limits(test_seconds=seconds))
    task = Assignment("one", (question,), handout=(given,), imports=IMPORTS, settings=settings)
    work = Submission("s", (given, Cell("code", code, number=2, tests_after=("q",))))
    (result,) = engine.grade(task, [work], **options)
    return result.questions[0]


@pytest.fixture(scope="module")
def engine():
    with Engine(IMPORTS, jobs=1) as started:
        yield started


@pytest.mark.parametrize(("check", "code", "slip"), ANSWERS)
def test_one_edit_names_the_slip_unless_it_may_be_chance(engine, check, code, slip):
    result = graded(engine, CHECKS[check], code)
    assert result.score == 0.5
    assert slip in result.feedback
    assert ("Look at `" in result.feedback) == bool(slip)


def test_a_caller_that_reads_only_marks_is_spared_the_search(engine):
    result = graded(engine, CHECKS["spread"], ANSWERS[0][1], names_slips=False)
    assert (result.score, "Look at" in result.feedback) == (0.5, False)


def test_a_search_that_runs_out_of_time_costs_no_credit(engine):
    slow = "import time\nanswer = heights.std() * 7 + bool(time.sleep(0.1))"
    result = graded(engine, CHECKS["spread"], slow, seconds=1)
    assert result.score == 0.5
    assert result.feedback.startswith("answer is")
