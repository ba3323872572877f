import pytest
from small_lab import watching_fits


@pytest.fixture(autouse=True)
def watched():
    with watching_fits():
        yield
