"""Brings a notebook from an earlier handout into line with questions that were renamed since.

Its cell ids and check calls hold the old names, which may now be other questions'. The prompt above
such a cell shows which question it is.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from autograder.intake.matching.additions import without_additions
from autograder.intake.matching.alignment import is_edit_of
from autograder.intake.matching.handout import Handout
from autograder.intake.matching.otter_calls import CHECK, checked_questions
from autograder.model.cell import Cell
from autograder.source.names import assigned_names

# The id that a build gives a cell which had none, with its question's name in front.
NAMED_ID = re.compile(r"(.+)(-(?:answer|check)(?:-\d+)?)")
MARKERS = re.compile(r"<!-- (?:BEGIN|END) QUESTION -->")


@dataclass(frozen=True)
class _Section:
    """A prompt's question in the handout, and the cells below it by the question that they name."""

    question: str
    cells: dict[str, list[Cell]]


def new_names(cells: Sequence[Cell], handout: Handout) -> dict[str, str]:
    """The present name of each question that has another in `cells`; "" if its name is taken."""
    sections = _sections(cells, handout)
    used = {name for cell in cells if (name := _named_by(cell, handout))}
    settled = {s.question for s in sections if s.question in s.cells}
    names: dict[str, str] = {}
    for section in sections:
        old, new = next(iter(section.cells)), section.question
        is_free = not settled & {old, new} and old not in names and new not in names.values()
        if is_free and not _is_rearranged(old, section, used, handout):
            names[old] = new
    return dict.fromkeys(used.intersection(names.values()), "") | names


def renumbered(cells: Sequence[Cell], names: Mapping[str, str], handout: Handout) -> list[Cell]:
    """`cells` as they would be in the present handout, given their `new_names`."""
    prefixes = {_prefix(old): _prefix(new) for old, new in names.items()}

    def renamed_call(call: re.Match[str]) -> str:
        start = call.start(2) - call.start()
        return call[0][:start] + (names.get(call[2], call[2]) or "(removed)") + call[0][-1]

    updated = []
    for cell in cells:
        prompt = _prompt_of(cell, handout)
        if prompt and _without_numbers(_wording(prompt)) == _without_numbers(_wording(cell)):
            cell = replace(cell, source=prompt.source, id=prompt.id)
        elif (id := NAMED_ID.fullmatch(cell.id)) and id[1] in prefixes:
            cell = replace(cell, id=prefixes[id[1]] and prefixes[id[1]] + id[2])
        if cell.kind == "code":
            cell = replace(cell, source=CHECK.sub(renamed_call, cell.source))
        tests = filter(None, (names.get(name, name) for name in cell.tests_after))
        updated.append(replace(cell, tests_after=tuple(tests)))
    return updated


def _sections(cells: Sequence[Cell], handout: Handout) -> list[_Section]:
    sections = [_Section("", {})]
    for cell in cells:
        if name := _named_by(cell, handout):
            sections[-1].cells.setdefault(name, []).append(cell)
        elif prompt := _prompt_of(cell, handout):
            sections.append(_Section(prompt.question, {}))
        elif cell.kind == "markdown" and sections[-1].cells:
            # It may be the prompt of a question that was removed.
            sections.append(_Section("", {}))
    return [section for section in sections if section.question and section.cells]


def _is_rearranged(old: str, section: _Section, used: set[str], handout: Handout) -> bool:
    """Whether the student moved or deleted cells, so that `old`'s lie under another's prompt."""
    order, new = list(handout.defines), section.question
    if old not in order:
        return False
    code = [cell.source for cell in section.cells[old] if cell.kind == "code"]
    bound = {name for source in code for name in assigned_names(source, placeholders=True)}
    if bound & handout.tested[old] and not bound & handout.tested[new]:
        return True
    return order.index(old) > order.index(new) and new not in used


def _named_by(cell: Cell, handout: Handout) -> str:
    """The question that a cell's id or its one check names, or ""."""
    if id := NAMED_ID.fullmatch(cell.id):
        known = handout.by_id.get(cell.id)
        return id[1] if known is None else handout.cells[known].question
    checked = checked_questions(cell.source) if cell.kind == "code" else []
    names = {*checked, *cell.tests_after}
    return names.pop() if len(names) == 1 else ""


def _prompt_of(cell: Cell, handout: Handout) -> Cell | None:
    """The one prompt that `cell` is: the same, the same but for its numbers, or edited."""
    if cell.kind != "markdown" or NAMED_ID.fullmatch(cell.id):
        return None
    known = handout.by_id.get(cell.id)
    own = None if known is None else handout.cells[known]
    if own and (own.role == "answer" or not own.question):
        return None
    if own and own.source == cell.source:
        return own if _wording(own) else None
    prompts, by_wording = _prompts(handout.cells)
    wording = _wording(cell)
    found = (
        by_wording.get(wording)
        or by_wording.get(_without_numbers(wording))
        or [p for p in prompts if len(wording) < 2 * len(p.source) and is_edit_of(cell, p)]
    )
    return found[0] if len(found) == 1 else None


@lru_cache(maxsize=8)
def _prompts(handout: tuple[Cell, ...]) -> tuple[list[Cell], dict[str, list[Cell]]]:
    """The questions' prompts, and the same by their wording with and without numbers."""
    given = (cell for cell in handout if (cell.kind, cell.role) == ("markdown", "given"))
    prompts = [cell for cell in given if cell.question and _wording(cell)]
    by_wording = defaultdict(list)
    for prompt in prompts:
        for key in {_wording(prompt), _without_numbers(_wording(prompt))}:
            by_wording[key].append(prompt)
    return prompts, dict(by_wording)


def _wording(cell: Cell) -> str:
    return " ".join(MARKERS.sub("", without_additions(cell)).split())


def _without_numbers(wording: str) -> str:
    return re.sub(r"\d+", "\0", wording)


def _prefix(question: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", question)[:48]
