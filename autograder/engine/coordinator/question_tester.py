"""Tests one question, at its place in the notebook, and leaves no trace in what follows."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec

from autograder.engine.coordinator.checkpoints import Checkpoint
from autograder.engine.coordinator.limits import Exceeded
from autograder.engine.coordinator.notebook_run import NotebookRun, accident
from autograder.engine.coordinator.plan import Plan
from autograder.engine.coordinator.processes import Process
from autograder.engine.coordinator.session import NeedsStudentCode, Session
from autograder.engine.protocol import messages as m
from autograder.engine.protocol.channel import Disconnected
from autograder.model.result import CellError, SecondTry
from autograder.source.cases import cells_before

_MOST_WAITING = 32
# Past a deadline, the questions that were reached still get this long for their hidden tests.
_SECONDS_OF_GRACE = 25


@dataclass
class QuestionVerdicts:
    """A verdict on each of a question's cases, or the accident that prevented one."""

    checkpoint: Checkpoint
    by_index: dict[int, m.Verdict | CellError] = field(default_factory=dict)
    # Of the names that the tests take: those that had no value, and those that were `...`.
    undefined: tuple[str, ...] = ()
    placeholders: tuple[str, ...] = ()
    # The instructor's data that the tests take, and that is no longer as the given cells left it.
    changed_data: tuple[str, ...] = ()
    # The judge that holds its experiments.
    judge: Process | None = None
    # A second try that earned more, why there was one, and the earlier questions that it was about.
    second: "QuestionVerdicts | None" = None
    second_try: SecondTry = ""
    causes: tuple[str, ...] = ()

    @property
    def verdicts(self) -> list[m.Verdict | CellError]:
        return [self.by_index[index] for index in sorted(self.by_index)]

    def has_passed(self) -> bool:
        return all(getattr(verdict, "outcome", "") == "passed" for verdict in self.verdicts)

    def has_failed(self) -> bool:
        return any(getattr(verdict, "outcome", "failed") == "failed" for verdict in self.verdicts)

    def earned(self) -> float:
        question = self.checkpoint.question
        if question.all_or_nothing and self.has_failed():
            return 0
        pairs = zip(question.cases, self.verdicts, strict=True)
        return sum(case.points * share_earned(verdict) for case, verdict in pairs)


def share_earned(verdict: m.Verdict | CellError) -> float:
    if isinstance(verdict, CellError):
        return 0
    return 1 if verdict.outcome == "passed" else min(max(0, verdict.credit), 1)


def worded_as(verdict: m.Verdict | CellError, other: m.Verdict) -> m.Verdict:
    assert isinstance(verdict, m.Verdict)
    return msgspec.structs.replace(
        verdict, message=other.message, mistake=other.mistake, place=other.place
    )


