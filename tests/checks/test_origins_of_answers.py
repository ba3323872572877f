"""A wrong answer is named by what the notebook's own statements computed it from."""

import ast

import pytest
from small_lab import watching_fits

from autograder import checks
from autograder.checks.experiments import watcher
from autograder.checks.models.rebuilds import is_of_the_training_rows_alone

GIVEN = """
import numpy as np, pandas as pd
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, confusion_matrix, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit, TimeSeriesSplit
from sklearn.model_selection import cross_val_predict, cross_val_score, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier as KNN
from sklearn.preprocessing import scale
rng = np.random.default_rng(0)
y = rng.integers(0, 2, 211)
X = rng.normal(y[:, None], 1.5, (211, 4)) @ rng.normal(size=(4, 4)) * [1, 5, 20, 2]
"""
START = """
A, B, a, b = train_test_split(X, y, random_state=0)
model = GaussianNB().fit(A, a)
other = KNN(1).fit(A, a)
"""
ROWS = "train=(A, a), test=(B, b), name='answer'"
ACCURACY = f"checks.metric(answer, 'accuracy', model, {ROWS})"
OWN = f"checks.metric(answer, 'accuracy', model, must_use_model=True, {ROWS})"
TWIN = "def twin(rows):\n    return np.argmax(-(((rows[:, None] - mu) ** 2 / v + np.log(v)).sum(2) / 2) + np.log(p), 1)\n"
TWIN += "mu, v, p = (np.array([f(A[a == c]) for c in (0, 1)]) for f in (lambda r: r.mean(0), lambda r: r.var(0), len))\n"
COUNTS = f"checks.confusion(answer, model, {ROWS})"
TABLE = "checks.predictions(answer, model, B, labels=b, train=(A, a), name='answer')"
CHANCE = "checks.predictions(answer, model, [[1, 2, 3, 4]], probability_of=1, train=(A, a), name='answer')"
FOLDS = f"checks.cross_validation(answer, 'roc_auc', model, {ROWS})"
MODEL = f"checks.model(answer, {ROWS})"
CLUSTERS = "checks.kmeans(answer, X, 3, standardise=True, name='answer')"
PROJECTED = "checks.components(answer, X, 2, standardise=True, name='answer')"
SPLIT = "checks.split(*answer, of=(X, y))"
STRATA = "checks.split(*answer, of=(X, y), stratified=True)"
LUCKY = """
from sklearn.model_selection import train_test_split as draw
from autograder.checks.experiments import watcher
lucky = next(s for s in range(99) if abs(draw(y, random_state=s)[1].sum() - 53 * y.mean()) < 0.5)
watcher.current.splits.clear()
"""
SEARCH = "search = GridSearchCV(KNN(), {'n_neighbors': [1, 15, 31]}, cv=%s).fit(A, a)\n"
AXES = "Z = scale(X)\nV = np.linalg.eigh(np.cov(Z.T))[1]\n"


def over(more, model="model", rows="A, a"):
    return f"cross_val_score({model}, {rows}, scoring='roc_auc', cv={more})"


