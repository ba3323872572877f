"""Decides each cell's question and role, and when each question is tested."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from autograder.intake.matching.additions import without_additions
from autograder.intake.matching.alignment import align
from autograder.intake.matching.boundaries import questions_of
from autograder.intake.matching.handout import Handout, index_handout, text_key
from autograder.intake.matching.otter_calls import by_otters_rules, cut_at_checks
from autograder.intake.matching.restoring import restore, without_answered_blanks
from autograder.model.assignment import Assignment
from autograder.model.cell import Cell
from autograder.source.names import assigned_names, fresh_names


def match_cells(cells: Iterable[Cell], assignment: Assignment) -> tuple[Cell, ...]:
    """Set each cell's question, role and tests, and restore the given cells that are missing.

    A cell that comes with the role "check" is not run, unless it is one of the given cells.
    """
    handout = index_handout(assignment)
    pieces = []
    for cell in cells:
        if (source := without_additions(cell)) != cell.source:
            cell = replace(cell, source=source)
            if not (cell.id or source.strip()):
                continue  # A script's statement that was all ours.
        if same := handout.by_text.get(text_key(cell)):
            skipped = handout.cells[same[0]].role == "check"
            pieces.append(replace(cell, role="check") if skipped else cell)
        else:
            pieces.extend(cut_at_checks(cell, handout.defines))
    if not handout.cells:
        return by_otters_rules(pieces, handout.defines)

    origins = align(pieces, handout)
    questions = questions_of(pieces, handout, origins)
    matched = [
        _labelled(cell, question, handout.cells[origins[at]] if at in origins else None)
        for at, (cell, question) in enumerate(zip(pieces, questions, strict=True))
    ]
    matched = without_answered_blanks(restore(matched, handout, origins), handout)
    if assignment.seed is not None:
        matched = _seeded_like_the_solution(matched)
    for question in assignment.questions:
        if question.cases and (at := _test_position(question.name, matched, handout)) is not None:
            matched[at] = replace(
                matched[at], tests_after=(*matched[at].tests_after, question.name)
            )
    return tuple(matched)


def _labelled(cell: Cell, question: str, original: Cell | None) -> Cell:
    if original and original.role != "answer" and text_key(cell) == text_key(original):
        if original.number == cell.number and not original.tests_after:
            return original
        return replace(original, number=cell.number, tests_after=())
    is_skipped = cell.role == "check"
    return replace(
        cell, question=question, role="check" if is_skipped else "answer", tests_after=()
    )


def _seeded_like_the_solution(cells: list[Cell]) -> list[Cell]:
    """Make each of a script's answers start a new cell, to be seeded afresh like the solution's."""
    seeded, above = [], None
    for cell in cells:
        if _runs(cell):
            cell = replace(cell, continues=cell.continues and above == (cell.question, "answer"))
            above = (cell.question, cell.role)
        seeded.append(cell)
    return seeded


def _test_position(question: str, cells: Sequence[Cell], handout: Handout) -> int | None:
    """The cell to test after: the question's last code, or the instructor's later check of it."""
    own = [at for at, cell in enumerate(cells) if cell.question == question]
    if not own:
        return _before_reuse(question, cells, handout)
    code = [at for at in own if _runs(cells[at])]
    position = _end_of_run(cells, (code or own)[-1])
    if later := handout.rechecks.get(question):
        position = max([position, *(at for at, cell in enumerate(cells) if cell.id == later)])

    return position


def _before_reuse(question: str, cells: Sequence[Cell], handout: Handout) -> int | None:
    """The cell after which to test a question that has no cells, or None for the end.

    It is the last one before another question reuses the tested names.
    """
    others = (names for other, names in handout.defines.items() if other != question)
    shared = handout.tested[question] & frozenset().union(*others)
    missing = set(handout.tested[question])
    for at, cell in enumerate(cells if shared else ()):
        if not missing and _runs(cell) and shared & fresh_names(cell.source):
            return at - 1
        missing -= _answers_in(cell, handout)
    return None


def _runs(cell: Cell) -> bool:
    return cell.kind == "code" and cell.role != "check"


def _answers_in(cell: Cell, handout: Handout) -> frozenset[str]:
    if not _runs(cell) or (cell.role == "answer" and text_key(cell) in handout.by_text):
        return frozenset()
    return assigned_names(cell.source)


def _end_of_run(cells: Sequence[Cell], at: int) -> int:
    question = cells[at].question
    while at + 1 < len(cells) and cells[at + 1].question == question:
        at += 1
    return at
