"""Ways to hide copied code. Each takes the tree of an answer, and changes it in place."""

import ast
import builtins
import random
from itertools import pairwise

FIXED_NAMES = {
    *("np", "X", "y", "X_train", "X_test", "y_train", "y_test", "standardise", "distance"),
    *("knn_predict", "accuracy", "precision_recall", "cross_validate", "fit_logistic"),
    *dir(builtins),
}
NEW_NAMES = "my cur the new tmp val arr item data num var obj elem part thing".split()  # noqa: SIM905
DEAD_LINES = (
    "{0} = 0",
    "{0} = []",
    "{0} = len(str({1}))",
    "{0} = np.zeros({1}) + 1",
    "pass",
    "if False:\n    print('debug', {1})",
    "assert {1} >= 0",
)


def _blocks(tree: ast.AST) -> list[list[ast.stmt]]:
    kinds = (ast.Module, ast.FunctionDef, ast.For, ast.While, ast.If)
    return [node.body for node in ast.walk(tree) if isinstance(node, kinds)]


def _names(node: ast.AST, context: type = ast.expr_context) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, context)}


def _fresh(rng: random.Random) -> str:
    return f"{rng.choice(NEW_NAMES)}_{rng.choice(NEW_NAMES)}{rng.randrange(100)}"


def _replace(tree: ast.AST, change) -> None:
    class Changer(ast.NodeTransformer):
        def visit(self, node):
            return change(self.generic_visit(node)) or node

    Changer().visit(tree)


def rename(tree: ast.Module, rng: random.Random) -> None:
    own = _names(tree, ast.Store) | {n.arg for n in ast.walk(tree) if isinstance(n, ast.arg)}
    own |= {n.name for n in ast.walk(tree) if isinstance(n, ast.FunctionDef)}
    new = {name: _fresh(rng) for name in sorted(own - FIXED_NAMES)}
    for node in ast.walk(tree):
        field = {ast.Name: "id", ast.arg: "arg", ast.FunctionDef: "name"}.get(type(node))
        if field:
            setattr(node, field, new.get(getattr(node, field), getattr(node, field)))


def reorder(tree: ast.Module, rng: random.Random) -> None:
    for block in _blocks(tree):
        for at in range(len(block) - 1):
            a, b = block[at : at + 2]
            clash = _names(a, ast.Store) & _names(b) or _names(b, ast.Store) & _names(a)
            if isinstance(a, ast.Assign) and isinstance(b, ast.Assign) and not clash:
                block[at : at + 2] = b, a


def dead_lines(tree: ast.Module, rng: random.Random) -> None:
    for block in _blocks(tree):
        for _ in range(rng.randint(1, 2)):
            line = rng.choice(DEAD_LINES).format(_fresh(rng), rng.randrange(9))
            block.insert(rng.randrange(len(block)), ast.parse(line).body[0])


def temporaries(tree: ast.Module, rng: random.Random) -> None:
    """Move an operand, or a returned value, into a variable of its own."""
    for block in _blocks(tree):
        for statement in list(block):
            value = getattr(statement, "value", None)
            holder, field = (
                (value, "left") if isinstance(value, ast.BinOp) else (statement, "value")
            )
            if value and rng.random() < 0.5:
                name = _fresh(rng)
                moved = ast.parse(f"{name} = {ast.unparse(getattr(holder, field))}").body[0]
                block.insert(block.index(statement), moved)
                setattr(holder, field, ast.Name(name, ast.Load()))


def respell(tree: ast.Module, rng: random.Random) -> None:
    """Switch between `np.mean(a)` and `a.mean()`, `a @ b` and `np.dot`, `**` and `np.power`."""

    def change(node):
        text = None
        match node:
            case ast.Call(ast.Attribute(owner, "mean" | "sum" | "std" | "argmax" as name)):
                given = [ast.unparse(each) for each in (*node.args, *node.keywords)]
                if ast.unparse(owner) == "np":
                    text = f"np.array({given[0]}).{name}({', '.join(given[1:])})"
                else:
                    text = f"np.{name}({', '.join([ast.unparse(owner), *given])})"
            case ast.BinOp(left, ast.MatMult() | ast.Pow() as op, right):
                name = "dot" if isinstance(op, ast.MatMult) else "power"
                text = f"np.{name}({ast.unparse(left)}, {ast.unparse(right)})"
        return text and ast.parse(text, mode="eval").body

    _replace(tree, change)


