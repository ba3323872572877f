"""Where in a notebook each question is tested."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from autograder.engine.coordinator.plan import Plan, runs
from autograder.model.assignment import Question
from autograder.model.cell import Cell
from autograder.source.names import assigned_names, indirectly_set_names


@dataclass(frozen=True)
class Checkpoint:
    """A question, and the point of the notebook at which its tests run."""

    question: Question
    # How many cells run first.
    position: int
    # Otter seeds a check cell like any other, but not the checks that it adds at the end.
    reseed: bool

    @property
    def order(self) -> tuple[int, bool]:
        return self.position, not self.reseed


def first_checkpoints(cells: Sequence[Cell], plan: Plan) -> list[Checkpoint]:
    """A checkpoint for each question with tests: where `tests_after` puts it, or at the end."""
    ran = list(accumulate(map(runs, cells), initial=0))
    # As in Otter, a question that is checked twice is graded at the later place.
    positions = {name: ran[at + 1] for at, cell in enumerate(cells) for name in cell.tests_after}
    return [
        Checkpoint(question, positions.get(question.name, ran[-1]), question.name in positions)
        for question in plan.assignment.questions
        if question.cases
    ]


def answered_further_down(
    checkpoint: Checkpoint, without_value: Collection[str], cells: Sequence[Cell], plan: Plan
) -> Checkpoint | None:
    """A later checkpoint, if the student gave an answer that is missing here further down.

    An answer is missing if it is `without_value` (undefined or `...`), or if only a blank has set
    it. A given cell doesn't give it, and nor does a cell of a question that uses the same name.
    """
    running = list(filter(runs, cells))
    asked = plan.asked_for[checkpoint.question.name]
    above = [c for c in running[: checkpoint.position] if any(name in c.source for name in asked)]
    blank = {name for cell in above for name in assigned_names(cell.source, placeholders=True)}
    blank -= {name for c in above if not plan.is_untouched(c) for name in assigned_names(c.source)}
    missing = set(asked & {*without_value, *blank})
    last = None
    set_by_others: set[str] = set()
    for at in range(checkpoint.position, len(running) if missing else 0):
        cell = running[at]
        found = missing & assigned_names(cell.source)
        if cell.role != "answer" or plan.is_untouched(cell):
            set_by_others |= found
            continue
        owner = plan.questions.get(cell.question)
        reused = set(owner.defines if owner else ())
        set_by_others |= found & reused
        indirect = indirectly_set_names(cell.source)
        found |= (missing if "*" in indirect else missing & indirect) - set_by_others
        if found := found - reused:
            missing, last = missing - found, at
    if last is None:
        return None
    # The student's next cells under the same question may still be building that answer.
    for cell in running[last + 1 :]:
        if (cell.question, cell.role) != (running[last].question, "answer"):
            break
        last += 1
    return replace(checkpoint, position=last + 1)
