"""Who earned marks on a second try, and why, in words."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from autograder.gradebook import Standing
from autograder.model.result import SecondTry

REASONS: dict[SecondTry, str] = {
    "follow_through": "Marked with the solution's earlier answer",
    "overwritten": "Marked as it was before a later cell overwrote it",
    "charged_earlier": "Has a leak that an earlier question paid for",
}


@dataclass(frozen=True)
class SecondTries:
    question: str
    reason: str
    students: list[Standing]


def second_tries(standings: Sequence[Standing]) -> list[SecondTries]:
    """A group for each question and reason, in the order of the questions."""
    groups: dict[tuple[int, str, str], list[Standing]] = defaultdict(list)
    for standing in standings:
        for at, question in enumerate(standing.questions):
            if question.second_try:
                groups[at, question.name, REASONS[question.second_try]].append(standing)
    return [SecondTries(*key[1:], groups[key]) for key in sorted(groups)]
