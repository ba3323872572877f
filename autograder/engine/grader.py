"""Grades one submission: runs its cells, tests each question in its place, and sums up."""

import contextlib
from dataclasses import replace
from itertools import accumulate

from autograder.assignment import Assignment
from autograder.engine import causes
from autograder.engine.examiner import Examiner, Findings
from autograder.engine.meter import Exceeded
from autograder.engine.plan import Plan, runs
from autograder.engine.reading import names_bound
from autograder.engine.scoring import Scorer, accident_flag, question_flags
from autograder.engine.session import Session
from autograder.result import CellRun, Flag, QuestionResult, Result
from autograder.submission import Submission

_STALE = (
    "This question's check passed in the notebook's saved output, but fails when the notebook "
    "runs from the top. It may have relied on a cell that was later changed, moved or deleted."
)
_WITHHELD = (
    "Some later output isn't shown, because files were written while a hidden test was running. "
    "That costs no points."
)


def not_graded(assignment: Assignment, student: str, reason: str) -> Result:
    questions = tuple(
        QuestionResult(q.name, None, q.points, "", q.manual) for q in assignment.questions
    )
    return Result(student, "not_graded", questions, reason)


def examine(session: Session, plan: Plan, *, observe: bool = False) -> dict[str, Findings]:
    cells, end = session.submission.cells, len(session.requests)
    # As in Otter, a question that is checked twice is graded at the later place.
    places = {
        name: position
        for cell, position in zip(cells, accumulate(map(int, map(runs, cells))), strict=True)
        for name in cell.tests_after
    }
    tested = [question for question in plan.assignment.questions if question.cases]
    findings = {}
    try:
        for question in sorted(tested, key=lambda question: places.get(question.name, end + 1)):
            examiner = Examiner(session, plan, question, places.get(question.name, end), observe)
            findings[question.name] = examiner.examine(reseed=question.name in places)
        with contextlib.suppress(Exceeded):
            session.runner_after(end)
            for question in tested:
                first = findings[question.name]
                missing = {*first.undefined, *first.placeholders} & set(question.defines)
                if plan.may_be_answered_late(question, missing) and any(
                    missing & names_bound(request.source)
                    for request in session.requests[first.position :]
                ):
                    late = Examiner(session, plan, question, end, observe).examine(reseed=True)
                    if _passes(late) > _passes(first):
                        findings[question.name] = late
    finally:
        session.close()
    return findings


def _passes(findings: Findings) -> int:
    return sum(getattr(verdict, "outcome", "") == "passed" for verdict in findings.verdicts)


def grade(session: Session, plan: Plan) -> Result:
    findings = examine(session, plan)
    submission = session.submission
    exposed = min((f.position for f in findings.values() if f.could_have_copied), default=None)
    cells, notes = _cell_runs(session, exposed)
    flags = [
        accident_flag(run.error, causes.label(run.cell).capitalize(), run.cell.question)
        for run in cells
        if run.error and run.error in session.accidents.values()
    ]
    running = [index for index, run in enumerate(cells) if runs(run.cell)] + [len(cells)]
    questions = []
    for question in plan.assignment.questions:
        if (found := findings.get(question.name)) is None:
            score = None if question.points or question.manual else 0.0
            questions.append(
                QuestionResult(question.name, score, question.points, "", score is None)
            )
            continue
        result = Scorer(plan.assignment, question, found, cells[: running[found.position]]).result()
        flags += question_flags(result, found)
        if _is_stale(result, submission):
            result = replace(result, feedback=f"{result.feedback}\n{_STALE}")
            flags.append(Flag("stale_output", _STALE, question.name))
        questions.append(result)
    return Result(
        submission.student,
        "graded",
        tuple(questions),
        cells=tuple(cells),
        notes=tuple(dict.fromkeys((*submission.notes, *notes))),
        flags=tuple(flags),
    )


def _is_stale(result: QuestionResult, submission: Submission) -> bool:
    fails_now = any(case.outcome == "failed" and not case.hidden for case in result.cases)
    return fails_now and result.name in submission.passed_when_saved


def _cell_runs(session: Session, exposed: int | None) -> tuple[list[CellRun], list[str]]:
    """From ordinal `exposed` on, a cell's own words could be those of a hidden test."""
    cells, notes, ordinal = [], [], 0
    for cell in session.submission.cells:
        if not runs(cell):
            cells.append(CellRun(cell))
            continue
        ran = session.ran.get(ordinal)
        outputs, error = (ran.outputs, ran.error) if ran else ((), None)
        if exposed is not None and ordinal >= exposed and ran:
            notes += [_WITHHELD] if outputs or error else []
            outputs, error = (), error and replace(error, kind="an error", message="")
        elif ran:
            notes += ran.notes
        cells.append(CellRun(cell, outputs, session.accidents.get(ordinal, error)))
        ordinal += 1
    return causes.with_causes(cells, session.slot.assignment), notes
