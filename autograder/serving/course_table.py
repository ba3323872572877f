"""One table of the whole course's grades, with each student's lowest scores dropped."""

from dataclasses import dataclass
from statistics import fmean

from autograder.gradebook import Standing
from autograder.gradebook.outputs import as_text, csv_text
from autograder.model.points import format_points, overall_score
from autograder.serving.course import Course
from autograder.serving.people import Member
from autograder.serving.policy import slip_days_left, spend_slip_days


@dataclass(frozen=True)
class CourseRow:
    student: Member
    # By released assignment. None while the score is not known yet.
    scores: dict[str, float | None]
    dropped: tuple[str, ...]
    slip_days_left: int
    # The mean percentage of the published assignments that are kept. None if one has no score.
    percent: float | None


def points_possible(course: Course, name: str) -> float:
    assignment = course.class_list(name).config.assignment
    return overall_score(assignment, 0, sum(q.points for q in assignment.questions))[1]


def final_total(standing: Standing) -> float | None:
    """The total, once nothing is left to mark or to grade again."""
    return None if standing.unmarked or standing.outdated else standing.total


def course_rows(course: Course) -> list[CourseRow]:
    students, released = course.people.students(), course.released()
    spend_slip_days(course, (student.id for student in students))
    waiting = {(each.assignment, each.student) for each in course.attempts.waiting()}
    standings = {name: {s.student: s for s in course.book(name).standings()} for name in released}
    possible = {name: points_possible(course, name) for name in released}

    def score(name: str, student: str) -> float | None:
        if (name, student) in waiting:
            return None
        if standing := standings[name].get(student):
            return final_total(standing)
        return 0.0 if course.is_published_for(name, student) else None

    rows = []
    for student in students:
        scores = {name: score(name, student.id) for name in released}
        counted = [name for name, published in released.items() if published and possible[name]]
        shares = {n: s / possible[n] for n in counted if (s := scores[n]) is not None}
        dropped: tuple[str, ...] = ()
        percent = None
        if counted and len(shares) == len(counted):
            dropped, percent = _after_dropping(shares, course.settings.grades.drop_lowest)
        rows.append(
            CourseRow(student, scores, dropped, slip_days_left(course, student.id), percent)
        )
    return rows


def course_csv(course: Course) -> str:
    rows = course_rows(course)
    names = list(rows[0].scores if rows else course.released())
    titles = [as_text(f"{name} ({format_points(points_possible(course, name))})") for name in names]
    lines = []
    for row in rows:
        who = as_text(row.student.id), as_text(row.student.name)
        scores = (format_points(row.scores[name]) for name in names)
        ending = row.slip_days_left, as_text(" ".join(row.dropped)), format_points(row.percent, 2)
        lines.append([*who, *scores, *ending])
    return csv_text(["student", "name", *titles, "slip_days_left", "dropped", "percent"], *lines)


def _after_dropping(shares: dict[str, float], count: int) -> tuple[tuple[str, ...], float]:
    """The dropped assignments, and the mean percentage of the rest. One is always kept."""
    lowest_first = sorted(shares, key=shares.__getitem__)
    count = min(count, len(shares) - 1)
    return tuple(lowest_first[:count]), 100 * fmean(shares[name] for name in lowest_first[count:])
