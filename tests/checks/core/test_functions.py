import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler

from autograder.checks.algorithms.estimators import estimator
from autograder.checks.algorithms.gradients import gradient
from autograder.checks.core.failure import Wrong
from autograder.checks.core.functions import earlier, function
from autograder.checks.core.values import any_of


def failure(check, *args, **options):
    with pytest.raises(Wrong) as raised:
        check(*args, **options)
    return raised.value


def column(rng, size):
    return rng.integers(0, 20, size).astype(float)


def sample_variance(x):
    return x.var(ddof=1)


def test_a_function_may_follow_either_reference_but_not_mix_them():
    either = any_of(np.var, sample_variance)
    function(lambda x: ((x - x.mean()) ** 2).mean(), either, column)
    function(sample_variance, either, column)
    assert failure(function, lambda x: x.var(ddof=len(x) % 2), either, column)


def test_a_reference_can_allow_several_results():
    def modes(x):
        values, counts = np.unique(x, return_counts=True)
        return any_of(*values[counts == counts.max()])

    function(lambda x: max(x, key=list(x).count), modes, column)
    assert failure(function, np.max, modes, column)


def test_the_smallest_failing_input_is_shown():
    def middle(x):
        return np.sort(x)[len(x) // 2]

    wrong = failure(
        function, middle, np.median, [np.arange(10) ** 2, np.arange(3), np.array([1, 2])]
    )
    assert str(wrong) == "For middle([1, 2]), the result is 2, but should be 1.5."


def test_a_mistake_is_named_only_if_it_explains_every_call():
    mistakes = {"broken": lambda x: 1 / 0, "the root": np.std}
    assert failure(function, np.std, np.var, column, mistakes=mistakes).mistake == "the root"
    partly = failure(function, lambda x: x[:3].std(), np.var, column, mistakes=mistakes)
    assert partly.mistake == ""


def test_changing_the_input_or_reusing_a_buffer_harms_no_other_call():
    buffer, shared = np.zeros(1), np.ones(3)

    def total(x, scale):
        x *= scale
        buffer[0] = x.sum()
        return buffer

    function(total, lambda x, scale: scale * x.sum(), [(shared, 2), {"x": shared, "scale": 3}])
    assert shared.tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("actual", "says"),
    [
        (None, "is missing"),
        (..., "still"),
        (3, "can be called"),
        (lambda x: x.sort(), "`return` missing"),
        (lambda x: ..., "no code yet"),
        (lambda x: x[2], "raised IndexError"),
        (lambda: 0, "raised TypeError"),
        (np.var, "uses numpy.var"),
    ],
)
def test_slips_of_form_are_explained(actual, says):
    assert says in str(failure(function, actual, np.var, column, banned="numpy.var"))


def test_a_compiled_function_handed_in_as_the_answer_is_found():
    assert "uses numpy.tanh" in str(
        failure(function, np.tanh, np.tanh, column, banned="numpy.tanh")
    )


def test_an_answer_built_on_an_earlier_mistake_keeps_its_points():
    def spread(variance):
        return any_of(np.std, lambda x: np.sqrt(earlier(variance, "variance")(x)))

    function(lambda x: np.sum(x) ** 0.5, spread(np.sum), column)
    for broken in (None, lambda x: ..., lambda x: x, lambda x: 1 / 0):
        function(np.std, spread(broken), column)
        assert "the result is" in str(failure(function, np.max, spread(broken), column))
        assert "variance" in str(failure(function, np.max, earlier(broken, "variance"), column))


def test_an_error_in_the_reference_is_not_the_students():
    with pytest.raises(ZeroDivisionError):
        function(np.var, lambda x: 1 / 0, column)


class Bayes:
    def fit(self, X, y):
        self.labels = np.unique(y)
        self.groups = [X[y == label] for label in self.labels]
        self.means = [rows.mean(axis=0) for rows in self.groups]

    def prior(self, rows):
        return np.log(len(rows))

    def predict(self, X):
        scores = [
            self.prior(g) - 0.5 * (np.log(g.var(0)) + (X - g.mean(0)) ** 2 / g.var(0)).sum(axis=1)
            for g in self.groups
        ]
        return self.labels[np.argmax(scores, axis=0)]


class NoPrior(Bayes):
    def prior(self, rows):
        return 0


class Remembers(Bayes):
    def fit(self, X, y):
        if not hasattr(self, "groups"):
            super().fit(X, y)


class Wrapper:
    def fit(self, X, y):
        self.predict = GaussianNB().fit(X, y).predict


