"""What the build recorded of the handout: its code, and which parts are left to the student."""

import ast
import builtins
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .steps import FUNCTIONS, Step, steps_of


@dataclass(frozen=True)
class AnswerCell:
    id: str
    source: str
    # Its question's name and title.
    question: str
    title: str
    # Whether the question has a check, which will say what is missing.
    is_checked: bool


@dataclass(frozen=True)
class Handout:
    answers: tuple[AnswerCell, ...]
    # The question that asks for a name, by that name.
    asked: dict[str, str]
    # The words of the whole handout, and of each question.
    words: frozenset[str]
    words_by_title: dict[str, frozenset[str]]
    # The keys of all its steps, and of those that the solution replaces.
    steps: frozenset[str]
    unfinished: frozenset[str]

    def untouched(self, source: str) -> list[AnswerCell]:
        """The answer cells that were handed out as `source`."""
        return [cell for cell in self.answers if cell.source.split() == source.split()]


def read_handout(data: dict[str, Any]) -> Handout:
    handed_out = [step for source in data["code"] for step in cell_steps(source) or ()]
    unfinished = [step for source in data["unfinished"] for step in cell_steps(source) or ()]
    return Handout(
        tuple(AnswerCell(**cell) for cell in data["answers"]),
        data["asked"],
        frozenset(data["words"].split()),
        {title: frozenset(text.split()) for title, text in data["words_by_title"].items()},
        frozenset(step.key for step in with_function_bodies(handed_out)),
        frozenset(step.key for step in unfinished),
    )


def cell_steps(source: str) -> list[Step] | None:
    """The steps of a cell, which may use IPython's syntax; None if it has a syntax error."""
    try:
        if hasattr(builtins, "get_ipython"):
            source = builtins.get_ipython().input_transformer_manager.transform_cell(source)
        return list(steps_of(ast.parse(source).body))
    except (SyntaxError, ValueError):
        return None


def with_function_bodies(steps: Iterable[Step]) -> list[Step]:
    steps = list(steps)
    nodes = (node for step in steps for node in ast.walk(step.node))
    return [*steps, *(s for n in nodes if isinstance(n, FUNCTIONS) for s in steps_of(n.body))]
