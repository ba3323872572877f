"""Mistakes about which rows are used: the parts of a split mixed up, or joined again."""

import ast
import re
from collections.abc import Iterator
from itertools import groupby

from autograder.audit.mutation import PLOTS, Mutation
from autograder.audit.probing import MODULE
from autograder.audit.solution_code import Site, SolutionCode, call, callee, changed
from autograder.source.names import local_names

_PART_NAMES = {
    "train": ("train", "training", "tr", "trn"),
    "test": ("test", "testing", "te", "tst", "ts", "holdout"),
    "validation": ("val", "valid", "validation", "dev", "va"),
}
_STATISTICS = frozenset({"mean", "std", "var", "median", "min", "max", "cov", "quantile"})
_LEARNS_NOTHING = re.compile(r"predict.*|transform|len|zip|.*score|.*_error|.*split|.*array")


def _counterpart(site: Site, part: str, other: str, solution_code: SolutionCode) -> str:
    """The other part's name, as `X_test` for `X_train`, if the same scope has it; otherwise ""."""
    if not isinstance(site.node, ast.Name):
        return ""
    name, local = site.node.id, local_names(site.function)
    for word in _PART_NAMES[part]:
        # Whole words of `X_train`, `trainX` or `xTrain`; and `Xtrain`.
        spelt = rf"((?<![a-z])|(?<=^[xy])){word}|{word.title()}"
        if found := re.search(rf"({spelt})(?![a-z])|^{word}(?=[xy]$)", name):
            known = local if name in local else solution_code.globals_until(site.cell) - local
            for other_name in _PART_NAMES[other]:
                other_name = other_name.title() if found.group().istitle() else other_name
                if (candidate := name[: found.start()] + other_name + name[found.end() :]) in known:
                    return candidate
    return ""


def _renamed(
    sites: list[Site], part: str, other: str, solution_code: SolutionCode
) -> dict[ast.AST, ast.AST]:
    other_names = ((site.node, _counterpart(site, part, other, solution_code)) for site in sites)
    return {node: changed(node, id=other_name) for node, other_name in other_names if other_name}


def _is(context: type[ast.expr_context], site: Site) -> bool:
    return isinstance(site.node, ast.Name) and isinstance(site.node.ctx, context)


def parts_swapped(sites: list[Site], solution_code: SolutionCode) -> Iterator[Mutation]:
    uses = [site for site in sites if _is(ast.Load, site)]
    targets = [site for site in sites if _is(ast.Store, site)]
    for _, group in groupby(targets, key=lambda site: site.statement):
        names = list(group)
        one, two = (
            _renamed(names, *pair, solution_code) for pair in [("train", "test"), ("test", "train")]
        )
        if one and two:
            yield Mutation("train and test swapped", one | two)

    statements = [list(group) for _, group in groupby(uses, key=lambda site: site.statement)]
    for part, other in [("test", "train"), ("train", "test"), ("validation", "test")]:
        mistake = f"{other} rows used in place of {part} rows"
        groups = [edits for s in statements if (edits := _renamed(s, part, other, solution_code))]
        # Alone, `X_test` would not fit the `y_test` of another statement, and would crash.
        lone = {node: new for edits in groups if len(edits) == 1 for node, new in edits.items()}
        for edits in (*(edits for edits in groups if len(edits) > 1), lone):
            if edits:
                yield Mutation(mistake, edits)


def fitted_on_everything(sites: list[Site], solution_code: SolutionCode) -> Iterator[Mutation]:
    joined: dict[ast.AST, ast.expr] = {
        site.node: call("all_rows", site.node, ast.Name(other_name, ast.Load()))
        for site in sites
        if isinstance(site.node, ast.Name) and _is(ast.Load, site)
        if (other_name := _counterpart(site, "train", "test", solution_code))
    }
    for site in sites:
        node, name = site.node, callee(site.node)
        if not isinstance(node, ast.Call) or name in PLOTS:
            continue
        if _LEARNS_NOTHING.fullmatch(name) and name != "cross_val_score":
            continue
        inputs: list[ast.AST] = [*node.args, *node.keywords]
        if name in _STATISTICS:
            inputs.append(node.func)
        edits = {n: joined[n] for part in inputs for n in ast.walk(part) if n in joined}
        if not edits:
            continue
        if name == "fit_transform" and all(argument in joined for argument in node.args):
            fit = changed(node, func=changed(node.func, attr="fit"), args=list(edits.values()))
            assert isinstance(fit, ast.expr)
            edits = {node: ast.Call(ast.Attribute(fit, "transform", ast.Load()), node.args[:1], [])}
        yield Mutation("fitted on everything", edits, f"from {MODULE} import all_rows\n")
