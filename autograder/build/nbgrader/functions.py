"""Turns nbgrader's test cells, which share the notebook's namespace, into test functions.

Each takes the notebook's names as parameters, and copies what it needs from earlier test cells.
"""

import ast
import builtins
import textwrap
from dataclasses import dataclass, field

from autograder.source.names import defined_names, local_names, own_nodes
from autograder.source.parsing import parse_or_empty


@dataclass
class Namespace:
    """What the cells so far have left for the next one."""

    from_cells: set[str] = field(default_factory=set)
    # Global names that the notebook's functions read.
    read_by_functions: set[str] = field(default_factory=set)
    # Each name that a test cell bound last, with the statement that did.
    from_tests: dict[str, ast.stmt] = field(default_factory=dict)
    # The same with the hidden lines in, which only a hidden test may copy.
    from_hidden: dict[str, ast.stmt] = field(default_factory=dict)

    def add_cell(self, code: str) -> None:
        tree = parse_or_empty(code)
        names = _bound(tree)
        self.from_cells |= names
        for name in names:
            self.from_tests.pop(name, None)
            self.from_hidden.pop(name, None)
        for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
            own = _bound(function) | {
                arg.arg for arg in ast.walk(function) if isinstance(arg, ast.arg)
            }
            self.read_by_functions |= _read(function) - own

    def add_test(self, public: str, whole: str) -> None:
        for left, code in ((self.from_tests, public), (self.from_hidden, whole)):
            for statement in parse_or_empty(code).body:
                if isinstance(statement, _COPIED_STATEMENTS):
                    left.update(dict.fromkeys(_bound(ast.Module([statement], [])), statement))

    def borrowed_by(self, code: str, hidden: bool = False) -> str:
        """The statements of earlier test cells that this code relies on."""
        needed: list[ast.stmt] = []

        def take(names: set[str]) -> None:
            for name, statement in (self.from_hidden if hidden else self.from_tests).items():
                if name in names and name not in seen:
                    seen.add(name)
                    take(_read(statement))
                    needed.append(statement)

        seen: set[str] = set()
        take(_read_before_bound(parse_or_empty(code)))
        return "".join(f"{ast.unparse(statement)}\n" for statement in dict.fromkeys(needed))


_COPIED_STATEMENTS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef, ast.Assign)


def as_function(name: str, code: str, namespace: Namespace, hidden: bool) -> str:
    """A test function and its call, as a cell of an Otter source holds them."""
    body = namespace.borrowed_by(code, hidden) + code.strip("\n")
    tree = ast.parse(body)
    assigned = {
        node.id
        for node in own_nodes(tree)
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)
    }
    # To see whether one function calls another, a test deletes or replaces the real global.
    shared = assigned & namespace.read_by_functions & namespace.from_cells
    text = textwrap.indent(body, "    ")
    if shared or _has_string_over_lines(tree):
        tree = _ThroughEnv(shared).visit(tree)
        blank = ast.parse("def test(): ...").body[0]
        blank.body = tree.body  # type: ignore[attr-defined]
        text = ast.unparse(blank).partition("\n")[2]
    wanted = _read_before_bound(tree) - (set(dir(builtins)) - namespace.from_cells)
    parameters = ", ".join(sorted(wanted))
    arguments = ", ".join("globals()" if shared and n == "env" else n for n in sorted(wanted))
    return f"def {name}({parameters}):\n{text}\n\n{name}({arguments})"


class _ThroughEnv(ast.NodeTransformer):
    def __init__(self, names: set[str]) -> None:
        self.names = names

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id not in self.names:
            return node
        return ast.Subscript(ast.Name("env", ast.Load()), ast.Constant(node.id), node.ctx)


def _has_string_over_lines(tree: ast.Module) -> bool:
    """Whether a string spans several lines, so that indenting the code would change its value."""
    strings = (node for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return any(node.end_lineno != node.lineno for node in strings)


def _bound(scope: ast.AST) -> set[str]:
    return set(defined_names(scope))


def _read(tree: ast.AST) -> set[str]:
    """Names that it takes from outside itself, or that it reads at all at its own level."""
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    at_own_level = {
        node.id
        for node in own_nodes(tree)
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store)
    }
    inner = local_names(tree)
    caught = {node.name for node in ast.walk(tree) if isinstance(node, ast.ExceptHandler)}
    return ((names - inner) | at_own_level) - caught


def _read_before_bound(tree: ast.Module) -> set[str]:
    needed: set[str] = set()
    bound: set[str] = set()
    for statement in tree.body:
        module = ast.Module([statement], [])
        own = _bound(module)
        reads = _read(module) | (own if isinstance(statement, ast.AugAssign) else set())
        # A loop or a `with` binds its own names before its body reads them.
        needed |= reads - bound - (own if hasattr(statement, "body") else set())
        bound |= own
    return needed
