"""How a check has the notebook run again. Only the grader can; in a notebook, nothing happens."""

import contextlib
from collections.abc import Callable, Generator, Iterator
from typing import Any, Protocol, TypeVar

from autograder.checks.core.failure import Wrong
from autograder.checks.experiments import watcher

T = TypeVar("T")

# An experiment is called with a check's arguments. It yields a change, as JSON, and is sent the
# arguments that the same check gets in the changed notebook, or None if that notebook failed.
# It returns what it found wrong, if anything.
Steps = Generator[str, tuple[Any, ...] | None, Wrong | None]


class Lab(Protocol):
    """What the grader does for the checks while it runs a test."""

    # Whether this run of the test is only for an experiment.
    is_rerun: bool
    # The notebook's variables that the question's tests take.
    answers: dict[str, Any]
    # Where this submission's earlier tests found their rows, which is slow to work out.
    located: dict[str, Any]

    def run(self, experiment: Callable[..., Steps], arguments: tuple[Any, ...]) -> None: ...

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any: ...


current: Lab | None = None


@contextlib.contextmanager
def set_aside() -> Iterator[None]:
    """For checks of a value that is not the notebook's own, of which the grader knows nothing."""
    global current
    before, current = current, None
    try:
        yield
    finally:
        current = before


def is_rerun() -> bool:
    """Whether the check should skip its other work, and only call `run`."""
    return current is not None and current.is_rerun


def run(experiment: Callable[..., Steps], *arguments: Any) -> None:
    """Start an experiment, or in a rerun go on with it. The test's verdict waits for its end."""
    if current is not None:
        current.run(experiment, arguments)


def ask_watcher(function: Callable[..., T], *arguments: Any) -> T | None:
    """Call `function(watcher, *arguments)` in the student's process; None if nothing watched."""
    result: T | None = current.call(_with_watcher, function, *arguments) if current else None
    return result


def _with_watcher(function: Callable[..., T], *arguments: Any) -> T | None:
    return function(watcher.current, *arguments) if watcher.current else None
