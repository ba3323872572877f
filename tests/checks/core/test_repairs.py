"""A slip is found by editing the student's own code until it is right."""

import linecache

import numpy as np
import pytest

from autograder import checks
from autograder.checks.core import student_process


def notebook(source):
    """The names that a cell defines, with its source where IPython would keep it."""
    file = f"<cell {hash(source)}>"
    linecache.cache[file] = (0, None, source.splitlines(True), file)
    names = {"__name__": "__main__", "np": np, "n": 80, "seen": []}
    exec(compile(source, file, "exec"), names)
    return names


def failure(*args, check=checks.function, **options):
    with pytest.raises(checks.Wrong) as caught:
        check(*args, **options)
    return caught.value


def spread(X, w):
    return np.log(1 + np.mean((X - X.mean(axis=0)) ** 2, axis=0)) @ w + len(X) ** 0.5


def tables(rng, size):
    return rng.normal(2, 2, (size + 2, 3)), rng.normal(size=3)


RIGHT = """
def centred(table):
    return table - table.mean(axis=0)

def f(X, w):
    squares = np.mean(centred(X) ** 2, axis=0)
    total = 0
    for j in range(len(w)):
        total += np.log(1 + squares[j]) * w[j]
    return total + np.sqrt(len(X))
"""


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("np.mean(", "np.sum(", "`sum` is used where `mean` is needed"),
        ("table.mean(axis=0)", "table.mean()", "`mean` is given no axis"),
        ("2, axis=0", "2, axis=1", "`mean` runs along the wrong axis"),
        ("table - table", "table + table", "`+` is used where `-` is needed"),
        ("** 2", "^ 2", "`^` is used where `**` is needed"),
        ("np.log(", "np.log10(", "`log10` is used where `log` is needed"),
        ("total +=", "total =", "`total` is overwritten"),
        ("    return total", "        return total", "inside the loop, but belongs after it"),
        ("range(len(w))", "range(1, len(w))", "the loop skips its first pass"),
        ("range(len(w))", "range(len(w) - 1)", "the loop stops one pass early"),
        ("np.log(1 +", "np.log(2 +", "2 is used where another number is needed"),
        ("range(len(w))", "range(2)", "the fixed number 2 is used where a size"),
        ("sqrt(len(X))", "sqrt(n)", "the notebook's own `n` is used where a size"),
        ("sqrt(len(X))", "sqrt(len(w))", "`w` is used where `X` is needed"),
        ("np.sqrt(len(X))", "len(X)", "a square root is missing"),
        ("* w[j]", "* abs(w[j])", "the call of `abs` does not belong"),
        ("np.sqrt(len(X))", "np.sqrt(len(X) * 0.5) + 0", "the factor `0.5` does not belong"),
        (
            "np.log(1 + squares[j]) * w[j]",
            "(np.log(1) + squares[j]) * w[j]",
            "brackets are missing or misplaced",
        ),
    ],
)
def test_a_slip_is_named_with_its_line(right, wrong, words):
    source = RIGHT.replace(right, wrong)
    (line,) = set(source.splitlines()) - set(RIGHT.splitlines())
    said = str(failure(notebook(source)["f"], spread, tables, trials=4))
    assert words in said
    assert f"Look at `{line.strip()}`" in said


def test_a_slip_that_is_made_twice():
    f = notebook("f = lambda X, w: (X.var() + w[0], X.var() * w[1])")["f"]
    said = failure(f, lambda X, w: (X.std() + w[0], X.std() * w[1]), tables)
    assert said.mistake == "`var` is used where `std` is needed"


def test_a_slip_in_a_method():
    source = """
class Centre:
    def __init__(self):
        super().__init__()
    def fit(self, X):
        self.low, self.high = X.min(axis=0), X.max(axis=0)
    def transform(self, X):
        return (X - self.high) / (self.high - self.low)
"""
    from sklearn.preprocessing import MinMaxScaler

    model = notebook(source)["Centre"]
    said = failure(model, MinMaxScaler, compare="transform", check=checks.estimator)
    assert "Look at `return (X - self.high)" in str(said)


def test_an_edit_that_suits_only_some_inputs_names_nothing():
    f = notebook("def f(x): return x + 1")["f"]
    assert "Likely" not in str(failure(f, lambda x: x * x - 4, [2, 3, 5, 7]))


def test_edits_that_never_end_or_change_data_leave_no_trace(capfd):
    source = """
def f(x):
    seen.append(x)
    print("counting")
    steps = 0
    while x > 1:
        x = x / 2
        steps += 1
    return steps % 3 * 77
"""
    names = notebook(source)
    code = names["f"].__code__
    assert "Likely" not in str(failure(names["f"], lambda x: x**3 + 0.1, [5, 70, 900]))
    assert names["seen"] == [5, 70, 900, 5, 5]  # The last two look for kept state.
    assert names["f"].__code__ is code
    assert capfd.readouterr().out.count("counting") == 5


def test_credit_for_a_symptom_does_not_hang_on_the_search():
    f = notebook("def f(X, w): return X.mean(axis=1) + X[0, 0]")["f"]
    said = failure(f, lambda X, w: X.mean(axis=0) + X[0, 0], tables)
    assert (said.mistake, "wrong axis" in str(said)) == ("wrong shape", True)


def test_without_fork_the_failure_stands(monkeypatch):
    monkeypatch.setattr(student_process, "can_fork", lambda: False)
    f = notebook(RIGHT.replace("np.log(", "np.log1p("))["f"]
    assert "but should be" in str(failure(f, spread, tables))


def test_a_function_that_remembers_its_earlier_calls():
    f = notebook("def f(x, path=[]): path.append(x); return sum(path)")["f"]
    assert "from one call to the next" in str(failure(f, lambda x: x, [2, 3, 5]))


def test_a_function_that_changes_its_argument():
    def f(X, w):
        X -= X.mean(axis=0)
        return spread(X, w)

    checks.function(f, spread, tables)
    checks.function(spread, spread, tables, keeps_inputs=True)
    assert failure(f, spread, tables, keeps_inputs=True).mistake == "changes its input"


@pytest.mark.parametrize(
    ("actual", "expected", "words"),
    [
        (1.7320508**2 * 1.1111, 1.7320508 * 1.1111**0.5, "square root is missing"),
        (1 / 7.123, 7.123, "upside down"),
        ([4.0, 3, 1, 0], [0.0, 1, 3, 4], "reverse order"),
        ([1, 2, 0, 7], [1.5, 2.25, 0.1, 7.9], "fractions are cut off"),
        (0.25, 0.5, ""),
        (1.0, 2.0, ""),
        (0.3, 0.7, ""),
    ],
)
def test_a_value_has_a_pattern_only_beyond_chance(actual, expected, words):
    said = str(failure(actual, expected, check=checks.value))
    assert words in said
    assert ("Likely" in said) == bool(words)
