"""Lists the class's answers to one question, in an order that hides who wrote them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from autograder.gradebook import QuestionStanding, Standing, digest
from autograder.report import open_flags


@dataclass(frozen=True)
class Answer:
    """One student's answer to one question."""

    standing: Standing
    question: QuestionStanding

    @property
    def key(self) -> str:
        return key_of(self.standing.student)

    @property
    def graded(self) -> bool:
        return self.standing.status == "graded"

    @property
    def waits(self) -> bool:
        """Whether it needs a first mark, or a second look because it changed after marking."""
        return self.graded and (self.question.score is None or self.question.answer_changed)

    @property
    def lost_points(self) -> bool:
        return self.question.score is not None and self.question.score < self.question.possible

    @property
    def flags(self) -> list[str]:
        concerning = ("", self.question.name)
        return [f.message for f in open_flags(self.standing) if f.question in concerning]


@dataclass(frozen=True)
class Filter:
    """A choice of which answers the marking page shows."""

    title: str
    admits: Callable[[Answer], bool]


FILTERS = {
    "all": Filter("All", lambda answer: answer.graded),
    "waiting": Filter("To mark", lambda answer: answer.waits),
    "lost": Filter("Lost points", lambda answer: answer.lost_points),
    "flagged": Filter("Flagged", lambda answer: bool(answer.flags)),
    "marked": Filter("Marked", lambda answer: answer.question.mark is not None),
    "unread": Filter("Not graded", lambda answer: not answer.graded),
}


@lru_cache(maxsize=20_000)
def key_of(student: str) -> str:
    """An anonymous key for the student in addresses. It stays the same when late work arrives."""
    return digest(student)


def answers_to(question: int, standings: Iterable[Standing]) -> list[Answer]:
    answers = (Answer(standing, standing.questions[question]) for standing in standings)
    return sorted(answers, key=lambda answer: answer.key)


def named(answers: Sequence[Answer], text: str) -> list[Answer]:
    """The answers whose student is called `text`, or failing that has it in their name."""
    wanted = text.strip().casefold()
    names = [(a, (a.standing.student.casefold(), a.standing.name.casefold())) for a in answers]
    exact = [answer for answer, own in names if wanted in own]
    return exact or [answer for answer, own in names if any(wanted in name for name in own)]


def after(answers: Sequence[Answer], current: Answer) -> Answer | None:
    key = current.key
    return next((answer for answer in answers if answer.key > key), None)


def before(answers: Sequence[Answer], current: Answer) -> Answer | None:
    key = current.key
    return next((answer for answer in reversed(answers) if answer.key < key), None)
