"""Mistakes within one expression: a similar function, a constant, a comparison, an argument."""

import ast
from collections.abc import Iterator

from autograder.audit.mutation import PLOTS, Mutation, is_technical
from autograder.audit.solution_code import (
    Edits,
    Function,
    Site,
    SolutionCode,
    assign,
    call,
    callee,
    changed,
    parameters_used,
    prepend_statement,
)
from autograder.source.names import local_names

_METRICS = {
    "accuracy_score": ("balanced_accuracy_score",),
    "balanced_accuracy_score": ("accuracy_score",),
    "precision_score": ("recall_score",),
    "recall_score": ("precision_score",),
    "f1_score": ("precision_score", "accuracy_score"),
    "roc_auc_score": ("average_precision_score",),
    "average_precision_score": ("roc_auc_score",),
    "log_loss": ("brier_score_loss",),
    "brier_score_loss": ("log_loss",),
    "mean_squared_error": ("root_mean_squared_error", "mean_absolute_error"),
    "root_mean_squared_error": ("mean_squared_error",),
    "mean_absolute_error": ("root_mean_squared_error", "median_absolute_error"),
    "r2_score": ("explained_variance_score",),
    "silhouette_score": ("davies_bouldin_score",),
    "adjusted_rand_score": ("rand_score",),
}
_SCORINGS = {
    "accuracy": "balanced_accuracy",
    "balanced_accuracy": "accuracy",
    "precision": "recall",
    "recall": "precision",
    "f1": "accuracy",
    "roc_auc": "accuracy",
    "r2": "neg_mean_squared_error",
    "neg_mean_squared_error": "neg_mean_absolute_error",
    "neg_mean_absolute_error": "neg_mean_squared_error",
}
_ORDER_MATTERS = frozenset(
    {"precision_score", "recall_score", "confusion_matrix", "r2_score", "balanced_accuracy_score"}
)
_PAIRS = {"mean": "sum", "std": "var", "min": "max", "argmin": "argmax", "idxmin": "idxmax"}
_SIMILAR = _PAIRS | {b: a for a, b in _PAIRS.items()} | {"median": "mean", "log2": "log"}
_OFTEN_LEFT_OUT = frozenset({"sqrt", "abs", "inv", "pinv", "log"})
# Where only the order of values counts, a root or a constant factor changes nothing.
_RANKING = frozenset({"argsort", "argpartition", "argmin", "argmax", "sorted", "nsmallest"})
# Their numbers are a shape, a precision or a grid's fineness.
_SHAPING = frozenset({"reshape", "round", "linspace", "meshgrid", "expand_dims", "head"}) | PLOTS

_REVERSED: dict[type[ast.AST], type[ast.AST]] = {
    ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Gt: ast.Lt, ast.GtE: ast.LtE,
    ast.Eq: ast.NotEq, ast.NotEq: ast.Eq,
}  # fmt: skip
_BOUNDARY: dict[type[ast.AST], type[ast.AST]] = {
    ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt,
}  # fmt: skip
_OPERATORS: dict[type[ast.AST], type[ast.AST]] = {
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Div: ast.Mult,
}  # fmt: skip


def metric_swapped(site: Site) -> Iterator[Mutation]:
    mistake, name = "a metric swapped for its neighbour", callee(site.node)
    match site.node:
        case ast.keyword(arg="scoring", value=ast.Constant(value=str(old))) if old in _SCORINGS:
            yield Mutation(mistake, {site.node.value: ast.Constant(_SCORINGS[old])})
        case ast.Call(func=func, args=args, keywords=keywords):
            for other in _METRICS.get(name, ()):
                edits: Edits = {func: ast.Name(other, ast.Load())}
                yield Mutation(mistake, edits, f"from sklearn.metrics import {other}\n")
            if name in _ORDER_MATTERS and len(args) == 2:
                yield Mutation(
                    "truth and prediction swapped", {site.node: changed(site.node, args=args[::-1])}
                )
            if name == "norm" and len(args) == 1 and all(k.arg != "ord" for k in keywords):
                manhattan = changed(site.node, args=[*args, ast.Constant(1)])
                yield Mutation(mistake, {site.node: manhattan})


def plot_changed(site: Site) -> Iterator[Mutation]:
    node = site.node
    if not isinstance(node, ast.Call) or callee(node) not in PLOTS:
        return
    data = [argument for argument in node.args if not isinstance(argument, ast.Constant)]
    if len(data) == 2:
        swapped = changed(node, args=[node.args[1], node.args[0], *node.args[2:]])
        yield Mutation("the axes swapped", {node: swapped})
    if isinstance(site.parents[-1], ast.Expr):
        yield Mutation("a plot left out", {site.parents[-1]: ast.Pass()})


def function_swapped(site: Site) -> Iterator[Mutation]:
    node, name = site.node, callee(site.node)
    if not isinstance(node, ast.Call):
        return
    ranks = site.function and any(callee(n) in _RANKING for n in ast.walk(site.function))
    if ranks and name in ("sqrt", "sum"):
        return
    if name in _SIMILAR and (isinstance(node.func, ast.Attribute) or name in ("min", "max")):
        field = "attr" if isinstance(node.func, ast.Attribute) else "id"
        other = changed(node.func, **{field: _SIMILAR[name]})
        yield Mutation("a function swapped for its neighbour", {node.func: other})
    if name in _OFTEN_LEFT_OUT and len(node.args) == 1:
        yield Mutation("a step left out", {node: node.args[0]})


