"""Hashes of expressions, which stay the same for other ways of writing the same operation."""

from collections.abc import Hashable
from typing import NamedTuple

_OPERATORS = {
    **dict.fromkeys(("dot", "matmul"), "MatMult"),
    **dict.fromkeys(("pow", "power"), "Pow"),
    "add": "Add",
    "subtract": "Sub",
    "multiply": "Mult",
    "divide": "Div",
}
_MIRRORED = {"Gt": "Lt", "GtE": "LtE"}
_ANY_ORDER = {"Add", "Mult", "And", "Or", "BitAnd", "BitOr", "Eq", "NotEq"}
_CONVERSIONS = {"array", "asarray", "copy", "float", "list", "tuple"}


class Value(NamedTuple):
    """Hashes of an expression: of its outermost operation, and of that with its operands."""

    operation: int
    one_deep: int
    two_deep: int
    three_deep: int
    # Of all of it as it was spelt, with its variables blank.
    written: int

    @property
    def structure(self) -> tuple[int, ...]:
        return self.one_deep, self.two_deep, self.three_deep


def leaf(label: Hashable) -> Value:
    return Value(*[hash(label)] * 5)


VARIABLE = leaf("a variable")


def combine(operation: str, operands: list[Value], spelling: str = "") -> Value:
    """The value of an operator or a function, given by name, on these operands."""
    if not operands:
        return leaf(operation)
    if operation in _CONVERSIONS and len(operands) == 1:
        return operands[0]._replace(written=hash((operation, operands[0].written)))
    if operation in _OPERATORS:
        operation, spelling = _OPERATORS[operation], spelling + operation
    if operation in _MIRRORED:
        operation, operands = _MIRRORED[operation], operands[::-1]
    order = sorted if operation in _ANY_ORDER else tuple
    one, two, three, _, written = [
        hash((operation, *order(level))) for level in zip(*operands, strict=True)
    ]
    return Value(hash(operation), one, two, three, hash((written, spelling)))
