"""Tensors, JAX arrays and Polars frames are values like NumPy's, and a module is a model."""

import jax.numpy as jnp
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

from autograder import checks

torch = pytest.importorskip("torch")
nn = torch.nn
X = np.random.default_rng(0).normal(size=(40, 3)).astype("float32")
Y = (X[:, 0] > X[:, 1]).astype(int)
KINDS = {
    "tensor": torch.tensor,
    "computed": lambda a: torch.tensor(a, requires_grad=a.dtype.kind == "f") * 1,
    "jax": jnp.asarray,
    "polars": lambda a: pl.DataFrame(a) if a.ndim == 2 else pl.Series(a),
}
each_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)


@each_kind
def test_values_compare_both_ways(kind):
    checks.value(kind(X), X.astype(float))
    checks.value(X, kind(X))
    checks.value([kind(X[0]), kind(X[1])], (kind(X[0]), kind(X[1])))
    checks.shape(kind(X), (None, 3))
    with pytest.raises(checks.Wrong, match="should be"):
        checks.value(kind(X + 1), kind(X))


@each_kind
def test_splits_scores_and_functions(kind):
    order = np.random.default_rng(1).permutation(40)
    A, B, a, b = (kind(each[part]) for each in (X, Y) for part in (order[:30], order[30:]))
    checks.split(A, B, a, b, of=(kind(X), kind(Y)), test=0.25)
    model = LogisticRegression().fit(X[order[:30]], Y[order[:30]])
    checks.model(model, LogisticRegression, train=(A, a), test=(B, b))
    score = model.score(X[order[30:]], Y[order[30:]])
    checks.metric(score, "accuracy", model, train=(A, a), test=(B, b))
    checks.predictions(kind(model.predict(X)), model, kind(X))
    with pytest.raises(checks.Wrong, match=r"\(\[1, 2\]\)"):
        checks.function(lambda x: x * 3, lambda x: x * 2, [kind(np.array([1.0, 2.0]))])


def test_a_polars_frame_is_matched_by_column_name():
    checks.value(pl.DataFrame({"b": ["x"], "a": [1]}), pd.DataFrame({"a": [1], "b": ["x"]}))


@pytest.mark.parametrize("library", [torch, jnp])
def test_a_gradient_in_single_precision(library):
    def loss(w, rows):
        return library.mean(library.tanh(rows @ w))

    def slope(w, rows):
        return rows.T @ (1 - library.tanh(rows @ w) ** 2) / len(rows)

    inputs = [(library.asarray(X[0]), library.asarray(X))]
    checks.gradient(slope, loss, inputs)
    with pytest.raises(checks.Wrong, match="sign is reversed"):
        checks.gradient(lambda *args: -slope(*args), loss, inputs)


def linear(*rows):
    layer = nn.Linear(3, len(rows), bias=False)
    layer.weight.data = torch.tensor(rows)
    return nn.Sequential(nn.Dropout(0.9), layer)


@pytest.mark.parametrize("rows", [X, X.astype(float), pd.DataFrame(X), torch.tensor(X)])
@pytest.mark.parametrize("ending", [nn.Identity(), nn.Sigmoid()])
@pytest.mark.parametrize("weights", [[[1.0, -1, 0]], [[0.0, 1, 0], [1, 0, 0]]])
def test_a_module_is_a_classifier_in_evaluation_mode(rows, ending, weights):
    model = linear(*weights).append(ending)
    checks.holdout(model, "accuracy", test=(rows, Y), at_least=1)
    checks.metric(torch.tensor(1.0), "roc_auc", model, test=(rows, Y))
    assert all(each.training for each in model.modules())


def test_a_module_is_a_regressor():
    checks.holdout(linear([1.0, 0, 0], [0, 1, 0]), "mse", test=(X, X[:, :2]), at_most=1e-9)
    with pytest.raises(checks.Wrong, match="should be at most"):
        checks.holdout(linear([1.0, 0, 0]), "mse", test=(X, X[:, 1]), at_most=0.1)