def constant_changed(site: Site) -> Iterator[Mutation]:
    node, parent = site.node, site.parents[-1]
    if not isinstance(node, ast.Constant) or not isinstance(node.value, int | float):
        return
    nearest_call = next((p for p in reversed(site.parents) if isinstance(p, ast.Call)), None)
    if nearest_call and callee(nearest_call) in _SHAPING and nearest_call.func not in site.parents:
        return
    match parent:
        case ast.While() | ast.Subscript(value=ast.Attribute(attr="shape")):
            return
        # One number stands for a whole row of data.
        case ast.List(elts=row) | ast.Tuple(elts=row) if len(row) > 2 and node is not row[0]:
            return
    # The column before is the usual slip, and the one after may not exist.
    holder = site.parents[-2] if isinstance(parent, ast.Tuple) else parent
    is_index = isinstance(holder, ast.Subscript) and node.value > 0
    if (other := node.value - 1 if is_index else _nearby_number(node.value)) is not None:
        yield Mutation("a constant changed", {node: ast.Constant(other)})


def _nearby_number(number: float) -> float | None:
    if isinstance(number, bool):
        return not number
    if isinstance(number, int):
        # A cap on iterations is never met exactly, so one more would mean nothing.
        return number + 1 if number < 1000 else number * 2
    if number == 0:
        return 1.0
    if number <= 1e-6:  # A guard against dividing by zero.
        return None
    factor = 10 if number < 0.05 else 0.8 if 0.5 < number <= 1 else 1.2
    return float(f"{number * factor:.3g}")


def operator_changed(site: Site) -> Iterator[Mutation]:
    node = site.node
    match node:
        case ast.Compare(left=left, ops=[op], comparators=[right]):
            # Between floats, `<` and `<=` hardly ever differ.
            counts = any(
                callee(side) == "len" or type(getattr(side, "value", None)) is int
                for side in (left, right)
            )
            for table in (_REVERSED, _BOUNDARY) if counts else (_REVERSED,):
                if type(op) in table:
                    other = changed(node, ops=[table[type(op)]()])
                    yield Mutation("a comparison changed", {node: other})
        case ast.BinOp(right=ast.Constant(value=float(tiny))) if tiny <= 1e-6:
            return
        case ast.BinOp(op=sign) | ast.AugAssign(op=sign) if type(sign) in _OPERATORS:
            other = changed(node, op=_OPERATORS[type(sign)]())
            yield Mutation("an operator changed", {node: other})


def keyword_dropped(site: Site) -> Iterator[Mutation]:
    node, parent = site.node, site.parents[-1]
    if not isinstance(node, ast.keyword) or not isinstance(parent, ast.Call) or is_technical(node):
        return
    # A model has defaults for everything, but `table.drop()` would only crash.
    if len(parent.args) + len(parent.keywords) > 1 or callee(parent)[:1].isupper():
        yield Mutation("an argument left out", {node: []})


def arguments_ignored(
    function: Function, cell: int, solution_code: SolutionCode
) -> dict[str, Mutation]:
    """A mutation for each parameter, which sets it to its default or what the notebook passes."""
    spec = function.args
    defaults = [
        *zip(reversed([*spec.posonlyargs, *spec.args]), reversed(spec.defaults), strict=False),
        *zip(spec.kwonlyargs, spec.kw_defaults, strict=True),
    ]
    values = _passed(function, cell, solution_code) | {
        a.arg: value for a, value in defaults if value
    }
    return {
        name: Mutation(
            "an argument ignored", prepend_statement(function, assign(name, values[name]))
        )
        for name in parameters_used(function)
        if name in values
    }


def _passed(function: Function, cell: int, solution_code: SolutionCode) -> dict[str, ast.expr]:
    """The notebook's first arguments to `function`, as its body could spell them."""
    names = [a.arg for a in (*function.args.posonlyargs, *function.args.args) if a.arg != "self"]
    known, local = solution_code.globals_until(cell), local_names(function)
    passed: dict[str, ast.expr] = {}
    for site in solution_code.sites:
        node = site.node
        if not isinstance(node, ast.Call) or callee(node) != function.name or site.function:
            continue
        pairs = [*zip(names, node.args, strict=False), *((k.arg, k.value) for k in node.keywords)]
        for name, value in pairs:
            if isinstance(value, ast.Name) and value.id in known & local:
                value = ast.Subscript(call("globals"), ast.Constant(value.id), ast.Load())
            elif not isinstance(value, ast.Constant) and getattr(value, "id", "") not in known:
                continue
            passed.setdefault(name or "", value)
    return passed


EXPRESSION_MISTAKES = (
    metric_swapped,
    plot_changed,
    function_swapped,
    constant_changed,
    operator_changed,
    keyword_dropped,
)
