"""Combines automatic scores, marks and lateness into the numbers that a student gets."""

import math
from collections.abc import Iterable, Mapping

from autograder.gradebook.records import (
    Comment,
    GradebookEntry,
    GradingConfig,
    Lateness,
    Outcome,
    QuestionStanding,
    Standing,
    StoredMark,
)
from autograder.model.assignment import Question
from autograder.model.points import DECIMALS, overall_score

UNMARKED = StoredMark()
NOT_RUN = Outcome()


def standing_of(
    entry: GradebookEntry,
    name: str,
    config: GradingConfig,
    marks: Mapping[str, StoredMark],
    comments: Mapping[int, Comment],
    lateness: Lateness,
    *,
    has_other_versions: bool,
) -> Standing:
    questions = tuple(
        _question_standing(
            question, entry, marks.get(question.name, UNMARKED), comments, has_other_versions
        )
        for question in config.assignment.questions
    )
    scores = [question.score for question in questions]
    # A person may mark every question of a file that we could not read.
    graded = entry.status == "graded" or (bool(scores) and None not in scores)
    raw_total, possible = overall_score(
        config.assignment, _sum(scores), _sum(question.possible for question in questions)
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
        upload=entry.upload,
        outdated=entry.inputs.assignment != config.digest,
        inputs=entry.inputs,
    )


def _question_standing(
    question: Question,
    entry: GradebookEntry,
    stored: StoredMark,
    comments: Mapping[int, Comment],
    has_other_versions: bool,
) -> QuestionStanding:
    outcome = entry.outcomes.get(question.name, NOT_RUN)
    score = start = outcome.score
    mark = stored.mark
    used: tuple[Comment, ...] = ()
    changed = False
    if mark:
        used = tuple(comments[id] for id in mark.comment_ids if id in comments)
        changed = (stored.answer, stored.possible) != (outcome.answer, question.points)
        if has_other_versions and stored.answer != outcome.answer:
            score = None  # It was given to other text, so a person must look again.
        # A mark on an earlier file says nothing about one that can't be read.
        elif entry.status == "graded" or not changed:
            if mark.points is not None:
                start = mark.points
            elif start is None and stored.start and used:
                start = question.points if stored.start == "full" else 0.0
            score = None if start is None else _added_up(start, used, question.points)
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
        start=start,
        second_try=outcome.second_try,
        measurements=outcome.measurements,
    )


def _added_up(start: float, comments: tuple[Comment, ...], possible: float) -> float:
    score = round(start + _sum(comment.points for comment in comments), DECIMALS)
    return min(max(score, 0.0), possible)


def _sum(points: Iterable[float | None]) -> float:
    return math.fsum(filter(None, points))
