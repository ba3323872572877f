"""The methods that code may run without naming them, as `a + b` runs `__add__`."""

import ast
from collections.abc import Iterable

_ITERATION = "iter next"
_ARITHMETIC: dict[type[ast.AST], str] = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.MatMult: "matmul", ast.Div: "truediv",
    ast.FloorDiv: "floordiv", ast.Mod: "mod", ast.Pow: "pow", ast.LShift: "lshift",
    ast.RShift: "rshift", ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor",
}  # fmt: skip
_BY_SYNTAX: dict[type[ast.AST], str] = {
    **{kind: f"{name} r{name} i{name}" for kind, name in _ARITHMETIC.items()},
    ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert", ast.Not: "bool",
    ast.Eq: "eq", ast.NotEq: "ne eq", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge",
    ast.In: "contains", ast.NotIn: "contains", ast.Set: "hash", ast.With: "enter exit",
    ast.For: _ITERATION, ast.comprehension: _ITERATION, ast.Starred: _ITERATION,
    ast.FormattedValue: "format str repr",
}  # fmt: skip
_BY_SUBSCRIPT: dict[type[ast.AST], str] = {
    ast.Load: "getitem",
    ast.Store: "setitem",
    ast.Del: "delitem",
}
# Any other function is taken to run the method of its own name, as `len` does.
_BY_FUNCTION = {
    **dict.fromkeys(("list", "tuple", "sum", "zip", "enumerate", "iter", "next"), _ITERATION),
    **dict.fromkeys(("sorted", "min", "max"), f"lt {_ITERATION}"),
    **dict.fromkeys(("str", "print"), "str repr"),
    "set": f"hash {_ITERATION}",
}


def special_methods(trees: Iterable[ast.AST]) -> frozenset[str]:
    """The special methods behind the operators, statements and built-in functions of this code."""
    found = (_behind(node) for tree in trees for node in ast.walk(tree))
    return frozenset(f"__{name}__" for names in found for name in names.split())


def _behind(node: ast.AST) -> str:
    match node:
        case ast.Subscript(ctx=context):
            return _BY_SUBSCRIPT[type(context)]
        case ast.Call(func=ast.Name(id=name)):
            return _BY_FUNCTION.get(name, name)
    return _BY_SYNTAX.get(type(node), "")
