"""Runs submissions and their tests.

The modules here are the coordinator's: it holds the tests, keeps the clock and never runs student
code. Those in `worker` run in the processes that it starts.
"""

from typing import TYPE_CHECKING, Any

from autograder.engine.sandbox import Sandbox

__all__ = ["Engine", "Sandbox"]

if TYPE_CHECKING:
    from autograder.engine.pool import Engine
else:
    # On first use, since a worker would otherwise load the coordinator as it starts.
    def __getattr__(name: str) -> Any:
        if name != "Engine":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from autograder.engine.pool import Engine

        return Engine
