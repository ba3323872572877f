from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse

from autograder.checks.core.failure import Wrong
from autograder.checks.core.values import any_of, shape, value

FRAME = pd.DataFrame({"age": [30, 40, 50], "bmi": [20.5, np.nan, 31.0], "town": ["a", "b", None]})
SHARES = pd.Series([0.65, 0.35], index=pd.Index([0, 1], name="class"))
DAYS = pd.date_range("2024-01-01", periods=3)


class EqualToEverything:
    def __eq__(self, other):
        return True


class AgreeableText(str):
    def __eq__(self, other):
        return True


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        (np.float32(0.1), 0.1),
        (np.array([0.5]), 0.5),
        (Fraction(1, 3), 1 / 3),
        (Decimal("0.25"), 0.25),
        (3.0, 3),
        (10**30, 10**30),
        (np.True_, True),
        (float("nan"), np.nan),
        ([1, np.inf], np.array([1, np.inf])),
        (pd.Series([1, 2], index=[7, 3]), [1, 2]),
        (pd.Series([1, None], dtype="Int64"), [1, np.nan]),
        (np.array([1, 2], dtype=object), (1, 2)),
        (np.array([True, False]), [1, 0]),
        (np.float32([1000, 1e-4]), [1000, 0]),
        (FRAME[["town", "bmi", "age"]], FRAME),
        (FRAME.set_axis([5, 9, 2]), FRAME),
        (FRAME.to_numpy(), FRAME),
        (FRAME.to_dict("list"), FRAME),
        (FRAME.astype({"town": "category"}), FRAME),
        (SHARES[::-1], SHARES),
        ({1: 0.35, 0: 0.65}, SHARES),
        ([0.65, 0.35], SHARES),
        (pd.Series(DAYS), DAYS),
        (pd.Series({"a": 1}), {"a": 1}),
        ([1.0, 2.0, [3, 4]], (1, 2, np.array([3, 4]))),
        (np.array(["x", "y"]), ["x", "y"]),
        (np.str_("x"), "x"),
        ("x", np.str_("x")),
        ([2, 1], {1, 2}),
        (sparse.eye(3), np.eye(3)),
        (np.eye(3), sparse.eye(3)),
        (sparse.eye(10**6) * (1 + 1e-9), sparse.eye(10**6)),
        ([], []),
        (None, None),
        ({"k": 5}, {"k": any_of(3, 5)}),
        ([1, "b"], [1, any_of("a", "b")]),
    ],
)
def test_the_same_value_in_another_form_passes(actual, expected):
    value(actual, expected)


@pytest.mark.parametrize(
    ("actual", "expected", "says"),
    [
        (None, 1, "x is missing"),
        (..., 1, "x is still `...`"),
        ("0.5", 0.5, "should be a number, not a str"),
        ([1, 2], 1, "one number, but has shape (2,)"),
        (0.5, [0.5, 0.5], "should be an array of shape (2,)"),
        (["1", "2"], [1, 2], "only numbers"),
        (np.ones((2, 1)), np.ones(2), "has shape (2, 1), but should have shape (2,)"),
        ([[1, 2, 3], [4, 5, 6]], [[1, 4], [2, 5], [3, 6]], "rows and columns are swapped"),
        ([[1, 2], [9, 9]], [[1, 2], [3, 4]], "x[1, 0] is 9, but should be 3. 2 of 4 values"),
        (1_000_001.0, 1_000_000, "should be 1000000"),
        (2**60 + 1, 2**60, "should be"),
        (np.nan, 1.0, "x is nan"),
        (1e308, np.inf, "should be inf"),
        (np.uint8([1]), np.uint8([2]), "x[0] is 1"),
        (FRAME.drop(columns="bmi"), FRAME, "lacks the column 'bmi'"),
        (FRAME.assign(extra=1), FRAME, "should not have the column 'extra'"),
        (FRAME.assign(age=[30, 41, 50]), FRAME, "x['age'][1] is 41, but should be 40"),
        (FRAME.assign(town=["a", "b", "c"]), FRAME, "x['town'][2] is 'c'"),
        (FRAME[:2], FRAME, "has shape (2, 3)"),
        (SHARES.set_axis([1, 0]), SHARES, "x[0] is 0.35"),
        (pd.Series(DAYS[::-1]), DAYS, "2024-01-03"),
        ({"a": {"b": 2}}, {"a": {"b": 3}}, "x['a']['b'] is 2"),
        ({"a": 1, "b": 2}, {"b": 3, "a": 1}, "x['b'] is 2"),
        ({"a": "1"}, {"a": 1}, "x['a'] is '1'"),
        ({"a": None}, {"a": 1}, "x['a'] is None"),
        ({"a": 1}, {"b": 1}, "lacks the key 'b'"),
        ((1, [2]), (1, [2], 3), "has 2 items, but should have 3"),
        ([1, 1, 2], {1, 2}, "has 3 items"),
        ([[1], [2]], {1, 2}, "should be a set"),
        (["1", "a"], [1, "a"], "x[0] should be a number"),
        (sparse.eye(3) * 2, sparse.eye(3), "x[0, 0] is 2"),
        (4, any_of(3, 5), "should be 3"),
        (EqualToEverything(), 1, "should be a number"),
        (EqualToEverything(), "a", "should be 'a'"),
        (AgreeableText("b"), "a", "should be 'a'"),
        ([AgreeableText("b")], ["a"], "should be 'a'"),
        ([EqualToEverything()], ["a"], "should be 'a'"),
    ],
)
def test_a_failure_says_where(actual, expected, says):
    with pytest.raises(Wrong) as failure:
        value(actual, expected, name="x")
    assert says in str(failure.value)


