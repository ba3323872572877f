"""Tests one question, at its place in the notebook, without disturbing what follows."""

import contextlib
from dataclasses import dataclass, field

import psutil

from autograder.engine.coordinator.checkpoints import Checkpoint
from autograder.engine.coordinator.limits import Exceeded, LimitMonitor
from autograder.engine.coordinator.notebook_run import NotebookRun, accident
from autograder.engine.coordinator.plan import Plan
from autograder.engine.coordinator.processes import Process
from autograder.engine.protocol import messages as m
from autograder.engine.protocol.channel import Disconnected
from autograder.engine.system.scratch import listing
from autograder.model.assignment import Case
from autograder.model.result import CellError


@dataclass
class QuestionVerdicts:
    """A verdict on each of a question's cases, or the accident that prevented one."""

    # How many cells had run.
    position: int
    verdicts: list[m.Verdict | CellError] = field(default_factory=list)
    # Of the names that the tests take: those that had no value, and those that were `...`.
    undefined: tuple[str, ...] = ()
    placeholders: tuple[str, ...] = ()


class QuestionTester:
    """Runs a question's cases: live ones in a snapshot of the runner, sealed ones in the judge.

    Where there can be no snapshot, student code is called in the runner itself. That runner is
    then discarded, and the next question gets a new one by replay.
    """

    def __init__(
        self, notebook: NotebookRun, plan: Plan, checkpoint: Checkpoint, observe: bool = False
    ) -> None:
        self.notebook = notebook
        self.plan = plan
        self.question = checkpoint.question
        self.observe = observe
        self.tested = QuestionVerdicts(checkpoint.position)
        self.in_place = not notebook.job.server.process.forks
        self.runner: Process | None = None
        # Where student code is called: a snapshot, or without fork the runner itself.
        self.student: Process | None = None
        # The student's values, until the judge has them.
        self.values: dict[str, bytes] | None = None
        self.files: dict[str, bytes] = {}
        self.reseed = checkpoint.reseed

    def run_cases(self) -> QuestionVerdicts:
        for case in self.question.cases:
            tested_before = self.notebook.student_code_was_tested
            verdict = self._run_case(case)
            if isinstance(verdict, CellError) and self._may_need_threads(verdict):
                self.in_place = True
                verdict = self._run_case(case)
            elif isinstance(verdict, CellError) and verdict.kind == "Limit" and tested_before:
                # It may have been an earlier test that left the files or processes.
                self.notebook.close()
                verdict = self._run_case(case)
            self.tested.verdicts.append(verdict)
        self._release()
        return self.tested

    def _may_need_threads(self, failure: CellError) -> bool:
        # A fork has no threads, so a function that uses the notebook's pool would hang in one.
        threads = self.notebook.has_threads_after(self.tested.position)
        return failure.kind == "Timeout" and threads and not self.in_place

    def _run_case(self, case: Case) -> m.Verdict | CellError:
        try:
            self.notebook.budget.check_time()
            runner = self.notebook.runner_after(self.tested.position)
        except Exceeded as error:
            return accident(error)
        monitor = LimitMonitor(self.notebook.budget, "test_seconds", runner.pid)
        try:
            if runner is not self.runner:
                self._fetch(runner, monitor)
            verdict = (self._run_sealed if case.sealed else self._run_live)(case, monitor)
            if limit := verdict.exhausted:
                raise Exceeded(limit, getattr(self.notebook.budget.limits, limit))
            if verdict.outcome != "passed":
                self.notebook.require_disk_space()
            return verdict
        except (Exceeded, Disconnected) as error:
            with contextlib.suppress(Exceeded):
                self.notebook.require_disk_space()
            self._abandon()
            return accident(error)

    def _fetch(self, runner: Process, monitor: LimitMonitor) -> None:
        needs = self.plan.needs
        names = (*needs(self.question), *self.plan.looked_up(self.question))
        request = m.Fetch(names, needs(self.question, sealed_only=True))
        found = runner.channel.ask(request, m.Values, monitor)
        self.runner, self.values = runner, found.values
        self.tested.undefined, self.tested.placeholders = found.undefined, found.placeholders

    def _run_live(self, case: Case, monitor: LimitMonitor) -> m.Verdict:
        student = self._student_process(monitor)
        scratch = self.notebook.job.scratch
        before = listing(scratch) if case.hidden else set()
        request = m.RunLive(case, self.plan.answers, self.plan.imports, self.observe)
        try:
            return student.channel.ask(request, m.Verdict, monitor)
        finally:
            if case.hidden and not listing(scratch) <= before:
                self.notebook.withhold_output_from(self.tested.position)

    def _run_sealed(self, case: Case, monitor: LimitMonitor) -> m.Verdict:
        judge = self.notebook.job.judge()
        monitor.judge = judge.pid
        message: m.Message = m.RunSealed(case, self.values, self.plan.imports, self.observe)
        self.values = None
        try:
            while True:
                monitor.awaited = judge.pid
                reply = judge.channel.ask(message, m.Message, monitor)
                if isinstance(reply, m.Verdict):
                    return reply
                if not isinstance(reply, m.Apply):
                    raise Disconnected
                message = self._student_process(monitor).channel.ask(reply, m.Applied, monitor)
                monitor.exchanging = True
                monitor()
        except (Exceeded, Disconnected) as error:
            # It is in the middle of a test, and a new one costs less than unwinding it.
            self.notebook.job.end_judge()
            self.runner = None
            if isinstance(error, Disconnected) and monitor.awaited == judge.pid:
                return self._judge_failed("The judge's process ended while it ran this test.")
            slow_test = isinstance(error, Exceeded) and error.setting == "test_seconds"
            if slow_test and monitor.spent_by_judge > 0.8 * monitor.spent:
                return self._judge_failed(f"The test's own code {error}.")
            raise

    def _judge_failed(self, detail: str) -> m.Verdict:
        self._release()
        return m.Verdict("broken", detail=detail)

    def _student_process(self, monitor: LimitMonitor) -> Process:
        if self.student is None:
            assert self.runner
            monitor.awaited = self.runner.pid
            self.notebook.student_code_was_tested = True
            self.student = self.runner if self.in_place else self.runner.start("snapshot", monitor)
            if any(not case.sealed for case in self.question.cases):
                self.files = self.plan.assignment.test_files
            begin = m.BeginTests(self.reseed, self.files)
            self.student.channel.ask(begin, m.Done, monitor)
        monitor.awaited = self.student.pid
        return self.student

    def _abandon(self) -> None:
        """Stop whatever is stuck. Losing a snapshot is cheap; losing the runner means a replay."""
        if self.student is None:
            self.notebook.close()
        elif not self.in_place and not self._kill_snapshot(self.student):
            self.student.channel.close()
            self.student = None
            self.notebook.close()
        self._release()
        self.runner = None

    def _kill_snapshot(self, snapshot: Process) -> bool:
        """Kill a snapshot and its descendants. Returns whether the limits are met again."""
        budget = self.notebook.budget
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(snapshot.pid)
            # The id came from the student's process, so check that it is this submission's.
            if budget.fork_server in (parent.pid for parent in process.parents()):
                for each in (*process.children(recursive=True), process):
                    with contextlib.suppress(psutil.Error):
                        each.kill()
        try:
            budget.check_disk()
            budget.check_processes()
        except Exceeded:
            return False
        return True

    def _release(self) -> None:
        """End the process that the tests called into."""
        student, self.student = self.student, None
        if student is None:
            return
        runner = self.notebook.runner
        if student is runner:
            self.notebook.discard_runner()
            return
        monitor = LimitMonitor(self.notebook.budget, "test_seconds", runner.pid, repeat=True)
        try:
            student.channel.close()
            runner.channel.expect(m.Done, monitor)
            if self.files:
                runner.channel.ask(m.EndTests(tuple(self.files)), m.Done, monitor)
        except (Exceeded, Disconnected):
            self.notebook.close()
