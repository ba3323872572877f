"""Tests one question, at its place in the notebook, without disturbing what follows."""

import contextlib
from dataclasses import dataclass, field

import psutil

from autograder.assignment import Case, Question
from autograder.engine import messages as m
from autograder.engine.channel import Disconnected
from autograder.engine.meter import Exceeded, Meter
from autograder.engine.plan import Plan
from autograder.engine.processes import Process
from autograder.engine.scratch import listing
from autograder.engine.session import Session, accident
from autograder.result import CellError


@dataclass(frozen=True)
class Place:
    """Where in the notebook a question is tested."""

    question: Question
    # How many cells run first.
    position: int
    # Otter seeds a check cell like any other, but not the checks that it adds at the end.
    reseed: bool


@dataclass
class Findings:
    """What testing a question showed."""

    # How many cells had run.
    position: int
    verdicts: list[m.Verdict | CellError] = field(default_factory=list)
    undefined: tuple[str, ...] = ()
    placeholders: tuple[str, ...] = ()
    # Student code wrote a file while it could read a hidden test.
    could_have_copied: bool = False


class Examiner:
    def __init__(self, session: Session, plan: Plan, place: Place, observe: bool = False) -> None:
        self.session = session
        self.plan = plan
        self.question = place.question
        self.observe = observe
        self.findings = Findings(place.position)
        self.in_place = not session.slot.server.process.forks
        self.runner: Process | None = None
        # Where student code is called: a snapshot, or without fork the runner itself.
        self.subject: Process | None = None
        # The student's values, until the judge has them.
        self.values: dict[str, bytes] | None = None
        self.files: dict[str, bytes] = {}
        self.reseed = place.reseed

    def examine(self) -> Findings:
        for case in self.question.cases:
            tested_before = self.session.tested
            verdict = self._try(case)
            if isinstance(verdict, CellError) and self._may_need_threads(verdict):
                self.in_place = True
                verdict = self._try(case)
            elif isinstance(verdict, CellError) and verdict.kind == "Limit" and tested_before:
                # It may have been an earlier test that left the files or processes.
                self.session.close()
                verdict = self._try(case)
            self.findings.verdicts.append(verdict)
        self._release()
        return self.findings

    def pass_in_the_runner(self) -> Findings | None:
        """For a runner with no cell left to run. It gives up at the first case that fails."""
        runner = self.subject = self.session.runner
        meter = Meter(self.session.budget, "test_seconds", runner.pid)
        self._fetch(runner, meter)
        runner.channel.ask(m.BeginTests(self.reseed, False, {}), m.Done, meter)
        for case in self.question.cases:
            self.findings.verdicts.append(verdict := self._run(case, meter))
            if verdict.outcome != "passed":
                return None
        return None if self.findings.could_have_copied else self.findings

    def _may_need_threads(self, failure: CellError) -> bool:
        """A fork has no threads, so a function that uses the notebook's pool would hang in one."""
        threads = self.session.has_threads_after(self.findings.position)
        return failure.kind == "Timeout" and threads and not self.in_place

    def _try(self, case: Case) -> m.Verdict | CellError:
        try:
            self.session.budget.check_time()
            runner = self.session.runner_after(self.findings.position)
        except Exceeded as error:
            return accident(error)
        meter = Meter(self.session.budget, "test_seconds", runner.pid)
        try:
            if runner is not self.runner:
                self._fetch(runner, meter)
            verdict = self._run(case, meter)
            if limit := verdict.exhausted:
                raise Exceeded(limit, getattr(self.session.budget.limits, limit))
            if verdict.outcome != "passed":
                self.session.require_room()
            return verdict
        except (Exceeded, Disconnected) as error:
            with contextlib.suppress(Exceeded):
                self.session.require_room()
            self._abandon()
            return accident(error)

    def _run(self, case: Case, meter: Meter) -> m.Verdict:
        return self._sealed(case, meter) if case.sealed else self._live(case, meter)

    def _fetch(self, runner: Process, meter: Meter) -> None:
        needs = self.plan.needs
        request = m.Fetch(needs(self.question), needs(self.question, sealed_only=True))
        found = runner.channel.ask(request, m.Values, meter)
        self.runner, self.values = runner, found.values
        self.findings.undefined, self.findings.placeholders = found.undefined, found.placeholders

    def _live(self, case: Case, meter: Meter) -> m.Verdict:
        subject = self._subject(meter)
        scratch = self.session.slot.scratch
        before = listing(scratch) if case.hidden else set()
        request = m.RunLive(case, self.plan.answers, self.plan.imports, self.observe)
        try:
            return subject.channel.ask(request, m.Verdict, meter)
        finally:
            self.findings.could_have_copied |= case.hidden and not listing(scratch) <= before

    def _sealed(self, case: Case, meter: Meter) -> m.Verdict:
        judge = self.session.slot.judge()
        meter.helper = judge.pid
        message: m.Message = m.RunSealed(case, self.values, self.plan.imports, self.observe)
        self.values = None
        try:
            while True:
                meter.awaited = judge.pid
                reply = judge.channel.ask(message, m.Message, meter)
                if isinstance(reply, m.Verdict):
                    return reply
                if not isinstance(reply, m.Apply):
                    raise Disconnected
                message = self._subject(meter).channel.ask(reply, m.Applied, meter)
                meter.conversing = True
                meter()
        except (Exceeded, Disconnected) as error:
            # It is in the middle of a test, and a new one costs less than unwinding it.
            self.session.slot.dismiss_judge()
            self.runner = None
            if isinstance(error, Disconnected) and meter.awaited == judge.pid:
                return self._judge_failed("The judge's process ended while it ran this test.")
            slow_test = isinstance(error, Exceeded) and error.setting == "test_seconds"
            if slow_test and meter.spent_by_helper > 0.8 * meter.spent:
                return self._judge_failed(f"The test's own code {error}.")
            raise

    def _judge_failed(self, detail: str) -> m.Verdict:
        self._release()
        return m.Verdict("broken", detail=detail)

    def _subject(self, meter: Meter) -> Process:
        if self.subject is None:
            assert self.runner
            meter.awaited = self.runner.pid
            self.session.tested = True
            self.subject = self.runner if self.in_place else self.runner.start("snapshot", meter)
            if any(not case.sealed for case in self.question.cases):
                self.files = self.plan.assignment.test_files
            begin = m.BeginTests(self.reseed, self.in_place, self.files)
            self.subject.channel.ask(begin, m.Done, meter)
        meter.awaited = self.subject.pid
        return self.subject

    def _abandon(self) -> None:
        """Stop whatever is stuck. Losing a snapshot is cheap; losing the runner means a replay."""
        if self.subject is None or self.in_place or not self._kill_snapshot(self.subject):
            if self.subject is not None:
                self.subject.channel.close()
            self.subject = None
            self.session.close()
        self._release()
        self.runner = None

    def _kill_snapshot(self, snapshot: Process) -> bool:
        """Returns whether the submission is within its limits again."""
        budget = self.session.budget
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(snapshot.pid)
            # The number came from the student's side, so make sure of whose it is.
            if budget.keeper in (parent.pid for parent in process.parents()):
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
        subject, self.subject = self.subject, None
        if subject is None:
            return
        runner = self.session.runner
        meter = Meter(self.session.budget, "test_seconds", runner.pid, repeat=True)
        try:
            if subject is not runner:
                subject.channel.close()
                runner.channel.expect(m.Done, meter)
            disturbed = False
            if self.files or self.in_place:
                ended = runner.channel.ask(m.EndTests(tuple(self.files)), m.Done, meter)
                # Where snapshots exist, a runner that has seen a test does not go on.
                disturbed = self.in_place and (runner.forks or bool(ended.value))
        except (Exceeded, Disconnected):
            disturbed = True
        if disturbed:
            self.session.close()
