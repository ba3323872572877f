"""Runs the changed notebooks for which tests' experiments wait, and settles those verdicts."""

import contextlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import msgspec

from autograder.engine.coordinator.limits import Exceeded
from autograder.engine.coordinator.notebook_run import NotebookRun
from autograder.engine.coordinator.plan import Plan
from autograder.engine.coordinator.question_tester import QuestionTester, QuestionVerdicts
from autograder.engine.coordinator.session import Session
from autograder.engine.protocol import messages as m
from autograder.engine.protocol.channel import Disconnected

# A changed notebook that takes this much longer than the first is taken to have failed.
_SLOWER, _SPARE_SECONDS = 4, 20
_MOST_RUNS = 200


@dataclass(frozen=True)
class _Waiting:
    """A case whose pass is provisional."""

    tested: QuestionVerdicts
    index: int

    @property
    def verdict(self) -> m.Verdict:
        verdict = self.tested.by_index[self.index]
        assert isinstance(verdict, m.Verdict)
        return verdict


def run_experiments(notebook: NotebookRun, plan: Plan, tested: Iterable[QuestionVerdicts]) -> None:
    """Settle each provisional pass. Cases that await the same change share one run."""
    notebook.close()
    tested = sorted(tested, key=lambda each: each.checkpoint.order)
    for each in tested:
        if _waiting([each]) and each.judge is not notebook.job.judge:
            _start_again(each, notebook, plan)
    for _ in range(_MOST_RUNS):
        waiting = [each for each in _waiting(tested) if each.tested.judge is notebook.job.judge]
        if not waiting:
            return
        rerun = notebook.again()
        # The most wanted change goes last, since the other cases may come to want it too.
        wanted = Counter(each.verdict.change for each in waiting)
        rerun.change = min(wanted, key=wanted.__getitem__)
        seconds = min(
            _SLOWER * notebook.budget.spent + _SPARE_SECONDS, rerun.budget.limits.submission_seconds
        )
        rerun.budget.limits = msgspec.structs.replace(
            rerun.budget.limits, submission_seconds=seconds
        )
        try:
            served = [each for each in waiting if each.verdict.change == rerun.change]
            for case in served:
                _go_on(case, rerun, notebook, plan, is_last=case is served[-1])
        finally:
            rerun.close()


def _waiting(tested: Iterable[QuestionVerdicts]) -> list[_Waiting]:
    verdicts = ((each, index, v) for each in tested for index, v in sorted(each.by_index.items()))
    return [_Waiting(each, index) for each, index, v in verdicts if getattr(v, "laboratory", 0)]


def _start_again(tested: QuestionVerdicts, notebook: NotebookRun, plan: Plan) -> None:
    """Test a question anew, since the judge that held its experiments was lost."""
    with contextlib.closing(notebook.again()) as again:
        retested = QuestionTester(again, plan, tested.checkpoint).run()
    for case in _waiting([tested]):
        anew = retested.by_index[case.index]
        laboratory, change = getattr(anew, "laboratory", 0), getattr(anew, "change", "")
        tested.by_index[case.index] = msgspec.structs.replace(
            case.verdict, laboratory=laboratory, change=change
        )
    tested.judge = retested.judge


def _go_on(
    waiting: _Waiting, rerun: NotebookRun, first: NotebookRun, plan: Plan, *, is_last: bool
) -> None:
    checkpoint, before, judge = waiting.tested.checkpoint, waiting.verdict, waiting.tested.judge
    case, after = checkpoint.question.cases[waiting.index], m.Verdict("passed")
    if judge is None or judge is not rerun.job.judge:
        return
    session = None
    with contextlib.suppress(Exceeded, Disconnected):
        session = Session(rerun, plan, checkpoint, is_last=is_last)
    try:
        if session is None or rerun.has_new_errors(first, checkpoint.position):
            request = m.RunSealed(0, case, "", None, laboratory=before.laboratory)
            after = judge.channel.ask(request, m.Verdict)
        else:
            after = session.go_on_with(case, before.laboratory)
        if session and session.left_a_trace():
            rerun.discard_runner()
    except (Exceeded, Disconnected):
        rerun.close()
    if session:
        session.close()
    if after.outcome == "failed":
        waiting.tested.by_index[waiting.index] = msgspec.structs.replace(
            after, use=before.use, by_experiment=True
        )
    else:
        waiting.tested.by_index[waiting.index] = msgspec.structs.replace(
            before, laboratory=after.laboratory, change=after.change
        )
