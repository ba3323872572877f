"""Keeps a warm engine for each assignment that is being handed in."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile

import psutil

from autograder.engine import Engine
from autograder.engine.coordinator.cluster import ClusterEngine
from autograder.engine.system.cores import usable_cores
from autograder.errors import EngineError
from autograder.gradebook import GradingConfig
from autograder.model.submission import Submission
from autograder.serving.course import Course
from autograder.serving.public_results import without_hidden_tests
from autograder.serving.releasing import assignment_in_force

# Enough for an engine to prepare as it does for a class.
EXPECTED_ATTEMPTS = 1000
# Student code gives way to pages and receipts. Its time limits don't count the wait.
NICENESS = 10


class WarmEngine:
    """One version of one assignment, with a pool for its public tests and a pool for all."""

    def __init__(self, course: Course, name: str, scheduler: str | None, most: int) -> None:
        config = course.book(name).config
        assignment = assignment_in_force(course, name, config)
        self._made_for = _what_grades(config)
        self.users = 0
        secrets = [course.root, course.folder, course.root / "solutions", course.root / "dist"]
        with ExitStack() as stack:
            engine: Engine | ClusterEngine
            if scheduler:
                engine = ClusterEngine(scheduler, assignment.imports, secrets=secrets)
            else:
                with _new_children_give_way():
                    engine = Engine(assignment.imports, jobs=most, secrets=secrets)
            stack.enter_context(engine)
            public = without_hidden_tests(assignment)
            self.public = stack.enter_context(engine.pool(public, EXPECTED_ATTEMPTS))
            self.full = stack.enter_context(engine.pool(assignment, EXPECTED_ATTEMPTS))
            self.close = stack.pop_all().close

    def fits(self, config: GradingConfig) -> bool:
        return self._made_for == _what_grades(config)

    def start_a_job(self) -> None:
        """Run the leading given cells, so that the first attempt need not wait for that."""
        cells = takewhile(lambda cell: cell.role != "answer", self.public.assignment.handout)
        self.public.grade(Submission("nobody", tuple(cells)))


class Engines:
    def __init__(self, course: Course, jobs: int | None, scheduler: str | None) -> None:
        self._course, self._jobs, self._scheduler = course, jobs, scheduler
        self._cores = usable_cores()
        self._lock = threading.Lock()
        self._starting: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._current: dict[str, WarmEngine] = {}
        self._open: set[WarmEngine] = set()
        self._cancelled = False

    @property
    def jobs(self) -> int:
        """How many attempts can each have a processor."""
        if self._scheduler and not self._jobs:
            return max((engine.public.jobs for engine in list(self._current.values())), default=1)
        return self._jobs or self._cores

    def is_warm(self, name: str) -> bool:
        engine = self._current.get(name)
        return engine is not None and engine.fits(self._course.class_list(name).config)

    @contextmanager
    def using(self, name: str) -> Iterator[WarmEngine]:
        """The assignment's engine, started if need be. One that fails is not used again."""
        engine = self._taken(name)
        try:
            if self._cancelled:
                raise EngineError("The server is stopping.")
            yield engine
        except EngineError:
            self.retire(name, engine)
            raise
        finally:
            with self._lock:
                engine.users -= 1
            self._close_unused()

    def retire(self, name: str, engine: WarmEngine | None = None) -> None:
        """Close the assignment's engine once its runs have ended."""
        with self._lock:
            if engine in (None, self._current.get(name)):
                self._current.pop(name, None)
        self._close_unused()

    def cancel(self) -> None:
        """End every run soon, and close each engine after its last."""
        with self._lock:
            self._cancelled = True
            self._current.clear()
            for engine in self._open:
                engine.public.cancelled.set()
                engine.full.cancelled.set()
        self._close_unused()

    def _taken(self, name: str) -> WarmEngine:
        with self._starting[name]:
            config = self._course.class_list(name).config
            with self._lock:
                if (engine := self._current.get(name)) and engine.fits(config):
                    engine.users += 1
                    return engine
            # The queue decides how many run at once, so the pools' own limit is never met.
            engine = WarmEngine(self._course, name, self._scheduler, most=EXPECTED_ATTEMPTS)
            with self._lock:
                engine.users += 1
                self._open.add(engine)
                if not self._cancelled:
                    self._current[name] = engine
            return engine

    def _close_unused(self) -> None:
        with self._lock:
            unused = {e for e in self._open.difference(self._current.values()) if not e.users}
            self._open -= unused
        for engine in unused:
            engine.close()


def _what_grades(config: GradingConfig) -> object:
    return config.digest, config.assignment.settings.limits


@contextmanager
def _new_children_give_way() -> Iterator[None]:
    before = psutil.Process().children()
    yield
    for child in set(psutil.Process().children()).difference(before):
        with suppress(psutil.Error):
            child.nice(NICENESS)
