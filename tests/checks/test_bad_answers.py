"""Whatever a student leaves in a variable, a check blames the answer and does not break."""

import numpy as np
import pandas as pd
import pytest
from ml_samples import PIMA
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from autograder import checks

pytestmark = pytest.mark.filterwarnings("ignore")
DATA = tuple(whole[:80] for whole in checks.dataset(PIMA, "Outcome", ["Glucose", "BMI"]))
A, B, a, b = train_test_split(*DATA, random_state=0)
GRID = {"n_neighbors": [1, 3]}
SEARCH = GridSearchCV(KNeighborsClassifier(), GRID, cv=2).fit(A, a)
MODELS = [
    *(kind().fit(A, a) for kind in (GaussianNB, LinearRegression, DecisionTreeClassifier)),
    make_pipeline(StandardScaler(), KNeighborsClassifier()).fit(A, a),
    SEARCH,
]
BAYES = MODELS[0]


def shaped_like(part):
    array = np.asarray(part)
    return [
        array.astype(str),
        array * np.nan,
        array + 0.5,
        array.astype(complex),
        array.astype("datetime64[D]", casting="unsafe") if array.dtype.kind == "i" else array.T,
        np.full(array.shape, None),
        np.full(array.shape, {}),
        np.stack([array, array], axis=-1),
        np.where(array > array.mean(), "x", array.astype(object)),
        pd.DataFrame(array).convert_dtypes().shift(),
        sparse.coo_matrix(array.reshape(len(array), -1)),
    ]


JUNK = [
    *(None, ..., 0, -1.5, 10**30, 1j, np.nan, "text", b"x", object(), range(3), {1}, {"a": 1}),
    *([], [[]], [1, "a"], [[1], [2, 3]], [None], (A, a), np.array(2), np.zeros((2, 2, 2))),
    *(pd.DataFrame(), A.index, A.groupby("BMI"), A.set_axis([0, 0], axis=1), A["BMI"]),
    *(A, B, a, b, A.set_axis([7] * len(A)), pd.Series({"one": "high"})),
    *(junk for part in (A, B, a, b) for junk in shaped_like(part)),
    *(np, GaussianNB, GaussianNB(), Pipeline([]), GridSearchCV(GaussianNB(), {}), BAYES.predict),
    *(StandardScaler().fit(A), KMeans(2, random_state=0).fit(A), *MODELS),
    LogisticRegression().fit(A, a.map({0: "no", 1: "yes"})),
    KNeighborsClassifier().fit(A, np.c_[a, a]),
    DecisionTreeClassifier().fit(A, np.c_[a, a]),
    GridSearchCV(GaussianNB(), {}, scoring=["f1", "recall"], refit=False, cv=2).fit(A, a),
]


def on_split(check):
    return lambda *args: check(*args[:-4], train=args[-4::2], test=args[-3::2])


def scored(kind):
    return on_split(lambda score, model, **sets: checks.metric(score, kind, model, **sets))


def searched(search, **sets):
    checks.search(search, KNeighborsClassifier, GRID, folds=2, scoring="accuracy", **sets)


def by_function(score, A, B, a, b):
    checks.metric(score, "accuracy", checks.predictor(lambda X, y, x: y[0], A, a), test=(B, b))


def scaled(train, test, /, **sets):
    checks.preprocessing(train, test, StandardScaler(), **sets)


def tabled(table, model, **sets):
    checks.scores(table, "accuracy", {"one": model}, **sets)


def columned(pipeline, **sets):
    checks.columns(pipeline, {("Glucose", "BMI"): [StandardScaler()]}, **sets)


def validated(score, model, **sets):
    checks.cross_validation(score, "accuracy", model, folds=2, **sets)


SPLIT = A, B, a, b
CALLS = {
    "split": (lambda *parts: checks.split(*parts, of=DATA, test=0.25, stratified=True), *SPLIT),
    **{f"model {i}": (on_split(checks.model), model, *SPLIT) for i, model in enumerate(MODELS)},
    "kind": (lambda model: checks.model(model, [StandardScaler, GaussianNB], priors=None), BAYES),
    "search": (on_split(searched), SEARCH, *SPLIT),
    "best": (lambda k, search: checks.best(k, search, "n_neighbors"), 3, SEARCH),
    "accuracy": (scored("accuracy"), BAYES.score(B, b), BAYES, *SPLIT),
    "mse": (scored("mse"), 0.1, MODELS[1], *SPLIT),
    "roc_auc": (scored("roc_auc"), 0.1, BAYES, *SPLIT),
    "predictor": (by_function, np.mean(b == a.iloc[0]), *SPLIT),
    "predictions": (checks.predictions, BAYES.predict(B), BAYES, B),
    "pairs": (lambda *args: checks.predictions(*args[:3], labels=args[3]), B, BAYES, B, b),
    "probability": (lambda *args: checks.predictions(*args, probability_of=1), b, BAYES, B),
    "confusion": (on_split(checks.confusion), np.eye(2), BAYES, *SPLIT),
    "preprocessing": (on_split(scaled), A, B, *SPLIT),
    "scores": (on_split(tabled), {"one": BAYES.score(B, b)}, BAYES, *SPLIT),
    "choice": (lambda answer: checks.choice(answer, "ab", among="abc"), "ab"),
    "clusters": (lambda labels: checks.clusters(labels, a, noise=0), a),
    "kmeans": (lambda labels: checks.kmeans(labels, A, 2), a),
    "silhouette": (lambda score, labels: checks.silhouette(score, labels, A), 0.1, a),
    "components": (lambda found: checks.components(found, A, 2), A),
    "columns": (on_split(columned), MODELS[3], *SPLIT),
    "threshold": (
        lambda *args: checks.threshold(*args[:2], on=args[2:], maximise="f1"),
        0.5,
        BAYES,
        B,
        b,
    ),
    "at a threshold": (
        lambda *args: checks.predictions(*args[:3], threshold=args[3]),
        b,
        BAYES,
        B,
        0.3,
    ),
    "folds": (on_split(validated), cross_val_score(BAYES, A, a, cv=2).mean(), BAYES, *SPLIT),
    "knn": (lambda result: checks.knn(lambda X, y, x, k: result, banned=()), 0),
}


@pytest.mark.parametrize("name", CALLS)
def test_any_value_gets_a_verdict(name):
    check, *arguments = CALLS[name]
    broken = []
    for place in range(len(arguments)):
        for junk in JUNK:
            try:
                check(*arguments[:place], junk, *arguments[place + 1 :])
            except checks.Wrong:
                pass
            except Exception as error:
                broken.append((place, repr(junk)[:40], repr(error)[:80]))
    assert broken == []
