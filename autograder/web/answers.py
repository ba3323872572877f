"""Lists the class's answers to one question, in an order that hides who wrote them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from autograder.errors import InputError
from autograder.gradebook import Gradebook, QuestionStanding, Standing, digest
from autograder.model.assignment import Question
from autograder.model.result import NOT_ANSWERED
from autograder.report import open_flags
from autograder.report.blanks import left_blank
from autograder.report.mistakes import causes
from autograder.web.contents import contents_of, similar_order


class Answer(Struct, frozen=True, eq=False, gc=False):
    """One student's answer to one question."""

    standing: Standing
    question: QuestionStanding
    key: str
    # Its place in the order of marking, from 1.
    number: int
    # The same for identical answers.
    digest: str
    graded: bool

    @property
    def waits(self) -> bool:
        return self.graded and self.question.needs_marking

    @property
    def flags(self) -> list[str]:
        if not self.standing.flags:
            return []
        concerning = ("", self.question.name)
        return [f.message for f in open_flags(self.standing) if f.question in concerning]


@dataclass(frozen=True)
class Group:
    """Some of a question's answers, to go through or to mark at once."""

    id: str
    kind: Literal["filter", "mistake", "identical", "comment"]
    title: str
    answers: list[Answer]


def is_marked(answer: QuestionStanding) -> bool:
    """Whether a person has been at it, and it has a score. A remark alone gives none."""
    return answer.mark is not None and answer.score is not None


FILTERS: dict[str, tuple[str, Callable[[Answer], bool]]] = {
    "all": ("All", lambda answer: answer.graded),
    "waiting": ("To mark", lambda answer: answer.waits),
    "lost": ("Lost points", lambda answer: answer.question.lost_points),
    "flagged": ("Flagged", lambda answer: bool(answer.flags)),
    "marked": ("Marked", lambda answer: is_marked(answer.question)),
    "unread": ("Not graded", lambda answer: not answer.graded),
}


@lru_cache(maxsize=20_000)
def key_of(student: str) -> str:
    """An anonymous key for the student in addresses. It stays the same when late work arrives."""
    return digest(student)


def student_at(book: Gradebook, key: str) -> str:
    for student in book.students():
        if key_of(student) == key:
            return student
    raise InputError("That submission is not in this folder.")


def answers_to(book: Gradebook, question: Question) -> list[Answer]:
    """Every answer, with identical and similar ones together, and unread submissions last."""
    index = book.assignment.questions.index(question)
    standings = sorted(book.standings(), key=lambda standing: key_of(standing.student))
    contents = contents_of(book, standings, question.name)
    order = sorted(similar_order(tuple(contents)), key=lambda n: standings[n].status != "graded")
    return [
        Answer(s, s.questions[index], key_of(s.student), number, c.digest, s.status == "graded")
        for number, position in enumerate(order, 1)
        for s, c in [(standings[position], contents[position])]
    ]


def mistake_id(mistake: str) -> str:
    return f"mistake-{digest(mistake)}"


def mistakes_by_answer(
    book: Gradebook, answers: Sequence[tuple[Standing, QuestionStanding]]
) -> dict[tuple[str, str], list[str]]:
    """By (student, question), the mistakes that put it in a group. Marking doesn't change them."""
    failed = [
        (standing, answer) for standing, answer in answers if answer.failed or answer.mistakes
    ]
    blank = left_blank(book, failed) if failed else set()
    return {
        key: [NOT_ANSWERED] if key in blank else causes(answer.mistakes)
        for standing, answer in failed
        for key in [(standing.student, answer.name)]
    }


def groups_of(answers: Sequence[Answer], book: Gradebook, question: str) -> dict[str, Group]:
    """The filters, then the groups by mistake, identical answer and comment, largest first."""
    by_mistake, by_digest, by_comment = defaultdict(list), defaultdict(list), defaultdict(list)
    mistakes = mistakes_by_answer(book, [(answer.standing, answer.question) for answer in answers])
    for answer in answers:
        by_digest[answer.digest].append(answer)
        for mistake in mistakes.get((answer.standing.student, question), ()):
            by_mistake[mistake].append(answer)
        for comment in answer.question.comments:
            by_comment[comment.id].append(answer)
    filters = [
        Group(id, "filter", title, list(filter(admits, answers)))
        for id, (title, admits) in FILTERS.items()
    ]
    groups = [Group(mistake_id(name), "mistake", name, some) for name, some in by_mistake.items()]
    groups += [
        Group(f"identical-{id}", "identical", "Identical answers", some)
        for id, some in by_digest.items()
        if len(some) > 1
    ]
    groups += [
        Group(f"comment-{comment.id}", "comment", comment.text, by_comment[comment.id])
        for comment in book.comments(question)
    ]
    groups.sort(key=lambda group: -len(group.answers))
    return {group.id: group for group in (*filters, *groups)}


def named(answers: Sequence[Answer], text: str) -> list[Answer]:
    """The answers whose student is called `text`, or failing that has it in their name."""
    wanted = text.strip().casefold()
    names = [(a, (a.standing.student.casefold(), a.standing.name.casefold())) for a in answers]
    exact = [answer for answer, own in names if wanted in own]
    found = exact or [answer for answer, own in names if any(wanted in name for name in own)]
    # By name, since the order of marking would give away whose answer comes when.
    return sorted(found, key=lambda answer: answer.standing.name)
