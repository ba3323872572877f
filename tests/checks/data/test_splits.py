import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ml_samples import PIMA, mistake
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.model_selection import GroupShuffleSplit, train_test_split

from autograder import checks

X, y = checks.dataset(PIMA, "Outcome")
seeded = settings(max_examples=40, deadline=None, derandomize=True)
FORMS = {
    "frame": lambda part: part,
    "reset": lambda part: part.reset_index(drop=True),
    "array": np.asarray,
    "float32": lambda part: np.asarray(part, dtype="float32"),
    "float16": lambda part: np.asarray(part, dtype="float16"),
    "float32 list": lambda part: np.asarray(part, dtype="float32").tolist(),
    "objects": lambda part: part.astype(object),
    "nullable": lambda part: part.convert_dtypes(),
    "columns reversed": lambda part: np.asarray(part).reshape(len(part), -1)[:, ::-1],
    "sparse": lambda part: sparse.csr_matrix(part.values) if part.ndim == 2 else part,
}


def by_rows(table, labels, *indices):
    return [np.asarray(whole)[index] for whole in (table, labels) for index in indices]


@seeded
@given(st.integers(0, 2**31), st.sampled_from(sorted(FORMS)), st.booleans())
def test_any_seed_in_any_form_passes(seed, form, stratify):
    parts = train_test_split(X, y, random_state=seed, stratify=y if stratify else None)
    checks.split(*map(FORMS[form], parts), of=(X, y), test=0.25, stratified=stratify)


@seeded
@given(st.integers(4, 60), st.integers(1, 4), st.integers(0, 999), st.sampled_from([0.2, 0.3, 0.5]))
def test_small_tables_full_of_duplicates_pass(rows, columns, seed, share):
    rng = np.random.default_rng(seed)
    table, labels = rng.integers(0, 2, (rows, columns)), rng.integers(0, 2, rows)
    parts = train_test_split(table[:, ::-1], labels, test_size=share, random_state=seed)
    checks.split(*parts, of=(table, labels), test=share)


@seeded
@given(st.integers(0, 999), st.integers(0, 3))
def test_one_changed_cell_fails(seed, part):
    parts = train_test_split(X.to_numpy(), y.to_numpy(), random_state=seed)
    parts[part].flat[seed % parts[part].size] += 1
    with pytest.raises(checks.Wrong):
        checks.split(*parts, of=(X, y))


def test_rows_count_as_often_as_they_occur():
    table, labels = checks.dataset(load_iris)
    assert (table[101] == table[142]).all()
    order = np.random.default_rng(0).permutation(np.setdiff1d(range(150), [101, 142]))
    held, kept = [101, *order[:44]], [142, *order[44:]]
    checks.split(*by_rows(table, labels, kept, held), of=(table, labels), test=0.3)
    parts = by_rows(table, labels, kept[1:], held)
    assert mistake(checks.split, *parts, of=(table, labels)) == "rows are left out"


def test_text_dates_and_gaps():
    table = pd.DataFrame(
        {
            "town": ["a", "b", None, "c"] * 15,
            "code": ["unknown", 7, *map(str, range(58))],
            "day": pd.date_range("2024-01-01", periods=60),
            "size": [1.5, np.nan, 3] * 20,
        }
    )
    labels = pd.Series(["yes", "no"] * 30)
    train, test, y_train, y_test = train_test_split(table, labels, random_state=0)
    checks.split(train, test.iloc[:, ::-1], list(y_train), y_test, of=(table, labels), test=0.25)
    shuffled = y_train.sample(frac=1, random_state=0)
    assert "shuffled apart" in mistake(
        checks.split, train, test, shuffled, y_test, of=(table, labels)
    )
    texts = [f"message {number}" for number in range(60)]
    checks.split(*train_test_split(texts, labels, random_state=0), of=(texts, labels), test=15)


