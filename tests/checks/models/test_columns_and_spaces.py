import pytest
from ml_samples import mistake, penguins
from scipy.stats import loguniform, randint, uniform
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, f1_score, make_scorer
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from autograder import checks

pytestmark = pytest.mark.filterwarnings("ignore")
X, y = penguins()
SETS = {"train": (X[::2], y[::2]), "test": (X[1::2], y[1::2])}
NUMBERS, WORDS = ["bill_depth_mm", "body_mass_g"], ["island", "sex"]
MEDIAN, COMMONEST = SimpleImputer(strategy="median"), SimpleImputer(strategy="most_frequent")
SCALED, ENCODED = [MEDIAN, StandardScaler()], [COMMONEST, OneHotEncoder()]
STEPS = {tuple(NUMBERS): SCALED, tuple(WORDS): ENCODED}
PLAIN = X[NUMBERS].fillna(0), y


def fitted(*groups, rows=SETS["train"]):
    parts = ((make_pipeline(*steps), columns) for steps, columns in groups)
    return make_pipeline(make_column_transformer(*parts), DecisionTreeClassifier()).fit(*rows)


@pytest.mark.parametrize(
    "groups",
    [
        [(ENCODED, WORDS[::-1]), (SCALED, NUMBERS[:1]), (SCALED, NUMBERS[1:])],
        [
            ([*SCALED, FunctionTransformer()], NUMBERS),
            ([COMMONEST, OneHotEncoder(drop="first")], WORDS),
        ],
    ],
)
def test_any_way_to_the_same_features_passes(groups):
    checks.columns(fitted(*groups), STEPS, **SETS)
    checks.columns(fitted(*groups)[0], STEPS, **SETS)


@pytest.mark.parametrize(
    ("groups", "label"),
    [
        ([([MEDIAN], NUMBERS), (ENCODED, WORDS)], "the StandardScaler step is missing"),
        ([([MEDIAN, MinMaxScaler()], NUMBERS), (ENCODED, WORDS)], "MinMaxScaler is used"),
        ([(SCALED, NUMBERS[:1]), (ENCODED, WORDS)], "a column is left out"),
        ([(SCALED, NUMBERS), ([OneHotEncoder()], WORDS)], "gaps are not filled"),
        ([(SCALED, [*NUMBERS, "bill_length_mm"]), (ENCODED, WORDS)], "extra features"),
    ],
)
def test_other_steps_are_named(groups, label):
    assert label in mistake(checks.columns, fitted(*groups), STEPS, **SETS)


def test_steps_that_saw_the_test_rows():
    leaky = fitted((SCALED, NUMBERS), (ENCODED, WORDS), rows=(X, y))
    assert mistake(checks.columns, leaky, STEPS, **SETS) == "preprocessing saw the test rows"


def test_a_wrapper_inside_or_around_a_pipeline():
    def wrap(model):
        return FixedThresholdClassifier(model, threshold=0.3)

    steps, wrapper = [StandardScaler, LogisticRegression], {"wrapped_in": FixedThresholdClassifier}
    inside = make_pipeline(StandardScaler(), wrap(LogisticRegression(C=2)))
    around = wrap(make_pipeline(StandardScaler(), LogisticRegression(C=2)))
    for model in (inside.fit(*PLAIN), around.fit(*PLAIN)):
        checks.model(model, steps, threshold=0.3, C=2, train=PLAIN, **wrapper)
        checks.model(model, estimator__C=2)
        assert mistake(checks.model, model, threshold=0.5, **wrapper) == "wrong threshold"
    checks.model(inside, standardscaler__with_mean=True)
    bare = LogisticRegression().fit(*PLAIN)
    assert mistake(checks.model, bare, LogisticRegression, **wrapper) == "wrong kind of model"


def test_a_randomised_search_is_judged_by_what_it_could_draw():
    def searched(**space):
        return RandomizedSearchCV(DecisionTreeClassifier(), space, n_iter=2, cv=2).fit(*PLAIN)

    asked = {"max_depth": range(1, 5), "ccp_alpha": loguniform(1e-4, 0.1)}
    right = searched(max_depth=randint(1, 5), ccp_alpha=loguniform(a=1e-4, b=0.1))
    checks.search(right, None, asked, n_iter=2, varies="max_depth")
    assert mistake(checks.search, right, n_iter=lambda n: n > 2) == "wrong number of candidates"
    for change in ({"ccp_alpha": uniform(1e-4, 0.1)}, {"max_depth": randint(1, 4)}):
        assert (
            mistake(checks.search, searched(**asked | change), None, asked) == "wrong distribution"
        )
    assert mistake(checks.search, right, varies="splitter") == "a setting is not searched"
    grid = GridSearchCV(DecisionTreeClassifier(), {"max_depth": [1, 2]}, cv=2).fit(*PLAIN)
    assert mistake(checks.search, grid, randomised=True) == "wrong kind of search"


def test_a_scorer_is_judged_by_what_it_computes():
    def searched(scoring):
        return GridSearchCV(DecisionTreeClassifier(), {}, scoring=scoring, cv=2).fit(*PLAIN)

    checks.search(searched(lambda model, X, y: f1_score(y, model.predict(X))), scoring="f1")
    assert mistake(checks.search, searched(None), scoring="f1") == "wrong scoring"
    backwards = searched(make_scorer(f1_score, greater_is_better=False))
    assert "wrong sign" in mistake(checks.search, backwards, scoring="f1")
    on_labels = searched(make_scorer(average_precision_score))
    assert "predicted labels" in mistake(checks.search, on_labels, scoring="average_precision")
