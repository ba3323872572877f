"""A leak is found and named in any library or none, and an honest student is never accused."""

from dataclasses import replace

import pytest
from course_kit import built, graded, hidden, scores, work

from autograder.engine import Engine
from autograder.model.cell import Cell

IMPORTS = (
    "numpy", "pandas", "autograder.checks", "sklearn.datasets", "sklearn.model_selection",
    "sklearn.linear_model", "sklearn.neighbors", "sklearn.preprocessing", "sklearn.impute",
    "sklearn.pipeline", "sklearn.decomposition", "sklearn.feature_selection", "sklearn.tree",
)  # fmt: skip
GIVEN = """
import numpy as np, pandas as pd
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier
rng = np.random.default_rng(0)
table = pd.DataFrame(rng.normal(5, 2, (160, 4)).round(2), columns=list("abcd"))
table["kind"] = rng.choice(["north", "south", "east"], 160)
table["gaps"] = table.a.where(rng.random(160) < 0.8) + rng.integers(0, 9, 160)
table["label"] = (table.a + table.b + rng.normal(0, 2, 160) > 10).astype(int)
table.to_csv("table.csv", index=False)
X, y = table[list("abcd")], table.label
"""
PARTS = "X_train, X_test, y_train, y_test"


def split(X="X", y="y", more="random_state=1"):
    return f"{PARTS} = train_test_split({X}, {y}, {more})\n"


