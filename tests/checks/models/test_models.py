import numpy as np
import pandas as pd
import pytest
from ml_samples import PIMA, mistake
from sklearn import ensemble, linear_model, naive_bayes, neighbors, preprocessing, svm, tree
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV, train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline

from autograder import checks

pytestmark = pytest.mark.filterwarnings("ignore")
X, y = checks.dataset(PIMA, "Outcome")
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
SETS = {"train": (X_train, y_train), "test": (X_test, y_test)}
Knn, Scaler = neighbors.KNeighborsClassifier, preprocessing.StandardScaler
Logistic = linear_model.LogisticRegression

MODELS = [
    naive_bayes.GaussianNB(),
    naive_bayes.MultinomialNB(),
    linear_model.LinearRegression(),
    linear_model.Lasso(alpha=0.01),
    Logistic(max_iter=1000),
    Knn(),
    neighbors.KNeighborsRegressor(),
    svm.SVC(),
    tree.DecisionTreeClassifier(max_depth=2),
    tree.DecisionTreeClassifier(max_features=2, class_weight="balanced"),
    tree.DecisionTreeRegressor(splitter="random", max_depth=4),
    ensemble.RandomForestClassifier(10),
    ensemble.RandomForestRegressor(10, max_samples=0.5),
    ensemble.ExtraTreesClassifier(10, max_depth=3),
    ensemble.GradientBoostingClassifier(n_estimators=10),
    ensemble.HistGradientBoostingClassifier(max_iter=5),
    make_pipeline(SimpleImputer(missing_values=0), Scaler(), PCA(3), Logistic()),
    make_pipeline(preprocessing.PolynomialFeatures(), Scaler(), linear_model.Ridge()),
    ensemble.RandomForestClassifier(10, max_depth=2),
    ensemble.BaggingClassifier(n_estimators=5),
    linear_model.SGDClassifier(),
    MLPClassifier((4,), max_iter=5),
    KMeans(3),
]


@pytest.fixture(autouse=True)
def repeatable():
    np.random.seed(0)


def short(model):
    return type(model[-1] if hasattr(model, "steps") else model).__name__


@pytest.mark.parametrize("model", MODELS, ids=short)
def test_unseeded_models_pass_in_any_order_and_width_and_a_leak_is_named(model):
    checks.model(clone(model).fit(X_train, y_train), **SETS)
    checks.model(clone(model).fit(X_train.values[::-1].astype("float32"), y_train[::-1]), **SETS)
    assert "saw the test rows" in mistake(checks.model, clone(model).fit(X, y), **SETS)
    assert "test rows" in mistake(checks.model, clone(model).fit(X_test, y_test), **SETS)


@pytest.mark.parametrize("model", MODELS, ids=short)
def test_as_many_other_rows_or_other_labels_fail(model):
    other = clone(model).fit(X[:576], y[:576])
    assert mistake(checks.model, other, **SETS) == "fitted on another split"
    relabelled = clone(model).fit(X_train, y_train[::-1])
    assert mistake(checks.model, relabelled, **SETS) == "fitted with other labels"


@pytest.mark.parametrize(
    ("step", "kind"),
    [
        (Scaler(), "scaling"),
        (preprocessing.MinMaxScaler(), "scaling"),
        (SimpleImputer(missing_values=0), "imputing"),
        (SelectKBest(k=2), "selecting features"),
    ],
)
def test_a_step_that_saw_the_test_rows(step, kind):
    leaky = clone(step).fit(X, y)
    pipeline = make_pipeline(leaky, Knn().fit(leaky.transform(X_train), y_train))
    assert mistake(checks.model, pipeline, **SETS) == f"{kind} saw the test rows"


def test_pipelines_on_text_and_named_columns():
    texts = [f"age{age} born{count}" for age, count in zip(X["Age"], X["Pregnancies"], strict=True)]
    train, test, labels, held = train_test_split(texts, y.map({0: "no", 1: "yes"}), random_state=0)
    words = make_pipeline(TfidfVectorizer(), naive_bayes.MultinomialNB())
    sets = {"train": (train, labels), "test": (test, held)}
    checks.model(words.fit(train, labels), [TfidfVectorizer, naive_bayes.MultinomialNB], **sets)
    checks.metric(words.score(test, held), "accuracy", words, **sets)
    words.fit(train + test, [*labels, *held])
    assert mistake(checks.model, words, **sets) == "the model saw the test rows"

    encoder = make_column_transformer((preprocessing.TargetEncoder(), ["Age"]), (Scaler(), ["BMI"]))
    checks.model(make_pipeline(encoder, Logistic()).fit(X_train, y_train), **SETS)


