from autograder.audit.time_limits import tight_settings
from autograder.model.settings import Limits, Settings

STEPS = {"split": 0.1, "search": 3.0, "score": 0.2, "plot": 0.5}


def test_limits_allow_for_slow_earlier_cells_but_never_exceed_the_assignments():
    limits = tight_settings(Settings(), STEPS, "plot").limits
    assert (limits.cell_seconds, limits.test_seconds) == (12.5, 2.5)
    assert tight_settings(Settings(Limits(cell_seconds=5)), STEPS, "plot").limits.cell_seconds == 5
