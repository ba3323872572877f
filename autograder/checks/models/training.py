"""Whether an estimator was fitted on given rows, read from what it learnt."""

import itertools
import warnings
from typing import Any

import numpy as np

from autograder.checks.core.differences import as_array
from autograder.checks.core.student_process import run_in_student_process
from autograder.checks.data import rows
from autograder.checks.data.rows import Array
from autograder.checks.models.predictors import as_input

# The most informative output first: probabilities saturate and labels are coarse.
_OUTPUTS = ("predict_joint_log_proba", "decision_function", "predict_proba", "transform", "predict")
_STATE = ("n_features_in_", "classes_", "_fit_X", "_y", "theta_", "class_count_")
_EXACT = 1e-5
_REFITS = 4
_TREES = 10


def rows_seen(model: Any) -> int | None:
    """How many rows it was fitted on, where it keeps a record."""
    count = run_in_student_process(_row_count, model)
    return round(count) if isinstance(count, float) and np.isfinite(count) else None


def _row_count(model: Any) -> float | None:
    state = getattr(model, "__dict__", {})
    for name in ("n_samples_fit_", "n_samples_seen_", "n_samples_", "_n_samples"):
        if name in state and np.ndim(state[name]) == 0:
            return float(state[name])
    if "class_count_" in state and np.array_equal(model.class_count_, model.class_count_.round()):
        return float(model.class_count_.sum())
    if "shape_fit_" in state:
        return float(model.shape_fit_[0])
    if "tree_" in state:
        return float(model.tree_.n_node_samples[0])
    if "train_score_" in state and state.get("subsample") == 1 and not model.n_iter_no_change:
        return _row_count(model.estimators_[0, 0])
    if "labels_" in state:
        return float(len(model.labels_))
    if "t_" in state and "max_iter" in state and not state.get("early_stopping"):
        return float(model.t_ // model.n_iter_) or None
    return None


def fitted_on(model: Any, X: Any, y: Any) -> bool:
    """Whether it was fitted on just these rows, in any order and with any seed."""
    X = as_input(model, X)
    shape, state = np.shape(X), run_in_student_process(_state, model)
    if state["rows"] not in (None, shape[0]):
        return False
    if len(shape) == 2 and state.get("n_features_in_", shape[1]) != shape[1]:
        return False
    if y is not None:
        if "_fit_X" in state and "_y" in state:
            return _stores_rows(state, X, y)
        bayes = "theta_" in state and "class_count_" in state
        if (bayes or state["trees"]) and y.ndim == 1:
            table = X.tocsr() if hasattr(X, "tocsr") else as_array(X)
            if table is None or table.ndim != 2 or not rows.is_numeric(table):
                return False
            return _class_means_agree(state, table, y) if bayes else _trees_agree(model, table, y)
    return refit_agrees(model, X, y)


def _state(model: Any) -> dict[str, Any]:
    state = {
        name: found for name, found in getattr(model, "__dict__", {}).items() if name in _STATE
    }
    families = {base.__name__ for base in type(model).__mro__}
    trees = bool(families & {"BaseForest", "BaseDecisionTree"}) and hasattr(model, "predict")
    return state | {"rows": _row_count(model), "trees": trees}


def _stores_rows(neighbours: dict[str, Any], X: Any, y: Array) -> bool:
    labels, classes = neighbours["_y"], neighbours.get("classes_")
    if classes is not None and labels.ndim == 1:
        labels = classes[labels]
    elif classes is not None:
        labels = np.column_stack([c[i] for c, i in zip(classes, labels.T, strict=True)])
    mine = rows.grid(neighbours["_fit_X"], "The model"), rows.grid(labels, "The model")
    theirs = rows.grid(X, "X"), rows.grid(y, "y")
    if all(np.array_equal(a, b) for a, b in zip(mine, theirs, strict=True)):
        return True
    # A scaler's fit_transform and transform may differ in the last bits.
    return rows.same_rows(mine, theirs) or (
        np.array_equal(mine[1], theirs[1]) and _distance(mine[0], theirs[0]) <= _EXACT
    )


def _class_means_agree(bayes: dict[str, Any], X: Any, y: Array) -> bool:
    table, members = rows.grid(X, "X"), bayes["classes_"][:, None] == y
    sizes = members.sum(axis=1)
    if not np.array_equal(sizes, bayes["class_count_"]):
        return False
    table = table.astype(float)
    # Enough for sums kept in float32.
    noise = np.finfo(np.float32).eps * (100 + len(y) ** 0.5) * abs(table).mean(axis=0)
    return bool((abs(bayes["theta_"] - members @ table / sizes[:, None]) <= noise).all())


def _trees_agree(model: Any, X: Any, y: Array) -> bool:
    """Whether the trees were fitted on these rows: each leaf must get just those that made it."""
    if model.n_outputs_ != 1:
        return False
    classes = getattr(model, "classes_", None)
    targets = y[:, None] if classes is None else y[:, None] == classes
    if not rows.is_numeric(targets):
        return False
    averages = getattr(model, "class_weight", None) is None and model.criterion != "absolute_error"
    averages = averages and model.monotonic_cst is None
    exact = True
    for leaves, drawn, sizes, values, depth in run_in_student_process(_tree_facts, model, X):
        weights = np.bincount(drawn, minlength=len(y))
        arrived = np.bincount(leaves, minlength=len(sizes))
        if depth > (model.max_depth or depth) or (arrived < sizes).any():
            return False
        if model.monotonic_cst is None and not _within(values, sizes > 0, leaves, targets):
            return False
        exact = exact and np.array_equal(np.bincount(leaves, weights > 0, len(sizes)), sizes)
        if exact and averages:
            totals = np.stack([np.bincount(leaves, weights * t, len(sizes)) for t in targets.T], 1)
            means = totals[sizes > 0] / np.bincount(leaves, weights, len(sizes))[sizes > 0, None]
            exact = bool(abs(means - values[sizes > 0]).max() <= _EXACT * abs(targets).max())
    # Which rows a bootstrap draws depends on their order, which the student may have changed.
    return exact or (getattr(model, "bootstrap", False) and refit_agrees(model, X, y))


def _within(values: Array, is_leaf: Array, leaves: Array, targets: Array) -> bool:
    """Whether each leaf's value lies among the targets of the rows that reach it."""
    low, high = np.full(values.shape, np.inf), np.full(values.shape, -np.inf)
    np.minimum.at(low, leaves, targets)
    np.maximum.at(high, leaves, targets)
    slack = _EXACT * abs(targets).max()
    return bool(((low - slack <= values) & (values <= high + slack))[is_leaf].all())


def _tree_facts(model: Any, X: Any) -> list[tuple[Array, Array, Array, Array, int]]:
    trees = getattr(model, "estimators_", [model])[:_TREES]
    samples = getattr(model, "estimators_samples_", [np.arange(X.shape[0])])
    facts = []
    for tree, drawn in zip(trees, samples, strict=False):
        nodes = tree.tree_
        leaves = nodes.apply(X.astype(np.float32))
        sizes = np.where(nodes.children_left < 0, nodes.n_node_samples, 0)
        facts.append((leaves, drawn, sizes, nodes.value[:, 0].copy(), int(nodes.max_depth)))
    return facts


def refit_agrees(model: Any, X: Any, y: Any) -> bool:
    """Whether it is as near to a refitted copy as refitted copies are to each other."""
    outputs = run_in_student_process(_refit, model, X, y, [0])
    if len(outputs) != 2:
        return False
    mine, again = outputs
    if _distance(mine, again) <= _EXACT:
        return True
    refits = [again, *run_in_student_process(_refit, model, X, y, list(range(1, _REFITS + 1)))[1:]]
    spreads = [_distance(a, b) for a, b in itertools.combinations(refits, 2)]
    spread = max(filter(np.isfinite, spreads), default=0)
    return min(_distance(mine, refit) for refit in refits) <= 3 * spread


def _refit(model: Any, X: Any, y: Any, trials: list[int]) -> list[Any]:
    """The model's output, then each refitted copy's. Trials after 0 vary what should not matter."""
    from sklearn.base import clone

    method = next((name for name in _OUTPUTS if hasattr(model, name)), "predict")
    outputs = []
    try:
        with warnings.catch_warnings(action="ignore"):
            outputs.append(getattr(model, method)(X))
            for trial in trials:
                fresh = clone(model).fit(*(_varied(X, y, trial) if trial else (X, y)))
                outputs.append(getattr(fresh, method)(X))
    except Exception:  # It can't be fitted on these rows, so it wasn't.
        pass
    return outputs


def _varied(X: Any, y: Any, trial: int) -> tuple[Any, Any]:
    order = np.random.default_rng(trial).permutation(np.shape(X)[0])
    X = X.iloc[order] if hasattr(X, "iloc") else X[order]
    if trial == 1 and hasattr(X, "select_dtypes"):
        X = X.astype(dict.fromkeys(X.select_dtypes("float64").columns, np.float32))
    elif trial == 1 and X.dtype == np.float64:
        X = X.astype(np.float32)
    return X, None if y is None else y[order]


def _distance(first: Any, second: Any) -> float:
    """How far apart two outputs are, as a share of how much the second one varies."""
    a, b = as_array(first), as_array(second)
    if a is None or b is None or a.size != b.size or not a.ndim or not b.ndim:
        return np.inf
    a, b = a.reshape(len(b), -1), b.reshape(len(b), -1)
    if not rows.is_numeric(a) or not rows.is_numeric(b):
        return float(np.mean(rows.cell_codes(a, np.float32) != rows.cell_codes(b, np.float32)))
    a, b = (np.where(np.isfinite(table), table, 0.0) for table in (a, b))
    scale = np.linalg.norm(b - b.mean(axis=0)) + 0.01 * np.linalg.norm(b)
    return float(np.linalg.norm(a - b) / (scale or 1))
