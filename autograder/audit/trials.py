"""Grades one question's mutants, and says what became of each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from autograder.audit import probe
from autograder.audit.code_mistakes import EXPRESSION_MISTAKES, arguments_ignored
from autograder.audit.data_mistakes import fitted_on_everything, parts_swapped
from autograder.audit.earlier_answers import given_before
from autograder.audit.findings import Mutant, MutantOutcome
from autograder.audit.hard_coding import hard_coded_call, hard_coded_values, written_functions
from autograder.audit.mutation import Mutation, describe, mutable_sites
from autograder.audit.network_mistakes import NETWORK_MISTAKES
from autograder.audit.probing import (
    ProbeValues,
    asked_for,
    probe_cell,
    read_probe,
    with_probes,
)
from autograder.audit.solution_code import Edits, SolutionCode
from autograder.audit.time_limits import step_seconds, tight_settings
from autograder.audit.verdicts import broken_test, has_full_marks
from autograder.engine import Engine
from autograder.errors import EngineError
from autograder.model.assignment import Assignment, Question
from autograder.model.result import Result
from autograder.model.submission import Submission


@dataclass(frozen=True)
class Baseline:
    """The solution, and what it did under each seed. Seed 0 is its own."""

    assignment: Assignment
    solution_code: SolutionCode
    seed_edits: Sequence[Edits]
    runs: Sequence[Result]
    # By question: a real call of each of its functions.
    calls: Mapping[str, ProbeValues]


def grade_all(
    engine: Engine,
    assignment: Assignment,
    submissions: Sequence[Submission],
    *,
    names_slips: bool = False,
) -> list[Result]:
    """The results, in the order of the submissions."""
    numbered = (replace(submission, student=str(i)) for i, submission in enumerate(submissions))
    results = engine.grade(assignment, numbered, len(submissions), names_slips=names_slips)
    ordered = sorted(results, key=lambda result: int(result.student))
    for submission, result in zip(submissions, ordered, strict=True):
        if result.status != "graded":
            raise EngineError(f"The audit could not grade {submission.student}: {result.reason}")
    return ordered


def mutations(baseline: Baseline, question: Question) -> Iterator[Mutation]:
    """Every mutation to try on this question."""
    solution_code, asked = baseline.solution_code, asked_for(question, baseline.assignment)
    sites = mutable_sites(solution_code, question.name)
    yield from parts_swapped(sites, solution_code)
    yield from fitted_on_everything(sites, solution_code)
    yield from (
        mutation for mutate in EXPRESSION_MISTAKES for site in sites for mutation in mutate(site)
    )
    if "torch" in baseline.assignment.imports:
        yield from (each for mutate in NETWORK_MISTAKES for site in sites for each in mutate(site))
    for function, cell in written_functions(solution_code):
        if solution_code.cells[cell].question == question.name:
            ignored = arguments_ignored(function, cell, solution_code)
            yield from ignored.values()
            if function.name in asked:
                calls = baseline.calls.get(question.name, ProbeValues())
                yield from hard_coded_call(function, calls, skip=ignored)
    by_seed = [read_probe(run, question.name) for run in baseline.runs]
    yield from hard_coded_values(solution_code, question.name, asked, by_seed)


def try_mutants(engine: Engine, baseline: Baseline, question: Question) -> list[Mutant]:
    solution_code = baseline.solution_code
    by_change = {
        describe(solution_code, question.name, m): m for m in mutations(baseline, question)
    }
    by_change.pop("", None)
    if not by_change:
        return []

    # The solution goes first, cut short in the same way, to show that the limits are fair.
    submissions = [
        _submission(baseline, question, mutation)
        for mutation in (Mutation("the solution", {}), *by_change.values())
    ]
    alone = replace(baseline.assignment, questions=(question,), handout=submissions[0].cells)
    tight = tight_settings(alone.settings, step_seconds(baseline.runs[0]), question.name)
    for settings in (tight, alone.settings):
        control, *results = grade_all(engine, replace(alone, settings=settings), submissions)
        if has_full_marks(control.questions[0]):
            break
    else:
        raise EngineError(
            f"The solution to {question.name} earned full marks once and then did not: "
            f"{control.questions[0].feedback}"
        )
    return [
        Mutant(
            question.name,
            mutation.mistake,
            change,
            _outcome(result, control, mutation, baseline, question),
            broken_test(result.questions[0]) or mutation.note,
        )
        for (change, mutation), result in zip(by_change.items(), results, strict=True)
    ]


def _submission(baseline: Baseline, question: Question, mutation: Mutation) -> Submission:
    """The mutant's notebook, up to the question's tests."""
    edits = {**baseline.seed_edits[mutation.seed], **mutation.edits}
    edited = baseline.solution_code.edited(edits, mutation.imports)
    whole = given_before(edited, question.name, baseline.assignment)
    ends = (i + 1 for i, cell in enumerate(whole) if question.name in cell.tests_after)
    cells = list(whole[: max(ends, default=len(whole))])
    first = next((i for i, cell in enumerate(cells) if cell.role == "answer"), 0)
    cells.insert(first, probe_cell("", action="keep_figures"))
    watched = (*question.defines, *baseline.solution_code.changed_in_place(question.name))
    probed = with_probes(cells, [replace(question, defines=watched)])
    return Submission(mutation.mistake, probed, seed=mutation.seed)


def _outcome(
    result: Result, control: Result, mutation: Mutation, baseline: Baseline, question: Question
) -> MutantOutcome:
    graded = result.questions[0]
    if broken_test(graded):
        return "survived"
    if not has_full_marks(graded):
        return "crashed" if _errors(result) > _errors(control) else "caught"
    if mutation.seed:  # That seed was chosen because it gives another result.
        return "survived"

    ours, theirs = (read_probe(run, question.name).digests for run in (control, result))
    names = asked_for(question, baseline.assignment)
    if any(ours.get(name) == probe.CODE for name in names):
        # The same values here don't show that a function is the same for other arguments.
        sites = (site for site in baseline.solution_code.sites if site.node in mutation.edits)
        if any(site.in_definition for site in sites):
            return "survived"
        names = question.defines
    names += (*baseline.solution_code.changed_in_place(question.name), probe.FIGURES)
    same = bool(ours) and all(ours.get(name) == theirs.get(name) for name in names)
    return "no_effect" if same else "survived"


def _errors(result: Result) -> int:
    stopped = sum(flag.kind in ("timeout", "crash", "limit") for flag in result.flags)
    return stopped + sum(run.error is not None for run in result.cells)
