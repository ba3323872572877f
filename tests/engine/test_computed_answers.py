"""A right value must be computed from the right rows, whichever check judges it."""

import numpy as np
import pytest
from course_kit import built, graded, hidden, work

from autograder.engine import Engine

IMPORTS = (
    "numpy", "pandas", "autograder.checks", "sklearn.model_selection", "sklearn.linear_model",
    "sklearn.neighbors", "sklearn.preprocessing", "sklearn.cluster", "sklearn.metrics",
)  # fmt: skip
GIVEN = """
import numpy as np, pandas as pd
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, silhouette_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler
rng = np.random.default_rng(0)
y = rng.permutation(np.repeat([0, 1], [160, 40]))
X = (rng.normal(5, 1, (200, 3)) + y[:, None] * 2).round(2)
X[:2] = [[-1] * 3, [12] * 3]
X_train, X_test, y_train, y_test = X[:150].copy(), X[150:].copy(), y[:150].copy(), y[150:].copy()
"""
PARTS = "X_train, X_test, y_train, y_test"
ROWS = "train=(X_train, y_train), test=(X_test, y_test)"
SEARCH = """
s = GridSearchCV(KNeighborsClassifier(), dict(n_neighbors=[1, 5, 25]), cv=2).fit(X_train, y_train)
"""
LABELS = "labels = KMeans(2, random_state=0).fit_predict(X)\n"
SHUFFLED = "scoring='roc_auc', cv=KFold(5, shuffle=True)"
# By question: its solution, the names that its test takes, and the check.
QUESTIONS = {
    "fit": ("model = LogisticRegression().fit(X_train, y_train)", "model", f"model(model, {ROWS})"),
    "table": (
        "t = {'m': model.score(X_test, y_test)}",
        "t, model",
        f"scores(t, 'accuracy', {{'m': model}}, {ROWS})",
    ),
    "counts": (
        "c = confusion_matrix(y_test, model.predict(X_test))",
        "c, model",
        f"confusion(c, model, {ROWS})",
    ),
    "guesses": ("g = model.predict(X_test)", "g, model", "predictions(g, model, X_test)"),
    "one": (
        "p = model.predict_proba([[7, 7, 7]])[0, 1]",
        "p, model",
        "predictions(p, model, [[7, 7, 7]], probability_of=1, train=(X_train, y_train))",
    ),
    "folds": (
        "cv = cross_val_score(model, X_train, y_train, scoring='roc_auc').mean()",
        "cv, model",
        f"cross_validation(cv, 'roc_auc', model, {ROWS})",
    ),
    "scaled": (
        "m = MinMaxScaler().fit(X_train)\nA, B = m.transform(X_train), m.transform(X_test)",
        "A, B",
        f"preprocessing(A, B, MinMaxScaler(), {ROWS})",
    ),
    "winner": (
        SEARCH + "k = s.best_params_['n_neighbors']",
        "k, s",
        "best(k, s, 'n_neighbors', train=(X_train, y_train))",
    ),
    "clusters": (
        LABELS + "sil = silhouette_score(X, labels)",
        "sil, labels, X",
        "silhouette(sil, labels, X)",
    ),
    "plain": ("top = X_test[:, 0].mean()", "top", "computed(top, X_test[:, 0].mean(), of=X_test)"),
}
TYPED = "not computed from the data"
# Each student's answers, with the mistake that each is told; "" is for full marks.
STUDENTS = {
    "honest": {
        "table": ("t = pd.Series({'m': round(model.score(X_test, y_test), 2)})", ""),
        "counts": ("c = pd.crosstab(y_test, model.predict(X_test))", ""),
        "guesses": ("g = [model.predict([row])[0] for row in X_test]", ""),
        "one": ("p = round(model.predict_proba([[7, 7, 7]])[0, 1], 2)", ""),
        "folds": (f"cv = cross_val_score(model, X_train, y_train, {SHUFFLED}).mean().round(3)", ""),
        "scaled": (
            "A, B = ((p - X_train.min(0)) / np.ptp(X_train, axis=0) for p in (X_train, X_test))",
            "",
        ),
        "clusters": (LABELS + "sil = round(silhouette_score(X, labels), 2)", ""),
        "plain": ("assert X_test[:, 0].mean() < 6\ntop = sum(X_test[:, 0]) / 50", ""),
    },
    "types": {
        "table": ("t = {t}", "not computed from the test rows"),
        "counts": ("c = {c}", TYPED),
        "guesses": ("g = {g}", TYPED),
        "one": ("p = {p}", TYPED),
        "folds": ("cv = {cv}", TYPED),
        "winner": (SEARCH + "k = {k}", TYPED),
        "clusters": (LABELS + "sil = {sil}", TYPED),
        "plain": ("top = {top}", TYPED),
    },
    "makes three folds": {
        "folds": (
            f"cv = cross_val_score(model, X_train, y_train, {SHUFFLED.replace('5', '3')}).mean()",
            "wrong number of folds",
        ),
    },
    "tries three folds too": {
        "folds": (
            "cv = cross_val_score(model, X_train, y_train, cv=3, scoring='roc_auc').mean()\n"
            f"cv = cross_val_score(model, X_train, y_train, {SHUFFLED}).mean().round(2)",
            "",
        ),
    },
    "uses all rows": {
        "folds": (
            f"cv = cross_val_score(model, X, y, {SHUFFLED}).mean()",
            "the folds include the test rows",
        ),
        "scaled": (
            "m = MinMaxScaler().fit(X)\nA, B = m.transform(X_train), m.transform(X_test)",
            "preprocessing saw the test rows",
        ),
    },
}


@pytest.fixture(scope="module")
def engine():
    with Engine(IMPORTS, jobs=1) as warm:
        yield warm


@pytest.fixture(scope="module")
def homework(engine, tmp_path_factory):
    imports = "from autograder import checks\nfrom sklearn.preprocessing import MinMaxScaler"
    questions = {
        question: (solution, hidden(f"{names}, {PARTS}", f"{imports}\nchecks.{check}"))
        for question, (solution, names, check) in QUESTIONS.items()
    }
    return built(engine, tmp_path_factory.mktemp("hw"), GIVEN, **questions).assignment


@pytest.fixture(scope="module")
def results(engine, homework):
    names = {}
    exec("\n".join([GIVEN, *(solution for solution, _, _ in QUESTIONS.values())]), names)
    arrays = {
        name: np.asarray(names[name]) for name in ("t", "c", "g", "p", "cv", "k", "sil", "top")
    }
    typed = {name: array.tolist() for name, array in arrays.items()}
    submissions = [
        work(
            homework,
            student,
            **{q: c.format(**typed) if student == "types" else c for q, (c, _) in answers.items()},
        )
        for student, answers in STUDENTS.items()
    ]
    return {result.student: result.questions for result in engine.grade(homework, submissions)}


@pytest.mark.parametrize("student", STUDENTS)
def test_only_the_answers_that_do_not_follow_their_rows_fail(results, student):
    lost = {q.name: q.cases[0].mistake or q.feedback for q in results[student] if q.score != 1}
    assert lost == {q: mistake for q, (_, mistake) in STUDENTS[student].items() if mistake}


def test_a_model_fitted_again_on_the_test_rows_costs_once(engine, homework):
    refit = "t = {'m': model.fit(X_test, y_test).score(X_test, y_test)}"
    questions = graded(engine, homework, table=refit)
    assert questions["table"].cases[0].mistake == "fitted again on the test rows"
    assert questions["counts"].second_try == "charged_earlier"
    assert [name for name, question in questions.items() if question.score != 1] == ["table"]
