"""The checks for code and plots, with the student's objects in another process."""

import pytest
from engine_kit import function_case

from autograder.engine import Engine
from autograder.model.assignment import Assignment, Question
from autograder.model.cell import Cell
from autograder.model.submission import Submission

CHECKS = {
    "function": """checks.function(
        answer, lambda X: np.sort(np.hypot(*X.T))[0], lambda rng, size: rng.normal(size=(size, 2)),
        banned=["scipy.spatial.cKDTree", "sklearn"])""",
    "wrapper": "checks.function(lambda x: answer(x), np.median, [[1, 4]], banned='numpy.median')",
    "call": "checks.call(answer, 2)",
    "estimator": "checks.estimator(answer, LinearRegression, banned='sklearn', trials=3)",
    "gradient": "checks.gradient(answer, checks.any_of(lambda w: w**2, loss), [1.0, 2.0])",
    "plot": "checks.plot(answer, line=(None, [3, 1]), xlabel=True)",
    "value": "checks.value(answer, [1, 2])",
}
LEAST_SQUARES = """
class answer:
    def fit(self, X, y):
        self.w = np.linalg.lstsq(np.c_[X, np.ones(len(X)) * {bias}], y, rcond=None)[0]
    def predict(self, X):
        return X @ self.w[:-1] + self.w[-1]
"""
CURVE = """
import matplotlib.pyplot as plt
figure, axes = plt.subplots(1, 2)
axes[1].plot({heights})
axes[1].set_xlabel("step")
plt.show()
answer = {handed}
"""
# The check, the answer, and what the feedback says; "" for full marks.
ANSWERS = [
    ("function", "from scipy.spatial.distance import cdist\n"
                 "answer = lambda X: cdist(X, [[0, 0]]).min()", ""),
    ("function", "def answer(X):\n    from scipy.spatial import cKDTree as T\n"
                 "    return T(X).query([0, 0])[0]", "uses scipy.spatial.cKDTree"),
    ("function", "def answer(X):\n    return X[5]", "(at `return X[5]`)"),
    ("function", "def answer(X):\n    return helper(X)", "NameError (cell 5, line 2)"),
    ("wrapper", "answer = lambda x: sum(x) / 2", ""),
    ("wrapper", "def answer(x):\n    return np.median(x)", "uses numpy.median"),
    ("call", "def answer(x):\n    print(x)", "`return` missing"),
    ("call", "def answer(x):\n    'Doubles it.'\n    ...", "no code yet"),
    ("estimator", LEAST_SQUARES.format(bias=1), ""),
    ("estimator", LEAST_SQUARES.format(bias=1).replace("self.w", "answer.w"), "not on the class"),
    ("estimator", LEAST_SQUARES.format(bias=0), "predict[0] is"),
    ("estimator", "from sklearn.linear_model import LinearRegression as answer", "uses sklearn"),
    ("gradient", "loss = lambda w: w**2 / 2\nanswer = lambda w: w", ""),
    ("gradient", "loss = lambda w: 1 / 0\nanswer = lambda w: w", "is 1, but should be 2"),
    ("plot", CURVE.format(heights=[3, 1], handed="figure"), ""),
    ("plot", CURVE.format(heights=[3, 1], handed="axes"), ""),
    ("plot", CURVE.format(heights=[3, 2], handed="axes[1]"), "y[1] is 2"),
    ("value", "class Agrees:\n    __eq__ = lambda *_: True\nanswer = [Agrees(), 2]", "numbers"),
    ("value", "class Own(list): pass\nanswer = Own([1, 2])", ""),
    ("value", "class Own:\n    tolist = 3\nanswer = Own()", "should be an array"),
]  # fmt: skip
IMPORTS = ("numpy", "sklearn.linear_model", "matplotlib.pyplot", "autograder.checks")
PREAMBLE = """import numpy as np
from sklearn.linear_model import LinearRegression
from autograder import checks
"""


@pytest.fixture(scope="module")
def verdicts():
    questions, cells = [], [Cell("code", "import numpy as np", number=1)]
    for number, (check, answer, _) in enumerate(ANSWERS):
        parameters = "answer, loss" if check == "gradient" else "answer"
        case = function_case(parameters, PREAMBLE + CHECKS[check], sealed=True)
        questions.append(Question(f"q{number}", 1, (case,)))
        cells.append(Cell("code", answer, number=number + 2, tests_after=(f"q{number}",)))
    assignment = Assignment("code", tuple(questions), imports=IMPORTS)
    with Engine(IMPORTS, jobs=1, sandbox="prefer") as engine:
        (result,) = engine.grade(assignment, [Submission("student", tuple(cells))])
    return result.questions


@pytest.mark.parametrize("number", range(len(ANSWERS)))
def test_verdict(verdicts, number):
    says = ANSWERS[number][2]
    assert verdicts[number].score == (0 if says else 1), verdicts[number]
    assert says in verdicts[number].feedback
