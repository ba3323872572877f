from engine_kit import assignment

from autograder.audit.earlier_answers import best_start, starting_at
from autograder.audit.time_limits import tight_settings
from autograder.model.settings import Limits, Settings

STEPS = {"split": 0.1, "search": 3.0, "score": 0.2, "plot": 0.5}


def test_answers_start_after_the_slow_question_unless_they_concern_it():
    concerns = {f"late-{n}": {"score", "plot"} for n in range(5)} | {"early": {"search", "plot"}}
    assert best_start(STEPS, concerns, jobs=2) == ("score", [f"late-{n}" for n in range(5)])


def test_too_few_answers_share_nothing():
    assert best_start(STEPS, {"only": {"plot"}}, jobs=2) == ("", [])


def test_only_earlier_questions_lose_their_tests():
    task = starting_at(assignment(), "total")
    assert [q.name for q in task.questions if q.cases] == ["total", "halve"]
    assert [cell.role for cell in task.solution] == ["given"] * 3 + ["answer"] * 2


def test_limits_allow_for_slow_earlier_cells_but_never_exceed_the_assignments():
    limits = tight_settings(Settings(), STEPS, "plot").limits
    assert (limits.cell_seconds, limits.test_seconds) == (12.5, 2.5)
    assert tight_settings(Settings(Limits(cell_seconds=5)), STEPS, "plot").limits.cell_seconds == 5
