import json

import pytest

from autograder.engine import Engine
from autograder.intake import read_submission


@pytest.fixture(scope="package")
def engine():
    with Engine(["numpy", "autograder.checks"], jobs=1, sandbox="prefer") as started:
        yield started


@pytest.fixture
def scores(engine):
    """Grades a notebook's JSON, and gives its score by question."""

    def grade(assignment, notebook):
        files = {"work.ipynb": json.dumps(notebook).encode()}
        (result,) = engine.grade(assignment, [read_submission("student", files, assignment)])
        return {question.name: question.score for question in result.questions}

    return grade
