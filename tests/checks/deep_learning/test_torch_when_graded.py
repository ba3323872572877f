"""Tensors and modules in sealed tests, and unseeded torch from run to run."""

import pytest
from course_kit import built, hidden, work

from autograder.engine import Engine

pytest.importorskip("torch")

GIVEN = "import torch\nfrom torch import nn\nnoise = torch.rand(3)\nlayer = nn.Linear(3, 2)"
TESTS = {
    "values": """
        import torch
        assert torch.allclose(w, torch.ones(2)) and isinstance(w, torch.nn.Parameter)
        assert half.dtype == torch.bfloat16 and not half.requires_grad""",
    "gradients": """
        import torch
        x = torch.tensor([1.0, 2.0], requires_grad=True)
        square(x).sum().backward()
        assert torch.equal(x.grad, 2 * x)""",
    "step": """
        import torch
        model = torch.nn.Linear(1, 1)
        before = model.bias.item()
        descend(model, torch.optim.SGD(model.parameters(), lr=1))
        assert abs(model.bias.item() - before + 1) < 1e-5""",
    "module": """
        import torch
        from autograder import checks
        X = torch.eye(3)
        checks.metric(score, "accuracy", net, test=(X, torch.zeros(3)), computed=False)
        assert isinstance(net, torch.nn.Module) and net(X).shape == (3, 2)""",
}
SOLUTIONS = {
    "values": ("w, half", "w, half = nn.Parameter(torch.ones(2)), torch.ones(2).bfloat16()"),
    "gradients": ("square", "def square(x):\n    return x * x"),
    "step": (
        "descend",
        "def descend(model, optimizer):\n    model(torch.ones(1)).backward()\n    optimizer.step()",
    ),
    "module": (
        "net, score",
        "net = nn.Sequential(layer, nn.Dropout())\nprint(noise, torch.rand(3), layer.bias)\n"
        "score = (layer(torch.eye(3)).argmax(1) == 0).float().mean()",
    ),
}
IMPORTS = ("torch", "autograder.checks")


@pytest.fixture(scope="module")
def engine():
    with Engine(IMPORTS, jobs=1, sandbox="prefer") as running:
        yield running


@pytest.fixture(scope="module")
def assignment(engine, tmp_path_factory):
    questions = {q: (code, hidden(names, TESTS[q])) for q, (names, code) in SOLUTIONS.items()}
    return built(engine, tmp_path_factory.mktemp("hw"), GIVEN, **questions).assignment


def test_natural_tests_are_sealed_and_fail_wrong_answers(engine, assignment):
    assert all(case.sealed for question in assignment.questions for case in question.cases)
    wrong = work(
        assignment,
        values="w, half = torch.ones(2), torch.ones(2).bfloat16()",
        gradients="def square(x):\n    return x * x.detach()",
        step="def descend(model, optimizer):\n    optimizer.step()",
        module="net, score = nn.Sequential(layer), torch.tensor(0.5)",
    )
    (result,) = engine.grade(assignment, [wrong])
    assert [question.score for question in result.questions] == [0] * 4


def test_unseeded_numbers_are_the_same_alone_in_a_class_and_after_a_crash(engine, assignment):
    same = [work(assignment, f"s{number}") for number in range(4)]
    crashing = work(assignment, gradients=[SOLUTIONS["gradients"][1], "import os\nos.abort()"])
    results = [*engine.grade(assignment, same[:1]), *engine.grade(assignment, [*same, crashing])]
    printed = [
        repr(run.outputs) for each in results for run in each.cells if "print" in run.cell.source
    ]
    assert len(printed) == 6 and len(set(printed)) == 1 and "tensor([" in printed[0]
    assert all(question.score == 1 for each in results for question in each.questions)