@pytest.mark.parametrize(
    ("order", "pattern"),
    [
        (np.arange(768), "unbroken block"),
        (np.roll(np.arange(768), 300), "unbroken block"),
        (np.argsort(np.arange(768) % 4, kind="stable"), "evenly spaced"),
        (np.argsort(X["Age"].to_numpy()), "sorted by one column"),
        (np.argsort(y.to_numpy()), "sorted by one column"),
    ],
)
def test_a_split_that_chance_would_not_give(order, pattern):
    parts = by_rows(X, y, order[:576], order[576:])
    with pytest.raises(checks.Wrong, match=pattern):
        checks.split(*parts, of=(X, y))
    checks.split(*parts, of=(X, y), random=False)


def test_slips_of_form_are_named_without_the_data():
    train, test, y_train, y_test = train_test_split(X, y, random_state=0)
    assert mistake(checks.split, train, y_train, test, y_test) == "parts named in the wrong order"
    assert mistake(checks.split, train, test, y_train, y_train) == "wrong shape"
    assert mistake(checks.split, train, ..., y_train, y_test) == "not answered"
    assert mistake(checks.split, "rows", test, y_train, y_test) == "wrong type"
    assert mistake(checks.split, train, [[1, 2], [3]], y_train, y_test) == "wrong type"


def test_arrays_whose_parts_disagree_on_column_order():
    train, test, *labels = train_test_split(X.to_numpy(), y, random_state=0)
    assert mistake(checks.split, train, test[:, ::-1], *labels, of=(X, y)) == "columns are mixed up"


@seeded
@given(st.integers(0, 999))
def test_three_way_stratified(seed):
    def three_way(share):
        rest, test, y_rest, y_test = train_test_split(
            X, y, test_size=0.2, stratify=y, random_state=seed
        )
        train, val, y_train, y_val = train_test_split(
            rest, y_rest, test_size=share, stratify=y_rest, random_state=seed
        )
        return train, val, test, y_train, y_val, y_test

    asked = {"of": (X, y), "test": 0.2, "validation": 0.2, "stratified": True}
    checks.split(*three_way(0.25), **asked)
    assert mistake(checks.split, *three_way(0.2), **asked) == "wrong validation share"


def test_unstratified():
    parts = train_test_split(X, y, random_state=0)
    assert mistake(checks.split, *parts, of=(X, y), stratified=True) == "not stratified"


@seeded
@given(st.integers(0, 999))
def test_groups(seed):
    groups = X["Age"]
    indices = next(GroupShuffleSplit(test_size=0.25, random_state=seed).split(X, y, groups))
    checks.split(*by_rows(X, y, *indices), of=(X, y), test=0.25, groups=groups)
    parts = train_test_split(X, y, random_state=seed)
    assert mistake(checks.split, *parts, of=(X, y), groups=groups) == "a group is divided"


def test_time():
    days = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(X["Glucose"], "D"))
    order = np.argsort(days.to_numpy())
    early = (days < days.iloc[order[576]]).to_numpy()
    for indices in ((order[:576], order[576:]), (early, ~early)):
        checks.split(*by_rows(X, y, *indices), of=(X, y), test=0.25, time=days)
    parts = by_rows(X, y, order[192:], order[:192])
    assert mistake(checks.split, *parts, of=(X, y), time=days) == "not in time order"


def test_a_faulty_test_is_not_the_students_fault():
    parts = train_test_split(X, y, random_state=0)
    with pytest.raises(ValueError, match="768 rows with 5 labels"):
        checks.split(*parts, of=(X, y[:5]))
    with pytest.raises(ValueError, match="no column 'outcome'"):
        checks.dataset(PIMA, "outcome")


def test_a_dataset_is_read_as_the_notebook_reads_it(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("a;b\n?;2\n")
    assert checks.dataset(path, "b", sep=";", na_values=["?"])[0]["a"].isna().all()
    with pytest.raises(ValueError, match=r"data\.csv has no a in row 1"):
        checks.dataset(path, "a", sep=";", na_values=["?"])


def test_a_dataset_is_fresh_each_time(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("a,b\n1,2\n")
    mine = checks.dataset(path, "b")[0]
    mine.iloc[0, 0] = 9
    assert checks.dataset(path, "b")[0].to_numpy().tolist() == [[1]]
    path.write_text("a,b\n30,2\n")
    assert checks.dataset(path, "b")[0].to_numpy().tolist() == [[30]]
