"""Runs the solution: first for the doctests' expected output, then for full marks."""

import ast
import doctest
import re
import textwrap
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from autograder.build.inputs.draft import Draft
from autograder.build.inputs.source_notebook import Diagnostic, SourceCell
from autograder.build.lint.cell_tests import seal_with_cells
from autograder.build.lint.sealing import all_plain_live, live_tests, with_cases
from autograder.build.lint.untouched import points_for_nothing
from autograder.intake import match_cells
from autograder.model.assignment import Assignment, Case
from autograder.model.result import CellRun, Output, Result
from autograder.model.submission import Submission
from autograder.source.parsing import parse_or_empty

if TYPE_CHECKING:
    from autograder.engine import Engine

# Each doctest with its expected output, by question and case name.
Outputs = Mapping[tuple[str, str], str]

_LAST_VALUE = (
    "As in nbgrader, a number that ends the cell is its score. If it isn't one, put `;` after it."
)
_CLOSENESS = {"isclose", "allclose"}
_EQUALITY = {"equals", "array_equal"}
# False, or a tuple or array of truth values with a False among them.
_FALSE = re.compile(r"(?=.*False)(?:True|False|np|array|[\W_])*")


def verify(
    draft: Draft, assignment: Assignment, engine: "Engine"
) -> tuple[Assignment, list[Diagnostic]]:
    """The assignment with its doctests complete and its tests sealed, and its faults."""
    solution = Submission(
        "solution", match_cells(assignment.solution, assignment), assignment.solution_files
    )
    observed: Outputs = {}
    if any(case.is_doctest for question in assignment.questions for case in question.cases):
        # Under another seed than the run below, so that an output that depends on chance shows.
        _, verdicts = engine.trial(
            all_plain_live(assignment), replace(solution, seed=1), observe=True
        )
        observed = {key: verdict.observed for key, verdict in verdicts.items() if verdict.observed}
        assignment = with_cases(
            assignment,
            lambda q, case: replace(case, source=observed.get((q.name, case.name), case.source)),
        )
    started = time.monotonic()
    assignment, result, diagnostics = seal_with_cells(draft, assignment, solution, engine)
    seconds = time.monotonic() - started
    diagnostics += [
        diagnostic
        for question in assignment.questions
        for case in question.cases
        for diagnostic in _unfit_output(case, draft.test_cells[question.name, case.name])
    ]
    explained = {diagnostic.cell for diagnostic in diagnostics if diagnostic.stops}
    diagnostics += [
        fault for fault in _failures(draft, result, observed) if fault.cell not in explained
    ]
    failed = any(diagnostic.stops for diagnostic in diagnostics)
    if not failed:
        diagnostics += live_tests(draft, assignment)
        diagnostics += points_for_nothing(assignment, engine, seconds)
    assignment = replace(assignment, solution_plots=_plots(result))
    return assignment, [*_cell_errors(draft, assignment, result, failed), *diagnostics]


def _plots(result: Result) -> dict[str, tuple[Output, ...]]:
    plots: dict[str, tuple[Output, ...]] = {}
    for run in result.cells:
        drawn = tuple(output for output in run.outputs if output.kind in ("png", "jpeg", "svg"))
        if drawn and (question := run.cell.question):
            plots[question] = plots.get(question, ()) + drawn
    return plots


def _examples(case: Case) -> list[doctest.Example]:
    return doctest.DocTestParser().get_examples(case.source) if case.is_doctest else []


def _unfit_output(case: Case, cell: SourceCell) -> Iterator[Diagnostic]:
    """Find outputs of the solution that must not become a doctest's right answer."""
    examples = _examples(case)
    for example in examples:
        code = example.source.strip()
        if address := re.search(r"<[^<>]* at 0x[0-9a-fA-F]+>", example.want):
            yield Diagnostic(
                f"`{code}` shows {address[0]}, which differs on every run. "
                "Assign the value to a name, or test one of its properties.",
                cell,
            )
        if _FALSE.fullmatch(example.want.strip().rpartition("\n")[2]):
            yield from _false_answer(code, cell, is_closing=example is examples[-1])


def _false_answer(code: str, cell: SourceCell, is_closing: bool) -> Iterator[Diagnostic]:
    """Report a False that looks like a failed claim, such as that two things are close."""
    # Other calls, such as `is_prime(4)`, are rightly False.
    match parse_or_empty(code).body:
        case [ast.Expr(value=expression)]:
            called = {_name(n.func) for n in ast.walk(expression) if isinstance(n, ast.Call)}
        case _:
            return
    own_tests = {name for name in re.findall(r"(?m)^def (\w+)", cell.text) if "test" in name}
    is_claim = isinstance(expression, ast.Compare | ast.BoolOp) or bool(called & _EQUALITY)
    was_true = cell.saved_output.strip() in ("True", "np.True_")
    shown = textwrap.shorten(code, 80, placeholder=" ...")
    message = f"`{shown}` is False on the solution, so False would become the right answer."
    if called & (_CLOSENESS | own_tests) or (is_claim and (was_true or not is_closing)):
        fix = "Fix the solution or the test; write `not ...` if False is what you mean."
        yield Diagnostic(f"{message} {fix}", cell)
    elif was_true or (is_claim and not cell.saved_output):
        yield Diagnostic(f"{message} Is that what you mean?", cell, stops=False)


def _name(function: ast.expr) -> str:
    return str(getattr(function, "attr", None) or getattr(function, "id", ""))


def _failures(draft: Draft, result: Result, observed: Outputs) -> Iterator[Diagnostic]:
    if result.status != "graded":
        yield Diagnostic(f"the solution could not be graded: {result.reason}")
    for question in result.questions:
        for case in question.cases:
            if case.outcome == "passed":
                continue
            why = (case.detail or case.message).strip()
            # Such a doctest ran through once already, and is compared with its own output.
            if (question.name, case.name) in observed:
                why += "\nIf the output changes from run to run, fix a seed or test a property."
            if score := re.match("PartCredit: (.*)", why):
                why = f"{score[1]} {_LAST_VALUE}"
            problem = "is broken" if case.outcome == "broken" else "fails on the solution"
            cell = draft.test_cells[question.name, case.name]
            yield Diagnostic(f"this test {problem}. {why}", cell)


def _cell_errors(
    draft: Draft, assignment: Assignment, result: Result, failed: bool
) -> Iterator[Diagnostic]:
    """Report the errors that the solution's cells raised."""
    # As in Otter, an error that no test notices is allowed, unless a doctest copies its effect.
    copying = {
        question.name
        for question in assignment.questions
        for case in question.cases
        for example in _examples(case)
        if example.want.strip() not in ("", "True", "np.True_")
    }
    for run in result.cells:
        cell = _source_cell(draft, run)
        if run.error is None or run.caused_by is not None or cell is None:
            continue
        if cell.block == "prompt" or "raises-exception" in cell.tags:
            continue
        line = f" on line {run.error.line}" if run.error.line else ""
        stops = failed or (cell.block == "solution" and cell.question in copying)
        message = run.error.message.strip().partition("\n")[0]
        if run.error.kind == "FileNotFoundError":
            message += (
                ". A file that the notebook reads must be listed under `files` in the config."
            )
        yield Diagnostic(f"{run.error.kind}{line}: {message}".removesuffix(": "), cell, stops)


def _source_cell(draft: Draft, run: CellRun) -> SourceCell | None:
    return next((cell for cell in draft.cells if cell.number == run.cell.number), None)
