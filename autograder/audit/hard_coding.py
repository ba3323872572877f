"""Mutants that type in the solution's real result instead of computing it."""

import ast
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace

from autograder.audit.mutation import Mutation
from autograder.audit.probing import MODULE, ProbeValues, decode_probe, probe_cell
from autograder.audit.solution_code import (
    Edits,
    Function,
    SolutionCode,
    assign,
    changed,
    parameters_used,
    prepend_statement,
)
from autograder.engine import Engine
from autograder.model.assignment import Assignment, Case, Question
from autograder.model.cell import Cell
from autograder.model.submission import Submission

MISTAKE = "the result hard-coded"
# Nobody types in a whole column of labels.
MAX_NUMBERS = 16
# A result that no seed moves by more than this share may fairly pass when typed in.
FAIR_TOLERANCE = 0.01
_NUMBER = re.compile(r"-?\d+\.?\d*(?:e[-+]?\d+)?")
_SHOWN = ast.Name("HARD_CODED", ast.Load())


def written_functions(solution_code: SolutionCode) -> Iterator[tuple[Function, int]]:
    """Each function or method whose body a student writes, with its cell."""
    found = ((s.function, s.cell) for s in solution_code.sites if s.written and s.function)
    return iter(dict.fromkeys(found))


def recorded_calls(
    engine: Engine, assignment: Assignment, solution_code: SolutionCode
) -> dict[str, ProbeValues]:
    """By question, one real call of each of the solution's functions.

    A test's call is preferred to the notebook's, as the one whose result would be worth typing in.
    """
    # Only a test runs where the tests' calls were made, so a last one reports them.
    questions = tuple(
        replace(question, cases=(*question.cases, _reporting_case(question)))
        for question in assignment.questions
    )
    notebook = Submission("the solution", _recording_notebook(solution_code, questions))
    _, verdicts = engine.trial(replace(assignment, questions=questions), notebook, observe=True)
    return {
        question: decode_probe(verdict.observed.partition("\n")[2])
        for (question, case), verdict in verdicts.items()
        if case == MODULE
    }


def _reporting_case(question: Question) -> Case:
    source = probe_cell("", question.defines, "report_calls").source
    return Case(MODULE, f">>> {source}\n", "", 0, hidden=False, live_reason="it is a probe")


def _recording_notebook(
    solution_code: SolutionCode, questions: Sequence[Question]
) -> tuple[Cell, ...]:
    recorded = ast.Name("recorded", ast.Load())
    edits: Edits = {
        function: changed(function, decorator_list=[*function.decorator_list, recorded])
        for function, cell in written_functions(solution_code)
        if function in solution_code.trees[cell].body
    }
    cells = []
    for cell in solution_code.edited(edits, f"from {MODULE} import recorded\n"):
        cells.append(replace(cell, tests_after=()))
        if cell.tests_after:
            names = (n for q in questions if q.name in cell.tests_after for n in q.defines)
            again = probe_cell("", names, "record_again")
            cells.append(replace(again, tests_after=cell.tests_after))
    return tuple(cells)


def _imports(literal: str) -> str:
    return "from numpy import array\n" if "array(" in literal else ""


def hard_coded_call(
    function: Function, calls: ProbeValues, skip: Container[str]
) -> Iterator[Mutation]:
    """Mutations that fix the function's result, or one argument, at its value in one real call."""
    parameters = parameters_used(function)
    for name in ("", *parameters) if parameters else ():
        literal = calls.literals.get(f"{function.name}.{name}".rstrip("."))
        if not literal or name in skip:
            continue
        edits, shown = (
            prepend_statement(function, assign(name, value) if name else ast.Return(value))
            for value in (ast.parse(literal, mode="eval").body, _SHOWN)
        )
        mistake = "an argument ignored" if name else MISTAKE
        yield Mutation(mistake, edits, _imports(literal), shown, f"HARD_CODED is {literal}")


def hard_coded_values(
    solution_code: SolutionCode, question: str, names: Iterable[str], by_seed: Sequence[ProbeValues]
) -> Iterator[Mutation]:
    """Mutations that type in a result and then run under a seed that gives another.

    They imitate a student who copies a classmate's number but has a different split.
    A value that is the same under every seed is left alone: typed in, it is still right.
    """
    for name in names:
        literals = [probed.literals.get(name, "") for probed in by_seed]
        literal, last = literals[0], _last_assignment(solution_code, question, name)
        if not literal or literal.count(",") >= MAX_NUMBERS or not last:
            continue
        distances = [_distance(literal, other) if other else 0 for other in literals]
        seed = distances.index(max(distances))
        if distances[seed] <= FAIR_TOLERANCE:
            continue
        value = ast.parse(literal, mode="eval").body
        edits, shown = ({last: _overwriting(last, name, result)} for result in (value, _SHOWN))
        note = f"HARD_CODED is {literal}, under a seed that gives {literals[seed]}"
        yield Mutation(MISTAKE, edits, _imports(literal), shown, note, seed)


def _last_assignment(solution_code: SolutionCode, question: str, name: str) -> ast.AST | None:
    """The last top-level statement in which the student sets or fills `name`."""
    statements = [
        site.parents[1]
        for site in solution_code.sites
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
    """The largest relative difference between their numbers, or 1 if anything else differs."""
    if _NUMBER.sub("", one) != _NUMBER.sub("", other):
        return 1
    numbers = (map(float, _NUMBER.findall(literal)) for literal in (one, other))
    pairs = zip(*numbers, strict=False)
    return max((abs(a - b) / max(abs(a), abs(b)) for a, b in pairs if a != b), default=0)
