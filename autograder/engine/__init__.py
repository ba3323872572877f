"""Runs submissions and their tests.

`coordinator` is the grader's own process: it holds the tests, enforces the limits and never runs
student code. `worker` runs in the processes that it starts. Neither imports the other; they share
`protocol`, `sandbox` and `system`.
"""

from typing import TYPE_CHECKING, Any

from autograder.engine.sandbox import Sandbox

__all__ = ["Engine", "Sandbox"]

if TYPE_CHECKING:
    from autograder.engine.coordinator.engine import Engine
else:
    # Imported on first use, since a worker would otherwise load the coordinator as it starts.
    def __getattr__(name: str) -> Any:
        if name != "Engine":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from autograder.engine.coordinator.engine import Engine

        return Engine
