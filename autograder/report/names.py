"""Names students so that no two can be confused."""

from collections import Counter
from collections.abc import Sequence

from autograder.gradebook import Standing
from autograder.model.people import words_of
from autograder.report.text import one_line


def distinct_names(standings: Sequence[Standing]) -> dict[str, str]:
    """Each student's name, followed for namesakes by what `grades.csv` calls them."""
    keys = [tuple(sorted(words_of(standing.name))) for standing in standings]
    counts = Counter(keys)
    return {
        s.student: one_line(s.name)
        + (f" ({one_line(s.student)})" if counts[key] > 1 and s.name != s.student else "")
        for s, key in zip(standings, keys, strict=True)
    }
