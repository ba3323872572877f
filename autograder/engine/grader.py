"""Grades one submission: runs its cells, tests each question in its place, and sums up."""

import contextlib
from dataclasses import replace
from itertools import accumulate

from autograder.assignment import Assignment
from autograder.engine import causes
from autograder.engine.examiner import Examiner, Findings, Place
from autograder.engine.meter import Exceeded
from autograder.engine.plan import Plan, runs
from autograder.engine.postponing import Postponer, Record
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


def examine(
    session: Session, plan: Plan, record: Record | None = None, *, observe: bool = False
) -> dict[str, Findings]:
    """With a `record`, some questions may be put off to save a snapshot."""
    postponer = Postponer(session, plan, record) if record else None
    places = _places(session, plan)
    findings = {}
    try:
        for place in places:
            if not (postponer and postponer.put_off(place)):
                findings[place.question.name] = Examiner(session, plan, place, observe).examine()
        with contextlib.suppress(Exceeded):
            session.runner_after(len(session.requests))
        findings |= postponer.settle() if postponer else {}
        for place in places:
            first = findings[place.question.name]
            if _is_answered_further_down(place, first, session, plan):
                end = replace(place, position=len(session.requests))
                late = Examiner(session, plan, end, observe).examine()
                findings[place.question.name] = max(first, late, key=_passes)
    finally:
        session.close()
    return findings


def _places(session: Session, plan: Plan) -> list[Place]:
    cells, end = session.submission.cells, len(session.requests)
    # As in Otter, a question that is checked twice is graded at the later place.
    positions = {
        name: position
        for cell, position in zip(cells, accumulate(map(int, map(runs, cells))), strict=True)
        for name in cell.tests_after
    }
    places = [
        Place(question, positions.get(question.name, end), question.name in positions)
        for question in plan.assignment.questions
        if question.cases
    ]
    return sorted(places, key=lambda place: (place.position, not place.reseed))


def _is_answered_further_down(place: Place, first: Findings, session: Session, plan: Plan) -> bool:
    missing = {*first.undefined, *first.placeholders} & set(place.question.defines)
    return (
        bool(missing)
        and plan.may_be_answered_late(place.question, missing)
        and any(missing & names_bound(cell.source) for cell in session.requests[place.position :])
    )


def _passes(findings: Findings) -> int:
    return sum(getattr(verdict, "outcome", "") == "passed" for verdict in findings.verdicts)


def grade(session: Session, plan: Plan, record: Record | None) -> Result:
    findings = examine(session, plan, record)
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
