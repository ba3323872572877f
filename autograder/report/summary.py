"""Works out a class's statistics, for the report and the terminal."""

import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from autograder.gradebook import Gradebook, QuestionStanding, Standing
from autograder.report.blanks import blank_in_class
from autograder.report.leaderboards import Leaderboard, leaderboards
from autograder.report.mistakes import Mistake, class_mistakes
from autograder.report.needs_attention import AttentionGroup, needs_attention
from autograder.report.second_tries import SecondTries, second_tries
from autograder.report.verdicts import Tone, tone_of

BANDS = 10


@dataclass(frozen=True)
class QuestionSummary:
    name: str
    possible: float
    # Both are over the answers that have a score, and None when none has.
    mean: float | None
    pass_rate: float | None
    tones: Counter[Tone]
    left_blank: list[Standing]


@dataclass(frozen=True)
class ClassSummary:
    standings: list[Standing]
    # The graded students' totals, in ascending order.
    totals: list[float]
    possible: float
    # Some totals will still grow, since an answer is waiting for its mark.
    provisional: bool
    questions: list[QuestionSummary]
    mistakes: list[Mistake]
    attention: list[AttentionGroup]
    second_tries: list[SecondTries]
    leaderboards: list[Leaderboard]

    @property
    def mean(self) -> float:
        return statistics.fmean(self.totals)

    @property
    def median(self) -> float:
        return statistics.median(self.totals)

    @property
    def bands(self) -> list[int]:
        """Students per tenth of the possible score; full marks count in the last."""
        shares = (total / self.possible if self.possible else 1 for total in self.totals)
        counts = Counter(min(int(round(share * BANDS, 6)), BANDS - 1) for share in shares)
        return [counts[band] for band in range(BANDS)]


def summarise(gradebook: Gradebook, titles: Mapping[str, str] | None = None) -> ClassSummary:
    """The figures of a class. Its sentences call the questions by `titles`, or else by name."""
    standings = list(gradebook.standings())
    graded = [s for s in standings if s.status == "graded"]
    columns = zip(*(s.questions for s in graded), strict=True)
    blank = blank_in_class(gradebook, graded)
    return ClassSummary(
        standings=standings,
        totals=sorted(s.total for s in graded if s.total is not None),
        possible=standings[0].possible if standings else 0,
        provisional=any(s.unmarked for s in graded),
        questions=[_question_summary(answers, graded, blank) for answers in columns],
        mistakes=class_mistakes(gradebook.assignment, graded, blank),
        attention=needs_attention(gradebook, standings, titles or {}),
        second_tries=second_tries(graded),
        leaderboards=leaderboards(graded),
    )


def lost_questions(standing: Standing) -> list[str]:
    return [q.name for q in standing.questions if q.lost_points]


def losses_of(standing: Standing, shown: int) -> str:
    """The first few questions on which a student lost points."""
    lost = lost_questions(standing)
    more = f" and {len(lost) - shown} more" if lost[shown:] else ""
    return ", ".join(lost[:shown]) + more


def _question_summary(
    answers: Sequence[QuestionStanding], graded: Sequence[Standing], blank: set[tuple[str, str]]
) -> QuestionSummary:
    scores = [answer.score for answer in answers if answer.score is not None]
    tones = Counter(map(tone_of, answers))
    return QuestionSummary(
        name=answers[0].name,
        possible=answers[0].possible,
        mean=statistics.fmean(scores) if scores else None,
        pass_rate=tones["full"] / len(scores) if scores else None,
        tones=tones,
        left_blank=[s for s in graded if (s.student, answers[0].name) in blank],
    )
