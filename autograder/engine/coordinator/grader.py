"""Grades one submission: runs its cells, tests each question in its place, and sums up."""

from bisect import insort
from dataclasses import replace
from operator import attrgetter

import msgspec

from autograder.engine.coordinator import causes, cell_effects
from autograder.engine.coordinator.checkpoints import answered_further_down, first_checkpoints
from autograder.engine.coordinator.experiments import run_experiments
from autograder.engine.coordinator.given_data import mark_passes_on_changed_data
from autograder.engine.coordinator.module_answers import ModuleAnswers
from autograder.engine.coordinator.notebook_run import NotebookRun
from autograder.engine.coordinator.plan import Plan, runs
from autograder.engine.coordinator.question_tester import QuestionTester, QuestionVerdicts
from autograder.engine.coordinator.retesting import questions_to_retest, with_stored_results
from autograder.engine.coordinator.scoring import (
    Scorer,
    accident_flag,
    question_flags,
)
from autograder.engine.coordinator.second_tries import try_again
from autograder.engine.coordinator.slips import name_slips
from autograder.engine.protocol.messages import Verdict
from autograder.model.assignment import Assignment
from autograder.model.result import CellRun, Flag, QuestionResult, Result
from autograder.model.submission import Submission
from autograder.source.module_cells import module_cells

_STALE = (
    "This question's check passed in the notebook's saved output, but fails when the notebook "
    "runs from the top. It may have relied on a cell that was later changed, moved or deleted."
)


def not_graded(assignment: Assignment, student: str, reason: str) -> Result:
    questions = tuple(
        QuestionResult(q.name, None, q.points, "", q.manual) for q in assignment.questions
    )
    return Result(student, "not_graded", questions, reason)


def grade_notebook(notebook: NotebookRun, plan: Plan) -> Result:
    """Run and test one submission, and put its result together.

    Without namespaces, only Python's file functions get the scratch folder for /tmp. If compiled
    code may have been refused there, the notebook runs again with those paths changed in its text.
    """
    submission = notebook.submission
    names_tmp = any("/tmp" in request.source for request in notebook.requests)
    if not names_tmp and (only := questions_to_retest(submission, plan)):
        notebook.only = only
        tested = _with_second_tries(notebook, plan)
        if kept := with_stored_results(result_of(notebook, plan, tested), tested, submission, plan):
            return kept
        notebook = notebook.afresh()
    result = result_of(notebook, plan, _with_second_tries(notebook, plan))
    if names_tmp and _errors(result):
        (again := notebook.afresh()).move_tmp()
        return min(result, result_of(again, plan, _with_second_tries(again, plan)), key=_errors)
    return result


def _errors(result: Result) -> int:
    """How many cells raised, and how many tests were refused a file. It ignores wrong answers."""
    said = (case.message + case.detail for question in result.questions for case in question.cases)
    refused = sum("/tmp" in text or "Permission denied" in text for text in said)
    return refused + sum(run.error is not None for run in result.cells)


def _with_second_tries(notebook: NotebookRun, plan: Plan) -> dict[str, QuestionVerdicts]:
    tested = run_and_test(notebook, plan)
    _try_live(notebook, plan, tested)
    modules = ModuleAnswers(notebook.submission, plan) if plan.assignment.module_answers else None
    if modules:
        for each in tested.values():
            modules.mark_if_blank(each)
    try_again(cell_effects.with_hidden_lines(notebook, plan, tested), plan, tested, modules)
    if plan.names_slips:
        name_slips(notebook, plan, tested.values())
    return tested


def result_of(notebook: NotebookRun, plan: Plan, tested: dict[str, QuestionVerdicts]) -> Result:
    cells, notes = _cell_runs(notebook)
    questions, flags = _scored(tested, cells, notebook.submission, plan.assignment)
    return Result(
        notebook.submission.student,
        "graded",
        tuple(questions),
        cells=(
            *cell_effects.without_effect_cells(cells),
            *map(CellRun, module_cells(plan.assignment, notebook.submission.files)),
        ),
        notes=tuple(dict.fromkeys((*notebook.submission.notes, *notes))),
        flags=(*_accident_flags(cells, notebook), *flags),
    )