def test_an_estimator_is_compared_by_methods_and_attributes():
    estimator(
        Bayes, GaussianNB, compare={"predict": "predict", "means": "theta_"}, banned="sklearn"
    )
    wrong = failure(estimator, NoPrior, GaussianNB, mistakes={"no prior": NoPrior})
    assert wrong.mistake == "no prior"
    assert "NoPrior fitted on" in str(wrong)
    assert "uses sklearn" in str(failure(estimator, Wrapper, GaussianNB, banned="sklearn"))
    assert "'theta_'" in str(failure(estimator, Bayes, GaussianNB, compare="theta_"))


def test_a_second_fit_must_forget_the_first():
    assert "second time" in str(failure(estimator, Remembers, GaussianNB))
    estimator(Remembers, GaussianNB, refit=False)


def test_regressors_and_transformers_get_problems_of_their_kind():
    class OwnRidge:
        def __init__(self, alpha):
            self.alpha = alpha

        def fit(self, X, y):
            centred = X - X.mean(axis=0)
            w = np.linalg.solve(centred.T @ centred + 3 * np.eye(X.shape[1]), centred.T @ y)
            self.predict = lambda new: (new - X.mean(axis=0)) @ w + y.mean()

    class Refits:
        def fit(self, X):
            pass

        def transform(self, X):
            return (X - X.mean(axis=0)) / X.std(axis=0)

    estimator(OwnRidge, Ridge, params={"alpha": 3})
    assert "predict[0]" in str(failure(estimator, OwnRidge, Ridge, params={"alpha": 1}))
    assert "transform[" in str(failure(estimator, Refits, StandardScaler, compare="transform"))


def problem(rng, size):
    return rng.normal(size=3), rng.normal(size=(size, 3)), rng.normal(size=size)


def mse(w, X, y):
    return np.mean((X @ w - y) ** 2)


def mse_gradient(w, X, y):
    return 2 * X.T @ (X @ w - y) / len(y)


@pytest.mark.parametrize("scale", [1e-4, 1, 1e6])
def test_a_gradient_is_judged_alike_at_any_scale(scale):
    def loss(*args):
        return scale * mse(*args)

    gradient(lambda *args: scale * mse_gradient(*args), loss, problem)
    assert failure(gradient, lambda *args: 1.002 * scale * mse_gradient(*args), loss, problem)


@pytest.mark.parametrize(
    ("change", "mistake"),
    [
        (lambda g, y: -g, "the sign is reversed"),
        (lambda g, y: g / 2, "a factor of 2 is missing"),
        (lambda g, y: g * len(y), "the terms are summed, not averaged"),
        (lambda g, y: g[::-1], "the partial derivatives are in the wrong order"),
        (lambda g, y: g + 1, "one too many"),
        (lambda g, y: g[:2], "wrong shape"),
        (lambda g, y: g * np.nan, ""),
    ],
)
def test_the_usual_gradient_mistakes_are_named(change, mistake):
    def actual(w, X, y):
        return change(mse_gradient(w, X, y), y)

    mistakes = {"one too many": lambda *args: mse_gradient(*args) + 1}
    assert failure(gradient, actual, mse, problem, mistakes=mistakes).mistake == mistake


def test_gradients_by_several_arguments_and_by_a_dict():
    gradient(lambda a, b: [2 * a * b, a * a], lambda a, b: a * a * b, [(1, 2), (3, -1)], wrt=(0, 1))
    weights = [({"w": np.array([1.0, 2.0]), "b": 3},)]

    def loss(p):
        return (p["w"] ** 2).sum() * p["b"]

    gradient(lambda p: {"w": 2 * p["w"] * p["b"], "b": 5}, loss, weights)
    wrong = failure(gradient, lambda p: {"w": 2 * p["w"] * p["b"], "b": 4}, loss, weights)
    assert "the gradient['b'] is 4" in str(wrong)


def test_any_slope_between_the_sides_of_a_kink_passes():
    for at_zero in (-1, 0, 1):
        gradient(lambda w, s=at_zero: np.sign(w) or s, abs, [0.0, 2.0])
    assert failure(gradient, lambda w: np.sign(w) or 1.5, abs, [0.0, 2.0])


def test_a_gradient_may_follow_the_students_own_loss_unless_that_is_flat_or_broken():
    def halved(*args):
        return mse_gradient(*args) / 2

    gradient(halved, any_of(mse, lambda *args: mse(*args) / 2), problem)
    for own in (None, lambda *args: 1 / 0, lambda *args: 0):
        gradient(mse_gradient, any_of(mse, own), problem)
        assert "factor of 2" in str(failure(gradient, halved, any_of(mse, own), problem))
        assert failure(gradient, lambda w, X, y: 0 * w, any_of(mse, own), problem)


def test_a_loss_that_gives_no_number_is_explained():
    assert "one finite number" in str(failure(gradient, mse_gradient, lambda *_: None, problem))
