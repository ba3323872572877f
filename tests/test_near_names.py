import pytest

from autograder.near_names import near_name


@pytest.mark.parametrize(
    ("wanted", "typed"),
    [
        ("accuracy", "acuracy"),
        ("accuracy", "Accuracy"),
        ("X_train", "xtrain"),
        ("X_test", "test_X"),
        ("mse", "mes"),
        ("k", "K"),
        ("preds_and_labels", "pred_and_label"),
        ("one_neighbor", "one_neighbour"),
    ],
)
def test_a_misspelling_is_found_among_other_names(wanted, typed):
    assert near_name(wanted, ["model", "np", wanted, typed, "i"]) == typed


def test_other_names_and_the_handouts_own_are_not_suggested():
    assert near_name("accuracy", ["model", "curve", "_accuracy"]) is None
    assert near_name("k", []) is None
    assert near_name("Xr_train", ["X_train"], expected={"X_train"}) is None
