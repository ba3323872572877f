"""The engine: a warm server, and a thread for each job that feeds it submissions."""

import contextlib
import os
import queue
import sys
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Self

from autograder.assignment import Assignment
from autograder.engine import grader
from autograder.engine import messages as m
from autograder.engine.channel import Disconnected, machine_fault
from autograder.engine.plan import Plan
from autograder.engine.postponing import Record
from autograder.engine.processes import WarmServer
from autograder.engine.sandbox import Sandbox, choose_confinement
from autograder.engine.session import Session
from autograder.engine.slot import Slot
from autograder.errors import EngineError
from autograder.result import Result
from autograder.submission import Submission

# Below this many submissions, preparing for a class costs more than it saves.
_A_CLASS = 4


class Engine:
    """Grades submissions in parallel. Creating one starts loading `imports` in the background.

    `secrets` are paths that student code must not read even inside the Python installation.
    After `deadline` seconds on the wall, what remains of a submission fails. `shortcuts=False`
    turns off what only saves time: rehearsing the libraries, sharing given cells and
    postponing tests. `pictures=False` is for callers that show no output: figures aren't rendered.
    """

    def __init__(
        self,
        imports: Iterable[str] = (),
        *,
        jobs: int | None = None,
        sandbox: Sandbox = "require",
        secrets: Iterable[str | Path] = (),
        deadline: float | None = None,
        fork: bool | None = None,
        shortcuts: bool = True,
        pictures: bool = True,
    ) -> None:
        if fork is None:  # On macOS, forking after NumPy has loaded is unsafe.
            fork = sys.platform == "linux" and not os.environ.get("AUTOGRADER_NO_FORK")
        self.jobs = jobs or usable_cores()
        self.deadline = deadline
        confinement = choose_confinement(sandbox)
        # A keeper stays root, so it must not run cells on behalf of `nobody`.
        self._shortcuts = shortcuts and fork and confinement != "nobody"
        self._rehearsed = False
        hidden = tuple(os.path.abspath(path) for path in (*secrets, os.curdir))
        with _machine_faults():
            self._server = WarmServer(m.Launch(tuple(imports), confinement, hidden, fork, pictures))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._server.close()

    def grade(
        self, assignment: Assignment, submissions: Iterable[Submission], count: int | None = None
    ) -> Iterator[Result]:
        """Yield results as they finish. `submissions` is read only a little ahead of them."""
        if count is None:
            count = len(submissions) if isinstance(submissions, list | tuple) else _A_CLASS
        waiting = iter(submissions)
        with self.crew(assignment, count) as crew, ThreadPoolExecutor(self.jobs) as threads:
            running: set[Future[Result]] = set()
            try:
                while True:
                    more = islice(waiting, 2 * self.jobs - len(running))
                    running |= {threads.submit(crew.grade, submission) for submission in more}
                    if not running:
                        return
                    finished, running = wait(running, return_when=FIRST_COMPLETED)
                    for future in sorted(finished, key=lambda each: each.exception() is not None):
                        yield future.result()
            finally:
                crew.cancelled.set()

    def observe(self, assignment: Assignment, submission: Submission) -> dict[tuple[str, str], str]:
        """Each doctest, by question and case name, with the output that it really gave."""
        with self.crew(assignment, 1) as crew, crew.session(submission) as session:
            findings = grader.examine(session, crew.plan, observe=True)
        return {
            (question.name, case.name): verdict.observed
            for question in assignment.questions
            if question.cases
            for case, verdict in zip(question.cases, findings[question.name].verdicts, strict=True)
            if isinstance(verdict, m.Verdict) and verdict.outcome == "passed" and not case.function
        }

    def crew(self, assignment: Assignment, count: int) -> "Crew":
        """For a caller with threads of its own."""
        self._server.used = True
        prepare = self._shortcuts and count >= _A_CLASS
        if prepare and not self._rehearsed:
            self._rehearsed = True
            with _machine_faults(), self._server.process.lock:
                self._server.process.channel.ask(m.WarmUp(), m.Done)
        return Crew(self._server, assignment, self.deadline, share=prepare)


class Crew(contextlib.AbstractContextManager["Crew"]):
    """The slots that grade one assignment. Each calling thread borrows one."""

    def __init__(
        self, server: WarmServer, assignment: Assignment, deadline: float | None, share: bool
    ) -> None:
        self.plan = Plan(assignment)
        self.cancelled = threading.Event()
        self._new_slot = partial(Slot, server, assignment, self.cancelled, share)
        self._deadline = deadline
        self._record = Record(self.plan) if share and deadline is None else None
        self._idle: queue.SimpleQueue[Slot] = queue.SimpleQueue()

    def grade(self, submission: Submission) -> Result:
        if submission.unreadable:
            return grader.not_graded(
                self.plan.assignment, submission.student, submission.unreadable
            )
        with self.session(submission) as session:
            return grader.grade(session, self.plan, self._record)

    @contextlib.contextmanager
    def session(self, submission: Submission) -> Iterator[Session]:
        with _machine_faults():
            try:
                slot = self._idle.get_nowait()
            except queue.Empty:
                slot = self._new_slot()
            try:
                yield Session(slot, submission, slot.budget(self._deadline))
            except BaseException:
                slot.close()
                raise
            self._idle.put(slot)

    def __exit__(self, *_: object) -> None:
        self.cancelled.set()
        while not self._idle.empty():
            self._idle.get().close()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextlib.contextmanager
def _machine_faults() -> Iterator[None]:
    try:
        yield
    except Disconnected as error:
        raise machine_fault(error) from error
    except OSError as error:
        raise EngineError(
            f"The grading machine ran short of something: {error}. If its temporary folder is "
            "full, free some space or set TMPDIR. Finished results are kept; run the command again."
        ) from error
