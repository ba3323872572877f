"""From automatic scores, marks and lateness to the numbers that a student gets."""

import math
from collections.abc import Iterable, Mapping

from autograder.assignment import Assignment, Question
from autograder.gradebook.records import (
    Comment,
    Course,
    Entry,
    Lateness,
    Mark,
    Outcome,
    QuestionStanding,
    Standing,
    StoredMark,
)

# Enough for thirds of a point, and few enough that 0.1 + 0.2 is 0.3.
DECIMALS = 6
UNMARKED = StoredMark()
NOT_RUN = Outcome()


def overall_score(assignment: Assignment, earned: float, possible: float) -> tuple[float, float]:
    """The total and what it is out of, after Otter's `points_possible` and `score_threshold`."""
    out_of = assignment.points_possible or possible
    share = earned / possible if possible else 0.0
    if assignment.score_threshold is not None:
        earned = out_of if round(share - assignment.score_threshold, 9) >= 0 else 0.0
    elif assignment.points_possible:
        earned = share * out_of
    return round(earned, DECIMALS), round(out_of, DECIMALS)


def format_points(points: float | None, decimals: int = DECIMALS) -> str:
    """Without trailing zeros; empty for None."""
    return "" if points is None else f"{round(points, decimals) + 0.0:.15g}"


def standing_of(
    entry: Entry,
    name: str,
    course: Course,
    marks: Mapping[str, StoredMark],
    comments: Mapping[int, Comment],
    lateness: Lateness,
) -> Standing:
    questions = tuple(
        _question_standing(question, entry, marks.get(question.name, UNMARKED), comments)
        for question in course.assignment.questions
    )
    scores = [question.score for question in questions]
    # A person may mark every question of a file that we could not read.
    graded = entry.status == "graded" or (bool(scores) and None not in scores)
    raw_total, possible = overall_score(
        course.assignment, _sum(scores), _sum(question.possible for question in questions)
    )
    return Standing(
        student=entry.student,
        name=name,
        status="graded" if graded else "not_graded",
        reason="" if graded else entry.reason,
        questions=questions,
        total=round(raw_total * (1 - lateness.penalty / 100), DECIMALS) if graded else None,
        raw_total=raw_total if graded else None,
        possible=possible,
        lateness=lateness,
        flags=entry.flags,
        arrival=entry.arrival,
        outdated=entry.inputs.assignment != course.digest,
    )


def _question_standing(
    question: Question, entry: Entry, stored: StoredMark, comments: Mapping[int, Comment]
) -> QuestionStanding:
    outcome = entry.outcomes.get(question.name, NOT_RUN)
    score, mark = outcome.score, stored.mark
    used: tuple[Comment, ...] = ()
    changed = False
    if mark:
        used = tuple(comments[id] for id in mark.comment_ids if id in comments)
        changed = (stored.answer, stored.possible) != (outcome.answer, question.points)
        # A mark on an earlier file says nothing about one that can't be read.
        if entry.status == "graded" or not changed:
            score = _marked_score(mark, used, outcome.score, question.points)
    return QuestionStanding(
        name=question.name,
        score=score,
        possible=question.points,
        automatic=outcome.score,
        manual=question.manual,
        mistakes=outcome.mistakes,
        failed=outcome.failed,
        mark=mark,
        comments=used,
        answer_changed=changed,
        revision=f"{stored.saves}-{outcome.answer}",
    )


def _marked_score(
    mark: Mark, comments: tuple[Comment, ...], automatic: float | None, possible: float
) -> float | None:
    start = automatic if mark.points is None else mark.points
    if start is None:
        if not comments:
            return None
        start = 0 if any(comment.points > 0 for comment in comments) else possible
    score = round(start + _sum(comment.points for comment in comments), DECIMALS)
    return min(max(score, 0.0), possible)


def _sum(points: Iterable[float | None]) -> float:
    return math.fsum(filter(None, points))
