"""Works out whose score a regrade changed, and why."""

from collections.abc import Mapping
from dataclasses import dataclass

from msgspec import Struct, json, structs

from autograder.gradebook.book import Gradebook
from autograder.gradebook.records import GradebookEntry, Inputs, Standing
from autograder.model.points import format_points


@dataclass(frozen=True)
class ScoreChange:
    student: str
    # Totals; None is not graded.
    before: float | None
    after: float | None
    why: str


class _Before(Struct, frozen=True, array_like=True):
    total: float | None
    penalty: float
    inputs: Inputs
    # By question: its score, and the digest of its tests.
    questions: dict[str, tuple[float | None, str]]


def remember_scores(book: Gradebook, renamed: Mapping[str, str] | None = None) -> None:
    """Store the scores before a run, so that a stopped and resumed run reports every change.

    `renamed` has the new names of the questions that the run renames.
    """
    with book.locked():
        if is_unfinished(book):
            scores = stored_baseline(book)
        else:
            known = _pairs(book) if book.stored_config() else []
            scores = {entry.student: _snapshot(entry, standing) for entry, standing in known}
        if renamed:
            scores = {student: _renamed(before, renamed) for student, before in scores.items()}
        book.store.run("REPLACE INTO baseline VALUES (1, ?)", json.encode(scores))


def stored_baseline(book: Gradebook) -> dict[str, _Before]:
    rows = book.store.run("SELECT scores FROM baseline")
    what = "the list of scores before the last run"
    return book.store.decode(rows[0][0], dict[str, _Before], what) if rows else {}


def is_unfinished(book: Gradebook) -> bool:
    """Whether a run of `grade` has started and not finished."""
    return bool(book.store.run("SELECT id FROM baseline"))


def take_score_changes(book: Gradebook) -> tuple[ScoreChange, ...]:
    """Return the changes since `remember_scores`, and record the run as finished."""
    with book.locked():
        scores = stored_baseline(book)
        score_changes = [
            _score_change(entry.student, scores[entry.student], _snapshot(entry, standing))
            for entry, standing in (_pairs(book) if scores else ())
            if entry.student in scores
        ]
        book.store.run("DELETE FROM baseline WHERE id = 1")
    return tuple(filter(None, score_changes))


def _pairs(book: Gradebook) -> "zip[tuple[GradebookEntry, Standing]]":
    return zip(book.entries(), book.standings(), strict=True)


def _snapshot(entry: GradebookEntry, standing: Standing) -> _Before:
    tests = {name: outcome.tests for name, outcome in entry.outcomes.items()}
    questions = {q.name: (q.score, tests.get(q.name, "")) for q in standing.questions}
    return _Before(standing.total, standing.lateness.penalty, entry.inputs, questions)


def _renamed(before: _Before, names: Mapping[str, str]) -> _Before:
    kept = {name: was for name, was in before.questions.items() if not names.get(name)}
    moved = {names[name]: was for name, was in before.questions.items() if names.get(name)}
    return structs.replace(before, questions=kept | moved)


def _score_change(student: str, old: _Before, new: _Before) -> ScoreChange | None:
    absent = (None, "")
    pairs = {
        name: (old.questions.get(name, absent), new.questions.get(name, absent))
        for name in new.questions | old.questions
    }
    moved = {name: (was, now) for name, (was, now) in pairs.items() if was[0] != now[0]}
    if not moved and old.total == new.total:
        return None
    retested = [name for name, (was, now) in pairs.items() if was[1] != now[1]]
    # A score can also move with an earlier question's tests, through its second try.
    causes = _causes(old, new, [name for name in retested if name in moved] or retested)
    details = ", ".join(
        f"{name} {format_points(was[0], 2) or 'none'} to {format_points(now[0], 2) or 'none'}"
        for name, (was, now) in moved.items()
    )
    why = "; ".join(causes)
    both_graded = old.total is not None and new.total is not None
    return ScoreChange(
        student, old.total, new.total, f"{why} ({details})" if moved and both_graded else why
    )


def _causes(old: _Before, new: _Before, retested: list[str]) -> list[str]:
    causes = []
    if old.inputs.files != new.inputs.files:
        causes.append("new submission")
    if retested:
        causes.append(f"the tests of {', '.join(retested)} changed")
    elif old.inputs.assignment != new.inputs.assignment:
        causes.append("the assignment or the version of autograder changed")
    if old.inputs.limits != new.inputs.limits:
        causes.append("the limits changed")
    if old.inputs.environment != new.inputs.environment:
        causes.append("the installed libraries changed")
    if old.penalty != new.penalty:
        causes.append(
            f"late penalty {format_points(old.penalty)}% to {format_points(new.penalty)}%"
        )
    return causes or ["graded again"]