def while_loops(tree: ast.Module, rng: random.Random) -> None:
    def change(node):
        if not isinstance(node, ast.For):
            return None
        items, at = _fresh(rng), _fresh(rng)
        *before, loop = ast.parse(
            f"{items} = list({ast.unparse(node.iter)})\n{at} = 0\nwhile {at} < len({items}):\n"
            f"    {ast.unparse(node.target)} = {items}[{at}]\n    {at} += 1"
        ).body
        loop.body += node.body
        return [*before, loop]

    _replace(tree, change)


def wrappers(tree: ast.Module, rng: random.Random) -> None:
    """Move each function's work into a helper, behind a check of its arguments that does run."""
    for node in [node for node in tree.body if isinstance(node, ast.FunctionDef)]:
        helper, given = _fresh(rng), [each.arg for each in node.args.args]
        tree.body += ast.parse(
            f"def {node.name}({', '.join(given)}):\n    if {given[0]} is None:\n"
            f"        raise ValueError('no input')\n    return {helper}({', '.join(given[::-1])})"
        ).body
        node.name, node.args.args = helper, node.args.args[::-1]


def inlined(tree: ast.Module, rng: random.Random) -> None:
    """Put the value of a variable that is read once, on the next line, in its place."""
    for block in _blocks(tree):
        for first, second in list(pairwise(block)):
            match first:
                case ast.Assign([ast.Name(name)], value) if name not in FIXED_NAMES:
                    uses = [n for n in ast.walk(tree) if getattr(n, "id", None) == name]
                    if len(uses) == 2 and name in _names(second) and not hasattr(second, "body"):
                        _replace(second, lambda n, v=value, u=uses: v if n in u else None)
                        block.remove(first)


def padding(tree: ast.Module, rng: random.Random) -> None:
    """Add bookkeeping that does run, and arithmetic that changes nothing."""
    for function in [node for node in tree.body if isinstance(node, ast.FunctionDef)]:
        log = _fresh(rng)
        for block in _blocks(function):
            entry = rng.choice([f"len({log}) + 1", f"type({function.args.args[0].arg}).__name__"])
            block.insert(rng.randrange(len(block)), ast.parse(f"{log}.append({entry})").body[0])
        function.body.insert(0, ast.parse(f"{log} = []").body[0])

    def change(node):
        if isinstance(getattr(node, "op", None), ast.Div) and isinstance(node, ast.BinOp):
            node.left = ast.BinOp(ast.Constant(1.0), ast.Mult(), node.left)

    _replace(tree, change)


def other_control(tree: ast.Module, rng: random.Random) -> None:
    """Turn comprehensions into `map`, swap branches, and give loops an `enumerate`."""

    def change(node):
        match node:
            case ast.ListComp(item, [ast.comprehension(ast.Name(name), over, [])]):
                text = f"list(map(lambda {name}: {ast.unparse(item)}, {ast.unparse(over)}))"
                return ast.parse(text, mode="eval").body
            case ast.If() | ast.IfExp() if node.orelse:
                node.test = ast.UnaryOp(ast.Not(), node.test)
                node.body, node.orelse = node.orelse, node.body
            case ast.For():
                node.target = ast.Tuple([ast.Name(_fresh(rng), ast.Store()), node.target])
                node.iter = ast.Call(ast.Name("enumerate", ast.Load()), [node.iter], [])
        return None

    _replace(tree, change)


def small_helpers(tree: ast.Module, rng: random.Random) -> None:
    """Move half of the assigned and returned expressions into functions of their own."""
    own = _names(tree, ast.Store) | {n.arg for n in ast.walk(tree) if isinstance(n, ast.arg)}
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Assign | ast.Return) and rng.random() < 0.5:
            inner = _names(node.value, ast.Store)
            inner |= {n.arg for n in ast.walk(node.value) if isinstance(n, ast.arg)}
            call = f"{_fresh(rng)}({', '.join(sorted(_names(node.value) & own - inner))})"
            tree.body[:0] = ast.parse(f"def {call}:\n    return {ast.unparse(node.value)}").body
            node.value = ast.parse(call, mode="eval").body
