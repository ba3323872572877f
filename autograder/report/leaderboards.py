"""Ranks the class by each score that its tests recorded."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from autograder.gradebook import Standing


@dataclass(frozen=True)
class Place:
    # Equal values share a rank.
    rank: int
    standing: Standing
    value: float


@dataclass(frozen=True)
class Leaderboard:
    question: str
    name: str
    higher_is_better: bool
    places: list[Place]


def leaderboards(standings: Sequence[Standing]) -> list[Leaderboard]:
    """One for each name that a question recorded, in the order of the questions."""
    values: dict[tuple[int, str, str, bool], list[tuple[float, Standing]]] = defaultdict(list)
    for standing in standings:
        for at, question in enumerate(standing.questions):
            for each in question.measurements:
                key = at, question.name, each.name, each.higher_is_better
                values[key].append((each.value, standing))
    return [
        Leaderboard(question, name, higher, _places(values[at, question, name, higher], higher))
        for at, question, name, higher in sorted(values)
    ]


def _places(values: list[tuple[float, Standing]], higher_is_better: bool) -> list[Place]:
    ordered = sorted(values, key=lambda pair: pair[0], reverse=higher_is_better)
    ranks: dict[float, int] = {}
    return [
        Place(ranks.setdefault(value, rank), standing, value)
        for rank, (value, standing) in enumerate(ordered, 1)
    ]