class QuestionTester:
    """Runs a question's cases, so that nothing shown comes from code that has seen a hidden one.

    `start` runs the public cases. A snapshot then waits for the hidden ones until the notebook has
    ended. `finish` runs whatever is left by replay, such as the cases of a snapshot that was lost.
    """

    def __init__(
        self, notebook: NotebookRun, plan: Plan, checkpoint: Checkpoint, observe: bool = False
    ) -> None:
        self.notebook = notebook
        self.plan = plan
        self.checkpoint = checkpoint
        self.cases = checkpoint.question.cases
        self.observe = observe
        self.tested = QuestionVerdicts(checkpoint)
        # Whether no other cell or question will need the runner.
        self.is_last = False
        self._session: Session | None = None
        # The indexes of the cases that this session has run.
        self._done: list[int] = []
        # The failed cases whose message may quote what an earlier hidden case gave the student.
        self._unsafe: list[int] = []

    def run(self) -> QuestionVerdicts:
        """Run all the cases now, in a notebook of which nothing is shown."""
        self.start()
        self.finish()
        return self.tested

    def start(self) -> None:
        public = [index for index, case in enumerate(self.cases) if not case.hidden]
        for index in public:
            self._run(index)
        try:
            if self._remaining():
                self._prepare_for_hidden_cases(public)
        except (Exceeded, Disconnected) as error:
            self._abandon()
            if isinstance(error, Exceeded) and error.setting in ("submission_seconds", "deadline"):
                lost = dict.fromkeys(range(len(self.cases)), accident(error))
                self.tested.by_index = lost | self.tested.by_index
        if self._session and self._session.number not in self.notebook.waiting:
            self._release()

    def finish(self) -> None:
        if self._remaining():
            with self._own_time():
                self._run_the_rest()
                self._release()

    def explain_again(self) -> None:
        """Take each unsafe message from a run of that case alone, after a fresh replay."""
        while self._unsafe:
            index = self._unsafe.pop()
            first, again = self.tested.by_index[index], self.failure_alone(index)
            self.tested.by_index[index] = worded_as(
                first, again or m.Verdict("failed", m.HIDDEN_FAILURE)
            )

    def failure_alone(self, index: int) -> m.Verdict | None:
        """Run just this case, on code that has seen no hidden one. None unless it fails."""
        self.tested.by_index.pop(index, None)
        if self.notebook.saw_secrets:
            self.notebook.discard_runner()
        with self._own_time():
            self._run(index)
            self._release()
        verdict = self.tested.by_index[index]
        return verdict if isinstance(verdict, m.Verdict) and verdict.outcome == "failed" else None

    def _prepare_for_hidden_cases(self, public: list[int]) -> None:
        # In Otter, each case finds what all those above it have left.
        has_visible_lines = any(case.cell == "visible" for case in self.cases)
        if has_visible_lines or self._done != list(range(len(public))):
            self._release()
        session = self._current_session()
        if session.student is None and not session.expects_calls():
            try:
                return self._run_the_rest(may_call=False)
            except NeedsStudentCode:
                self._release()
                session = self._current_session()
        notebook = self.notebook
        if not notebook.may_wait or len(notebook.waiting) >= _MOST_WAITING:
            return self._release()
        is_new = session.student is None
        session.student_process(session.monitor())
        if session.in_place or (not is_new and session.left_a_trace()):
            # This runner has to go anyway.
            self._run_the_rest(replay=False)
            return self._release(discard=True)
        notebook.waiting[session.number] = self._resume
        notebook.budget.waiting += 1
        return None

    def _resume(self) -> None:
        """Run the hidden cases in the snapshot that has waited for them, as far as it lasts."""
        assert self._session
        with self._own_time(), contextlib.suppress(Exceeded, Disconnected):
            if self._session.is_intact() and self._session.restore_files():
                self._run_the_rest(replay=False)
        if self._session:
            self._session.close()
        self._session, self._done = None, []

    def _remaining(self) -> bool:
        return len(self.tested.by_index) < len(self.cases)

    def _run_the_rest(self, *, may_call: bool = True, replay: bool = True) -> None:
        """Run the cases in order. Without `replay`, stop if that would take a new session."""
        for index in range(len(self.cases)):
            if not self._remaining() or not (
                replay or (self._session and self._session.is_intact())
            ):
                return
            stuck = isinstance(self.tested.by_index.get(index), CellError)
            # A test cell has those that it needs run for it.
            is_settled = stuck or (self.cases[index].cell and index in self.tested.by_index)
            if index not in self._done and not is_settled:
                self._run(index, may_call=may_call, replay=replay)

    def _run(self, index: int, *, may_call: bool = True, replay: bool = True) -> None:
        """Run one case. Its first verdict stands."""
        notebook = self.notebook
        was_tested, saw_secrets = notebook.student_code_was_tested, notebook.saw_secrets
        verdict = self._verdict(index, may_call)
        if isinstance(verdict, CellError) and verdict.kind == "Limit" and was_tested:
            # It may have been an earlier test or a later cell that left the files or memory.
            if not replay:
                return
            notebook.close()
            verdict, saw_secrets = self._verdict(index, may_call), False
        if index in self.tested.by_index:
            return
        self.tested.by_index[index] = verdict
        if getattr(verdict, "laboratory", 0):
            self.tested.judge = notebook.job.judge
        if saw_secrets and isinstance(verdict, m.Verdict) and verdict.may_quote:
            self._unsafe.append(index)

    def _verdict(self, index: int, may_call: bool) -> m.Verdict | CellError:
        notebook = self.notebook
        try:
            notebook.budget.check_time()
            session = self._current_session()
            for earlier in cells_before(self.cases, index):
                stuck = isinstance(self.tested.by_index.get(earlier), CellError)
                if earlier not in self._done and not stuck:
                    self._done.append(earlier)
                    session.run(self.cases[earlier], observe=False, may_call=may_call)
            self._done.append(index)
            verdict = session.run(self.cases[index], observe=self.observe, may_call=may_call)
            if limit := verdict.exhausted:
                raise Exceeded(limit, getattr(notebook.budget.limits, limit))
            if verdict.outcome != "passed":
                notebook.require_disk_space()
            return verdict
        except (Exceeded, Disconnected) as error:
            with contextlib.suppress(Exceeded):
                notebook.require_disk_space()
            self._abandon()
            return accident(error)

    def _current_session(self) -> Session:
        if self._session and not self._session.is_intact():
            self._release()
        if self._session is None:
            self._session = Session(self.notebook, self.plan, self.checkpoint, is_last=self.is_last)
            found, asked = self._session.found, self.plan.asked_of(self.checkpoint.question)
            self.tested.undefined = tuple(name for name in found.undefined if name in asked)
            self.tested.placeholders = tuple(name for name in found.placeholders if name in asked)
            self.tested.changed_data = self._session.changed_data
        return self._session

    def _abandon(self) -> None:
        """Stop whatever is stuck. Losing a snapshot is cheap; losing the runner means a replay."""
        session, self._session, self._done = self._session, None, []
        can_go_on = session is not None and session.kill()
        is_waiting = session is not None and session.number in self.notebook.waiting
        if not (can_go_on or is_waiting):
            self.notebook.discard_runner()

    def _release(self, *, discard: bool = False) -> None:
        session, self._session, self._done = self._session, None, []
        if session is None:
            return
        discard = self.notebook.holds(session.runner) and (discard or session.left_a_trace())
        session.close()
        if discard:
            self.notebook.discard_runner()

    @contextlib.contextmanager
    def _own_time(self) -> Iterator[None]:
        """Don't let the time that later cells have used count against this question."""
        notebook, budget = self.notebook, self.notebook.budget
        deadline = budget.deadline and budget.deadline + _SECONDS_OF_GRACE
        before = budget.spent, budget.deadline
        budget.spent, budget.deadline = notebook.spent_on_hidden_cases, deadline
        try:
            yield
        finally:
            notebook.spent_on_hidden_cases = budget.spent
            budget.spent, budget.deadline = before
