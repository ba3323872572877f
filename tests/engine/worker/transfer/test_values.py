"""A value reaches the judge as it was, and no bytes build anything but plain data."""

import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from autograder.engine.worker.transfer import values

DECODER = values.Decoder(lambda _: "stand-in")
quick = settings(derandomize=True, max_examples=60, deadline=None)
atoms = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
atoms |= st.binary() | st.fractions() | st.dates() | st.complex_numbers(allow_nan=False)
nested = st.recursive(
    atoms, lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(atoms, inner)
)


def crossed(value):
    return DECODER.decode(values.Encoder(lambda _: [], with_models=True).encode(value))


@quick
@given(nested)
def test_plain_values(value):
    assert (crossed(value), type(crossed(value))) == (value, type(value))


@quick
@given(arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0)))
def test_arrays(array):
    np.testing.assert_array_equal(crossed(array), array, strict=True)
    np.testing.assert_array_equal(crossed(array.T), array.T, strict=True)


FRAME = pd.DataFrame(
    {
        "number": [1.5, np.nan, 3],
        "text": ["a", None, "c"],
        "mixed": [1, "b", (2,)],
        "nullable": pd.array([1, None, 3], "Int64"),
        "category": pd.Categorical(["x", "y", "x"], ordered=True),
        "bins": pd.cut([1, 2, 3], 2),
        "day": pd.to_datetime(["2020-01-01", None, "2020-01-03"]),
        "zoned": pd.date_range("2020-01-01", periods=3, tz="Europe/Paris"),
        "month": pd.period_range("2020-01", periods=3, freq="M"),
    },
    index=[7, 7, 1],
)


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.iloc[:0],
        FRAME[["number", "number"]],
        FRAME.set_index(["text", "category"]),
        FRAME.groupby("text").agg({"number": ["min", "max"]}),
        pd.DataFrame(np.eye(3, dtype="float32")),
        pd.DataFrame(),
    ],
)
def test_frames(frame):
    pd.testing.assert_frame_equal(crossed(frame), frame)
    for _, column in frame.items():
        pd.testing.assert_series_equal(crossed(column), column)


def test_sparse_matrices():
    matrix = sparse.csr_matrix(np.eye(3))
    assert (crossed(matrix).format, (crossed(matrix) != matrix).nnz) == ("csr", 0)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(StandardScaler(), GaussianNB()),
        *(KNeighborsClassifier(4, algorithm=name) for name in ("auto", "brute", "ball_tree")),
    ],
)
def test_a_copied_model_predicts_alike_even_on_ties(model):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.integers(0, 4, (200, 2)), columns=["a", "b"])
    copy = crossed(model.fit(rows, rng.choice(["no", "yes"], 200)))
    assert repr(copy) == repr(model)
    np.testing.assert_array_equal(copy.predict(rows), model.predict(rows))


def test_a_model_with_a_replaced_method_stays_with_the_student():
    model = GaussianNB()
    model.predict = len
    assert crossed(model) == "stand-in"


def test_a_value_that_holds_itself_stays_with_the_student():
    loop = []
    loop.append(loop)
    assert crossed(loop) == "stand-in"


@pytest.mark.parametrize(
    "forged",
    [
        ["array", "O", [1], b"\x01" * 8],
        ["model", ["list", ["subprocess", "Popen", ["dict", [], []]]]],
        ["model", ["list", ["sklearn.pipeline", "Parallel", ["dict", [], []]]]],
        ["model", ["list", ["sklearn.naive_bayes", "GaussianNB", ["dict", ["predict"], [1]]]]],
    ],
)
def test_forged_bytes_are_refused(forged):
    with pytest.raises(ValueError):
        DECODER.decode(msgspec.msgpack.encode(forged))
