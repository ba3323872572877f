"""Ranks the scores that an assignment's tests recorded, under nicknames that students choose."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

from autograder.errors import InputError
from autograder.gradebook import Gradebook, Inputs
from autograder.model.people import id_key
from autograder.model.result import Measurement
from autograder.report import one_line
from autograder.serving.course import Course

LONGEST_NICKNAME = 30
# More digits would let a student work out the labels of single rows.
DIGITS = 4


@dataclass(frozen=True)
class Place:
    rank: int
    student: str
    nickname: str
    value: float


@dataclass(frozen=True)
class Board:
    question: str
    metric: str
    # Whether it ranks by the rows that practice never scored.
    final: bool
    places: list[Place]


def nicknames(course: Course, name: str) -> dict[str, str]:
    sql = "SELECT student, nickname FROM nicknames WHERE assignment = ?"
    return dict(course.database.run(sql, name))


def set_nickname(course: Course, name: str, student: str, typed: str) -> None:
    """Put the student on the assignment's leaderboard, or with no nickname take them off it."""
    nickname = one_line(typed)
    if len(nickname) > LONGEST_NICKNAME:
        raise InputError(f"A nickname has at most {LONGEST_NICKNAME} characters.")
    with course.database.transaction():
        run = course.database.run
        run("DELETE FROM nicknames WHERE assignment = ? AND student = ?", name, student)
        if id_key(nickname) in map(id_key, nicknames(course, name).values()):
            raise InputError("Somebody has that nickname already. Choose another.")
        if nickname:
            run("INSERT INTO nicknames VALUES (?, ?, ?)", name, student, nickname)


def boards(course: Course, name: str, *, with_final: bool) -> list[Board]:
    """The rankings of the attempts that count, final ones first."""
    book, names = course.book(name), nicknames(course, name)
    columns: dict[tuple[bool, str, str], dict[str, Measurement]] = defaultdict(dict)
    for standing in book.standings():
        if standing.student in names:
            for question, score in _measured(book, standing.student, standing.inputs):
                if with_final or not score.final:
                    columns[score.final, question, score.name][standing.student] = score
    return [
        Board(question, metric, final, _places(scores, names))
        for (final, question, metric), scores in sorted(columns.items(), key=lambda c: not c[0][0])
    ]


@lru_cache(maxsize=20_000)
def _measured(book: Gradebook, student: str, _inputs: Inputs) -> list[tuple[str, Measurement]]:
    """The student's recorded scores by question. Their result is read again once it changes."""
    questions = book.result(student).questions
    return [(q.name, score) for q in questions for case in q.cases for score in case.measurements]


def _places(scores: dict[str, Measurement], names: dict[str, str]) -> list[Place]:
    """Equal scores share a rank."""
    values = {student: float(f"{score.value:.{DIGITS}g}") for student, score in scores.items()}
    sign = -1 if next(iter(scores.values())).higher_is_better else 1
    ranks: dict[float, int] = {}
    return [
        Place(ranks.setdefault(values[student], rank), student, names[student], values[student])
        for rank, student in enumerate(
            sorted(values, key=lambda s: (sign * values[s], names[s])), 1
        )
    ]
