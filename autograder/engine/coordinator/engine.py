"""The local engine: a warm server, and a pool of jobs that run submissions from it."""

import contextlib
import os
import queue
import sys
import threading
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

from autograder.engine.coordinator import versions
from autograder.engine.coordinator.cell_effects import with_effect_cells
from autograder.engine.coordinator.grader import grade_notebook, not_graded, result_of, run_and_test
from autograder.engine.coordinator.job import Job
from autograder.engine.coordinator.limits import stop_if_set
from autograder.engine.coordinator.notebook_run import NotebookRun
from autograder.engine.coordinator.plan import Plan
from autograder.engine.coordinator.pool import Pool
from autograder.engine.coordinator.processes import WarmServer
from autograder.engine.protocol import messages as m
from autograder.engine.protocol.channel import Disconnected, machine_fault
from autograder.engine.sandbox import Sandbox, choose_confinement
from autograder.engine.system.cores import usable_cores
from autograder.engine.system.gpus import reserved_gpu, usable_gpus
from autograder.errors import EngineError
from autograder.model.assignment import Assignment
from autograder.model.result import Result
from autograder.model.submission import Submission

# Below this many submissions, preparing for a class costs more than it saves.
_SMALLEST_CLASS = 4


class Engine:
    """Grades submissions in parallel. Creating one starts loading `imports` in the background.

    `secrets` are paths that student code must not read even inside the Python installation.
    After `deadline` wall-clock seconds, what remains of a submission fails. `shortcuts=False`
    turns off all that only saves time; docs/architecture.md lists it.
    `pictures=False` is for callers that show no output: figures aren't rendered.
    `one_author=True` is for an audit, whose notebooks may use each other's slow fits.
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
        one_author: bool = False,
    ) -> None:
        if fork is None:  # On macOS, forking after NumPy has loaded is unsafe.
            fork = sys.platform == "linux" and not os.environ.get("AUTOGRADER_NO_FORK")
        self.jobs = jobs or usable_cores()
        self.deadline = deadline
        confinement = choose_confinement(sandbox, fork=fork)
        # A fork server stays root, so it must not run cells on behalf of `nobody`.
        self._shares = shortcuts and fork and confinement != "nobody"
        self._shortcuts = shortcuts
        self._common_fits: dict[str, bytes] | None = {} if one_author and shortcuts else None
        self._warmed_up = False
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
        self,
        assignment: Assignment,
        submissions: Iterable[Submission],
        count: int | None = None,
        *,
        names_slips: bool = True,
    ) -> Iterator[Result]:
        """Yield results as they finish. `submissions` is read only a little ahead of them.

        `names_slips=False` is for callers that read only the marks.
        """
        if count is None:
            count = len(submissions) if isinstance(submissions, list | tuple) else _SMALLEST_CLASS
        with self.pool(assignment, count) as pool:
            pool.plan.names_slips = names_slips
            yield from pool.map(pool.grade, submissions)

    def trial(
        self, assignment: Assignment, submission: Submission, *, observe: bool = False
    ) -> tuple[Result, dict[tuple[str, str], m.Verdict]]:
        """The result, and the verdict of each test that gave one, by question and case name.

        With `observe`, a doctest reports its output instead of comparing it.
        """
        with self.pool(assignment, 1) as pool, pool.open_notebook(submission) as notebook:
            tested = run_and_test(notebook, pool.plan, observe=observe)
        verdicts = {
            (question.name, case.name): verdict
            for question in assignment.questions
            if question.cases
            for case, verdict in zip(question.cases, tested[question.name].verdicts, strict=True)
            if isinstance(verdict, m.Verdict)
        }
        return result_of(notebook, pool.plan, tested), verdicts

    def pool(self, assignment: Assignment, count: int) -> "JobPool":
        """The jobs for one assignment. `count` is roughly how many submissions they will get."""
        self._server.used = True
        # Given cells that choose a device must see the GPU of each submission.
        uses_gpus = assignment.settings.limits.gpu and usable_gpus()
        prepare = self._shares and count >= _SMALLEST_CLASS and not uses_gpus
        if prepare and not self._warmed_up:
            self._warmed_up = True
            with _machine_faults(), self._server.process.lock:
                self._server.process.channel.ask(m.WarmUp(), m.Done)
        pool = JobPool(self._server, assignment, self.jobs, self.deadline, share=prepare)
        pool.shortcuts, pool.common_fits = self._shortcuts, self._common_fits
        if assignment.solution and versions.differences(assignment.versions):
            solution = Submission("the solution", assignment.solution, assignment.solution_files)
            with contextlib.ExitStack() as on_failure:
                on_failure.enter_context(pool)
                versions.require_solved(pool.grade(solution), assignment.name, assignment.versions)
                on_failure.pop_all()
        return pool


class JobPool(Pool):
    """The jobs on this machine. Each starts when it is first needed."""

    def __init__(
        self,
        server: WarmServer,
        assignment: Assignment,
        jobs: int,
        deadline: float | None,
        share: bool,
    ) -> None:
        super().__init__(assignment)
        self.plan = Plan(assignment)
        self._jobs = jobs
        self._free = threading.Semaphore(jobs)
        self._idle: queue.SimpleQueue[Job] = queue.SimpleQueue()
        self._new_job = partial(Job, server, self.plan, self.cancelled, share)
        self._deadline = deadline
        self._gpus = usable_gpus() if assignment.settings.limits.gpu else []
        self.shortcuts = True
        self.common_fits: dict[str, bytes] | None = None

    @property
    def jobs(self) -> int:
        return self._jobs

    def grade(self, submission: Submission) -> Result:
        if submission.unreadable:
            return not_graded(self.plan.assignment, submission.student, submission.unreadable)
        if not self.shortcuts:
            submission = replace(submission, earlier=None)
        with self.open_notebook(submission) as notebook:
            return grade_notebook(notebook, self.plan)

    @contextlib.contextmanager
    def open_notebook(self, submission: Submission) -> Iterator[NotebookRun]:
        """Set up a run of the submission, in a job that is reserved for it until the block ends."""
        with (
            self._free,
            _machine_faults(),
            reserved_gpu(self._gpus, partial(stop_if_set, self.cancelled)) as gpu,
        ):
            try:
                job = self._idle.get_nowait()
            except queue.Empty:
                job = self._new_job()
            try:
                job.gpu = gpu
                job.tidy_judge()
                submission = with_effect_cells(submission, self.plan)
                notebook = NotebookRun(job, submission, job.budget(self._deadline))
                notebook.may_wait, notebook.fits = self.shortcuts, {} if self.shortcuts else None
                if self.common_fits is not None:
                    notebook.fits, notebook.is_shown = dict(self.common_fits), False
                    notebook.author = 0
                yield notebook
                self._keep_common_fits(notebook)
            except BaseException:
                job.close()
                raise
            self._idle.put(job)

    def _keep_common_fits(self, notebook: NotebookRun) -> None:
        """Keep the earliest, which are the solution's. No other notebook has another seed's."""
        if self.common_fits is not None and notebook.fits and not notebook.submission.seed:
            size = sum(map(len, (self.common_fits | notebook.fits).values()))
            self.common_fits |= notebook.fits if size < m.MOST_SAVED_BYTES / 4 else {}

    def _end_jobs(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()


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
