"""Decides which plain tests run in the judge: all that the solution shows can work there."""

import textwrap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from autograder.build.inputs.draft import Draft
from autograder.build.inputs.imports import helper_code
from autograder.build.inputs.source_notebook import Diagnostic
from autograder.build.inputs.support import imported_helpers, place_private_files
from autograder.build.lint.cell_globals import shared_global
from autograder.model.assignment import Assignment, Case, Question, SolutionUse
from autograder.model.result import Result
from autograder.model.submission import Submission
from autograder.source.cases import parse_case
from autograder.source.imports import imported_names
from autograder.source.parsing import parse_or_empty
from autograder.source.process_use import why_live

if TYPE_CHECKING:
    from autograder.engine import Engine

_TRUSTING = SolutionUse(operators=True)
_NEEDS_THE_OTHERS = "it relies on what another test of its question does there"


def with_cases(assignment: Assignment, change: Callable[[Question, Case], Case]) -> Assignment:
    questions = (
        replace(q, cases=tuple(change(q, c) for c in q.cases)) for q in assignment.questions
    )
    return replace(assignment, questions=tuple(questions))


def all_plain_live(assignment: Assignment) -> Assignment:
    """The assignment with its plain tests in the student's process, as Otter would run them."""
    return with_cases(assignment, lambda _, case: _live(case, "not tried"))


def seal_plain_tests(
    assignment: Assignment, solution: Submission, engine: "Engine"
) -> tuple[Assignment, Result]:
    """The assignment with each test in its place, and the solution's result on it."""
    trying = with_cases(assignment, lambda q, case: _first_try(q, case, assignment))
    while True:
        trying = with_cases(trying, _beside_its_cells)
        placed = place_private_files(trying, assignment.test_files | assignment.sealed_files)
        result, verdicts = engine.trial(placed, solution)
        if (moved := with_cases(trying, _moved_by(result))) == trying:
            break
        trying = moved

    def as_used(question: Question, case: Case) -> Case:
        verdict = verdicts.get((question.name, case.name))
        return replace(case, use=verdict.use if verdict and case.sealed else SolutionUse())

    return with_cases(placed, as_used), result


def _live(case: Case, reason: str) -> Case:
    if case.uses_checks:
        return replace(case, use=_TRUSTING)
    return replace(case, sealed=False, plain=False, live_reason=reason)


def _first_try(question: Question, case: Case, assignment: Assignment) -> Case:
    if case.sealed:
        return replace(case, use=_TRUSTING)
    cells = [cell.source for cell in assignment.solution if cell.kind == "code"]
    modules = frozenset(imported_names(cells))
    # The notebook may have the students' helpers do anything, but a private one is the test's.
    helpers = helper_code(assignment.test_files | assignment.sealed_files)
    used = (
        parse_or_empty(helpers[path]) for path in sorted(imported_helpers(case.source, helpers))
    )
    reasons = (why_live(tree, modules) for tree in (parse_case(case), *used))
    if reason := next(filter(None, reasons), "") or shared_global(question, case, assignment):
        return _live(case, reason)
    return replace(case, sealed=True, plain=True, use=_TRUSTING)


def _beside_its_cells(question: Question, case: Case) -> Case:
    """A question's test cells share their names, so one that is live makes them all so."""
    has_live = any(each.cell and not each.sealed for each in question.cases)
    return _live(case, _NEEDS_THE_OTHERS) if case.cell and case.plain and has_live else case


def _moved_by(result: Result) -> Callable[[Question, Case], Case]:
    """A change that makes live each plain case which failed, or on which a failed one may rely."""
    failed: Mapping[str, Mapping[str, str]] = {
        q.name: {c.name: c.detail or c.message for c in q.cases if c.outcome != "passed"}
        for q in result.questions
    }

    def move(question: Question, case: Case) -> Case:
        failures = failed[question.name]
        if case.name in failures:
            cause = textwrap.shorten(failures[case.name], 160, placeholder=" ...").rstrip(".")
            return (
                _live(case, f"apart from it, the solution fails ({cause})") if case.plain else case
            )
        only_live_failed = not any(each.plain and each.name in failures for each in question.cases)
        return (
            _live(case, _NEEDS_THE_OTHERS) if failures and only_live_failed and case.plain else case
        )

    return move


def live_tests(draft: Draft, assignment: Assignment) -> Iterator[Diagnostic]:
    """A note on each test that stays live and has something to protect."""
    for question in assignment.questions:
        for case in question.cases:
            if not case.sealed and (case.points or case.hidden or question.all_or_nothing):
                yield Diagnostic(
                    "this test runs in the student's process, where their code could read it or "
                    f"change its verdict: {case.live_reason}.",
                    draft.test_cells[question.name, case.name],
                    stops=False,
                )
