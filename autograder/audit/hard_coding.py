"""Mutants that type in the solution's real result instead of computing it."""

import ast
from collections.abc import Iterable, Iterator, Sequence

from autograder.audit.mutation import Mutation
from autograder.audit.probing import MODULE, RETURNS, Reading, probe_cell
from autograder.audit.program import Edits, Function, Program, assign, changed, leading
from autograder.notebook import Cell

MISTAKE = "the result hard-coded"
# Nobody types in a whole column of labels.
MAX_NUMBERS = 16
_SHOWN = ast.Name("HARD_CODED", ast.Load())


def written_functions(program: Program) -> Iterator[tuple[Function, int]]:
    """Each function or method whose body a student writes, with its cell."""
    found = ((s.function, s.cell) for s in program.sites if s.written and s.function)
    return iter(dict.fromkeys(found))


def recording_notebook(program: Program) -> tuple[Cell, ...]:
    """The solution, made to report the first value that each of its functions returns."""
    recorded = ast.Name("recorded", ast.Load())
    edits: Edits = {
        function: changed(function, decorator_list=[*function.decorator_list, recorded])
        for function, cell in written_functions(program)
        if function in program.trees[cell].body
    }
    return (*program.edited(edits, f"from {MODULE} import recorded\n"), probe_cell(RETURNS))


def _imports(literal: str) -> str:
    return "from numpy import array\n" if "array(" in literal else ""


def hard_coded_return(function: Function, returns: Reading) -> Iterator[Mutation]:
    if (literal := returns.literals.get(function.name)) and function.args.args:
        value = ast.parse(literal, mode="eval").body
        edits, shown = (leading(function, ast.Return(result)) for result in (value, _SHOWN))
        yield Mutation(MISTAKE, edits, _imports(literal), shown, f"HARD_CODED is {literal}")


def hard_coded_values(
    program: Program, question: str, names: Iterable[str], by_seed: Sequence[Reading]
) -> Iterator[Mutation]:
    """A student copies a classmate's number, though their own split gives another.

    A value that is the same under every seed is left alone: typed in, it is still right.
    """
    for name in names:
        literal = by_seed[0].literals.get(name)
        seeds = [
            seed
            for seed, reading in enumerate(by_seed)
            if reading.digests.get(name) not in (None, by_seed[0].digests.get(name))
        ]
        last = _last_assignment(program, question, name)
        if not literal or literal.count(",") >= MAX_NUMBERS or not seeds or not last:
            continue
        # The farthest value, so that a fair tolerance can't let it through.
        seed = max(seeds, key=lambda s: _distance(literal, by_seed[s].literals.get(name, "")))
        value = ast.parse(literal, mode="eval").body
        edits, shown = ({last: _overwriting(last, name, result)} for result in (value, _SHOWN))
        own = by_seed[seed].literals.get(name) or "another value"
        note = f"HARD_CODED is {literal}, under a seed that gives {own}"
        yield Mutation(MISTAKE, edits, _imports(literal), shown, note, seed)


def _last_assignment(program: Program, question: str, name: str) -> ast.AST | None:
    """The last top-level statement in which the student sets or fills `name`."""
    statements = [
        site.parents[1]
        for site in program.sites
        if site.question == question and site.written and site.function is None
        if isinstance(site.node, ast.Name) and site.node.id == name
        if isinstance(site.node.ctx, ast.Store) or isinstance(site.parents[1], ast.For | ast.While)
    ]
    return statements[-1] if statements else None


def _overwriting(statement: ast.AST, name: str, value: ast.expr) -> list[ast.stmt]:
    assert isinstance(statement, ast.stmt)
    match statement:
        case ast.Assign(targets=[ast.Name(id=target)]) if target == name:
            return [assign(name, value)]
    return [statement, assign(name, value)]


def _distance(one: str, other: str) -> float:
    try:
        return abs(float(one) - float(other))
    except ValueError:
        return 0
