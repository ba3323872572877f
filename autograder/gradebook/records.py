"""What a gradebook stores, and the standings that it works out from that."""

from datetime import datetime
from typing import Literal

from msgspec import Struct, field

from autograder.lms import system_named
from autograder.model.assignment import Assignment
from autograder.model.people import Extension, Person, Upload
from autograder.model.result import Flag, Measurement, SecondTry
from autograder.model.settings import GivenSetting, Limits, Settings

# What comments are added to where an answer has neither points nor a score from the tests.
Start = Literal["full", "zero"]


class Comment(Struct, frozen=True):
    """A reusable comment on one question. Editing it changes every mark that uses it."""

    id: int
    question: str
    text: str
    # Added to the score: negative for a deduction.
    points: float


class Mark(Struct, frozen=True):
    """A person's mark on a written answer, or their override of an automatic score."""

    # What the comments' points are added to. With None that is the automatic score; where there
    # is none, it is the question's starting score.
    points: float | None = None
    text: str = ""
    comment_ids: tuple[int, ...] = ()


class StoredMark(Struct, frozen=True):
    """A mark as the database holds it, with what it was given for."""

    # None once cleared. `saves` goes on counting.
    mark: Mark | None = None
    saves: int = 0
    # The answer's digest and the question's points when it was marked.
    answer: str = ""
    possible: float = 0
    # The question's starting score when a comment first gave this answer points. It is kept here
    # so that no later change of the rule moves the score.
    start: Start | None = None


class Outcome(Struct, frozen=True, array_like=True, gc=False):
    """One question of a result, in brief."""

    score: float | None = None
    mistakes: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    # Digests of the student's answer and of the tests that judged it.
    answer: str = ""
    tests: str = ""
    second_try: SecondTry = ""
    measurements: tuple[Measurement, ...] = ()


class Inputs(Struct, frozen=True):
    """What a result depends on. While these stay the same, it need not be graded again."""

    files: str
    assignment: str
    limits: Limits
    environment: str
    # As in `GradingConfig`.
    without_tests: str = ""
    tested_names: str = ""


class GradebookEntry(Struct, frozen=True):
    """A result in brief, so that a whole class can be read at once."""

    student: str
    upload: Upload = field(name="arrival")  # Its name in format 1.
    inputs: Inputs
    status: Literal["graded", "not_graded"]
    reason: str
    outcomes: dict[str, Outcome]
    flags: tuple[Flag, ...]


class Change(Struct, frozen=True):
    """One action by one person. Several marks may be saved in one."""

    id: int
    # For what was stored in format 1, these are "" and None.
    author: str
    time: datetime | None
    note: str = ""


class MarkRecord(Struct, frozen=True):
    """A mark as it stood after one change. None is a cleared mark."""

    change: Change
    student: str
    question: str
    mark: Mark | None
    start: Start | None = None


class CommentRecord(Struct, frozen=True):
    """A reusable comment as it stood after one change. None is a deleted comment."""

    change: Change
    comment: Comment | None


class Version(Struct, frozen=True):
    """One version of a student's submission. Ids grow in the order of storing."""

    id: int
    change: Change
    student: str
    # As it first arrived.
    upload: Upload
    # Of its files, as in `Inputs.files`.
    digest: str
    # None until it is graded.
    entry: GradebookEntry | None


class GradingConfig(Struct, frozen=True):
    """The assignment, settings, roster and extensions that apply to the whole class."""

    # Without its files, and with the settings in force.
    assignment: Assignment
    digest: str
    # The assignment's own settings, and those given to `grade` since, oldest first.
    own_settings: Settings = Settings()
    given: tuple[GivenSetting, ...] = ()
    roster: tuple[Person, ...] = ()
    extensions: tuple[Extension, ...] = ()
    # Files among the submissions that belong to nobody.
    strays: tuple[str, ...] = ()
    # Students who came under one name, and who a person has said are not the same.
    different_people: tuple[str, ...] = ()
    # Digests of the assignment apart from its tests, and of the answers that those mention.
    without_tests: str = ""
    tested_names: str = ""


class QuestionStanding(Struct, frozen=True, gc=False):
    """One student's score on one question, with any mark and comments."""

    name: str
    # With any mark applied. None while it waits for a person.
    score: float | None
    possible: float
    automatic: float | None
    manual: bool
    # Labels of the named mistakes, and names of the cases that failed.
    mistakes: tuple[str, ...]
    failed: tuple[str, ...]
    mark: Mark | None
    comments: tuple[Comment, ...]
    # The answer, or what it is worth, changed after it was marked. If the student has
    # handed in another answer, there is no score until the mark is saved again.
    answer_changed: bool
    # Hand this to `set_mark`, which refuses it once the mark or the answer has changed.
    revision: str
    # What the comments' points were added to.
    start: float | None = None
    second_try: SecondTry = ""
    measurements: tuple[Measurement, ...] = ()

    @property
    def needs_marking(self) -> bool:
        """Whether it needs a first mark, or a second look because it changed after marking."""
        return self.score is None or self.answer_changed

    @property
    def lost_points(self) -> bool:
        return self.score is not None and self.score < self.possible

    @property
    def mark_waits(self) -> bool:
        """Whether its mark was given to an earlier answer, and so doesn't count."""
        return self.answer_changed and self.score is None

    @property
    def has_marked_score(self) -> bool:
        """Whether a person gave it a score, as opposed to only a remark."""
        return bool(self.mark and (self.mark.points is not None or self.score != self.automatic))


class ExtraTime(Struct, frozen=True):
    """The time that a course's server gives one student."""

    # It takes the place of the due date, and of any that an extensions file gives.
    due: datetime | None = None
    # Added to the due date.
    slip_days: int = 0


class Lateness(Struct, frozen=True):
    """When a submission arrived and was due, and its late penalty."""

    submitted: datetime | None = None
    # This student's own, with any extension.
    due: datetime | None = None
    # Days begun after the due date. None when the work may be late but its time is not known.
    days: int | None = 0
    # Percent of the raw total.
    penalty: float = 0


class Standing(Struct, frozen=True):
    """One student's scores, with marks, overrides and lateness applied."""

    student: str
    # From the roster or the LMS where they give one; otherwise `student`.
    name: str
    status: Literal["graded", "not_graded"]
    reason: str
    questions: tuple[QuestionStanding, ...]
    # The sum so far while a question is unmarked; None when not graded. `total` is `raw_total`
    # less the late penalty.
    total: float | None
    raw_total: float | None
    possible: float
    lateness: Lateness
    flags: tuple[Flag, ...]
    upload: Upload
    # Graded with earlier tests, by a run that was stopped before it came to this student.
    outdated: bool
    inputs: Inputs

    @property
    def unmarked(self) -> tuple[str, ...]:
        return tuple(question.name for question in self.questions if question.score is None)

    @property
    def attention(self) -> tuple[str, ...]:
        """Notes on what needs the instructor, besides `reason`, `flags` and `unmarked`."""
        notes = [
            f"{question.name} changed after it was marked"
            for question in self.questions
            if question.answer_changed
        ]
        if self.outdated:
            notes.append("graded with earlier tests: run `autograder grade` again")
        if self.lateness.days is None:
            source = system_named(self.upload.lms).source_of_times
            notes.append(f"may be late, but the time is not known: give {source}")
        return (*notes, *self.upload.warnings)