def run_and_test(
    notebook: NotebookRun, plan: Plan, *, observe: bool = False
) -> dict[str, QuestionVerdicts]:
    """Run every cell, stopping at each checkpoint to test its question.

    With `observe`, a doctest reports its output instead of comparing it.
    """
    cells, notebook.given_names = notebook.submission.cells, plan.given_data
    pending = sorted(first_checkpoints(cells, plan), key=attrgetter("order"))
    pending = [each for each in pending if not notebook.only or each.question.name in notebook.only]
    testers: list[QuestionTester] = []
    try:
        while pending:
            testers.append(tester := QuestionTester(notebook, plan, pending.pop(0), observe))
            at_the_end = tester.checkpoint.position == len(notebook.requests)
            tester.is_last = at_the_end and not pending and notebook.may_wait
            tester.start()
            cell_effects.avoid_accidents(notebook, tester.tested)
            without_value = (*tester.tested.undefined, *tester.tested.placeholders)
            if later := answered_further_down(tester.checkpoint, without_value, cells, plan):
                insort(pending, later, key=attrgetter("order"))
        notebook.run_to_the_end()
        notebook.keep_what_is_shown()
        notebook.finish_waiting()
        for step in (QuestionTester.finish, QuestionTester.explain_again):
            for tester in testers:
                step(tester)
    finally:
        notebook.close()
    first: dict[str, QuestionVerdicts] = {}
    counted = {}
    for tester in testers:
        name = tester.checkpoint.question.name
        counted[name] = _counted(first.setdefault(name, tester.tested), tester.tested)
    run_experiments(notebook, plan, counted.values())
    mark_passes_on_changed_data(notebook, plan, counted.values())
    cell_effects.retest_after_hidden_lines(notebook, plan, counted)
    return counted


def _try_live(notebook: NotebookRun, plan: Plan, tested: dict[str, QuestionVerdicts]) -> None:
    """Run live each question with an untried case that failed, which may be the judge's doing."""
    doubted = {
        name: [
            index
            for index, case in enumerate(each.checkpoint.question.cases)
            if plan.is_untried(case)
        ]
        for name, each in tested.items()
        if not each.has_passed() and any(map(plan.is_untried, each.checkpoint.question.cases))
    }
    if not doubted:
        return
    questions = tuple(
        replace(
            q, cases=tuple(replace(c, live_reason="untried") for c in q.cases if q.name in doubted)
        )
        for q in plan.assignment.questions
    )
    live = run_and_test(notebook.again(), Plan(replace(plan.assignment, questions=questions)))
    for name, indexes in doubted.items():
        for index in indexes:
            first, second = tested[name].by_index[index], live[name].by_index[index]
            if getattr(first, "outcome", "") != "passed":
                if isinstance(second, Verdict) and second.outcome == "passed":
                    second = msgspec.structs.replace(second, only_live=True)
                tested[name].by_index[index] = second


def _counted(first: QuestionVerdicts, last: QuestionVerdicts) -> QuestionVerdicts:
    """The verdicts that count: the last, unless an incomplete first answer earned more."""
    was_incomplete = first.undefined or first.placeholders
    return first if was_incomplete and first.earned() > last.earned() else last


def _scored(
    tested: dict[str, QuestionVerdicts],
    cells: list[CellRun],
    submission: Submission,
    assignment: Assignment,
) -> tuple[list[QuestionResult], list[Flag]]:
    running = [index for index, run in enumerate(cells) if runs(run.cell)] + [len(cells)]
    questions, flags = [], []
    for question in assignment.questions:
        if (found := tested.get(question.name)) is None:
            score = None if question.points or question.manual else 0.0
            questions.append(
                QuestionResult(question.name, score, question.points, "", score is None)
            )
            continue
        result = Scorer(
            assignment, question, found, cells[: running[found.checkpoint.position]]
        ).result()
        flags += question_flags(result, found)
        if _is_stale(result, submission) and not result.second_try:
            result = replace(result, feedback=f"{result.feedback}\n{_STALE}")
            flags.append(Flag("stale_output", _STALE, question.name))
        questions.append(result)
    return questions, flags


def _accident_flags(cells: list[CellRun], notebook: NotebookRun) -> list[Flag]:
    return [
        accident_flag(run.error, causes.label(run.cell).capitalize(), run.cell.question)
        for run in cells
        if run.error and run.error in notebook.shown_accidents.values()
    ]


def _is_stale(result: QuestionResult, submission: Submission) -> bool:
    fails_now = any(case.outcome == "failed" and not case.hidden for case in result.cases)
    return fails_now and result.name in submission.passed_when_saved


def _cell_runs(notebook: NotebookRun) -> tuple[list[CellRun], list[str]]:
    """Each cell with the output and error that the student may see, and the notes on them."""
    cells, notes, ordinal = list[CellRun](), list[str](), 0
    for cell in notebook.submission.cells:
        if not runs(cell):
            cells.append(CellRun(cell))
            continue
        if isinstance(cell, cell_effects.EffectCell):  # Its verdict says what went wrong in it.
            cells.append(CellRun(cell))
            ordinal += 1
            continue
        ran = notebook.shown.get(ordinal)
        outputs, error = (ran.outputs, ran.error) if ran else ((), None)
        if ran and error and ran.raised_at:
            error = causes.with_origin(error, ran.raised_at, cells)
        notes += ran.notes if ran else ()
        cells.append(CellRun(cell, outputs, notebook.shown_accidents.get(ordinal, error)))
        ordinal += 1
    return causes.with_causes(cells, notebook.job.assignment), notes
