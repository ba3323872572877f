"""The edits that put right a slip within one expression."""

import ast
import itertools
import math
from collections.abc import Iterator
from typing import Any

from autograder.checks.core.edits import Edit, Source, changed, is_own_attribute

_NUMPY = "__import__('numpy')"
_CONFUSED = [
    ("sum", "mean", "prod"), ("mean", "median"), ("std", "var"), ("min", "max"), ("any", "all"),
    ("argmin", "argmax"), ("max", "argmax"), ("min", "argmin"), ("sort", "argsort"),
    ("log", "log2", "log10", "log1p"), ("log", "exp"), ("abs", "square", "sqrt"), ("T", "mT"),
    ("cov", "corrcoef", "corr"), ("softmax", "log_softmax"), ("zeros", "ones"), ("sum", "cumsum"),
    ("transpose", "inv"), ("minimum", "maximum"), ("append", "extend"), ("floor", "ceil"),
    ("dot", "outer", "multiply"),
]  # fmt: skip
_SCALERS = ("StandardScaler", "MinMaxScaler")
_OPERATORS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Pow: "**",
    ast.MatMult: "@", ast.BitXor: "^", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.Eq: "==", ast.NotEq: "!=", ast.And: "and", ast.Or: "or",
}  # fmt: skip
_NEEDED = {
    "+": "- *", "-": "+", "*": "/ @ + **", "/": "* -", "//": "/", "**": "*", "@": "*", "^": "**",
    "<": "> <=", "<=": ">= <", ">": "< >=", ">=": "<= >", "==": "!=", "!=": "==",
    "and": "or", "or": "and",
}  # fmt: skip
_MISSING = {
    "a minus sign is missing": ["-{}"],
    "a factor of 2 is missing": ["{} * 2"],
    "a factor of one half is missing": ["{} / 2"],
    "a square root is missing": ["{} ** 0.5"],
    "a square is missing": ["{} ** 2"],
    "a transpose is missing": ["{}.swapaxes(-1, -2)"],
    "an absolute value is missing": ["abs({})"],
    "a logarithm is missing": [_NUMPY + ".log({})", "{}.log()"],
    "a mean is missing": ["{}.mean()", "{}.mean(0)"],
    "a sum is missing": ["{}.sum()", "{}.sum(-1)"],
    "a count or a position is off by one": ["{} + 1", "{} - 1"],
    "an array of integers cuts off the fractions that are put into it": ["{} * 1.0"],
    "an array is shared where a copy of it is needed": ["{}.copy()"],
}
_REDUCTIONS = frozenset({
    "sum", "mean", "std", "var", "prod", "min", "max", "amin", "amax", "argmin", "argmax", "norm",
    "median", "logsumexp", "any", "all",
})  # fmt: skip
_SUMMARIES = {
    "the mean": "{}.mean()",
    "the mean of the squares": "({} ** 2).mean()",
    "the commonest value": "__import__('statistics').mode({})",
}
_AXES = ("axis", "dim")


def wrong_function(source: Source) -> Iterator[Edit]:
    for node in source.nodes:
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("reshape", "view"):
            mistake = "reshaping keeps the entries in their order, where a transpose is needed"
            for array in (vars(node.func)["value"], *node.args[:1]):
                yield Edit(mistake, {node: f"({ast.unparse(array)}).swapaxes(-1, -2)"})
        field = "attr" if isinstance(node, ast.Attribute) else "id"
        name = getattr(node, field, "")
        if name in source.variables or is_own_attribute(node):
            continue
        for other in _SCALERS if name in _SCALERS else ():
            scaler = f"__import__('sklearn.preprocessing').preprocessing.{other}"
            yield Edit(f"`{name}` is used where `{other}` is needed", {node: scaler})
        for other in (each for group in _CONFUSED if name in group for each in group):
            if other != name:
                new = changed(node, attr=other) if field == "attr" else f"{_NUMPY}.{other}"
                yield Edit(f"`{name}` is used where `{other}` is needed", {node: new})


def wrong_operator(source: Source) -> Iterator[Edit]:
    kinds = {symbol: kind for kind, symbol in _OPERATORS.items()}
    for node in source.nodes:
        is_test = isinstance(node, ast.Compare) and len(node.ops) == 1
        operator = vars(node)["ops"][0] if is_test else getattr(node, "op", None)
        symbol = _OPERATORS.get(type(operator), "")
        for other in _NEEDED.get(symbol, "").split():
            fields = {"ops": [kinds[other]()]} if is_test else {"op": kinds[other]()}
            mistake = f"`{symbol}` is used where `{other}` is needed"
            yield Edit(mistake, {node: changed(node, **fields)})


