"""Time limits for mutants. An endless loop would otherwise hold up the audit for minutes."""

from itertools import pairwise

import msgspec

from autograder.audit.probing import START, read_probe
from autograder.model.result import Result
from autograder.model.settings import Settings

# A mutant that takes this much longer than the solution is taken to loop for ever.
SLOWER = 4
SPARE_SECONDS = 0.5


def step_seconds(solved: Result) -> dict[str, float]:
    """How long each question took, with its tests and the cells before it, in running order."""
    labels = (START, *(question.name for question in solved.questions))
    clocks = sorted((clock, n) for n in labels if (clock := read_probe(solved, n).clock))
    return {name: after - before for (before, _), (after, name) in pairwise(clocks)}


def tight_settings(settings: Settings, steps: dict[str, float], question: str) -> Settings:
    """The settings with time limits a few times what the solution needed up to this question."""
    if question not in steps:
        return settings
    longest = max(list(steps.values())[: list(steps).index(question) + 1])
    limits = msgspec.structs.replace(
        settings.limits,
        cell_seconds=min(settings.limits.cell_seconds, SPARE_SECONDS + SLOWER * longest),
        test_seconds=min(settings.limits.test_seconds, SPARE_SECONDS + SLOWER * steps[question]),
    )
    return msgspec.structs.replace(settings, limits=limits)
