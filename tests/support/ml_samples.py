"""Shared by the tests of the machine-learning checks."""

from pathlib import Path

import pytest

from autograder import checks

ROOT = Path(__file__).parents[2]
PIMA = ROOT / "solutions" / "supervised-learning" / "pima.csv"


def mistake(check, *args, **options):
    """The label of the mistake with which the check fails."""
    with pytest.raises(checks.Wrong) as caught:
        check(*args, **options)
    return caught.value.mistake


def penguins():
    """Mixed columns with gaps, and whether each penguin is a Chinstrap."""
    X, species = checks.dataset(ROOT / "solutions" / "pipelines" / "penguins.csv", "species")
    return X.drop(columns="year"), (species == "Chinstrap").astype(int)
