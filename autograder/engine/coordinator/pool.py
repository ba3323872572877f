"""What a local engine and a cluster have in common: a pool that grades one submission a call."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Self, TypeVar

from autograder.model.assignment import Assignment
from autograder.model.result import Result
from autograder.model.submission import Submission

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Threads start only as they are needed, and a cluster may grow.
_MOST_THREADS = 4096
_RECOUNT_SECONDS = 1


class Pool(ABC):
    """Grades submissions to one assignment. Any number of threads may share it."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        # Once this is set, every call of `grade` soon raises.
        self.cancelled = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancelled.set()
        self._end_jobs()

    @abstractmethod
    def _end_jobs(self) -> None: ...

    @property
    @abstractmethod
    def jobs(self) -> int:
        """How many submissions can run at once."""

    @abstractmethod
    def grade(self, submission: Submission) -> Result:
        """Wait for a free job, run the submission in it, and return the result."""

    def map(
        self, function: Callable[[Item], Outcome], items: Iterable[Item]
    ) -> Generator[Outcome, None, None]:
        """Call a function that uses `grade` on each item, in enough threads to keep the jobs busy.

        Outcomes come as they finish, and `items` is read only a little ahead of them. An error,
        or leaving the loop early, cancels the pool.
        """
        waiting = iter(items)
        running: set[Future[Outcome]] = set()
        with ThreadPoolExecutor(_MOST_THREADS) as threads:
            try:
                while True:
                    more = islice(waiting, max(2 * self.jobs - len(running), 0))
                    running |= {threads.submit(function, item) for item in more}
                    if not running:
                        return
                    finished, running = wait(running, _RECOUNT_SECONDS, FIRST_COMPLETED)
                    for future in sorted(finished, key=lambda each: each.exception() is not None):
                        yield future.result()
            except BaseException:
                self.cancelled.set()
                raise