def wrong_range(source: Source) -> Iterator[Edit]:
    first, last = "the loop skips its first pass", "the loop stops one pass early"
    for node in source.nodes:
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "range" and node.args:
            end = node.args[:2][-1]
            if end is not node.args[0] and _number(node.args[0]) != 0:
                yield Edit(first, {node.args[0]: f"({ast.unparse(node.args[0])}) - 1"})
            if _number(end) is not None:  # A fixed number is a slip of its own.
                continue
            yield Edit(last, {end: f"({ast.unparse(end)}) + 1"})
            yield Edit("the loop makes one pass too many", {end: f"({ast.unparse(end)}) - 1"})


def wrong_summary(source: Source) -> Iterator[Edit]:
    """One number is taken from an array, but in the wrong way."""
    for node in source.nodes:
        match node:
            case ast.Subscript(value=array, ctx=ast.Load()) if not _has_slice(node.slice):
                taken = "one entry"
            case ast.Call(func=ast.Attribute(value=owner, attr=name)) if name in _REDUCTIONS:
                is_method = owner in source.values or not node.args
                array, taken = owner if is_method else node.args[0], f"`{name}`"
            case _:
                continue
        for needed, form in _SUMMARIES.items():
            new = form.format(f"{_NUMPY}.asarray({ast.unparse(array)})")
            yield Edit(f"{taken} is used where {needed} is needed", {node: new})


def _has_slice(index: ast.AST) -> bool:
    return any(isinstance(each, ast.Slice) for each in ast.walk(index))


def wrong_axis(source: Source) -> Iterator[Edit]:
    for node in source.nodes:
        if not isinstance(node, ast.Call):
            continue
        name = getattr(node.func, "attr", "")
        given = [each.value for each in node.keywords if each.arg in _AXES]
        if name in _REDUCTIONS or "softmax" in name:
            given += [each for each in node.args if _number(each) is not None]
        for axis, other in itertools.product(given, ("0", "1", "-1")):
            yield Edit(f"`{name}` runs along the wrong axis", {axis: other})
        if name in _REDUCTIONS and given:
            mistake = f"`{name}` drops its axis, so its result is broadcast along the wrong one"
            yield Edit(mistake, {node: _with_keywords(node, keepdims=True)})
        elif name in _REDUCTIONS:
            mistake = f"`{name}` is given no axis, so it runs over the whole array"
            for at, keep in itertools.product((0, 1, -1), (False, True)):
                yield Edit(mistake, {node: _with_keywords(node, axis=at, keepdims=keep)})
        for ddof in (0, 1) if name in ("std", "var", "cov") else ():
            mistake = f"`{name}` divides by the wrong one of n and n - 1"
            yield Edit(mistake, {node: _with_keywords(node, ddof=ddof)})
            torchs = changed(node, keywords=[k for k in node.keywords if k.arg != "unbiased"])
            yield Edit(mistake, {node: _with_keywords(torchs, correction=ddof)})


def wrong_order(source: Source) -> Iterator[Edit]:
    for node in source.nodes:
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub | ast.Div | ast.MatMult):
            mistake = f"the two sides of `{_OPERATORS[type(node.op)]}` are swapped"
            yield Edit(mistake, {node.left: node.right, node.right: node.left})
        items = getattr(node, "args" if isinstance(node, ast.Call) else "elts", [])
        for first, second in itertools.combinations(items[:5], 2):
            mistake = f"{_quoted(first)} and {_quoted(second)} are in each other's place"
            yield Edit(mistake, {first: second, second: first})
        if isinstance(node, ast.Subscript) and isinstance(inner := node.value, ast.Subscript):
            swapped: Any = {node.slice: inner.slice, inner.slice: node.slice}
            yield Edit("the two indices are swapped", swapped)


def wrong_brackets(source: Source) -> Iterator[Edit]:
    mistake = "brackets are missing or misplaced, so the operations run in the wrong order"
    for node in source.nodes:
        match node:
            case ast.BinOp(left=ast.BinOp() as inner):
                yield Edit(mistake, {node: changed(inner, right=changed(node, left=inner.right))})
            case ast.BinOp(left=ast.Call(args=[first, *rest]) as call):
                inside = changed(call, args=[changed(node, left=first), *rest])
                yield Edit(mistake, {node: inside})
            case ast.Call(args=[ast.BinOp() as inner, *rest]):
                outside = changed(inner, left=changed(node, args=[inner.left, *rest]))
                yield Edit(mistake, {node: outside})
        if isinstance(node, ast.BinOp) and isinstance(right := node.right, ast.BinOp):
            yield Edit(mistake, {node: changed(right, left=changed(node, right=right.left))})


