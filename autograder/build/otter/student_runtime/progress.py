"""Follows which values are missing because a blank is not filled in yet."""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from .handout import Handout, with_function_bodies
from .steps import DEFINITIONS, FUNCTIONS, Step

# What is unanswered: names in backticks, or the titles of questions.
Blanks = frozenset[str]


@dataclass(frozen=True)
class Value:
    """What is known of a name's value."""

    blanks: Blanks = frozenset()
    # When the student's own code last had a part in it, in steps from the start.
    own_since: int = 0
    # A function reads these when it is called, not when it is defined.
    reads_later: frozenset[str] = frozenset()
    # It is a function or class that is exactly as it was handed out.
    is_untouched: bool = False


@dataclass(frozen=True)
class CellRun:
    """The latest run of a cell."""

    steps: Sequence[Step]
    # What to call a blank in it that has no name.
    title: str
    is_untouched: bool
    # How many steps finished, and the blanks that stopped the next one.
    finished: int
    stopped_by: Blanks = frozenset()


@dataclass(frozen=True)
class Gap:
    """Code that is missing or did not run, and sets no name, such as `...` on a line of its own."""

    when: int
    blanks: Blanks
    # The names that its cell or its question mentions, any of which it may be meant to change.
    names: frozenset[str]


@dataclass
class State:
    """The names after some steps have run."""

    handout: Handout
    values: dict[str, Value] = field(default_factory=dict)
    clock: int = 0
    gaps: tuple[Gap, ...] = ()
    # What the steps of the current cell or function have read or set.
    nearby: frozenset[str] = frozenset()
    in_function: bool = False

    def entering(self, in_function: bool) -> "State":
        """A copy in which to follow the steps of one frame."""
        return replace(self, values=dict(self.values), nearby=frozenset(), in_function=in_function)

    def reached(self, names: Iterable[str]) -> list[Value]:
        """The values of `names`, and of all that the functions among them read."""
        pending = list(names)
        for name in pending:
            pending += self.values.get(name, Value()).reads_later.difference(pending)
        return [self.values[name] for name in pending if name in self.values]

    def blanks_behind(self, names: Iterable[str]) -> Blanks:
        return frozenset().union(*(value.blanks for value in self.reached(names)))

    def own_since(self, names: Iterable[str]) -> int:
        return max((value.own_since for value in self.reached(names)), default=0)

    def is_blank(self, step: Step) -> bool:
        """Whether `step` is, or holds, a place for code that is not written yet."""
        node, is_unfinished = step.node, step.key in self.handout.unfinished
        if isinstance(node, ast.ClassDef) and node.bases and len(node.body) == 1:
            # `class Oops(Exception): ...` is complete.
            return is_unfinished or any(map(self.is_blank, with_function_bodies([step])[1:]))
        is_none = isinstance(node, ast.Assign) and ast.unparse(node.value) == "None"
        if is_unfinished and (is_none or isinstance(node, DEFINITIONS)):
            return True
        if isinstance(node, FUNCTIONS) and node.name in self.handout.asked and _is_empty(node.body):
            return True
        refusals = (part.key for part in with_function_bodies([step]) if _refuses(part))
        return step.has_dots or not self.handout.steps.isdisjoint(refusals)

    def name_of(self, step: Step, title: str) -> Blanks:
        """What to call the blank in `step`. One inside a function goes by `title`."""
        names = () if self.in_function else step.sets
        return frozenset(f"`{name}`" for name in names) or frozenset({title})

    def run(self, step: Step, title: str, forced: Blanks = frozenset()) -> None:
        """Note what `step` sets. All of that also waits for the `forced` blanks."""
        self.clock += 1
        blanks = forced
        if self.is_blank(step):
            blanks |= self.name_of(step, title)
        self.nearby |= step.reads | step.sets | step.changes
        if blanks and not step.sets:
            self._add_gap(blanks, title, self.nearby)
        own = 0 if step.key in self.handout.steps else self.clock
        if isinstance(step.node, DEFINITIONS):
            value = Value(blanks, own, step.reads, step.key in self.handout.unfinished)
        elif isinstance(step.node, ast.Import | ast.ImportFrom):
            value = Value(forced)
        else:
            read = step.reads | step.changes
            value = Value(blanks | self.blanks_behind(read), own or self.own_since(read))
        self.values |= dict.fromkeys(step.sets | step.changes, value)

    def run_cell(self, run: CellRun) -> None:
        done, rest = run.steps[: run.finished], run.steps[run.finished :]
        self.nearby = frozenset()
        for step in done:
            self.run(step, run.title)
        for step in rest if run.stopped_by else ():
            self.run(step, run.title, run.stopped_by)
        blanks = [step for step in done if self.is_blank(step)]
        if run.is_untouched and not run.stopped_by and not (blanks and all(s.sets for s in blanks)):
            # The missing code may have been meant to change anything that the cell sets up.
            for step in done:
                if not isinstance(step.node, ast.Import | ast.ImportFrom):
                    self.run(step, run.title, frozenset({run.title}))
            self._add_gap(frozenset({run.title}), run.title)
        elif run.stopped_by and not run.steps:
            self._add_gap(run.stopped_by, run.title)

    def _add_gap(self, blanks: Blanks, title: str, names: frozenset[str] = frozenset()) -> None:
        self.clock += 1
        about = self.handout.words_by_title.get(title, frozenset())
        self.gaps += (Gap(self.clock, blanks, about | names),)


class Progress:
    """The cells that have run, each as it was when it last ran."""

    def __init__(self, handout: Handout) -> None:
        self.handout = handout
        self._runs: dict[str, CellRun] = {}

    def forget(self, cell: str) -> None:
        self._runs.pop(cell, None)

    def record(self, cell: str, run: CellRun) -> None:
        self._runs[cell] = run

    def is_untouched(self, question: str) -> bool:
        """Whether its answer cells ran as handed out, and no code of the student's since."""
        titles = [cell.title for cell in self.handout.answers if cell.question == question]
        runs = list(self._runs.values())
        untouched = [at for at, run in enumerate(runs) if run.is_untouched and run.title in titles]
        if not titles or len(untouched) < len(titles):
            return False
        return all(
            step.key in self.handout.steps for run in runs[untouched[0] :] for step in run.steps
        )

    def state(self) -> State:
        state = State(self.handout)
        for run in self._runs.values():
            state.run_cell(run)
        return state


def _is_empty(body: list[ast.stmt]) -> bool:
    """Whether a function's body is only `pass`, after any docstring."""
    code = [part.value if isinstance(part, ast.Expr) else part for part in body]
    return all(isinstance(part, ast.Pass | ast.Constant) for part in code)


def _refuses(step: Step) -> bool:
    return isinstance(step.node, ast.Raise) and "NotImplementedError" in step.reads
