"""The mutants of PyTorch code. Nothing is run."""

import pytest

from autograder.audit.mutation import describe, mutable_sites
from autograder.audit.network_mistakes import NETWORK_MISTAKES
from autograder.audit.solution_code import read_solution_code
from autograder.model.assignment import Assignment, Question
from autograder.model.cell import Cell


@pytest.mark.parametrize(
    ("solved", "mutated"),
    [
        ("optimizer.zero_grad()", "pass"),
        ("model.eval()", "pass"),
        ("loss.backward()", "loss.detach().requires_grad_().backward()"),
        ("F.cross_entropy(z, y)", "F.cross_entropy(z.softmax(-1), y)"),
        ("nn.CrossEntropyLoss()", "nn.CrossEntropyLoss(reduction='sum')"),
        ("Sequential(Linear(2, 2))", "Sequential(Linear(2, 2), torch.nn.Softmax(-1))"),
        ("nn.Dropout(0.2)", "torch.nn.Identity()"),
        ("h = F.relu(x)", "h = x"),
        ("nn.ReLU()", "torch.nn.Tanh()"),
        ("nn.ModuleList(layers)", "list(layers)"),
        ("s = z - z.amax(1, keepdim=True)", "s = z"),
        ("z.log_softmax(1)", "z.softmax(1).log()"),
    ],
)
def test_the_mistake_is_among_the_mutants(solved, mutated):
    handout, solution = ((Cell("code", text, "a", 0, "q"),) for text in ("...", solved))
    code = read_solution_code(Assignment("hw", (Question("q", 1),), handout, solution))
    sites = mutable_sites(code, "q")
    found = [each for mutate in NETWORK_MISTAKES for site in sites for each in mutate(site)]
    assert f"- {solved}\n+ {mutated}" in [describe(code, "q", each) for each in found]
