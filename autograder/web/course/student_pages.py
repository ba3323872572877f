"""A student's assignments, attempts, hints, leaderboards and feedback."""

from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.resources import files
from string import Template

from flask import Response, abort, request
from werkzeug import Response as AnyResponse

from autograder.gradebook import Standing
from autograder.model.people import Upload
from autograder.model.titles import question_titles
from autograder.serving import hints, leaderboard, policy, regrades
from autograder.serving.attempts import Attempt
from autograder.web.course.handing_in import counts
from autograder.web.course.made_pages import feedback_of
from autograder.web.course.site import PACKAGE, course, download, go, own_attempt, person, render


@dataclass(frozen=True)
class Progress:
    """Where one student stands with one assignment."""

    name: str
    due: datetime | None
    attempts: list[Attempt]
    published: bool
    # None before publication, and for someone who handed nothing in.
    standing: Standing | None
    slip_days: int


def progress_of(name: str, student: str) -> Progress:
    published, book = course().is_published_for(name, student), course().book(name)
    standing = book.standing(student) if published and book.counted_entry(student) else None
    attempts, days = (
        course().attempts.of(name, student),
        policy.slip_days_spent(course(), name, student),
    )
    return Progress(name, course().due(name, student), attempts, published, standing, days)


def student_home() -> str:
    student = person().id
    return render(
        "student_home.html",
        assignments=[progress_of(name, student) for name in course().released()],
        slip_days=policy.slip_days_left(course(), student),
    )


def assignment_page(name: str) -> str:
    student, class_list = person().id, course().class_list(name)
    progress = progress_of(name, student)
    now = Upload("", student, time=datetime.now(UTC))
    available = policy.slip_days_left(course(), student, besides=name)
    days = policy.slip_days_needed(class_list, student, now, available)
    return render(
        "assignment.html",
        name=name,
        progress=progress,
        is_late=bool(class_list.lateness(student, now, 0).days),
        slip_days_now=days,
        penalty_now=class_list.lateness(student, now, days).penalty,
        counted=next(filter(counts, progress.attempts), None) if progress.standing else None,
        titles=question_titles(class_list.config.assignment) if progress.standing else {},
        regrades=regrades.regrades(course(), name, student),
    )


def handout(name: str) -> Response:
    return download(course().handout(name), f"{name}.zip")


def notebook_cell(name: str) -> str:
    template = Template((files(PACKAGE) / "templates" / "hand_in_cell.txt").read_text("utf-8"))
    values = {"server": course().url, "assignment": name, "notebook": f"{name}.ipynb"}
    cell = template.substitute({key: repr(value) for key, value in values.items()})
    token = course().tokens.issue(person(), "notebook") if request.method == "POST" else ""
    published = course().is_published_for(name, person().id)
    return render("notebook_cell.html", name=name, cell=cell, token=token, published=published)


def attempt_page(id: str) -> str:
    attempt = own_attempt(id)
    name = attempt.assignment
    left = 0 if person().is_staff else hints.hints_left(course(), name, attempt.student)
    questions = course().class_list(name).config.assignment.questions if left else ()
    return render(
        "attempt.html",
        name=name,
        attempt=attempt,
        published=course().is_published_for(name, attempt.student),
        hints=hints.hints_given(course(), attempt),
        hints_left=left,
        hinted={q.name for q in questions if any(case.hidden for case in q.cases)},
    )


def attempt_file(id: str) -> Response:
    attempt = own_attempt(id)
    return download(course().file_of(attempt), attempt.file_name)


def take_hint(id: str) -> AnyResponse:
    hints.give_hint(course(), own_attempt(id), request.form["question"])
    return go("attempt_page", id=id)


def own_feedback(name: str) -> Response:
    _require_feedback(name)
    return feedback_of(name, person().id)


def ask_for_regrade(name: str) -> AnyResponse:
    _require_feedback(name)
    asked = request.form["question"], request.form["reason"]
    regrades.ask_for_regrade(course(), name, person().id, *asked)
    return go("assignment_page", "Your request was sent. The reply will be here.", name=name)


def leaderboard_page(name: str) -> str:
    _require_leaderboard(name)
    with_final = person().is_staff or course().is_published_for(name, person().id)
    return render(
        "leaderboard.html",
        name=name,
        boards=leaderboard.boards(course(), name, with_final=with_final),
        titles=question_titles(course().class_list(name).config.assignment),
        nickname=leaderboard.nicknames(course(), name).get(person().id, ""),
    )


def choose_nickname(name: str) -> AnyResponse:
    _require_leaderboard(name)
    leaderboard.set_nickname(course(), name, person().id, request.form["nickname"])
    return go("leaderboard_page", name=name)


def _require_feedback(name: str) -> None:
    if progress_of(name, person().id).standing is None:
        abort(404, f"You have no feedback on {name} yet.")


def _require_leaderboard(name: str) -> None:
    if not course().practice(name).leaderboard:
        abort(404, f"{name} has no leaderboard.")
