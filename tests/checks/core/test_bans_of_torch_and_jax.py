"""Bans see PyTorch's and JAX's compiled functions under any name, and autograd as a whole."""

import jax
import jax.numpy as jnp
import pytest

from autograder.checks.core import bans

torch = pytest.importorskip("torch")
nn, F = torch.nn, torch.nn.functional
T, J = torch.ones(1, 2, 2), jnp.ones(2)
relu, softmax = jax.nn.relu, torch.softmax
compiled = jax.jit(lambda x: jnp.mean(x))
slope = jax.grad(lambda x: x.sum())


def leaf():
    return torch.ones(2, requires_grad=True)


def without_gradients():
    with torch.no_grad(), torch.inference_mode():
        return (leaf() * 2).detach()


CASES = [
    ("torch.softmax", lambda: softmax(T, 0), True),
    ("torch.softmax", lambda: T.softmax(0), True),
    ("torch.softmax", lambda: nn.Parameter(T).softmax(0), True),
    ("torch.softmax", lambda: nn.Softmax(0)(T), True),
    ("torch.softmax", lambda: torch.special.softmax(T, 0), True),
    ("torch.softmax", lambda: T.log_softmax(0), False),
    ("torch.nn.functional.relu", lambda: T.clone().relu_(), True),
    ("torch.nn.functional.relu", lambda: T.clamp(min=0), False),
    ("torch.nn.functional.mse_loss", lambda: nn.MSELoss()(T, T), True),
    ("torch.nn.functional", lambda: F.scaled_dot_product_attention(T, T, T), True),
    ("torch.nn.functional", lambda: torch.softmax(T @ T, 0), False),
    ("torch.linalg", lambda: torch.linalg.det(T), True),
    ("torch.linalg", lambda: T.sum(), False),
    ("autograd", lambda: leaf().sum().backward(), True),
    ("autograd", lambda: torch.func.grad(torch.sum)(T), True),
    ("autograd", lambda: torch.autograd.functional.jacobian(torch.sin, T), True),
    ("autograd", without_gradients, False),
    ("torch.autograd", without_gradients, False),
    ("autograd", lambda: jax.vjp(jnp.sin, J), True),
    ("autograd", lambda: slope(J), True),
    ("autograd", lambda: relu(jax.nn.softmax(J)), False),
    ("jax.nn.softmax", lambda: jax.nn.softmax(J), True),
    ("jax.nn.relu", lambda: relu(J), True),
    ("jax.nn", lambda: jax.nn.sigmoid(J), True),
    ("jax.nn", lambda: jax.nn.log_softmax(J), True),
    ("jax.nn", lambda: jnp.exp(J) / jnp.sum(J), False),
    ("jax.numpy.mean", lambda: compiled(J), True),
    ("jax.numpy.linalg.norm", lambda: jnp.linalg.norm(J), True),
    ("jax.numpy.sum", lambda: jnp.linalg.norm(J), False),
]


@pytest.mark.parametrize(("name", "code", "counts"), CASES)
def test_use(name, code, counts):
    code()  # Whatever is compiled is so already.
    with bans.watch(bans.dotted(name)) as used:
        code()
    assert used == [name] * counts
