import itertools

import numpy as np
import pandas as pd
import pytest
from ml_samples import mistake

from autograder import checks


@pytest.mark.parametrize(
    "typed", ["b", "B", " (b)", "b)", "B.", "[b]", "'b'", "\uff42", "Option B", ["b"], {"B"}, "b\n"]
)
def test_one_option_however_it_is_typed(typed):
    checks.choice(typed, "b", among="abcd")


@pytest.mark.parametrize(
    ("typed", "label"),
    [
        ("a", "wrong option"),
        ("a, b", "several options chosen"),
        ("b or c", "several options chosen"),
        (list("abcd"), "several options chosen"),
        ("e", "not an option"),
        ("not b", "not an option"),
        (2, "not an option"),
        ({"b": 1}, "wrong type"),
        ("b" * 5000, "wrong type"),
        *((blank, "not answered") for blank in (..., None, "", "  ", "...", [], [...])),
    ],
)
def test_what_is_not_the_option(typed, label):
    assert mistake(checks.choice, typed, "b", among="abcd") == label


@pytest.mark.parametrize(
    "typed",
    [
        "a, c",
        "CA",
        "(a) and (c)",
        "a c",
        "a;c",
        ("c", "A"),
        np.array(["a", "c"]),
        pd.Series([*"ac"]),
    ],
)
def test_several_options_in_any_order(typed):
    checks.choice(typed, ["a", "c"], among="abcd")
    checks.choice(typed, "ac", among="abcd")


def test_options_that_are_words_or_numbers():
    among = ["bias", "high variance", "signal and noise"]
    checks.choice("High  Variance, BIAS", among[:2], among=among)
    checks.choice("signal and noise", among[2], among=among)
    checks.choice("recall, precision", {"precision", "recall"})
    checks.choice("1 12", [12, 1], among=range(1, 13))
    checks.choice(2.0, "2", among=[1, 2, 3])
    checks.choice("true", True, among=[True, False])
    checks.choice([], [], among="abc")


@pytest.mark.parametrize(
    ("typed", "right"), [("-1", "1"), ("1.5", "15"), ("C", "C++"), ("1 2", "12")]
)
def test_signs_that_carry_meaning_are_kept(typed, right):
    assert mistake(checks.choice, typed, right) == "wrong option"


def test_short_text():
    for typed in ("Over-fitting", " over fitting. ", "HIGH VARIANCE"):
        checks.choice(typed, checks.any_of("overfitting", "high variance"))
    assert mistake(checks.choice, "overfitting or underfitting", "overfitting") == "wrong option"


def test_a_mistake_is_named_by_what_was_chosen_or_left_out():
    known = {"too trusting": ["b", "d"], "too strict": "c"}
    for typed, label in [("acd", "too trusting"), ("a", "too strict")]:
        assert mistake(checks.choice, typed, "ac", among="abcd", mistakes=known) == label


def test_part_credit_never_rewards_choosing_everything():
    credit = {}
    for size in range(5):
        for chosen in itertools.combinations("abcd", size):
            try:
                checks.choice(chosen, ["a", "c"], among="abcd", partial=True)
            except checks.Wrong as wrong:
                credit["".join(chosen)] = wrong.credit
    earning = {chosen: share for chosen, share in credit.items() if share}
    assert earning == {"a": 0.5, "c": 0.5, "abc": 0.5, "acd": 0.5}


def test_the_form_alone_and_a_key_that_is_no_option():
    checks.choice("d", among="abcd")
    with pytest.raises(ValueError, match="the options are a, b"):
        checks.choice("a", "e", among="ab")
