"""Follows an error back to the cell that started it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from autograder.engine.coordinator.plan import runs
from autograder.model.assignment import Assignment
from autograder.model.cell import Cell
from autograder.model.result import NOT_ANSWERED, STOPS, CellError, CellRun
from autograder.source.names import defined_names

_UNDEFINED = re.compile(r"name '(\w+)' is not defined")


def with_causes(cells: Sequence[CellRun], assignment: Assignment) -> list[CellRun]:
    """The cells, with `caused_by` set where an earlier error left a name undefined."""
    linked: list[CellRun] = []
    for run in cells:
        name = _UNDEFINED.match(run.error.message) if run.error else None
        cause = failed_to_define(name[1], linked, assignment) if name else None
        linked.append(run if cause is None else replace(run, caused_by=cause))
    return linked


def with_origin(error: CellError, place: tuple[int, int], earlier: Sequence[CellRun]) -> CellError:
    """The error, with its place if that is in one of the student's `earlier` cells."""
    index = index_of(place[0], earlier)
    if index is None or (cell := earlier[index].cell).role != "answer":
        return error
    return replace(error, inside=(cell.number, place[1]))


def failed_to_define(name: str, cells: Sequence[CellRun], assignment: Assignment) -> int | None:
    """The index of the error that, in the end, left `name` without a value."""
    for index in reversed(range(len(cells))):
        run = cells[index]
        if run.error and name in defined_names(run.cell.source):
            return index if run.caused_by is None else run.caused_by
    # The student gave up at an error, before writing the line that was to define it.
    owners = (question.name for question in assignment.questions if name in question.defines)
    return first_error_in(next(owners, None), cells)


def first_error_in(question: str | None, cells: Sequence[CellRun]) -> int | None:
    for index, run in enumerate(cells):
        if run.error and run.cell.question == question:
            return index if run.caused_by is None else run.caused_by
    return None


def index_of(ordinal: int, cells: Sequence[CellRun]) -> int | None:
    """The index in `cells` of the cell with this ordinal, which counts only cells that run."""
    indexes = [index for index, run in enumerate(cells) if runs(run.cell)]
    return indexes[ordinal] if 0 <= ordinal < len(indexes) else None


def is_placeholder(run: CellRun) -> bool:
    """Whether the error is only that of `a, b = ...`, left as it was handed out."""
    return run.error is not None and "unpack non-iterable ellipsis" in run.error.message


def as_mistake(run: CellRun) -> str:
    """What a class report counts this error under."""
    assert run.error
    return NOT_ANSWERED if is_placeholder(run) else mistake_for(run.error)


def mistake_for(error: CellError) -> str:
    accidents = {"Timeout": "ran out of time", "Crash": "crashed Python", "Limit": "passed a limit"}
    return accidents.get(error.kind, f"{error.kind} in a cell")


def label(cell: Cell, line: int = 0) -> str:
    name = f"cell {cell.number}" if cell.number else "a given cell that we put back"
    return f"{name}, line {line}" if line else name


def error_sentence(run: CellRun) -> str:
    """One sentence on a cell's error."""
    error = run.error
    assert error
    if is_placeholder(run):
        return f"{label(run.cell, error.line).capitalize()} is still unanswered."
    if error.kind in STOPS:
        return f"{label(run.cell).capitalize()} {error.message}."
    said = error.message.strip().partition("\n")[0][:300].rstrip(".")
    if error.inside:
        raised = f"raised {error.kind}: {said}".removesuffix(": ")
        return "Cell {}, line {}, {} (when {} called it).".format(
            *error.inside, raised, label(run.cell)
        )
    where = label(run.cell, error.line).capitalize()
    return (
        f"{where}{',' if error.line else ''} raised {error.kind}: {said}".removesuffix(": ") + "."
    )
