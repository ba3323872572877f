"""The course's rules: which attempt counts, where slip days go, extensions and publication."""

import math
from collections.abc import Iterable
from datetime import datetime

from msgspec import structs

from autograder.errors import InputError
from autograder.gradebook import ClassList, ExtraTime, GradebookEntry, Standing
from autograder.model.people import Upload
from autograder.model.points import DECIMALS
from autograder.report.text import counted
from autograder.serving.course import Course

# The author of the changes that these rules make.
RULES = "the course's rules"


def choose_attempt(course: Course, name: str, student: str) -> None:
    """Make the right attempt count. One that can't be read never displaces one that can."""
    book = course.book(name)
    with course.policy_lock:
        graded = {v.id: v.entry for v in book.history.versions(student) if v.entry}
        entries = {id: e for id, e in graded.items() if e.status == "graded"} or graded
        chosen = max(entries)
        if course.settings.grades.counts == "best":
            class_list = course.class_list(name, wait=True)
            days = slip_days_left(course, student, besides=name)
            chosen = max(entries, key=lambda id: (_worth(entries[id], class_list, days), id))
        if not book.counted_entry(student) or chosen != book.counted_version(student):
            book.choose_version(chosen, author=RULES)
        spend_slip_days(course, [student])


def slip_days_left(course: Course, student: str, besides: str = "") -> int:
    """With `besides`, the days that are spent on that assignment count as left."""
    spent = (
        slip_days_spent(course, name, student) for name in course.released() if name != besides
    )
    return max(course.settings.grades.slip_days - sum(spent), 0)


def slip_days_spent(course: Course, name: str, student: str) -> int:
    return course.class_list(name).extra_time.get(student, ExtraTime()).slip_days


def spend_slip_days(course: Course, students: Iterable[str]) -> None:
    """Spend each student's slip days on their late work, in the order of the due dates."""
    with course.policy_lock:
        names = list(course.released())
        for student in students:
            left = course.settings.grades.slip_days
            if not left and not any(slip_days_spent(course, name, student) for name in names):
                continue
            dues = {name: due for name in names if (due := course.due(name, student))}
            for name in sorted(dues, key=dues.__getitem__):
                left -= _spend(course, name, student, left)


def grant_extension(
    course: Course, name: str, student: str, due: datetime | None, author: str
) -> None:
    """Give the student a later due date of their own, or with None take it back."""
    book, usual = course.book(name), course.due(name, "")
    if usual is None:
        raise InputError(
            f"{name} has no due date. Add [late] to its settings.toml, and release it again."
        )
    if due and due <= usual:
        raise InputError(
            f"An extension must end after the usual due date, {usual:%Y-%m-%d %H:%M %Z}, so "
            "nothing was changed. Give a later date, or none for the usual one."
        )
    with course.policy_lock:
        book.set_extra_time(student, ExtraTime(due), author=author)
        course.class_list(name, wait=True)
        if course.settings.grades.counts == "best" and book.counted_entry(student):
            choose_attempt(course, name, student)
        spend_slip_days(course, [student])


def publish(course: Course, name: str, *, with_unmarked: bool = False) -> None:
    """Show students their feedback, and stop taking attempts."""
    standings = list(course.book(name).standings())
    if waiting := sum(each.assignment == name for each in course.attempts.waiting()):
        raise InputError(f"Still to grade: {counted(waiting, 'attempt')}. Publish after that.")
    if any(standing.outdated for standing in standings):
        raise InputError(f"Some work was graded with earlier tests. Release {name} again first.")
    if (unmarked := answers_to_mark(standings)) and not with_unmarked:
        raise InputError(f"Still to mark: {counted(unmarked, 'answer')}. Nothing was published.")
    spend_slip_days(course, (standing.student for standing in standings))
    course.database.write("UPDATE releases SET published = 1 WHERE name = ?", name)


def answers_to_mark(standings: Iterable[Standing]) -> int:
    """Those with no score, and those that a later attempt changed after they were marked."""
    answers = (
        q for standing in standings if standing.status == "graded" for q in standing.questions
    )
    return sum(answer.needs_marking for answer in answers)


def unpublish(course: Course, name: str) -> None:
    course.database.write("UPDATE releases SET published = 0 WHERE name = ?", name)


def slip_days_needed(class_list: ClassList, student: str, upload: Upload, available: int) -> int:
    """The fewest of the available days that make the penalty as small as it can be."""
    most = min(available, class_list.lateness(student, upload, 0).days or 0)
    return min(range(most + 1), key=lambda days: class_list.lateness(student, upload, days).penalty)


def _spend(course: Course, name: str, student: str, available: int) -> int:
    book, class_list = course.book(name), course.class_list(name, wait=True)
    entry, extra = book.counted_entry(student), class_list.extra_time.get(student, ExtraTime())
    days = slip_days_needed(class_list, student, entry.upload, available) if entry else 0
    if days != extra.slip_days:
        book.set_extra_time(student, structs.replace(extra, slip_days=days), author=RULES)
    return days


def _worth(entry: GradebookEntry, class_list: ClassList, slip_days: int) -> float:
    """The tests' points, less the late penalty."""
    points = math.fsum(outcome.score or 0 for outcome in entry.outcomes.values())
    penalty = class_list.lateness(entry.student, entry.upload, slip_days).penalty
    return round(points * (1 - penalty / 100), DECIMALS)
