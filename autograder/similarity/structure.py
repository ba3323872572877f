"""Describes code by what it computes, whatever its names, comments, layout and order of lines.

A variable stands for the value that it was last given, so a name or a temporary changes nothing.
"""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

from autograder.similarity.values import VARIABLE, Value, combine, leaf
from autograder.source.parsing import parse, parse_or_empty
from autograder.source.statements import statements

_NO_OPERANDS = (ast.expr_context, ast.operator, ast.unaryop, ast.boolop, ast.cmpop)


@dataclass(frozen=True)
class Statement:
    """A simple statement, or the first line of a compound one."""

    line: int
    # Features of what it computes, and of how that was written.
    structure: tuple[int, ...]
    spelling: tuple[int, ...]
    reads: frozenset[str]
    # It matters only if one of these names is read. With none, it always does.
    sets: frozenset[str]


@dataclass(frozen=True)
class GivenNames:
    """The names that the instructor chose, which a copier can't change."""

    modules: frozenset[str]
    variables: frozenset[str]


@lru_cache(maxsize=4096)
def read_statements(source: str, given: GivenNames) -> tuple[Statement, ...]:
    """The statements of a cell. One with a syntax error is left out."""
    reader = _Reader(given)
    tree = parse(source)
    line = 0
    for piece in [source] if tree else statements(source):
        with suppress(RecursionError):
            reader.block((tree or ast.increment_lineno(parse_or_empty(piece), line)).body)
        line += piece.count("\n") + 1
    return tuple(reader.statements)


def names_in_use(found: Iterable[Statement], tested: frozenset[str]) -> set[str]:
    """The `tested` names, those that a statement with an effect reads, and all that they need."""
    needs: dict[str, set[str]] = defaultdict(set)
    pending = set(tested)
    for statement in found:
        for name in statement.sets:
            needs[name] |= statement.reads
        if not statement.sets:
            pending |= statement.reads
    used: set[str] = set()
    while pending:
        used |= pending
        pending = {name for needed in pending for name in needs.get(needed, ())} - used
    return used