def test_order_can_be_demanded_or_waived():
    with pytest.raises(Wrong, match="wrong order"):
        value(SHARES[::-1], SHARES, ordered=True)
    with pytest.raises(Wrong):
        value(FRAME[::-1], FRAME)
    value(FRAME[::-1], FRAME, ordered=False)
    value([{"a": 1}, "b"], ["b", {"a": 1}], ordered=False)
    value([[1 + 1e-12, 2], [1, 3]], [[1.0, 2], [1 + 1e-12, 3]], ordered=False)
    with pytest.raises(Wrong):
        value([[1, 4], [3, 2]], [[1, 2], [3, 4]], ordered=False)


@pytest.mark.parametrize(("actual", "mistake"), [(3, "the root"), (-9, "negative"), (7, "")])
def test_a_mistake_is_named_by_its_value_or_by_a_function(actual, mistake):
    with pytest.raises(Wrong) as failure:
        value(actual, 9, mistakes={"the root": 3, "negative": lambda x: x < 0})
    assert failure.value.mistake == mistake
    assert mistake in str(failure.value)


def test_a_mistake_never_outranks_the_right_answer_or_breaks_the_check():
    value(1, 1, mistakes={"the root": 1})
    with pytest.raises(Wrong, match="should be a number"):
        value("nine", 9, mistakes={"negative": lambda x: x < 0})


def test_one_wrong_cell_in_a_million_rows_is_found():
    expected = pd.DataFrame({"x": np.arange(1e6), "label": np.tile(["a", "b"], 500_000)})
    actual = expected.copy()
    actual.loc[765_432, "label"] = "c"
    with pytest.raises(Wrong, match=r"\['label'\]\[765432\] is 'c'"):
        value(actual, expected)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    arrays.arrays(float, arrays.array_shapes(max_dims=2), elements=st.floats(-1e6, 1e6)), st.data()
)
def test_rounding_passes_and_any_real_change_fails(expected, data):
    value(expected.astype(np.float32), expected)
    value(expected.tolist(), expected)
    changed = expected.copy()
    at = data.draw(st.integers(0, expected.size - 1))
    changed.flat[at] += 1e-3 * (1 + abs(changed.flat[at]))
    with pytest.raises(Wrong):
        value(changed, expected)


def test_shape_checks_form_alone():
    shape(np.float64(2), ())
    shape(pd.DataFrame(np.ones((5, 2))), (None, 2))
    for actual, says in [
        (..., "still"),
        ("1", "not a str"),
        (np.ones(5), r"shape \(any, 2\), but has shape \(5,\)"),
        ([[1, np.nan]], "NaN"),
        ([["a", "b"]], "only numbers"),
    ]:
        with pytest.raises(Wrong, match=says):
            shape(actual, (None, 2))


def test_a_set_will_do_for_a_list_only_where_order_is_free():
    value({"b", "a"}, ["a", "b"], ordered=False)
    value({(3, 4), (1, 2)}, [(1, 2), (3, 4)], ordered=False)
    with pytest.raises(Wrong):
        value({1, 2}, [1, 2])
