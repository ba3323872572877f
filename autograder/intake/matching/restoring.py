"""Puts back given code cells that a student deleted, without undoing the student's own work."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from textwrap import indent

from autograder.intake.matching.alignment import Origins, gaps
from autograder.intake.matching.handout import Handout, text_key
from autograder.model.cell import Cell
from autograder.source.names import assigned_names, fresh_names
from autograder.source.statements import statements
from autograder.source.text import code_lines, words


def restore(cells: Sequence[Cell], handout: Handout, origins: Origins) -> list[Cell]:
    """`cells` with the lost given cells inserted, numbered 0."""
    inserts: dict[int, list[Cell]] = {}
    for added, missing in gaps(len(cells), handout, origins):
        anchor, at = added.start - 1, added.start
        lost = list(missing)
        if anchor >= 0 and _is_emptied(cells[anchor], handout.cells[origins[anchor]]):
            lost.insert(0, origins[anchor])
        for origin in lost:
            given = handout.cells[origin]
            if given.kind != "code" or given.role != "given":
                continue
            at = _place(given, cells, range(at, added.stop), handout, origin)
            if at < added.stop and _is_own_version(cells[at], given):
                continue
            own = [cell for cell in cells[added.start : added.stop] if _is_own_code(cell)]
            if source := _still_needed(given, own, _own_names(cells[:at], handout, origin)):
                role = given.role if source == given.source else "answer"
                cell = replace(given, source=source, role=role, number=0, tests_after=())
                inserts.setdefault(at, []).append(cell)
    restored = list(cells)
    for at in sorted(inserts, reverse=True):
        restored[at:at] = inserts[at]
    return restored


def rewritten_as(at: int, cells: Sequence[Cell], handout: Handout) -> Cell | None:
    """The student's version of the given cell restored at `at`; None if they only removed it."""
    restored = cells[at]
    same = next((c for c in cells if c.number and c.id and c.id == restored.id), None)
    if same:
        return same if _is_own_code(same) and code_lines(same.source) else None
    # Without the id to go by, it takes a cell too many at that place, with some of its words.
    own = [cell for cell in _code_around(at, cells) if cell.id not in handout.by_id]
    ids = {cell.id for cell in cells}
    origin = handout.by_id.get(restored.id)
    around = [] if origin is None else _code_around(origin, handout.cells)
    if len(own) <= sum(cell.id not in ids for cell in around):
        return None
    given_words = words(restored.source)
    shared = {cell: len(words("\n".join(code_lines(cell.source))) & given_words) for cell in own}
    return max(own, key=shared.__getitem__) if any(shared.values()) else None


def _code_around(at: int, cells: Sequence[Cell]) -> list[Cell]:
    """The answer cells on both sides of `at`, as far as the next cell of the instructor's."""
    before, after = (
        takewhile(lambda cell: cell.role == "answer" or not cell.number, side)
        for side in (reversed(cells[:at]), cells[at + 1 :])
    )
    return [cell for cell in (*before, *after) if cell.number and _is_own_code(cell)]


def without_answered_blanks(cells: Sequence[Cell], handout: Handout) -> list[Cell]:
    """Comment out each handout blank (`x = ...`) that would overwrite an answer added above it."""
    answers: dict[str, list[str]] = defaultdict(list)
    kept = list(cells)
    for at, cell in enumerate(cells):
        if not (cell.question and _is_own_code(cell)):
            continue
        above = answers[cell.question]
        if above and "..." in cell.source:
            answered = frozenset().union(*map(assigned_names, above))
            answered_blanks = _blanks_for(answered, cell.question, handout)
            parts = [
                indent(part, "# ") if code_lines(part) in answered_blanks else part
                for part in statements(cell.source)
            ]
            kept[at] = replace(cell, source="\n".join(parts))
        if text_key(cell) not in handout.by_text:
            above.append(cell.source)
    return kept


def _blanks_for(names: frozenset[str], question: str, handout: Handout) -> set[tuple[str, ...]]:
    """The question's unfinished statements that set only these names."""
    return {
        code_lines(part)
        for cell in handout.cells
        if cell.question == question and _is_own_code(cell)
        for part in statements(cell.source)
        if any(line.endswith("...") for line in code_lines(part))
        and frozenset() < assigned_names(part, placeholders=True) <= names
    }


def _is_own_code(cell: Cell) -> bool:
    return cell.kind == "code" and cell.role == "answer"


def _is_own_version(cell: Cell, given: Cell) -> bool:
    names = assigned_names(given.source)
    if not (names and _is_own_code(cell) and names <= assigned_names(cell.source)):
        return False
    return fresh_names(given.source) <= fresh_names(cell.source)


def _is_emptied(cell: Cell, original: Cell) -> bool:
    """Whether a given cell is still there, but emptied, typed over or turned into text."""
    if cell.role == "given" or original.role != "given" or original.kind != "code":
        return False
    if not _is_own_code(cell) or not code_lines(cell.source):
        return True
    names = assigned_names(original.source)
    return bool(names) and not names & assigned_names(cell.source)


def _place(given: Cell, cells: Sequence[Cell], gap: range, handout: Handout, origin: int) -> int:
    """Where to restore `given`: after the answers that precede it, before any cell needing it."""
    earlier = handout.cells[:origin]
    answered = {cell.question for cell in earlier if cell.role == "answer"}
    provides = assigned_names(given.source).difference(
        *(handout.defines.get(question, ()) for question in answered),
        *(assigned_names(cell.source) for cell in earlier if cell.kind == "code"),
    )
    for at in gap:
        cell = cells[at]
        if cell.question not in answered or (cell.kind == "code" and provides & words(cell.source)):
            return at
    return gap.stop


def _own_names(above: Sequence[Cell], handout: Handout, origin: int) -> set[str]:
    """The names that the student defines in `above`, which the handout would not have by then."""
    names = {name for cell in above if _is_own_code(cell) for name in assigned_names(cell.source)}
    for cell in handout.cells[:origin]:
        if cell.kind == "code":
            names -= assigned_names(cell.source) | handout.defines.get(cell.question, frozenset())
    return names


def _still_needed(given: Cell, nearby: Sequence[Cell], own_names: set[str]) -> str:
    """The source that the student has no version of: all of `given`, some statements, or none."""
    typed = {line for cell in nearby for line in code_lines(cell.source)}
    if typed.issuperset(code_lines(given.source)):
        return ""
    kept = [part for part in statements(given.source) if not _overwrites(part, own_names)]
    return "\n".join(kept) if any(map(code_lines, kept)) else ""


def _overwrites(statement: str, names: set[str]) -> bool:
    if statement.startswith(("import ", "from ")):
        return False
    changed = re.match(r"(\w+)(?:[.\[].*(?:[^=!<>]=[^=]|inplace)| *[-+*/]=)", statement)
    targets = assigned_names(statement) or ({changed[1]} if changed else set())
    return bool(targets) and targets <= names
