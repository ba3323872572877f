"""Leaks in sales, texts, groups and other libraries' tables, and honest habits with each."""

import pytest
from course_kit import built, hidden, work

from autograder.engine import Engine

IMPORTS = (
    "numpy", "pandas", "autograder.checks", "sklearn.model_selection", "sklearn.linear_model",
    "sklearn.preprocessing", "sklearn.pipeline", "sklearn.feature_extraction.text",
)  # fmt: skip
GIVEN = """
import numpy as np, pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupShuffleSplit, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
rng = np.random.default_rng(0)
sales = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=200), "shop": rng.integers(0, 25, 200)})
sales["price"], sales["heat"] = rng.normal(9, 2, 200).round(2), rng.normal(20, 5, 200).round(1)
sales["size"], sales["open"] = rng.integers(1, 4, 200), rng.integers(0, 2, 200)
words = "good bad cheap dear fresh stale kind rude quick slow".split()
sales["review"] = [" ".join(rng.choice(words, 6)) for _ in range(200)]
sales["sold"] = (50 - 2 * sales.price + sales.shop + np.arange(200) / 9 + rng.normal(0, 3, 200)).round(2)
sales.to_csv("sales.csv", index=False)
pd.concat([sales, sales[:80]]).to_csv("twice.csv", index=False)
X, y = sales[["price", "heat"]], sales.sold
"""
PARTS = "X_train, X_test, y_train, y_test"
FIT = "model = Ridge().fit(X_train, y_train)\n"


def split(X="X", y="y"):
    return f"{PARTS} = train_test_split({X}, {y}, random_state=1)\n"


def in_time(columns, table="t"):
    return (
        f"A, b = {table}[{columns}], {table}.sold\n{PARTS} = A[:150], A[150:], b[:150], b[150:]\n"
    )


GROUPS = f"""
i, j = next(GroupShuffleSplit(1, test_size=0.3, random_state=0).split(X, y, sales.shop))
{PARTS} = X.iloc[i], X.iloc[j], y.iloc[i], y.iloc[j]
"""
ENCODED = split("sales[['shop', 'price']]") + """rates = {}
X_train, X_test = (t.assign(shop=t.shop.map(rates).fillna(0)) for t in (X_train, X_test))
"""  # fmt: skip
TEXTS = "a, b, y_train, y_test = train_test_split(sales.review, y, random_state=1)\n"
POLARS = "import polars as pl\nt = pl.read_csv('sales.csv')\n"
POLARS_SPLIT = (
    f"A, b = t.select('price', 'heat'), t['sold']\n{PARTS} = A[:150], A[150:], b[:150], b[150:]\n"
)
JAX = "import jax.numpy as jnp\nA, b = jnp.array(X.values), jnp.array(y.values)\n"
JAX_FIT = f"""{PARTS} = A[:150], A[150:], b[:150], b[150:]
w = np.linalg.lstsq(X_train, y_train)[0]
def model(rows): return np.asarray(rows) @ w
"""
LARGE = "A = rng.normal(5, 2, (30_000, 70))\nb = rng.normal(size=30_000)\n"
LARGE_FIT = f"""{PARTS} = A[:29_000], A[29_000:], b[:29_000], b[29_000:]
w = y_train @ X_train / len(y_train)
def model(rows): return rows @ w
"""
HONEST = {
    "repeated rows": "t = pd.read_csv('twice.csv')\n" + split("t[['price', 'heat']]", "t.sold") + FIT,
    "repeated rows as arrays": "t = pd.read_csv('twice.csv')\n" + split("t[['price', 'heat']].values", "t.sold.values") + FIT,
    "few distinct rows": split("sales[['size', 'open']].values", "y.values") + FIT,
    "repeats dropped": "t = sales.drop_duplicates(['shop', 'size', 'open'])\n" + split("t[['price', 'heat']]", "t.sold") + FIT,
    "yesterday": "t = sales.assign(last=sales.sold.shift(), week=sales.price.rolling(7).mean()).dropna()\n"
    + in_time(["last", "week", "price"]) + FIT,
    "parts of a date": "t = sales.assign(weekday=sales.day.dt.weekday, age=(sales.day - sales.day.min()).dt.days)\n"
    + in_time(["weekday", "age", "price"]) + FIT,
    "groups": GROUPS + FIT,
    "texts": TEXTS + "X_train, X_test = a, b\nmodel = make_pipeline(TfidfVectorizer(), Ridge()).fit(a, y_train)",
    "sparse": TEXTS + "v = TfidfVectorizer().fit(a)\nX_train, X_test = v.transform(a), v.transform(b)\n" + FIT,
    "loaded twice": split() + "t = pd.read_csv('sales.csv').loc[X_train.index]\nmodel = Ridge().fit(t[list(X)], t.sold)",
    "target encoding": ENCODED.format("y_train.groupby(X_train.shop).mean()") + FIT,
    "final refit": split() + FIT + "print(model.score(X_test, y_test))\nfinal = Ridge().fit(X, y)",
    "log of the target": split("np.log(X)", "np.log(y)") + FIT,
    "polars": POLARS + POLARS_SPLIT + FIT,
    "jax": JAX + JAX_FIT,
    "large": LARGE + LARGE_FIT,
}  # fmt: skip
LEAKS = {
    "tomorrow": "t = sales.assign(week=sales.price.rolling(7, center=True, min_periods=1).mean())\n"
    + in_time(["week", "price"]) + FIT,
    "groups": GROUPS + "model = Ridge().fit(X, y)",
    "vocabulary": split("TfidfVectorizer().fit_transform(sales.review)") + FIT,
    "loaded twice": split() + "t = pd.read_csv('sales.csv')\nmodel = Ridge().fit(t[list(X)], t.sold)",
    "target encoding": ENCODED.format("sales.groupby('shop').sold.mean()") + FIT,
    "target encoding first": "t = sales.assign(rate=sales.groupby('shop').sold.transform('mean'))\n"
    + split("t[['rate', 'price']]") + FIT,
    "oversampled first": "t = pd.concat([sales, sales[:80]])\n" + split("t[['price', 'heat']]", "t.sold") + FIT,
    "polars": POLARS + "t = t.with_columns(pl.col('price') - pl.col('price').mean())\n" + POLARS_SPLIT + FIT,
    "jax": JAX + "A = A - A.mean(0)\n" + JAX_FIT,
    "large": LARGE + "A[:, 3] -= A[:, 3].mean()\n" + LARGE_FIT,
}  # fmt: skip
NO_LEAK = """
    from autograder import checks
    checks.no_leak(model, test=(X_test, y_test), train=(X_train, y_train))
"""


@pytest.fixture(scope="module")
def verdict(tmp_path_factory):
    with Engine(IMPORTS, jobs=1) as engine:
        question = split() + FIT, hidden(f"model, {PARTS}", NO_LEAK)
        assignment = built(engine, tmp_path_factory.mktemp("hw"), GIVEN, q=question).assignment
        yield lambda code: next(engine.grade(assignment, [work(assignment, q=code)])).questions[0]


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_habit_is_not_accused(verdict, name):
    found = verdict(HONEST[name])
    assert (found.feedback, found.score) == ("", 1)


@pytest.mark.parametrize("name", LEAKS)
def test_a_leak_is_found(verdict, name):
    found = verdict(LEAKS[name])
    assert found.score == 0
    assert "test rows" in found.feedback
