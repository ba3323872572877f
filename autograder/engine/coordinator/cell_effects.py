"""Runs nbgrader's test cells in the notebook too, since what follows may use what they leave.

Each runs there after its question has been tested. The run that is shown gets only their visible
lines. A test that depends on hidden lines is tested again, in a run that has the whole cells.
"""

from dataclasses import dataclass, replace

import msgspec

from autograder.engine.coordinator.notebook_run import NotebookRun
from autograder.engine.coordinator.plan import Plan, runs
from autograder.engine.coordinator.question_tester import QuestionTester, QuestionVerdicts
from autograder.model.cell import Cell
from autograder.model.result import CellError, CellRun
from autograder.model.submission import Submission
from autograder.source.names import read_names
from autograder.source.parsing import parse_or_empty

_NOTHING = "pass"


@dataclass(frozen=True)
class EffectCell(Cell):
    """The place in the notebook of one case of one question."""

    tested: str = ""
    index: int = 0


def with_effect_cells(submission: Submission, plan: Plan) -> Submission:
    """The submission with its public test cells in their places, where anything follows them."""
    cells = submission.cells
    last = max((at for at, cell in enumerate(cells) if runs(cell) or cell.tests_after), default=0)
    places = {name: at for at, cell in enumerate(cells) for name in cell.tests_after}
    added: dict[int, list[Cell]] = {}
    for question in plan.assignment.questions:
        if (at := places.get(question.name, last)) == last:
            continue
        for index, case in enumerate(question.cases):
            if case.cell:
                source = _NOTHING if case.hidden or not case.source.strip() else case.source
                effect = EffectCell("code", source, role="given", tested=question.name, index=index)
                added.setdefault(at, []).append(effect)
    placed = (each for at, cell in enumerate(cells) for each in (cell, *added.get(at, ())))
    return replace(submission, cells=tuple(placed)) if added else submission


def without_effect_cells(cells: list[CellRun]) -> tuple[CellRun, ...]:
    """The runs with an empty check cell, which no page shows, in the place of each test cell."""
    blank = CellRun(Cell("code", "", role="check"))
    return tuple(blank if isinstance(run.cell, EffectCell) else run for run in cells)


def avoid_accidents(notebook: NotebookRun, tested: QuestionVerdicts) -> None:
    """Stop each cell that hung or crashed under test before it uses the question's answer."""
    question = tested.checkpoint.question
    stuck = {index for index, verdict in tested.by_index.items() if isinstance(verdict, CellError)}
    for ordinal, cell in enumerate(filter(runs, notebook.submission.cells) if stuck else ()):
        if isinstance(cell, EffectCell) and cell.tested == question.name and cell.index in stuck:
            reads = enumerate(map(read_names, parse_or_empty(cell.source).body))
            kept = next((at for at, names in reads if {*names} & {*question.defines}), 0)
            request = notebook.requests[ordinal]
            notebook.requests[ordinal] = msgspec.structs.replace(request, statements=kept)


def with_hidden_lines(
    notebook: NotebookRun, plan: Plan, tested: dict[str, QuestionVerdicts]
) -> NotebookRun:
    """A run with the whole test cells, of which nothing may be shown; this one if none needs it."""
    if not any(case.after_hidden for q in plan.assignment.questions for case in q.cases):
        return notebook

    def whole(cell: Cell) -> Cell:
        if not isinstance(cell, EffectCell):
            return cell
        case = plan.questions[cell.tested].cases[cell.index]
        return replace(cell, source=(case.cell == "whole" and case.source.strip()) or _NOTHING)

    again = notebook.again(tuple(map(whole, notebook.submission.cells)), offline=True)
    for each in tested.values():
        avoid_accidents(again, each)
    return again


def retest_after_hidden_lines(
    notebook: NotebookRun, plan: Plan, tested: dict[str, QuestionVerdicts]
) -> None:
    """Replace the verdict of each case that depends on an earlier question's hidden lines."""
    again = with_hidden_lines(notebook, plan, tested)
    try:
        for first in sorted(tested.values(), key=lambda each: each.checkpoint.order):
            cases = first.checkpoint.question.cases
            if dependent := [index for index, case in enumerate(cases) if case.after_hidden]:
                second = QuestionTester(again, plan, first.checkpoint).run()
                first.by_index |= {index: second.by_index[index] for index in dependent}
                first.undefined = tuple(n for n in first.undefined if n in second.undefined)
    finally:
        again.close()