FIT = "model = LogisticRegression().fit(X_train, y_train)\n"
BY_HAND = """
centres = np.array([((X_train - mu) / sd)[y_train == c].mean(axis=0) for c in (0, 1)])
def model(rows):
    return (((np.asarray((rows - mu) / sd)[:, None] - centres) ** 2).sum(axis=2) @ [1, -1])
"""
TRIES = "tries = [KNeighborsClassifier(k).fit(X_train, y_train) for k in range(1, 30, 2)]\n"
BATCHES = "model = SGDClassifier()\nfor rows, labels in [{}] * 3:\n  model.partial_fit(rows, labels, [0, 1])\n"
SCALED = "s = StandardScaler().fit(X_train)\nA, B = s.transform(X_train), s.transform(X_test)\n"
HONEST = {
    "in batches": split() + BATCHES.format("(X_train, y_train)") + "model.score(X_test, y_test)",
    "plain": split() + FIT,
    "unseeded": split(more="stratify=y") + "model = SGDClassifier().fit(X_train, y_train)",
    "arrays": split("X.to_numpy()", "y.to_numpy()") + FIT + "model.score(X_test, y_test)",
    "lists": split("X.values.tolist()", "list(y)") + FIT,
    "by hand": split() + "mu, sd = X_train.mean(), X_train.std()" + BY_HAND,
    "sliced": f"A = X.to_numpy()\n{PARTS} = A[:80], A[80:], y[:80], y[80:]\n" + FIT,
    "sorted and sliced": "t = table.sort_values('a')\nA, b = t[['a', 'b']].values, t.label.values\n"
    + f"{PARTS} = A[:80], A[80:], b[:80], b[80:]\n" + FIT,
    "shuffled": "t = table.sample(frac=1).reset_index(drop=True)\n" + split("t[['a', 'b']].values", "t.label") + FIT,
    "scaled after": split() + "s = StandardScaler().fit(X_train)\n"
    "X_train, X_test = s.transform(X_train), s.transform(X_test)\n" + FIT,
    "dummies first": split("pd.get_dummies(table[['a', 'kind']])") + FIT,
    "codes first": "table['kind'] = pd.factorize(table.kind)[0]\n" + split("table[['a', 'kind']]") + FIT,
    "filtered": "t = table[table.a < 8].dropna()\n" + split("t[['a', 'gaps']]", "t.label") + FIT,
    "stratified by a feature": split(more="stratify=table.kind") + FIT,
    "labels from a column": split("table[['a', 'b']]", "table.c > 5") + FIT,
    "looked at all rows": "PCA(2).fit_transform(StandardScaler().fit_transform(X))\n" + split() + FIT,
    "searched": split() + "model = GridSearchCV(KNeighborsClassifier(), {'n_neighbors': [1, 9]}, cv=2)\n"
    "model.fit(X_train, y_train)",
    "draws on the test rows": split() + "np.random.rand(int(X_test.a.sum()))\n"
    "model = SGDClassifier().fit(X_train, y_train)",
    "seeded by the clock": split() + "import time\n"
    "model = SGDClassifier(random_state=time.time_ns() % 2**31).fit(X_train, y_train)",
    "checks its own score": split() + "model = SGDClassifier().fit(X_train, y_train)\n"
    "assert X_test.a.mean() < 6\n" + FIT,
    "a loader that scales": "from sklearn.datasets import load_diabetes\nA, b = load_diabetes(return_X_y=True)\n"
    + split("A", "b > 140") + FIT,
    "in a function": f"def main():\n  t = pd.read_csv('table.csv')\n  {split('t[list(X)]', 't.label')}"
    f"  return {PARTS}\n{PARTS} = main()\n" + FIT,
}  # fmt: skip
LEAKS = {
    "a batch of test rows": (split() + BATCHES.format("(X_train, y_train), (X_test, y_test)"), "trained on the test rows"),
    "batches of all rows": (split() + BATCHES.format("(X[:50], y[:50]), (X[50:], y[50:])"), "trained on the test rows"),
    "a batch after the fit": (
        split() + "model = SGDClassifier().fit(X_train, y_train)\nmodel.partial_fit(X_test, y_test)",
        "trained on the test rows",
    ),
    "a scaled batch": (
        split() + SCALED + BATCHES.format("(A, y_train), (B, y_test)") + "model = make_pipeline(s, model)",
        "trained on the test rows",
    ),
    "batches of a half that is scaled by all rows": (
        split(more="test_size=0.5") + SCALED.replace("fit(X_train)", "fit(X)") + BATCHES.format("(A, y_train)")
        + "model = make_pipeline(s, model)",
        "scaling saw the test rows",
    ),
    "batches that are scaled by all rows": (
        split() + SCALED.replace("fit(X_train)", "fit(X)") + BATCHES.format("(A, y_train)") + "model = make_pipeline(s, model)",
        "scaling saw the test rows",
    ),
    "scaled first, and in batches": (
        split("StandardScaler().partial_fit(X).transform(X)") + BATCHES.format("(X_train, y_train)"),
        "scaling before the split",
    ),
    "all rows": (split() + "model = SGDClassifier().fit(X, y)", "the model saw the test rows"),
    "test rows": (split() + "model = SGDClassifier().fit(X_test, y_test)", "fitted on the test rows"),
    "another split": (
        split() + "a, _, b, _ = train_test_split(X, y)\nmodel = SGDClassifier().fit(a, b)",
        "fitted on another split",
    ),
    "scaled first": ("Z = StandardScaler().fit_transform(X)\n" + split("Z") + FIT, "scaling before the split"),
    "scaled in the call": (
        split("MinMaxScaler().fit_transform(X)") + "model = DecisionTreeClassifier().fit(X_train, y_train)",
        "scaling before the split",
    ),
    "scaled over itself": ("X = (X - X.mean()) / X.std()\n" + split() + FIT, "scaling before the split"),
    "filled first": (
        "table['gaps'] = table.gaps.fillna(table.gaps.median())\n" + split("table[['a', 'gaps']]") + FIT,
        "imputing before the split",
    ),
    "imputed from a file": (
        "t = pd.read_csv('table.csv')\nimputer = SimpleImputer().fit(t[['a', 'gaps']])\n"
        "Z = imputer.transform(t[['a', 'gaps']])\n" + split("Z", "t.label") + FIT,
        "imputing before the split",
    ),
    "projected first": ("Z = PCA(2).fit_transform(X)\n" + split("Z") + FIT, "reducing the features before the split"),
    "scaler on all rows": (
        split() + "s = StandardScaler().fit(X)\n"
        "model = make_pipeline(s, LogisticRegression().fit(s.transform(X_train), y_train))",
        "scaling saw the test rows",
    ),
    "by hand": (split() + "mu, sd = X.mean(), X.std()" + BY_HAND, "scaling saw the test rows"),
    "no model": (split() + "model = 'hello'", "the model can't predict"),
    "not fitted": (split() + "model = LogisticRegression()", "the model can't predict"),
    "tuned": (split() + TRIES + "model = max(tries, key=lambda m: m.score(X_test, y_test))", "tuned on the test rows"),
    "looks up the labels": (split() + "def model(rows): return y.loc[rows.index].to_numpy()", "a statistic saw the test rows"),
}  # fmt: skip
NO_LEAK = """
    from autograder import checks
    assert len(X_test) and y_test is not None
    checks.no_leak(model, test=(X_test, y_test), train=(X_train, y_train))
"""


@pytest.fixture(scope="module")
def engine():
    with Engine(IMPORTS, jobs=1) as warm:
        yield warm


