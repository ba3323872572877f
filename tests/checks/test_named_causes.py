"""The causes that checks name without being told of them."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, scale

from autograder import checks
from autograder.checks.models.batches import learns_from_its_input

RNG = np.random.default_rng(0)
y = RNG.integers(0, 2, 301)
X = RNG.normal(y[:, None], 1, (301, 3)) * [1, 5, 20]
A, B, a, b = train_test_split(X, y, random_state=0)
BAYES = GaussianNB().fit(A, a)


def said(check, *args, **options):
    with pytest.raises(checks.Wrong) as caught:
        check(*args, **options)
    return str(caught.value)


def gap(u, v):
    return np.mean(u / 3 - v)


def pairs(rng, size):
    return tuple(rng.normal(0, 9, (2, size)).astype(int if size == 30 else float))


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda u, v: -gap(u, v), "sign is reversed"),
        (lambda u, v: 3 * gap(u, v), "same factor"),
        (lambda u, v: 3 + gap(u, v), "same amount"),
        (lambda u, v: round(gap(u, v), 2), "rounded"),
        (lambda u, v: gap(v, u), "each other's place"),
        (lambda u, v: np.mean((u / 3).astype(u.dtype) - v), "not of integers"),
    ],
)
def test_a_pattern_in_a_functions_results(function, words):
    assert words in said(checks.function, function, gap, pairs)


@pytest.mark.parametrize("function", [lambda u, v: 0, lambda u, v: np.max(u - v), lambda u, v: "a"])
def test_no_pattern_is_made_up(function):
    assert "Likely" not in said(checks.function, function, gap, pairs)


def test_a_function_that_reads_the_notebooks_data():
    notebook = {"__name__": "__main__", "hours": X[:, 0]}
    exec("def f(u, v): return sum(u / 3 - v) / len(hours)", notebook)
    assert "own `hours`" in said(checks.function, notebook["f"], gap, pairs)


def test_long_inputs_are_shown_by_shape():
    message = said(checks.function, lambda u, v: 0, gap, [(X[:20, 0], np.array([1.5]))])
    assert "(<array of shape (20,)>, [1.5])" in message


def test_a_rounded_value_needs_enough_digits():
    assert "rounded" in said(checks.value, 71.3, 71.2891)
    assert "rounded" not in said(checks.value, 1.0, 0.7)


def test_a_line_that_lacks_an_end_or_scales_the_other_axis():
    ax = Figure().subplots()
    ax.semilogx([1, 2], [4, 2])
    assert "first one is left out" in said(checks.plot, ax, line=(None, [9, 4, 2]))
    assert "on its x-axis" in said(checks.plot, ax, yscale="log")


def test_features_that_were_prepared_before_the_split():
    gaps = np.where(X > 25, np.nan, X)
    for changed, word in [(scale(gaps), "Scaling"), (np.nan_to_num(gaps, nan=3), "Imputing")]:
        assert word in said(checks.split, *train_test_split(changed, y), of=(gaps, y))


def test_scores_from_elsewhere():
    test = (B, b)
    assert "predictions with predictions" in said(checks.metric, 1, "accuracy", BAYES, test=test)
    search = GridSearchCV(BAYES, {"var_smoothing": [1e-9]}, cv=2).fit(A, a)
    assert "search's best" in said(checks.metric, search.best_score_, "accuracy", search, test=test)
    models = {"bayes": BAYES, "dummy": DummyClassifier().fit(A, a)}
    table = dict(zip(["dummy", "bayes"], [m.score(B, b) for m in models.values()], strict=True))
    assert "wrong names" in said(checks.scores, table, "accuracy", models, test=test)
    backwards = said(checks.holdout, lambda r: -r[:, 0], "roc_auc", test=test, at_least=0.6)
    assert "other class" in backwards


def test_components_that_were_standardised_afterwards():
    late = scale(PCA(2).fit_transform(X))
    assert "in place of the features" in said(checks.components, late, X, 2, standardise=True)


@pytest.mark.parametrize(
    ("function", "learns"),
    [
        (lambda r: scale(r).sum(axis=1), True),
        (lambda r: ((r - r.min(axis=0)) / (r.max(axis=0) - r.min(axis=0))).sum(axis=1), True),
        (lambda r: BAYES.predict_proba(np.asarray(r))[:, 1], False),
        (lambda r: scale(r.sum(axis=1)), False),
        (lambda r: r.sum(axis=1).cumsum(), False),
        (lambda r: RNG.random(len(r)), False),
    ],
)
def test_a_function_that_learns_from_the_rows_that_it_scores(function, learns):
    for rows in (B, pd.DataFrame(B)):
        assert bool(learns_from_its_input(function, rows, "f")) == learns


def test_a_gap_that_becomes_a_category():
    table = pd.DataFrame({"kind": ["a", "a", "a", "b", np.nan, "b"]})
    steps = {"kind": [SimpleImputer(strategy="most_frequent"), OneHotEncoder()]}
    own = make_pipeline(SimpleImputer(strategy="constant"), OneHotEncoder()).fit(table)
    assert "A gap in 'kind'" in said(checks.columns, own, steps, train=(table, y[:6]))
