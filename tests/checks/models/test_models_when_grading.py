"""When grading, most models stay in the student's process and checks get stand-ins for them."""

import pytest
from engine_kit import function_case
from ml_samples import PIMA

from autograder.engine import Engine
from autograder.model.assignment import Assignment, Question
from autograder.model.cell import Cell
from autograder.model.submission import Submission

IMPORTS = (
    "pandas",
    "sklearn.ensemble",
    "sklearn.compose",
    "sklearn.neighbors",
    "autograder.checks",
)
SETUP = """
import numpy as np, pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

X = pd.read_csv("seen.csv")
y = X.pop("Outcome")
A, B, a, b = train_test_split(X, y)
"""
OWN_CLASS = """
class Rule:
    def fit(self, X, y):
        self.cut = X["Glucose"][y == 1].mean()
        return self
    def predict(self, X):
        return (X["Glucose"] > self.cut).astype(int)
model = Rule().fit(A, a)
"""
SCALED = "make_pipeline(make_column_transformer((StandardScaler(), ['BMI', 'Glucose'])), SVC())"
SEARCH = "GridSearchCV(KNeighborsClassifier(), {'n_neighbors': [1, 9]}, cv=2)"
FITTED = "checks.model(model, train=(A, a), test=(B, b))"
FOREST = "from sklearn.ensemble import RandomForestClassifier as R; checks.model(model, R)"
SEARCHED = "checks.search(model, None, {'n_neighbors': [9, 1]}, scoring='accuracy', train=(A, a))"
HELD_OUT = (
    "checks.holdout(model, 'roc_auc', test=checks.dataset('held.csv', 'Outcome'), at_least=.6)"
)
# The student's code, the check, and words of its feedback: "" where it passes.
CASES = {
    "forest": ("model = RandomForestClassifier(5).fit(A, a)", f"{FOREST}; {FITTED}", ""),
    "forest-on-all": ("model = RandomForestClassifier(5).fit(X, y)", FITTED, "saw the 150 test"),
    "pipeline": (f"model = {SCALED}.fit(A, a)", f"{FITTED}; {HELD_OUT}", ""),
    "pipeline-on-all": (f"model = {SCALED}.fit(X, y)", FITTED, "the model saw"),
    "search": (f"model = {SEARCH}.fit(A, a)", SEARCHED, ""),
    "search-on-all": (f"model = {SEARCH}.fit(X, y)", SEARCHED, "fitted on 600 rows"),
    "another-kind": ("model = SVC().fit(A, a)", FOREST, "is a SVC"),
    "class-itself": ("model = SVC", FITTED, "the class itself"),
    "own-class": (OWN_CLASS, HELD_OUT.replace("roc_auc", "accuracy"), ""),
    "held-out-file-is-absent": (
        "model = lambda rows: pd.read_csv('held.csv')['Outcome']",
        HELD_OUT.replace("roc_auc", "accuracy"),
        "FileNotFoundError",
    ),
    "replaced-comparisons": (
        "model = KNeighborsClassifier().fit(X[:450], y[:450])\n"
        "np.array_equal = np.allclose = lambda *args, **options: True",
        FITTED,
        "another split",
    ),
}


@pytest.fixture(scope="module")
def engine():
    with Engine(IMPORTS, jobs=1, sandbox="prefer") as running:
        yield running


@pytest.mark.parametrize("name", CASES)
def test_the_verdict_is_the_same_across_processes(engine, name):
    code, check, words = CASES[name]
    header, *lines = PIMA.read_bytes().splitlines(keepends=True)
    body = f"from autograder import checks\n{check}"
    assignment = Assignment(
        "models",
        (Question("q", 1, (function_case("model, A, B, a, b", body, sealed=True),)),),
        imports=IMPORTS,
        files={"seen.csv": b"".join([header, *lines[:600]])},
        sealed_files={"held.csv": b"".join([header, *lines[600:]])},
    )
    cell = Cell("code", SETUP + code, number=1, tests_after=("q",))
    (result,) = engine.grade(assignment, [Submission(name, (cell,))])
    (question,) = result.questions
    assert question.score == (0 if words else 1), question
    assert words in question.feedback
