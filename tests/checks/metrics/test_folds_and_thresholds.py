import numpy as np
import pytest
from ml_samples import PIMA, mistake
from sklearn import metrics
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_score, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from autograder import checks
from autograder.checks.core.scores import Score, take_scores

X, y = checks.dataset(PIMA, "Outcome")
A, B, a, b = train_test_split(X, y, train_size=500, random_state=0)
SETS = {"train": (A, a), "test": (B, b)}
BAYES = GaussianNB().fit(A, a)
CHANCES = BAYES.predict_proba(B)[:, 1]


@pytest.mark.parametrize(
    ("model", "kind"), [(BAYES, "accuracy"), (DecisionTreeClassifier(), "roc_auc")]
)
def test_any_folds_pass(model, kind):
    for seed in range(3):
        each = cross_val_score(
            model, A, a, cv=KFold(5, shuffle=True, random_state=seed), scoring=kind
        )
        checks.cross_validation(each.mean(), kind, model, **SETS)
    checks.cross_validation(each, kind, model, per_fold=True, **SETS)


def test_a_right_score_is_not_taken_for_a_mistake_that_gives_it_too():
    # With equal folds every mean accuracy is a number of 500ths, as the training score is.
    checks.cross_validation(BAYES.score(A, a), "accuracy", BAYES, **SETS)


@pytest.mark.parametrize(
    ("answer", "label"),
    [
        (cross_val_score(BAYES, X, y, scoring="roc_auc").mean(), "include the test rows"),
        (cross_val_score(BAYES, A, a).mean(), "accuracy"),
        (cross_val_score(BAYES, A, a, cv=3, scoring="roc_auc").mean(), "number of folds"),
        (cross_val_score(BAYES, A, a, scoring="roc_auc"), "not averaged"),
        (metrics.roc_auc_score(b, CHANCES), "on the test rows"),
    ],
)
def test_other_scores_are_named(answer, label):
    assert label in mistake(checks.cross_validation, answer, "roc_auc", BAYES, **SETS)


def test_a_negative_error():
    data = load_diabetes(return_X_y=True)
    score = cross_val_score(Ridge(), *data, scoring="neg_mean_squared_error").mean()
    checks.cross_validation(-score, "mse", Ridge(), train=data)
    assert "negative" in mistake(checks.cross_validation, score, "mse", Ridge(), train=data)


def test_average_precision_of_either_class():
    kind = "average_precision"
    checks.metric(metrics.average_precision_score(b, CHANCES), kind, BAYES, **SETS)
    other = metrics.average_precision_score(b == 0, 1 - CHANCES)
    checks.metric(other, kind, BAYES, positive=0, digits=None, **SETS)
    from_labels = metrics.average_precision_score(b, CHANCES > 0.5)
    assert "from predicted labels" in mistake(checks.metric, from_labels, kind, BAYES, **SETS)


def test_a_round_number_names_no_mistake():
    one_class = KNeighborsClassifier(499).fit(A, a)  # Its specificity is 1.
    assert mistake(checks.metric, 1.0, "accuracy", one_class, **SETS) == ""


def test_rows_on_a_threshold_may_go_either_way():
    model = KNeighborsClassifier(5).fit(A, a)
    chances = model.predict_proba(B)[:, 1]
    for flags in (chances >= 0.2, chances > 0.2):
        checks.predictions(flags, model, B, threshold=0.2)
        checks.metric(metrics.recall_score(b, flags), "recall", model, threshold=0.2, **SETS)
        checks.confusion(metrics.confusion_matrix(b, flags), model, threshold=0.2, **SETS)
    assert "default" in mistake(checks.predictions, model.predict(B), model, B, threshold=0.2)


def test_a_chosen_threshold():
    precisions, recalls, levels = metrics.precision_recall_curve(b, CHANCES)
    best = np.argmax(precisions[:-1] * (recalls[:-1] >= 0.9))
    asked = {"maximise": "precision", "at_least": {"recall": 0.9}}
    for level in (levels[best], levels[best - 1 : best + 1].mean()):
        checks.threshold(level, BAYES, on=(B, b), **asked)
    for level in (0.5, 0.001):
        assert mistake(checks.threshold, level, BAYES, on=(B, b), **asked) == ""
    leak = mistake(checks.threshold, levels[best], BAYES, on=(A, a), test=(B, b), **asked)
    assert leak == "the threshold was chosen on the test rows"


@pytest.mark.parametrize(
    ("kind", "target", "credit"),
    [
        ("accuracy", {"at_least": {0.6: 0.4, 0.95: 1}}, 0.4),
        ("accuracy", {"at_least": [0.9, 0.95]}, 0),
        ("error_rate", {"at_most": [0.01, 0.4]}, 0.5),
    ],
)
def test_held_out_tiers_give_credit_and_record_the_score(kind, target, credit):
    take_scores()
    with pytest.raises(checks.Wrong) as caught:
        checks.holdout(BAYES, kind, test=(B, b), leaderboard="Score", **target)
    assert caught.value.credit == credit
    higher, accuracy = kind == "accuracy", BAYES.score(B, b)
    assert take_scores() == (Score("Score", accuracy if higher else 1 - accuracy, higher),)
    with pytest.raises(ValueError, match="hardest"):
        checks.holdout(BAYES, kind, test=(B, b), at_least={0.6: 1, 0.7: 0.5})
