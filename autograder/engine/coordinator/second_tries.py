"""Gives a failed question a second try, where the failure may not be its own."""

from collections.abc import Iterable
from dataclasses import replace

import msgspec

from autograder.engine.coordinator.checkpoints import Checkpoint
from autograder.engine.coordinator.experiments import run_experiments
from autograder.engine.coordinator.follow_through import is_judged_by, second_run
from autograder.engine.coordinator.module_answers import ModuleAnswers
from autograder.engine.coordinator.notebook_run import NotebookRun
from autograder.engine.coordinator.overwritten import earlier_checkpoints
from autograder.engine.coordinator.plan import Plan
from autograder.engine.coordinator.question_tester import QuestionTester, QuestionVerdicts
from autograder.engine.protocol.messages import Verdict


def try_again(
    notebook: NotebookRun,
    plan: Plan,
    tested: dict[str, QuestionVerdicts],
    modules: ModuleAnswers | None = None,
) -> None:
    """Set `second` on each question that earned more in a second try. Nothing from one is shown."""
    follows_through = plan.assignment.settings.marking.follow_through
    if follows_through:
        _charge_a_leak_once(tested.values())
    wrong = [each for each in tested.values() if each.has_failed() and not each.second]
    for first in wrong:
        _before_it_was_overwritten(first, notebook, plan)
    if follows_through and plan.assignment.solution:
        excused = _excused(tested.values(), wrong, plan)
        _with_the_solutions_answers([*wrong, *excused], notebook, plan)
        if modules:
            _with_the_solutions_functions(wrong, notebook, plan, modules)
    for each in (each for each in tested.values() if each.second_try == "charged_earlier"):
        # The question with the same leak may itself have been let off for an earlier one.
        paid = (name for cause in each.causes for name in tested[cause].causes or (cause,))
        each.causes = tuple(dict.fromkeys(paid))


def _charge_a_leak_once(tested: Iterable[QuestionVerdicts]) -> None:
    """Pass a case whose experiment found only the line for which an earlier question has paid."""
    charged: dict[object, str] = {}
    for each in sorted(tested, key=lambda each: each.checkpoint.order):
        failed = {
            i: v for i, v in each.by_index.items() if isinstance(v, Verdict) and v.by_experiment
        }
        faults = {index: (v.mistake, v.place) for index, v in failed.items() if v.place}
        if paid := {index: charged[fault] for index, fault in faults.items() if fault in charged}:
            passed = dict.fromkeys(paid, Verdict("passed"))
            each.second = QuestionVerdicts(each.checkpoint, each.by_index | passed)
            each.second_try, each.causes = "charged_earlier", tuple(dict.fromkeys(paid.values()))
        charged = dict.fromkeys(faults.values(), each.checkpoint.question.name) | charged


def _before_it_was_overwritten(first: QuestionVerdicts, notebook: NotebookRun, plan: Plan) -> None:
    cells, raised = notebook.submission.cells, _could_not_be_tested(first)
    for checkpoint in earlier_checkpoints(first.checkpoint, cells, plan, raised=raised):
        if (second := _tested(notebook.again(), plan, checkpoint, keep_runner=False)).has_passed():
            first.second, first.second_try = second, "overwritten"
            return


def _could_not_be_tested(tested: QuestionVerdicts) -> bool:
    """Whether it failed with an error, and not with a value that could have been a guess."""
    verdicts = (each for each in tested.verdicts if isinstance(each, Verdict))
    return bool(tested.undefined) or any(
        v.raised or v.mistake == "raises an error" for v in verdicts
    )


def _excused(
    tested: Iterable[QuestionVerdicts], wrong: list[QuestionVerdicts], plan: Plan
) -> list[QuestionVerdicts]:
    """The functions that passed a test which took a wrong one, so may carry its mistake onward."""
    return [
        each
        for each in tested
        if each.has_passed()
        and any(is_judged_by(each.checkpoint, other.checkpoint, plan) for other in wrong)
    ]


def _with_the_solutions_answers(
    wrong: list[QuestionVerdicts], notebook: NotebookRun, plan: Plan
) -> None:
    run = second_run([each.checkpoint for each in wrong], notebook.submission.cells, plan)
    if run is None:
        return
    by_name = {each.checkpoint.question.name: each for each in wrong}
    # It holds the solution's code, which must not be sent anywhere.
    again = notebook.again(run.cells, run.unaffected, offline=True)
    substituted: list[str] = []
    try:
        for step in run.steps:
            first = by_name[step.checkpoint.question.name]
            causes = tuple(name for name in substituted if name in step.depends_on)
            if causes and first.has_failed() and not first.second:
                second = _tested(again, plan, step.checkpoint, keep_runner=True)
                if second.has_passed() or second.earned() > first.earned():
                    first.second, first.second_try, first.causes = second, "follow_through", causes
                if second.has_passed():  # The student's own answer is right from here on.
                    request = again.requests[step.substitution]
                    again.requests[step.substitution] = msgspec.structs.replace(
                        request, statements=0
                    )
                    continue
            substituted.append(step.checkpoint.question.name)
    finally:
        again.close()


def _with_the_solutions_functions(
    wrong: list[QuestionVerdicts], notebook: NotebookRun, plan: Plan, modules: ModuleAnswers
) -> None:
    """As `_with_the_solutions_answers`, for earlier answers that are parts of a module."""
    substituted: list[str] = []
    for first in sorted(wrong, key=lambda each: each.checkpoint.order):
        question = first.checkpoint.question
        causes = modules.depended_on(question, substituted)
        if causes and modules.was_tried(question) and not (first.second or first).has_passed():
            again = notebook.again(same_as={}, offline=True)
            again.submission = replace(again.submission, files=modules.with_solutions_to(causes))
            second = _tested(again, plan, first.checkpoint, keep_runner=False)
            if second.has_passed() or second.earned() > (first.second or first).earned():
                first.second, first.second_try, first.causes = second, "follow_through", causes
        if not (first.second or first).has_passed():
            substituted.append(question.name)


def _tested(
    notebook: NotebookRun, plan: Plan, checkpoint: Checkpoint, *, keep_runner: bool
) -> QuestionVerdicts:
    tester = QuestionTester(notebook, plan, checkpoint)
    try:
        tester.start()
        tester.finish()
        if any(getattr(verdict, "laboratory", 0) for verdict in tester.tested.verdicts):
            run_experiments(notebook, plan, [tester.tested])
    finally:
        if not keep_runner:
            notebook.close()
    return tester.tested