SHUFFLED = "KFold(5, shuffle=True, random_state=3)"
CASES = [
    ("answer = model.score(B, b)", ACCURACY, ""),
    (TWIN + "answer = np.mean(twin(B) == b)", ACCURACY, ""),
    (TWIN + "answer = np.mean(twin(B) == b)", OWN, "computed with `twin`"),
    ("answer = GaussianNB().fit(A, a).score(B, b)", OWN, ""),
    ("m = model\np = m.predict(B)\nm = other\nanswer = np.mean(p == b)", OWN, ""),
    ("both = {'a': model, 'b': other}\nanswer = both['a'].score(B, b)", OWN, ""),
    ("def hits(rows):\n    return model.predict(rows) == b\nanswer = hits(B).mean()", OWN, ""),
    ("answer = cross_val_score(model, A, a).mean()", ACCURACY, "from cross-validation"),
    ("answer = model.score(B, model.predict(B))", ACCURACY, "compared with predictions"),
    (LUCKY + "answer = draw(X, y, random_state=lucky)", STRATA, "only by luck"),
    (LUCKY + "answer = draw(X, y, random_state=lucky, stratify=y)", STRATA, ""),
    (LUCKY + "for s in [lucky]: answer = draw(X, y, random_state=s)", STRATA, ""),
    ("answer = 0.99", ACCURACY, "typed in"),
    ("s = 0.4\nanswer = round(s, 1)", ACCURACY, "typed in"),
    ("answer = model.score(B, b)\nanswer = answer * 100", ACCURACY, "percentage"),
    ("p = other.predict(B)\nanswer = accuracy_score(b, p)", ACCURACY, "It uses `other`"),
    ("p = other.predict(B)\np = model.predict(B)\nanswer = np.mean(p != b)", ACCURACY, "error rate"),
    ("answer = round(model.score(A, a), 2)", ACCURACY, "on the training set"),
    ("answer = KNN(1).fit(B, b).score(B, b)", ACCURACY, "fitted on the test rows"),
    ("m = KNN(1).fit(X, y)\nanswer = m.score(B, b)", ACCURACY, "fitted on all the rows"),
    ("p = model.predict(B)\nanswer = accuracy_score(p, p)", ACCURACY, "compared with predictions"),
    ("answer = model.score(B, a[:53])", ACCURACY, "It uses `a`"),
    ("answer = sum(model.predict(B) == b) / len(A)", ACCURACY, "number of training rows"),
    ("answer = round(model.score(B, b), 1) + 0", ACCURACY.replace("name", "digits=3, name"), "too few digits"),
    ("answer = confusion_matrix(b, other.predict(B))", COUNTS, "another model"),
    ("answer = confusion_matrix(y, model.predict(X))", COUNTS, "on all the rows"),
    ("answer = np.c_[model.predict(A), a]", TABLE, "on the training set"),
    ("answer = np.c_[model.predict_proba(B)[:, 1], b]", TABLE, "a probability"),
    ("answer = np.c_[model.predict(B), a[:53]]", TABLE, "labels are those of other rows"),
    ("answer = other.predict_proba([[1, 2, 3, 4]])[0, 1]", CHANCE, "Likely mistake"),
    ("answer = KNN(1).fit(A, a).predict_proba([[1, 2, 3, 4]])[0, 1]", CHANCE, "a new model"),
    ("x = np.array([[9, 2, 3, 4]])\nanswer = model.predict_proba(x)[0, 1]", CHANCE, "It uses `x`"),
    (f"answer = {over(SHUFFLED)}.mean()", FOLDS, ""),
    (f"answer = round({over(SHUFFLED)}.mean(), 3)", FOLDS, ""),
    (f"answer = -{over(SHUFFLED)}.mean()", FOLDS, "sign is reversed"),
    (f"{SEARCH % 3}answer = search.best_score_ ** 0.5", ACCURACY.replace("model", "search"), "best score"),
    (f"s = []\nfor _, h in {SHUFFLED}.split(A): s += [roc_auc_score(a[h], model.predict_proba(A[h])[:, 1])]\nanswer = np.mean(s)", FOLDS, "not fitted again"),
    ("from sklearn.model_selection import StratifiedKFold\ni, j = next(StratifiedKFold(4).split(X, y))\nanswer = X[i], X[j], y[i], y[j]", SPLIT, "not random"),
    (f"answer = {over(SHUFFLED)}.max()", FOLDS, "best fold"),
    (f"answer = np.median({over(SHUFFLED)})", FOLDS, "median"),
    (f"answer = {over(SHUFFLED, rows='X, y')}.mean()", FOLDS, "include the test rows"),
    (f"answer = {over(SHUFFLED, rows='B, b')}.mean()", FOLDS, "folds of the test rows"),
    (f"answer = {over(5, 'LogisticRegression()')}.mean()", FOLDS, "another model"),
    (f"answer = {over('ShuffleSplit(5, test_size=0.2, random_state=0)')}.mean()", FOLDS, "overlap"),
    ("answer = roc_auc_score(a, cross_val_predict(model, A, a, method='predict_proba')[:, 1])", FOLDS, "all the folds' predictions"),
    ("answer = GaussianNB().fit(scale(A), a)", MODEL, "a scaled copy of the training rows"),
    ("answer = GaussianNB().fit(A, a[::-1])", MODEL, "another order"),
    (SEARCH % "ShuffleSplit(5)", "checks.search(search, folds=5)", "overlap"),
    (SEARCH % "TimeSeriesSplit(5)", "checks.search(search, folds=5)", ""),
    ("answer = KMeans(3, random_state=0).fit_predict(PCA().fit_transform(scale(X)))", CLUSTERS, ""),
    ("answer = KMeans(3, random_state=0).fit_predict(scale(X)[:, :2])", CLUSTERS, "left out"),
    ("answer = AgglomerativeClustering(3).fit_predict(scale(X))", CLUSTERS, "AgglomerativeClustering"),
    ("answer = KMeans(3).fit_transform(scale(X))", CLUSTERS, "distances"),
    (AXES + "answer = Z @ V[:, ::-1][:2].T", PROJECTED, "transposed"),
    (AXES + "answer = Z @ V[:, 1:3]", PROJECTED, "other components"),
    (AXES + "answer = X @ V[:, [3, 2]]", PROJECTED, "rows projected on them were not"),
    ("answer = PCA(2).fit_transform(scale(np.c_[X, y]))", PROJECTED, "not one of the question's"),
    ("answer = train_test_split(X.round(), y)", SPLIT, "rounded"),
    ("answer = train_test_split(X, 1 - y)", SPLIT, "classes are swapped"),
]  # fmt: skip


