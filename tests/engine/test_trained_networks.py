"""A regression network with batch norm, trained and scored in the ways that students do it."""

import pytest
from course_kit import built, hidden, work

from autograder.engine import Engine

pytest.importorskip("torch")

GIVEN = """
import torch
from torch import nn
X = torch.randn(120, 3, generator=torch.Generator().manual_seed(0))
y = X.sum(1, keepdim=True)
"""
TRAINING = """
X_train, X_test, y_train, y_test = X[:90], X[90:], y[:90], y[90:]
model = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Linear(4, 1))
optimizer = torch.optim.SGD(model.parameters(), lr={})
for _ in range(60):
    optimizer.zero_grad()
    nn.functional.mse_loss(model(X_train), y_train).backward()
    optimizer.step()
"""
SCORING = "rmse = nn.functional.mse_loss(model(X_test), y_test).sqrt().item()\n"
RIGHT = TRAINING.format(0.1) + "model.eval()\n" + SCORING
ROWS = "test=(X_test, y_test), train=(X_train, y_train)"
CHECKS = f"trained(model, 'rmse', at_most=0.5, {ROWS})", f"metric(rmse, 'rmse', model, {ROWS})"


@pytest.fixture(scope="module")
def mistakes(tmp_path_factory):
    names = "model, rmse, X_train, X_test, y_train, y_test"
    tests = [hidden(names, f"from autograder import checks\nchecks.{call}") for call in CHECKS]
    tests[1] = tests[1].replace("def test(", "def test_number(")
    with Engine(("torch", "autograder.checks"), jobs=1) as engine:
        task = built(engine, tmp_path_factory.mktemp("hw"), GIVEN, q=(RIGHT, *tests)).assignment

        def grade(code):
            (result,) = engine.grade(task, [work(task, q=code)])
            return [case.mistake or case.outcome for case in result.questions[0].cases]

        yield grade


def test_scoring_in_evaluation_mode_is_no_leak(mistakes):
    assert mistakes(RIGHT) == ["passed", "passed"]


def test_scoring_in_training_mode_is_called_that(mistakes):
    leak, number = mistakes(TRAINING.format(0.1) + SCORING)
    assert leak == "run on the test rows in training mode"
    assert "still in training mode" in number


def test_a_regression_that_is_no_better_than_the_mean(mistakes):
    untrained = TRAINING.format(0) + "model.eval()\n" + SCORING
    assert mistakes(untrained) == ["the model has learnt nothing", "passed"]