def test_kinds():
    class Mine(Logistic):
        pass

    def fitted(*steps):
        return make_pipeline(*steps).fit(X_train, y_train)

    checks.model(fitted(Scaler(), Mine()), Logistic)
    checks.model(fitted(Scaler(), Knn()), [Scaler, (Logistic, Knn)])
    half = make_column_transformer((Scaler(), ["BMI"]), remainder="passthrough")
    for model, kind in [
        (fitted(PCA(2), Logistic()), Logistic),
        (fitted(Knn()), [Scaler, Knn]),
        (fitted(half, Knn()), [Scaler, Knn]),
        (fitted(tree.ExtraTreeClassifier()), tree.DecisionTreeClassifier),
    ]:
        assert mistake(checks.model, model, kind) == "wrong kind of model"


@pytest.mark.parametrize(
    ("model", "label"),
    [(None, "not answered"), (Knn, "wrong type"), (3, "wrong type"), (Knn(), "not fitted")],
)
def test_form(model, label):
    assert mistake(checks.model, model) == label


def test_settings():
    model = Knn(7).fit(X_train, y_train)
    checks.model(model, n_neighbors=lambda k: k % 2, metric=checks.any_of("euclidean", "minkowski"))
    assert mistake(checks.model, model, n_neighbors=3) == "wrong n_neighbors"
    assert mistake(checks.model, model, weights="distance") == "wrong weights"


def test_searches():
    grid = {"n_neighbors": [1, 9, 15]}
    asked = {"folds": 3, "scoring": "accuracy", **SETS}
    for refit in (True, False):
        search = GridSearchCV(Knn(), grid, cv=3, refit=refit).fit(X_train, y_train)
        checks.search(search, Knn, grid, **asked)
        checks.best(search.best_params_["n_neighbors"], search, "n_neighbors")
        with pytest.raises(checks.Wrong):
            checks.search(clone(search).fit(X, y), Knn, grid, **asked)
    assert mistake(checks.search, search, Knn, {"n_neighbors": [1, 9]}) == "wrong grid"
    assert mistake(checks.search, search, folds=5) == "wrong number of folds"
    assert mistake(checks.search, Knn().fit(X, y)) == "not a search"
    random = RandomizedSearchCV(Knn(), grid, n_iter=2, cv=2).fit(X, y)
    assert mistake(checks.search, random, Knn, **SETS) == "tuning saw the test rows"


def test_any_setting_tied_for_best_passes():
    search = GridSearchCV(Knn(), {"leaf_size": [20, 40]}, cv=2).fit(X_train, y_train)
    for size in (20, 40):
        checks.best(size, search, "leaf_size")
    assert "position" in mistake(checks.best, 0, search, "leaf_size")


def test_preprocessing_by_hand():
    def scaled(train_by, test_by, ddof=0):
        pairs = (X_train, train_by), (X_test, test_by)
        return [(table - by.mean()) / by.std(ddof=ddof) for table, by in pairs]

    for ddof in (0, 1):
        train, test = scaled(X_train, X_train, ddof)
        checks.preprocessing(train.sort_index(axis=1), test.values, Scaler(), **SETS)
    label = mistake(checks.preprocessing, *scaled(X, X), Scaler(), **SETS)
    assert label == "preprocessing saw the test rows"
    label = mistake(checks.preprocessing, *scaled(X_train, X_test), Scaler(), **SETS)
    assert label == "preprocessing was fitted on the test rows"


def test_the_lectures_figures():
    """Glucose and BMI, split with random_state=1."""
    train, test, labels, held = train_test_split(X[["Glucose", "BMI"]], y, random_state=1)
    for figure, model, rows in [
        (0.75, Knn(28), (test, held)),
        (0.9913, Knn(1), (train, labels)),
        (0.7708, tree.DecisionTreeClassifier(max_depth=3), (test, held)),
    ]:
        assert round(model.fit(train, labels).score(*rows), 4) == figure
        checks.model(model, train=(train, labels))
        checks.metric(figure, "accuracy", model, test=rows, digits=4)

    # Distance ties make these differ, and each is right for its own model.
    models = [Knn(1, algorithm=way).fit(train, labels) for way in ("kd_tree", "ball_tree", "brute")]
    scores = pd.Series({model.algorithm: model.score(test, held) for model in models})
    assert scores.nunique() > 1
    checks.scores(
        scores, "accuracy", {m.algorithm: m for m in models}, test=(test, held), digits=None
    )