@pytest.fixture(scope="module")
def any_model(engine, tmp_path_factory):
    test = hidden(f"model, {PARTS}", NO_LEAK)
    return built(engine, tmp_path_factory.mktemp("hw"), GIVEN, q=(HONEST["plain"], test)).assignment


@pytest.fixture(scope="module")
def verdicts(engine, any_model):
    answers = {f"honest {name}": code for name, code in HONEST.items()}
    answers |= {name: code for name, (code, _) in LEAKS.items()}
    results = engine.grade(
        any_model, [work(any_model, name, q=code) for name, code in answers.items()]
    )
    return {result.student: result.questions[0] for result in results}


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_notebook_is_not_accused(verdicts, name):
    assert (verdicts[f"honest {name}"].feedback, verdicts[f"honest {name}"].score) == ("", 1)


@pytest.mark.parametrize("name", LEAKS)
def test_a_leak_is_found_and_named(verdicts, name):
    assert (verdicts[name].score, verdicts[name].cases[0].mistake) == (0, LEAKS[name][1])


def test_the_instructors_own_scaling_is_not_charged_to_a_cell_above_it(engine, tmp_path):
    given, test = f"{GIVEN}X = (X - X.mean()) / X.std()", hidden(f"model, {PARTS}", NO_LEAK)
    assignment = built(engine, tmp_path, given, q=(HONEST["plain"], test)).assignment
    submission = work(assignment)
    submission = replace(submission, cells=(Cell("code", "import os"), *submission.cells))
    assert next(engine.grade(assignment, [submission])).questions[0].score == 1


def test_the_feedback_gives_the_line(verdicts):
    assert "line 2)" in verdicts["imputed from a file"].feedback


IRIS = """
import numpy as np
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
X, y = (part[:100] for part in load_iris(return_X_y=True))
"""
ROWS = "test=(X_test, y_test), train=(X_train, y_train)"


@pytest.fixture(scope="module")
def irises(engine, tmp_path_factory):
    def test(names, call):
        return hidden(f"{names}, {PARTS}", f"from autograder import checks\nchecks.{call}")

    kinds = "from sklearn.linear_model import LogisticRegression as L, SGDClassifier as S"
    return built(
        engine,
        tmp_path_factory.mktemp("hw"),
        IRIS,
        split=(split(), hidden("X_test", "assert len(X_test) == 25")),
        fit=(FIT, test("model", f"Wrong; {kinds}; checks.model(model, (L, S), {ROWS})")),
        score=(
            "acc = model.score(X_test, y_test)",
            test("acc, model", f"metric(acc, 'accuracy', model, {ROWS})"),
        ),
        second=(FIT.replace("model", "other"), test("other", f"model(other, {ROWS})")),
    ).assignment


@pytest.mark.parametrize(
    ("answer", "mistake"),
    [
        (
            "acc = round(np.mean([model.predict([x])[0] == t for x, t in zip(X_test, y_test)]), 2)",
            "",
        ),
        ("acc = 1.0", "not computed from the test rows"),
        ("acc = model.score(X_train, y_train)", "not computed from the test rows"),
        ("acc = model.score(X, y)", "this is the accuracy on all the rows"),
    ],
)
def test_a_right_number_must_come_from_the_test_rows(engine, irises, answer, mistake):
    assert graded(engine, irises, score=answer)["score"].cases[0].mistake == mistake


SUBCLASS = "class Mine(LogisticRegression):\n  def predict(self, X): return {}\n"


@pytest.mark.parametrize(
    ("answer", "mistake"),
    [
        ("model = SGDClassifier().fit(X_train, y_train, sample_weight=1 + y_train)", ""),
        (
            SUBCLASS.format("super().predict(X)")
            + "model = Mine().fit(X_train[::-1], y_train[::-1])",
            "",
        ),
        (
            SUBCLASS.format("y_test[: len(X)]") + "model = Mine().fit(X_train, y_train)",
            "replaced the model's predictions",
        ),
        (
            "model = SGDClassifier().fit(X_train[:50], y_train[:50])",
            "not fitted on the training rows",
        ),
        ("model = SGDClassifier().fit(X_train, 1 - y_train)", "fitted with other labels"),
        ("model = SGDClassifier().fit(X, y)", "the model saw the test rows"),
    ],
)
def test_a_model_is_held_to_its_training_rows(engine, irises, answer, mistake):
    assert graded(engine, irises, fit=answer)["fit"].cases[0].mistake == mistake


def test_one_leak_is_charged_once(engine, irises):
    leak = "X = StandardScaler().fit_transform(X)\n" + split()
    assert scores(engine, irises, split=leak) == [1, 0, 1, 1]