def run(code):
    """The notebook's variables after this code, which the watcher has seen statement by statement."""
    seeing = watcher.current
    exec(GIVEN, seeing.namespace)
    for line, statement in enumerate(ast.parse(code).body):
        compiled = compile(ast.Module([statement], []), "cell", "exec")
        seeing.before_statement((0, line), compiled.co_names)
        exec(compiled, seeing.namespace)
        seeing.after_statement()
    return seeing.namespace


@pytest.mark.parametrize(("code", "check", "words"), CASES)
def test_the_feedback_says_what_the_answer_is(code, check, words):
    with watching_fits():
        names = run(START + code) | {"checks": checks}
        if not words:
            assert eval(check, names) is None
            return
        with pytest.raises(checks.Wrong) as caught:
            eval(check, names)
    assert words in str(caught.value)


SPLIT_FIRST = "A, B, a, b = train_test_split(X, y)\n"


@pytest.mark.parametrize(
    ("code", "is_spared"),
    [
        (SPLIT_FIRST + "model = GaussianNB().fit(A, a)", True),
        (SPLIT_FIRST + "model = GaussianNB(priors=[1 - y.mean(), y.mean()]).fit(A, a)", False),
        (SPLIT_FIRST + "model = GaussianNB().fit(A, a)\nmodel.theta_[0] = X.mean(0)", False),
        (SPLIT_FIRST + "GaussianNB().fit(B, b)\nmodel = GaussianNB().fit(A, a)", False),
        ("X = scale(X)\n" + SPLIT_FIRST + "model = GaussianNB().fit(A, a)", False),
        ("X = X[:, X.std(0) > 5]\n" + SPLIT_FIRST + "model = GaussianNB().fit(A, a)", False),
    ],
)
def test_reruns_are_spared_only_where_the_test_rows_could_decide_nothing(code, is_spared):
    with watching_fits():
        names = run(code)
        train = names["A"], names["a"]
        assert is_of_the_training_rows_alone(names["model"], {}, train, names["B"]) == is_spared
