"""One go at a question's cases: the student's values, and the process in which their code runs."""

import contextlib
import itertools
from dataclasses import replace
from pathlib import PurePosixPath

import psutil

from autograder.engine.coordinator.checkpoints import Checkpoint
from autograder.engine.coordinator.limits import Exceeded, LimitMonitor
from autograder.engine.coordinator.live_verdicts import believable
from autograder.engine.coordinator.notebook_run import NotebookRun
from autograder.engine.coordinator.plan import Plan
from autograder.engine.coordinator.processes import Process
from autograder.engine.protocol import messages as m
from autograder.engine.protocol.channel import Disconnected
from autograder.engine.system.scratch import Listing, listing
from autograder.model.assignment import Case

_CHEAP_REPLAY_SECONDS = 2
_numbers = itertools.count(1)


class NeedsStudentCode(Exception):
    """A case had to call student code, which was not allowed yet."""


class Session:
    """Runs cases, sealed ones in the judge and live ones in the student's process.

    That process is a snapshot, forked when it is first needed. Where a fork could not do what the
    runner can, it is the runner itself, which must then be discarded.
    """

    def __init__(
        self, notebook: NotebookRun, plan: Plan, checkpoint: Checkpoint, *, is_last: bool = False
    ) -> None:
        """Fetch the values. Raises Exceeded or Disconnected, as every method that runs code may."""
        self.notebook = notebook
        self.plan = plan
        self.checkpoint = checkpoint
        self.number = next(_numbers)
        self.student: Process | None = None
        self.runner = notebook.runner_after(checkpoint.position)
        # A snapshot only keeps the runner for later, or spares a replay if a case gets stuck.
        self._needs_snapshot = not is_last or notebook.budget.spent > _CHEAP_REPLAY_SECONDS
        request = plan.fetch(checkpoint.question, models=notebook.job.share)
        self._models_as_data = request.models
        self.found = self.runner.channel.ask(request, m.Values, self.monitor())
        given = {n: v for n, v in notebook.given.items() if self.found.values.get(n, v) != v}
        self.changed_data = tuple(given)
        if notebook.restores_given:
            self.found.values |= given
        # The scratch folder as it was before student code was first called.
        self.files: Listing = {}
        self._judge: Process | None = None
        self._may_call = True

    def monitor(self) -> LimitMonitor:
        return LimitMonitor(self.notebook.budget, "test_seconds", (self.student or self.runner).pid)

    @property
    def in_place(self) -> bool:
        return self.student is self.runner

    def expects_calls(self) -> bool:
        """Whether the hidden cases will likely need the student's process."""
        hidden = [case for case in self.checkpoint.question.cases if case.hidden]
        # On the solution, a case called even the models that now came as data.
        called = not self._models_as_data and any(case.use.calls for case in hidden)
        return self.found.has_objects or called or any(case.live_reason for case in hidden)

    def is_intact(self) -> bool:
        """Whether the processes that hold this session's state are still there."""
        return self.notebook.holds(self.runner) and self._judge in (None, self.notebook.job.judge)

    def run(self, case: Case, *, observe: bool, may_call: bool = True) -> m.Verdict:
        self._may_call = may_call
        if case.sealed:
            return self._run_sealed(case, observe)
        if self.plan.is_untried(case):
            return self._run_sealed(replace(case, sealed=True, plain=True), observe)
        return self._run_live(case, observe)

    def student_process(self, monitor: LimitMonitor) -> Process:
        if not self._may_call:
            raise NeedsStudentCode
        if self.student is None:
            monitor.awaited = self.runner.pid
            self.notebook.student_code_was_tested = True
            self.files = listing(self.notebook.job.scratch)
            forks = self._needs_snapshot and self.runner.forks
            forks = forks and self._can_fork(self.runner, monitor)
            self.student = self.runner.start("snapshot", monitor) if forks else self.runner
            self.student.channel.ask(m.BeginTests(self.checkpoint.reseed), m.Done, monitor)
        monitor.awaited = self.student.pid
        return self.student

    def left_a_trace(self) -> bool:
        """Whether the cases did anything that the runner's later cells could notice."""
        if self.student is None or self.in_place:
            return self.in_place
        with contextlib.suppress(Exceeded, Disconnected):
            tidy = self._can_fork(self.student, self.monitor())
            return not tidy or listing(self.notebook.job.scratch) != self.files
        return True

    def restore_files(self) -> bool:
        """Remove the files that are newer than the snapshot. Returns whether that was enough."""
        assert self.student
        if (now := listing(self.notebook.job.scratch)) == self.files:
            return True
        if any(now.get(path) != status for path, status in self.files.items()):
            return False
        self.student.channel.ask(m.Remove(tuple(now.keys() - self.files)), m.Done, self.monitor())
        return listing(self.notebook.job.scratch) == self.files

    def close(self) -> None:
        """End the snapshot, if there is one."""
        if self.student and not self.in_place:
            self.student.channel.close()

    def kill(self) -> bool:
        """Stop a snapshot that is stuck. Returns whether the runner can go on."""
        if self.student is None or self.in_place:
            return False
        with contextlib.suppress(psutil.Error):
            snapshot = psutil.Process(self.student.pid)
            for process in (*snapshot.children(recursive=True), snapshot):
                with contextlib.suppress(psutil.Error):
                    process.kill()
        self.close()
        return listing(self.notebook.job.scratch) == self.files

    def _can_fork(self, process: Process, monitor: LimitMonitor) -> bool:
        return bool(process.channel.ask(m.Inspect(), m.Done, monitor).value)

    def _run_live(self, case: Case, observe: bool) -> m.Verdict:
        files = self.plan.assignment.test_files
        if not case.hidden:  # What it prints is shown, so it gets only the files that it names.
            files = {n: data for n, data in files.items() if _is_named(n, case.source)}
        imports = self.plan.instructors_names.imports
        request = m.RunLive(
            case, self.plan.answers, imports, files, observe, self.notebook.seeks_slips
        )
        student = self._about_to_call(case, monitor := self.monitor())
        return believable(student.channel.ask(request, m.Verdict, monitor), case)

    def _about_to_call(self, case: Case, monitor: LimitMonitor) -> Process:
        student = self.student_process(monitor)
        self.notebook.saw_secrets |= self.plan.has_secrets(case)
        return student

    def go_on_with(self, case: Case, laboratory: int) -> m.Verdict:
        """Run a case again, for the experiments that await this notebook."""
        return self._run_sealed(case, False, laboratory)

    def _run_sealed(self, case: Case, observe: bool, laboratory: int = 0) -> m.Verdict:
        judge, monitor = self._opened_judge(), self.monitor()
        monitor.judge = judge.pid
        question = self.checkpoint.question
        preamble = self.plan.instructors_names.preamble(question, case, self.found.undefined)
        message: m.Message = m.RunSealed(
            self.number,
            case,
            preamble,
            self.plan.answers,
            observe,
            laboratory,
            self.notebook.seeks_slips,
        )
        while not isinstance(reply := self._ask_judge(judge, message, monitor), m.Verdict):
            try:
                message = self._about_to_call(case, monitor).channel.ask(reply, m.Applied, monitor)
                monitor.exchanging = True
                monitor()
            except (Exceeded, Disconnected, NeedsStudentCode):
                self._interrupt(judge)
                raise
        return reply

    def _opened_judge(self) -> Process:
        if self._judge is None:
            self._judge, assignment = self.notebook.job.started_judge(), self.plan.assignment
            seeds = self.checkpoint.reseed and not assignment.seed_variable
            seed = assignment.seed if seeds else None
            keep = tuple(self.notebook.waiting)
            request = m.OpenSession(
                self.number, keep, self.found, self.plan.libraries, seed, self.notebook.author
            )
            with contextlib.suppress(Disconnected):  # The next message finds that out too.
                self._judge.channel.send(request)
        return self._judge

    def _ask_judge(
        self, judge: Process, message: m.Message, monitor: LimitMonitor
    ) -> m.Verdict | m.Apply:
        monitor.awaited = judge.pid
        try:
            if isinstance(
                reply := judge.channel.ask(message, m.Message, monitor), m.Verdict | m.Apply
            ):
                return reply
            raise Disconnected
        except Disconnected:
            self.notebook.job.end_judge()
            return m.Verdict("broken", detail="The judge's process ended while it ran this test.")
        except Exceeded as error:
            self.notebook.job.end_judge()
            if error.setting == "test_seconds" and monitor.spent_by_judge > 0.8 * monitor.spent:
                return m.Verdict("broken", detail=f"The test's own code {error}.")
            raise

    def _interrupt(self, judge: Process) -> None:
        """End a test that is waiting for student code, and keep the judge if it obeys."""
        monitor = LimitMonitor(self.notebook.job.budget(), "test_seconds", judge.pid)
        try:
            judge.channel.ask(m.Applied(), m.Verdict, monitor)
        except (Exceeded, Disconnected):
            self.notebook.job.end_judge()


def _is_named(path: str, source: str) -> bool:
    return any(PurePosixPath(part).stem in source for part in path.split("/"))
