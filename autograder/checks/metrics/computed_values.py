"""Any value that must be computed from the notebook's data, and not typed in."""

from typing import Any

from autograder.checks.core.values import value
from autograder.checks.experiments.recomputing import Answer


def computed(
    actual: Any, expected: Any, *, of: Any, name: str = "Your answer", **options: Any
) -> None:
    """Check that `actual` is `expected`, as `checks.value` does, and was computed from `of`.

    `of` is one of the notebook's own tables, or an `(X, y)`, and the test works out `expected` from
    it. The grader runs the notebook and the test again with other values in that table.
    """
    rows = of if isinstance(of, tuple) else (of,)
    Answer(
        actual, lambda got: value(got, expected, name=name, **options), name, rows, "data"
    ).check()
