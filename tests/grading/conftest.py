import pytest


@pytest.fixture(autouse=True)
def no_libraries_to_warm(monkeypatch):
    monkeypatch.setattr("autograder.build.otter.bundle._ALWAYS_INSTALLED", ())
