import numpy as np
import pandas as pd
import pytest
from ml_samples import PIMA, mistake
from sklearn import metrics
from sklearn.datasets import load_diabetes, load_wine
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB

from autograder import checks


def fitted(model, X, y):
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=2)
    return model.fit(X_train, y_train), {"train": (X_train, y_train), "test": (X_test, y_test)}


BAYES, PIMA_SETS = fitted(GaussianNB(), *checks.dataset(PIMA, "Outcome"))
LINE, LINE_SETS = fitted(LinearRegression(), *checks.dataset(load_diabetes))
X_test, y_test = PIMA_SETS["test"]
GUESS, CHANCE = BAYES.predict(X_test), BAYES.predict_proba(X_test)[:, 1]
NUMBERS = LINE_SETS["test"][1], LINE.predict(LINE_SETS["test"][0])
CLASSIFICATION = {
    "accuracy": metrics.accuracy_score(y_test, GUESS),
    "error_rate": metrics.zero_one_loss(y_test, GUESS),
    "balanced_accuracy": metrics.balanced_accuracy_score(y_test, GUESS),
    "precision": metrics.precision_score(y_test, GUESS),
    "recall": metrics.recall_score(y_test, GUESS),
    "specificity": metrics.recall_score(y_test, GUESS, pos_label=0),
    "f1": metrics.f1_score(y_test, GUESS),
    "f1_macro": metrics.f1_score(y_test, GUESS, average="macro"),
    "roc_auc": metrics.roc_auc_score(y_test, CHANCE),
    "log_loss": metrics.log_loss(y_test, CHANCE),
}
REGRESSION = {
    "mse": metrics.mean_squared_error(*NUMBERS),
    "rmse": metrics.root_mean_squared_error(*NUMBERS),
    "mae": metrics.mean_absolute_error(*NUMBERS),
    "mape": metrics.mean_absolute_percentage_error(*NUMBERS),
    "r2": metrics.r2_score(*NUMBERS),
}


@pytest.mark.parametrize("kind", [*CLASSIFICATION, *REGRESSION])
def test_each_metric_is_scikit_learns_and_no_other(kind):
    family, model, sets = (
        (REGRESSION, LINE, LINE_SETS) if kind in REGRESSION else (CLASSIFICATION, BAYES, PIMA_SETS)
    )
    for form in (float, np.float32, lambda score: round(score, 3), lambda score: np.array([score])):
        checks.metric(form(family[kind]), kind, model, **sets)
    other = family[list(family)[list(family).index(kind) - 1]]
    with pytest.raises(checks.Wrong):
        checks.metric(other, kind, model, **sets)


@pytest.mark.parametrize(
    ("kind", "answer", "label"),
    [
        ("recall", CLASSIFICATION["precision"], "this is the precision"),
        ("f1", CLASSIFICATION["f1_macro"], "macro average"),
        ("recall", CLASSIFICATION["specificity"], "specificity"),
        ("accuracy", round(BAYES.score(*PIMA_SETS["train"]), 3), "on the training set"),
        ("roc_auc", metrics.roc_auc_score(y_test, GUESS), "not from probabilities"),
        ("roc_auc", 1 - CLASSIFICATION["roc_auc"], "other class"),
        ("r2", metrics.r2_score(*NUMBERS[::-1]), "swapped"),
        ("rmse", REGRESSION["mse"], "this is the MSE"),
        ("mse", REGRESSION["mse"] / 2, "half"),
        ("mse", float("nan"), "not finite"),
        ("mse", "2900", "wrong type"),
    ],
)
def test_mix_ups_are_named(kind, answer, label):
    model, sets = (LINE, LINE_SETS) if kind in REGRESSION else (BAYES, PIMA_SETS)
    assert label in mistake(checks.metric, answer, kind, model, **sets)


def test_rounding_and_percentages_pass_only_as_far_as_allowed():
    right = CLASSIFICATION["accuracy"]
    checks.metric(round(100 * right, 1), "accuracy", BAYES, percent=True, **PIMA_SETS)
    for answer, digits in ((round(right, 1), 2), (round(right, 2), 3), (round(right, 4), None)):
        with pytest.raises(checks.Wrong):
            checks.metric(answer, "accuracy", BAYES, digits=digits, **PIMA_SETS)
    with pytest.raises(checks.Wrong):
        checks.metric(right + 1 / 192, "accuracy", BAYES, **PIMA_SETS)
    assert mistake(checks.metric, 76, "accuracy") == "out of range"


def test_an_instructors_own_metric_and_mistake():
    kappa = metrics.cohen_kappa_score
    checks.metric(kappa(y_test, GUESS), kappa, BAYES, **PIMA_SETS)
    own = {"this is the baseline": 0.651}
    assert mistake(checks.metric, 0.651, kappa, BAYES, mistakes=own, **PIMA_SETS) in own
    with pytest.raises(ValueError, match="No metric is called 'acuracy'"):
        checks.metric(0.5, "acuracy")


def test_several_classes_with_names():
    X, y = checks.dataset(load_wine)
    model, sets = fitted(GaussianNB(), X[:, :2], np.array(["a", "b", "c"])[y])
    rows, truth = sets["test"]
    guess = model.predict(rows)
    checks.metric(metrics.f1_score(truth, guess, average="weighted"), "f1_weighted", model, **sets)
    checks.metric(np.mean(guess[truth == "b"] == "b"), "recall", model, positive="b", **sets)
    checks.metric(metrics.log_loss(truth, model.predict_proba(rows)), "log_loss", model, **sets)
    checks.predictions(list(guess), model, rows)
    checks.predictions(guess[0], model, rows[:1])
    checks.confusion(pd.crosstab(truth, guess), model, **sets)
    assert "transposed" in mistake(checks.confusion, pd.crosstab(guess, truth), model, **sets)
    shares = metrics.confusion_matrix(truth, guess, normalize="true")
    assert "shares" in mistake(checks.confusion, shares, model, **sets)


def test_a_model_that_cannot_predict_is_the_students_fault():
    narrow = GaussianNB().fit(X_test.values[:, :2], y_test)
    for model in (narrow, GaussianNB(), 3):
        label = mistake(checks.metric, 0.7, "accuracy", model, **PIMA_SETS)
        assert label == "the model can't predict"


def test_holdout():
    held = PIMA_SETS["test"]
    checks.holdout(BAYES, "accuracy", test=held, at_least=0.7)
    checks.holdout(lambda rows: rows["Glucose"] > 140, "accuracy", test=held, at_least=0.7)
    checks.holdout(LINE, "rmse", test=LINE_SETS["test"], at_most=60)
    label = mistake(checks.holdout, BAYES, "accuracy", test=held, at_least=0.9)
    assert label == "misses the held-out target"
    assert (
        mistake(checks.holdout, lambda rows: [0], "accuracy", test=held, at_least=0)
        == "wrong shape"
    )


@pytest.mark.parametrize("error", [ValueError, checks.Wrong])
def test_feedback_never_quotes_the_held_out_rows(error):
    def tell(rows):
        raise error(f"saw {rows.to_numpy().tolist()}")

    with pytest.raises(checks.Wrong) as caught:
        checks.holdout(tell, "accuracy", test=PIMA_SETS["test"], at_least=0.7)
    assert "saw" not in str(caught.value)
