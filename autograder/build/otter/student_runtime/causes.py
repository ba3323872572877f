"""Decides whether an error came of a blank, or is the student's own."""

import ast
import linecache
import traceback
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from .handout import Handout, cell_steps
from .progress import Blanks, State
from .steps import DEFINITIONS, FUNCTIONS, Step, steps_of

NONE: Blanks = frozenset()


@dataclass(frozen=True)
class Place:
    """Where one of the notebook's own frames was when the error passed through it."""

    line: int
    # The steps of its cell or function, the one that failed last.
    steps: list[Step]
    # The top-level definition that it is in, or None.
    definition: Step | None

    @property
    def defined(self) -> frozenset[str]:
        return self.definition.sets if self.definition else frozenset()

    def label(self, title: str) -> str:
        """What to call a blank here, in a cell whose question has this title."""
        return "".join(f"`{name}`" for name in self.defined) or title


def places_of(error: BaseException) -> list[Place]:
    """The error's way through the notebook's code, from the running cell inwards."""
    frames = traceback.walk_tb(error.__traceback__)
    ours = [(f.f_code, line) for f, line in frames if f.f_globals.get("__name__") == "__main__"]
    return [
        place
        for code, line in ours
        for place in _place("".join(linecache.getlines(code.co_filename)), line, code.co_name)
    ]


def _place(source: str, line: int, frame_name: str) -> Iterator[Place]:
    with suppress(SyntaxError):
        tree = ast.parse(source)
        steps, definition = _up_to(line, tree.body), None
        if steps and frame_name != "<module>" and isinstance(steps[-1].node, DEFINITIONS):
            definition = steps[-1]
            for node in ast.walk(definition.node):
                if isinstance(node, FUNCTIONS) and node.lineno <= line <= (node.end_lineno or 0):
                    steps = _up_to(line, node.body) or steps
        if steps:
            yield Place(line, steps, definition)


def _up_to(line: int, body: list[ast.stmt]) -> list[Step]:
    return [step for step in steps_of(body) if step.line <= line]


def blanks_behind(error: BaseException, places: list[Place], before: State, title: str) -> Blanks:
    """The blanks that explain `error`. `before` is the state when its cell began."""
    blanks, handout = NONE, before.handout
    missing = error.name if isinstance(error, NameError | ModuleNotFoundError) else None
    state = at_top = before
    for depth, place in enumerate(places):
        label = place.label(title)
        state = at_top.entering(place.definition is not None)
        for step in place.steps[:-1]:
            state.run(step, label)
        at_top = state if depth == 0 else at_top
        if not missing:
            blanks |= _blanks_at(place, places[depth + 1 :], state, label, error)
    if missing:
        blanks = state.blanks_behind([missing])
        failed = places[-1].steps[-1]
        if missing in handout.asked and (missing not in failed.sets or failed.key in handout.steps):
            blanks = blanks or frozenset({f"`{missing}`"})
    return blanks if blanks or isinstance(error, ImportError) else _gap_before(places, state, title)


def _blanks_at(
    place: Place, inner: list[Place], state: State, label: str, error: BaseException
) -> Blanks:
    failed = place.steps[-1]
    if state.is_blank(failed):
        return state.name_of(failed, label)
    if place.definition and state.is_blank(place.definition) and _lacks_attribute(error, place):
        return frozenset({label})
    # A function that was entered is judged by the line that failed in it.
    entered = frozenset().union(*(other.defined for other in inner))
    return state.blanks_behind(failed.reads - entered) - {f"`{name}`" for name in entered}


def _lacks_attribute(error: BaseException, place: Place) -> bool:
    """Whether a method failed on an attribute that another method left unset, or set to `...`."""
    is_unset = type(getattr(error, "obj", None)).__name__ in place.defined
    return is_unset or "ellipsis" in str(error).lower()


def _gap_before(places: list[Place], state: State, title: str) -> Blanks:
    """The blank to blame when only the handout's code failed, which works once the answers do."""
    failed = [place.steps[-1] for place in places]
    if any(step.key not in state.handout.steps for step in failed):
        return NONE
    entered = frozenset().union(*(place.defined for place in places))
    read = frozenset().union(*(step.reads for step in failed)) - entered
    own_since = state.own_since(read)
    if failed[-1].key in state.handout.unfinished and not own_since:
        return state.name_of(failed[-1], places[-1].label(title))
    # A value that the student made is to blame, unless a later gap was to change it.
    suspects = {name for name in read if state.own_since([name])} or read
    likely = [gap for gap in state.gaps if gap.when > own_since and gap.names & suspects]
    gaps = likely or (() if own_since else state.gaps)
    return gaps[-1].blanks if gaps else NONE


def is_handed_out(error: SyntaxError, handout: Handout) -> bool:
    """Whether the error is on a line of an answer cell that could not run as it was handed out."""
    broken = (cell.source for cell in handout.answers if cell_steps(cell.source) is None)
    lines = {line.strip() for source in broken for line in source.splitlines()} - {""}
    return (error.text or "").strip() in lines
