"""Whatever a student hands in, a check passes or raises `Wrong`: anything else blames the test."""

import contextlib
import datetime
import warnings
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.naive_bayes import GaussianNB

from autograder import checks

FRAME = pd.DataFrame({"a": [1.0, 2.0], "b": ["x", "y"]}, index=["p", "q"])
LOOP = [1]
LOOP.append(LOOP)
RIGHT = [
    0.5,
    3,
    "x",
    [1.0, 2.0],
    ["x", "y"],
    np.eye(2),
    (1, [2, 3]),
    {"a": 1, "b": 2},
    {"a": [1, 2], "b": 2},
    {1, 2},
    FRAME,
    FRAME["a"],
    FRAME.reset_index(drop=True),
    FRAME.set_index("b", append=True),
    pd.Series(pd.date_range("2024", periods=2)),
    sparse.eye(2),
    np.empty((0, 2)),
    [(1, "x"), (2, "y"), (3, "z")],
]
ODD = [
    *RIGHT,
    None,
    ...,
    object(),
    len,
    np,
    np.ndarray,
    pd.DataFrame,
    sparse.csr_matrix,
    b"x",
    True,
    1j,
    10**400,
    [10**400, 1],
    Fraction(10**400),
    Decimal("sNaN"),
    [Decimal(1), Fraction(1, 2)],
    float("inf"),
    pd.NA,
    pd.NaT,
    [pd.NA, None],
    [..., ...],
    [1j, 2],
    [],
    {},
    [[], []],
    [{}, {}],
    [np.eye(2), np.ones((2, 3))],
    LOOP,
    range(10**30),
    np.array(None),
    np.array("x"),
    np.timedelta64(1, "D"),
    np.array([1, 2], dtype="m8[D]"),
    np.array([b"a", b"b"]),
    np.zeros(2, dtype=[("a", float), ("b", int)]),
    np.ma.masked_all(2),
    np.ones((2, 2, 2)),
    datetime.date(2024, 1, 1),
    pd.DataFrame(),
    pd.DataFrame([[1, 2], [3, 4]], columns=["a", "a"], index=["p", "p"]),
    pd.DataFrame({"a": [[1], [2]], "b": [{}, {}]}, index=["p", "q"]),
    pd.Series([1, 2], index=["a", "a"]),
    pd.Series([[1], [2]], index=["p", "q"]),
    pd.Series([1, 2], index=[1, 1]),
    pd.Categorical(["x", "y"]),
    {"a": np.eye(2), "b": None},
    {"a": {1, 2}, "b": {3, 4}},
    {0: 1, 1: 2},
    sparse.coo_array(np.ones(2)[None]),
    sparse.eye(10**6),
]


@pytest.fixture(autouse=True)
def quiet():
    with warnings.catch_warnings(action="ignore"):
        yield


@pytest.mark.parametrize("ordered", [None, False])
@pytest.mark.parametrize("expected", RIGHT, ids=lambda value: type(value).__name__)
def test_values(expected, ordered):
    passed = []
    for actual in ODD:
        with contextlib.suppress(checks.Wrong):
            checks.value(actual, expected, ordered=ordered, mistakes={"none": 0})
            passed.append(actual)
    assert any(actual is expected for actual in passed)
    assert len(passed) <= 7


@pytest.mark.parametrize("actual", ODD, ids=lambda value: type(value).__name__)
def test_the_other_checks(actual):
    class Constant:
        predict = staticmethod(lambda X: actual)

        def fit(self, X, y):
            pass

    def returning(*arguments):
        return actual

    def loss(a, b):
        return 7 * a + 11 * b

    for check in [
        lambda: checks.shape(actual, (5,)),
        lambda: checks.plot(actual),
        lambda: checks.function(actual, lambda x: 99, [1]),
        lambda: checks.function(returning, lambda x: 99, [1]),
        lambda: checks.earlier(returning, "f", [(5,), ()])(),
        lambda: checks.gradient(returning, loss, [(1, 2)], wrt=(0, 1)),
        lambda: checks.gradient(returning, lambda w: 7 * w.sum(), [np.ones(2)]),
        lambda: checks.gradient(returning, lambda w: 7 * w["a"], [({"a": 1, "b": 2},)]),
        lambda: checks.gradient(lambda w: 7, returning, [1.0]),
        lambda: checks.estimator(Constant, GaussianNB, trials=1),
    ]:
        with pytest.raises(checks.Wrong):
            check()


@pytest.mark.parametrize(
    "draw",
    [
        lambda ax: (ax.plot([]), ax.scatter([], []), ax.bar([], [])),
        lambda ax: ax.plot([np.nan, np.inf], [np.inf, np.nan], "o-"),
        lambda ax: (ax.plot(["a", "b"], ["c", "d"]), ax.bar(["a"], ["c"])),
        lambda ax: (ax.contour(np.zeros((2, 2))), ax.contourf(np.zeros((2, 2)))),
        lambda ax: ax.contour([[0, 1], [0, 1]], levels=[0.5]),
        lambda ax: (ax.imshow(np.zeros((2, 2, 3))), ax.axvline(1), ax.set_yscale("log")),
        lambda ax: (ax.pie([1, 2]), ax.boxplot([1, 2]), ax.errorbar([1], [1], [1])),
        lambda ax: ax.figure.add_subplot(projection="3d").plot([1], [2], [3], "o"),
    ],
)
def test_plots(draw):
    ax = Figure().subplots()
    draw(ax)
    x, y = [5, 6], [7, 9]
    for asked in [
        {"line": (x, y)},
        {"line": (None, y)},
        {"line": np.exp},
        {"points": (x, y)},
        {"bars": y},
        {"image": [x, y]},
        {"contours": np.hypot},
    ]:
        with pytest.raises(checks.Wrong):
            checks.plot(ax.figure, **asked)