def wrong_variable(source: Source) -> Iterator[Edit]:
    names = [node for node in source.values if isinstance(node, ast.Name) or is_own_attribute(node)]
    for node, other in itertools.product(names, source.variables):
        if (name := ast.unparse(node)) != other:
            yield Edit(f"`{name}` is used where `{other}` is needed", {node: other})
    for first, second in itertools.combinations(source.variables, 2):
        pair = {first: second, second: first}
        swapped: Any = {node: pair[name] for node in names if (name := ast.unparse(node)) in pair}
        if len(set(swapped.values())) == 2:
            yield Edit(f"`{first}` and `{second}` are used in each other's place", swapped)


def fixed_value(source: Source) -> Iterator[Edit]:
    for node in source.nodes:
        is_outside = isinstance(node, ast.Name) and node.id not in source.variables
        if is_outside and node in source.values:
            fixed = f"the notebook's own {_quoted(node)}"
        elif (number := _number(node)) is not None:
            fixed = f"the fixed number {number:g}"
        else:
            continue
        for name in source.parameters:
            yield Edit(f"{fixed} is used where `{name}` is needed", {node: name})
            for size in (f"len({name})", f"{name}.shape[-1]"):
                yield Edit(f"{fixed} is used where a size of the input is needed", {node: size})


def wrong_number(source: Source) -> Iterator[Edit]:
    subscripts = (node.slice for node in source.nodes if isinstance(node, ast.Subscript))
    indexes = {each for index in subscripts for each in getattr(index, "elts", [index])}
    for node in source.nodes:
        if (number := _number(node)) is not None:
            near = (number + 1, number - 1, -number, 2 * number, number / 2, 0, 1, 2, 0.5, math.pi)
            for other in dict.fromkeys(near):
                mistake = f"{number:g} is used where another number is needed"
                mistake = "the wrong entry is taken" if node in indexes else mistake
                yield Edit(mistake, {node: repr(other)})


def extra_step(source: Source) -> Iterator[Edit]:
    for node in source.nodes:
        match node:
            case ast.UnaryOp(op=ast.USub()):
                yield Edit("there is a minus sign too many", {node: node.operand})
            case ast.BinOp():
                symbol = _OPERATORS.get(type(node.op), "")
                kind = {"+": "term", "-": "term", "**": "power"}.get(symbol, "factor")
                for kept, extra in ((node.left, node.right), (node.right, node.left)):
                    yield Edit(f"the {kind} {_quoted(extra)} does not belong", {node: kept})
            case ast.Call():
                name = getattr(node.func, "attr", None) or ast.unparse(node.func)
                for inner in filter(None, [*node.args[:2], getattr(node.func, "value", None)]):
                    yield Edit(f"the call of `{name}` does not belong", {node: inner})
            case ast.keyword():
                yield Edit(f"{_quoted(node)} does not belong", {node: []})
            case ast.Attribute(attr="T" | "mT"):
                yield Edit("there is a transpose too many", {node: node.value})
            case ast.Subscript(ctx=ast.Load()):
                mistake = f"only a part of {_quoted(node.value)} is used, where all is needed"
                yield Edit(mistake, {node: node.value})


def missing_step(source: Source) -> Iterator[Edit]:
    by_count = [f"{{}} / len({name})" for name in source.parameters]
    for_each = [
        f"{{}} * {name}.shape[-1]{half}" for name in source.parameters for half in ("", " / 2")
    ]
    steps = _MISSING | {
        "a sum is not divided by the number of its terms": by_count,
        "a term is counted once, where it is needed once for each entry": for_each,
    }
    codes = {node: f"({ast.unparse(node)})" for node in source.values}
    for mistake, forms in steps.items():
        for node, form in itertools.product(codes, forms):
            yield Edit(mistake, {node: form.format(codes[node])})
    for node, name in itertools.product(codes, source.variables):
        for form in ("{} * {}", "{} / {}"):
            yield Edit(f"a factor with `{name}` is missing", {node: form.format(codes[node], name)})
        for form in ("{} + {}", "{} - {}"):
            yield Edit(f"a term with `{name}` is missing", {node: form.format(codes[node], name)})


def _number(node: ast.AST) -> Any:
    match node:
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number))):
            return -number
        case ast.Constant(value=int(number) | float(number)) if not isinstance(number, bool):
            return number
    return None


def _with_keywords(call: ast.Call, **values: Any) -> ast.AST:
    kept = [each for each in call.keywords if each.arg not in values]
    added = [ast.keyword(name, ast.Constant(value)) for name, value in values.items()]
    return ast.Call(call.func, call.args, kept + added)


def _quoted(node: ast.AST) -> str:
    code = ast.unparse(node)
    return f"`{code}`" if len(code) <= 30 else f"`{code[:27]}...`"
