"""How points are totalled and written."""

from autograder.model.assignment import Assignment

# Enough for thirds of a point, and few enough that 0.1 + 0.2 is 0.3.
DECIMALS = 6


def overall_score(assignment: Assignment, earned: float, possible: float) -> tuple[float, float]:
    """The total and what it is out of, after Otter's `points_possible` and `score_threshold`."""
    out_of = assignment.points_possible or possible
    share = earned / possible if possible else 0.0
    if assignment.score_threshold is not None:
        earned = out_of if round(share - assignment.score_threshold, 9) >= 0 else 0.0
    elif assignment.points_possible:
        earned = share * out_of
    return round(earned, DECIMALS), round(out_of, DECIMALS)


def format_points(points: float | None, decimals: int = DECIMALS) -> str:
    """Points as text, without trailing zeros; empty for None."""
    return "" if points is None else f"{round(points, decimals) + 0.0:.15g}"
