"""Finds the passes that rest on a change which the student made to the instructor's data.

Such a change may be honest, as scaling `X` in place is, or may bend the data to fit the answer. The
pass stands, as it does in Jupyter, and a person is asked to look.
"""

import contextlib
from collections.abc import Iterable
from dataclasses import replace

import msgspec

from autograder.engine.coordinator.notebook_run import NotebookRun
from autograder.engine.coordinator.plan import Plan
from autograder.engine.coordinator.question_tester import QuestionTester, QuestionVerdicts
from autograder.engine.protocol.messages import Verdict


def mark_passes_on_changed_data(
    notebook: NotebookRun, plan: Plan, tested: Iterable[QuestionVerdicts]
) -> None:
    """Test again with the data as it was given, and set `use.changed_data` where that fails."""
    doubted = [each for each in tested if each.changed_data and _passes(each)]
    with contextlib.closing(notebook.again()) as again:
        again.given_names, again.restores_given = plan.given_data, True
        for first in sorted(doubted, key=lambda each: each.checkpoint.order):
            second = QuestionTester(again, plan, first.checkpoint).run()
            for index, verdict in _passes(first).items():
                if index not in _passes(second):
                    use = replace(verdict.use, changed_data=True)
                    first.by_index[index] = msgspec.structs.replace(verdict, use=use)


def _passes(tested: QuestionVerdicts) -> dict[int, Verdict]:
    """The verdicts of the cases that passed, and that the solution passes with the given data."""
    cases = tested.checkpoint.question.cases
    return {
        index: verdict
        for index, verdict in tested.by_index.items()
        if isinstance(verdict, Verdict)
        and verdict.outcome == "passed"
        and not cases[index].use.changed_data
    }
