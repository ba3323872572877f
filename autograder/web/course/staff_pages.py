"""The staff's pages: releases, progress, extensions, regrade requests, publication and export."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime

from flask import Response, abort, request, url_for
from flask_wtf.csrf import generate_csrf
from werkzeug import Response as AnyResponse

from autograder.dates import parse_time
from autograder.errors import InputError
from autograder.gradebook.outputs import GradesTable
from autograder.model.titles import question_titles
from autograder.serving import course_table, policy, regrades
from autograder.serving.people import Member
from autograder.serving.releasing import last_moves
from autograder.web.answers import key_of
from autograder.web.context import MarkingContext
from autograder.web.course.site import course, download, go, person, render, site, when, zone_of
from autograder.web.course.student_pages import progress_of
from autograder.web.refresh import PageRefresher


@dataclass(frozen=True)
class Overview:
    """One released assignment in figures."""

    published: bool
    handed_in: int
    waiting: int
    to_mark: int
    open_regrades: int


class _NoRefresher(PageRefresher):
    """Leaves `grades.csv` to the grader, and each page to whoever next asks for it."""

    def refresh(self, student: str | None = None) -> None:
        pass


def marking_context(name: str) -> MarkingContext:
    book, me = course().book(name), person()
    marker = me.name if me.name == me.id else f"{me.name} ({me.id})"
    token, home = ("X-CSRFToken", generate_csrf()), url_for("staff_page", name=name)
    return MarkingContext(book, _NoRefresher(book), marker, headers=(token,), home=home)


def staff_home() -> str:
    overviews = _overviews(*course().released())
    return render(
        "staff_home.html",
        overviews=overviews,
        unreleased=[name for name in course().sources() if name not in overviews],
        class_size=len(course().people.students()),
        releases=site().releases,
        problems=dict(site().grader.problems),
    )


def staff_page(name: str) -> str:
    book, everyone = course().book(name), course().people.everyone()
    usual_due = course().due(name, "")
    return render(
        "staff_assignment.html",
        name=name,
        overview=_overviews(name)[name],
        late=book.assignment.settings.late,
        usual_due=usual_due,
        not_yet_due=bool(usual_due and usual_due > datetime.now(UTC)),
        students=[member for member in everyone if member.active and not member.is_staff],
        names={member.id: member.name for member in everyone},
        standings={standing.student: standing for standing in book.standings()},
        attempts=course().attempts.counts(name),
        unread=course().attempts.last_not_graded(name),
        extra_time=dict(course().class_list(name).extra_time),
        regrades=regrades.regrades(course(), name),
        titles=question_titles(book.assignment),
        key_of=key_of,
        moves=last_moves(course(), name),
        releases=site().releases,
        problems=dict(site().grader.problems),
    )


def student_page(name: str, student: str) -> str:
    progress, book = progress_of(name, student), course().book(name)
    version = book.counted_version(student) if book.counted_entry(student) else None
    return render(
        "staff_student.html",
        name=name,
        student=_student(student),
        progress=progress,
        standing=book.standing(student) if version else None,
        counted=next((a for a in progress.attempts if version and a.version == version), None),
        slip_days=policy.slip_days_left(course(), student),
        zone=zone_of(name),
    )


def release(source: str) -> AnyResponse:
    if source not in course().sources():
        abort(404, "The course has no such assignment.")
    site().releases.start(source)
    return go("staff_page", name=source) if source in course().released() else go("home")


def grant_extension(name: str, student: str) -> AnyResponse:
    member, typed = _student(student), request.form["due"].strip()
    try:
        due = parse_time(typed) if typed else None
    except ValueError as error:
        raise InputError(f"{error}.") from error
    if due and not 2000 <= due.year < 3000:
        raise InputError(f'Check the year in "{typed}".')
    if due and not due.tzinfo:
        due = due.replace(tzinfo=zone_of(name))
    policy.grant_extension(course(), name, member.id, due, person().name)
    said = f"is now due {when(due, name)}" if due else "has the usual due date"
    return go("student_page", f"{member.name}'s work {said}.", name=name, student=student)


def answer_regrade(name: str, id: int) -> AnyResponse:
    regrades.answer_regrade(course(), name, id, request.form["reply"], person().name)
    return go("staff_page", "Your reply was sent.", name=name)


def publish(name: str) -> AnyResponse:
    policy.publish(course(), name, with_unmarked="with_unmarked" in request.form)
    return go("staff_page", "The grades are published.", name=name)


def unpublish(name: str) -> AnyResponse:
    policy.unpublish(course(), name)
    return go("staff_page", "The grades are hidden, and attempts are taken again.", name=name)


def assignment_grades(name: str) -> Response:
    book = course().book(name)
    table = GradesTable(keep_rows=False).csv(book.assignment, book.standings())
    return download(table.encode(), f"{name}-grades.csv")


def course_grades() -> Response:
    # With the mark at its start, Excel reads accented names rightly.
    return download(course_table.course_csv(course()).encode("utf-8-sig"), "course-grades.csv")


def _student(id: str) -> Member:
    member = course().people.get(id)
    if member is None or member.is_staff:
        abort(404, "The course has no such student.")
    return member


def _overviews(*names: str) -> dict[str, Overview]:
    waiting = Counter(each.assignment for each in course().attempts.waiting())
    return {
        name: Overview(
            course().released()[name],
            len(course().attempts.counts(name)),
            waiting[name],
            policy.answers_to_mark(course().book(name).standings()),
            sum(not each.reply for each in regrades.regrades(course(), name)),
        )
        for name in names
    }
