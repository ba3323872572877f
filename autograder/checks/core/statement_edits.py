"""The edits that put right a statement that is out of place, or of the wrong kind."""

import ast
import itertools
from collections.abc import Iterator

from autograder.checks.core.edits import Edit, Source, changed

_BLOCKS = (ast.For, ast.While, ast.If)


def wrong_assignment(source: Source) -> Iterator[Edit]:
    for node in source.nodes:
        match node:
            case ast.AugAssign(target=ast.Name(id=name)):
                mistake = f"`{name}` is changed in place, so each reference to it changes too"
                total = ast.BinOp(ast.Name(name, ast.Load()), node.op, node.value)
                yield Edit(mistake, {node: ast.Assign([node.target], total)})
                mistake = f"`{name}` piles up, where it should start afresh"
                yield Edit(mistake, {node: ast.Assign([node.target], node.value)})
            case ast.Assign(targets=[ast.Name() | ast.Subscript() | ast.Attribute() as target]):
                mistake = f"`{ast.unparse(target)}` is overwritten, where it should be updated"
                for sign in (ast.Add(), ast.Sub()):
                    yield Edit(mistake, {node: ast.AugAssign(target, sign, node.value)})
            case ast.Continue() | ast.Pass():
                yield Edit("the loop goes on where it should stop", {node: ast.Break()})
            case ast.Break():
                yield Edit("the loop stops where it should go on", {node: ast.Continue()})


def misplaced_statement(source: Source) -> Iterator[Edit]:
    bodies = (getattr(node, "body", None) for node in (source.tree, *source.nodes))
    for body in (each for each in bodies if isinstance(each, list)):
        for node in body:
            if isinstance(node, _BLOCKS) and len(node.body) > 1:
                yield from _moved_out(node)
        for first, second in itertools.combinations(body, 2):
            if isinstance(second, ast.For | ast.While) and isinstance(first, ast.Assign):
                mistake = "this line runs once before the loop, but belongs in each pass"
                yield Edit(
                    mistake, {first: [], second: changed(second, body=[first, *second.body])}
                )
        for first, second in itertools.pairwise(body):
            if isinstance(first, _BLOCKS):
                mistake = f"this line belongs inside the {_kind(first)} above it"
                yield Edit(mistake, {second: [], first: changed(first, body=[*first.body, second])})
        for first, second in itertools.pairwise(body):
            if any(isinstance(each, ast.Break) for each in getattr(first, "body", ())):
                mistake = "the loop stops before this line, so its last pass leaves it out"
                yield Edit(mistake, {second: [], first: [second, first]})
        for first, second in itertools.combinations(body, 2):
            yield Edit("this line comes too early", {first: [], second: [second, first]})
            yield Edit("this line comes too late", {second: [], first: [second, first]})


def extra_statement(source: Source) -> Iterator[Edit]:
    for node in source.nodes:
        if isinstance(node, ast.Assign | ast.AugAssign | ast.Expr | ast.If | ast.Break):
            yield Edit("this step does not belong", {node: ast.Pass()})


def _moved_out(block: ast.For | ast.While | ast.If) -> Iterator[Edit]:
    for node in block.body:
        rest = changed(block, body=[each for each in block.body if each is not node])
        for place, new in (("before", [node, rest]), ("after", [rest, node])):
            mistake = f"this line is inside the {_kind(block)}, but belongs {place} it"
            yield Edit(mistake, {node: [], block: new})


def _kind(block: ast.AST) -> str:
    return "`if`" if isinstance(block, ast.If) else "loop"
