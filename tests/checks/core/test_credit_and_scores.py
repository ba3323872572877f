import pytest

from autograder import checks
from autograder.checks.core.scores import Score, take_scores


@pytest.mark.parametrize("credit", [-0.1, 50, float("nan"), "0.5", None])
def test_credit_must_be_a_share(credit):
    with pytest.raises(ValueError, match="from 0 to 1"):
        checks.Wrong("No.", "slip", credit=credit)


@pytest.mark.parametrize(
    ("answer", "phrases", "credit"),
    [(-42, ["sign"], 0.75), (41, ["sign"], 0), (41, [], 0.75), (..., [], 0)],
)
def test_part_credit_goes_to_the_named_mistakes(answer, phrases, credit):
    with pytest.raises(checks.Wrong) as caught, checks.part_credit(0.75, *phrases):
        checks.value(answer, 42, mistakes={"sign": -42})
    assert caught.value.credit == credit


def test_scores_are_taken_once():
    take_scores()
    checks.record_score("error", 3)
    checks.record_score("error", 2, higher_is_better=False)
    checks.record_score("broken", float("nan"))
    assert take_scores() == (Score("error", 2.0, False),)
    assert take_scores() == ()
