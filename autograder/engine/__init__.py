"""Runs submissions and their tests.

The modules here are the coordinator's: it holds the tests, keeps the clock and never runs student
code. Those in `worker` run in the processes that it starts.
"""

from autograder.engine.pool import Engine
from autograder.engine.sandbox import Sandbox

__all__ = ["Engine", "Sandbox"]
