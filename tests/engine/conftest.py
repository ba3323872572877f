import pytest
from engine_kit import IMPORTS

from autograder.engine import Engine


@pytest.fixture(scope="package")
def engine():
    with Engine((*IMPORTS, "matplotlib.pyplot", "sklearn.neighbors"), jobs=2) as warm:
        yield warm