class _Reader:
    def __init__(self, given: GivenNames) -> None:
        self.statements: list[Statement] = []
        self._given = given
        # The library's own name for each that an import binds.
        self._imports = {name: name for name in given.modules}
        self._values: dict[str, Value] = {}
        # Those of the statement that is being read.
        self._computed: list[Value] = []
        self._reads: set[str] = set()

    def block(self, body: Sequence[ast.AST]) -> None:
        for node in body:
            self._statement(node)

    def _statement(self, node: ast.AST) -> None:
        match node:
            case ast.Import(names=names) | ast.ImportFrom(names=names):
                for alias in names:
                    name = alias.asname or alias.name.partition(".")[0]
                    self._imports[name] = alias.name
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self._definition(node)
            case ast.Assign(targets=[target, *_], value=value):
                self._assignment(target, value)
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                self._assignment(target, value)
            case ast.AugAssign(target=target, op=op, value=value):
                self._assignment(target, ast.BinOp(target, op, value))
            case ast.If(test=ast.Constant(value=test)):
                self.block(node.body if test else node.orelse)
            case ast.If(body=[ast.Raise()]):
                self.block(node.orelse)
            case ast.Pass() | ast.Assert() | ast.Delete() | ast.Expr(value=ast.Constant()):
                pass
            case ast.Expr(value=ast.Call(func=ast.Name(id="print" | "display"))):
                pass
            case ast.For():
                self._bind(node.target, self._apply("each", [self._value(node.iter)]))
                self._finish(node, VARIABLE)
                self.block([*node.body, *node.orelse])
            case _:
                inner = (ast.stmt, ast.ExceptHandler, ast.match_case)
                parts = list(ast.iter_child_nodes(node))
                head = [self._value(part) for part in parts if not isinstance(part, inner)]
                self._finish(node, self._apply(type(node).__name__, head))
                self.block([part for part in parts if isinstance(part, inner)])

    def _definition(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> None:
        outside, first = dict(self._values), len(self.statements)
        if not isinstance(node, ast.ClassDef):
            self._parameters(node.args)
        self.block(node.body)
        own = frozenset([node.name])
        self.statements[first:] = [
            replace(inner, sets=own) if not inner.sets or isinstance(node, ast.ClassDef) else inner
            for inner in self.statements[first:]
        ]
        self._values = outside | {node.name: leaf("a function")}

    def _parameters(self, parameters: ast.arguments) -> None:
        listed = [*parameters.posonlyargs, *parameters.args, *parameters.kwonlyargs]
        self._values |= {each.arg: VARIABLE._replace(written=at) for at, each in enumerate(listed)}

    def _assignment(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
            for one_target, one_value in zip(target.elts, value.elts, strict=False):
                self._assignment(one_target, one_value)
            return
        result = self._value(value)
        self._finish(target, result, self._bind(target, result))

    def _bind(self, target: ast.expr, value: Value) -> frozenset[str]:
        """Give `value` to the names in `target`, and return them."""
        match target:
            case ast.Name(id=name):
                self._values[name] = value._replace(written=VARIABLE.written)
                return frozenset([name])
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                items = (self._apply(f"item {at}", [value]) for at in range(len(parts)))
                return frozenset().union(*map(self._bind, parts, items))
        self._apply("store", [self._value(target), value])
        return frozenset()

    def _finish(self, node: ast.AST, value: Value, sets: frozenset[str] = frozenset()) -> None:
        structure = tuple(feature for each in self._computed for feature in each.structure)
        spelling = (*(each.written for each in self._computed), hash(("statement", value.written)))
        line = getattr(node, "lineno", 1)
        self.statements.append(Statement(line, structure, spelling, frozenset(self._reads), sets))
        self._computed, self._reads = [], set()

    def _value(self, node: ast.AST) -> Value:
        match node:
            case ast.Name(id=name):
                self._reads.add(name)
                return self._named(name)
            case ast.Constant(value=constant):
                return leaf("text" if isinstance(constant, str | bytes) else constant)
            case ast.Attribute(value=ast.Name(id=module)) if module in self._imports:
                return leaf(node.attr)
            case ast.Attribute():
                return self._apply(f".{node.attr}", [self._value(node.value)])
            case ast.Call():
                return self._call(node)
            case ast.Slice():
                bounds = (node.lower or ast.Constant(0), node.upper, node.step)
                return self._apply("slice", [self._value(b or ast.Constant(None)) for b in bounds])
            case ast.Lambda():
                self._parameters(node.args)
                return self._apply("lambda", [self._value(node.body)])
            case ast.JoinedStr():
                return self._apply("text", list(map(self._value, node.values)))
        return self._apply(_operation(node), list(self._operands(node)))

    def _call(self, node: ast.Call) -> Value:
        """A method is read as a function of its owner, so `a.mean()` is `np.mean(a)`."""
        operands, spelling = list(node.args), ""
        match node.func:
            case ast.Attribute(value=ast.Name(id=module), attr=name) if module in self._imports:
                pass
            case ast.Attribute(value=owner, attr=name):
                operands, spelling = [owner, *operands], "method"
            case ast.Name(id=name):
                self._reads.add(name)
                is_own = name in self._values and name not in self._given.variables
                name = "a function" if is_own else self._imports.get(name, name)
            case _:
                operands, name = [node.func, *operands], "a function"
        values = list(map(self._value, operands))
        values += sorted(self._apply(f"{k.arg}=", [self._value(k.value)]) for k in node.keywords)
        return self._apply(name, values, spelling)

    def _operands(self, node: ast.AST) -> Iterator[Value]:
        for loop in getattr(node, "generators", ()):
            each = self._apply("each", [self._value(loop.iter)])
            self._bind(loop.target, each)
            yield from (each, *map(self._value, loop.ifs))
        for part in ast.iter_child_nodes(node):
            if not isinstance(part, (*_NO_OPERANDS, ast.comprehension)):
                yield self._value(part)

    def _named(self, name: str) -> Value:
        if value := self._values.get(name):
            return value
        return leaf(name) if name in self._given.variables else VARIABLE

    def _apply(self, operation: str, operands: list[Value], spelling: str = "") -> Value:
        value = combine(operation, operands, spelling)
        if operands:
            self._computed.append(value)
        return value


def _operation(node: ast.AST) -> str:
    if isinstance(node, ast.Compare):
        return " ".join(type(op).__name__ for op in node.ops)
    return type(getattr(node, "op", node)).__name__
