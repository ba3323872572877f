"""Runs each unexplained failure once more, so that its check can search for the slip behind it."""

import contextlib
from collections.abc import Iterable

from autograder.engine.coordinator.notebook_run import NotebookRun
from autograder.engine.coordinator.plan import Plan
from autograder.engine.coordinator.question_tester import (
    QuestionTester,
    QuestionVerdicts,
    worded_as,
)


def name_slips(notebook: NotebookRun, plan: Plan, tested: Iterable[QuestionVerdicts]) -> None:
    """Change only messages. The marks are settled, so a search that is slow or stuck costs none."""
    with contextlib.closing(notebook.again()) as again:
        again.seeks_slips = True
        for each in sorted(tested, key=lambda each: each.checkpoint.order):
            for index, verdict in sorted(each.by_index.items()):
                last = (each.second or each).by_index[index]
                is_excused = getattr(last, "outcome", "") == "passed"
                if getattr(verdict, "may_be_a_slip", False) and not is_excused:
                    found = QuestionTester(again, plan, each.checkpoint).failure_alone(index)
                    if found and found.may_be_a_slip:
                        each.by_index[index] = worded_as(verdict, found)
