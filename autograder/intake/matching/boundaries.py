"""Decides which question each cell belongs to, where the recognised cells leave that open."""

from collections.abc import Mapping, Sequence

from autograder.intake.matching.alignment import Origins, gaps
from autograder.intake.matching.handout import Handout, label
from autograder.model.cell import Cell
from autograder.source.names import assigned_names, fresh_names

# Evidence that a cell belongs to a question, by weight.
HEADING = 3.0
TESTED_NAME = 1.0
FIRST_IN_GAP = 0.5
OTHER_NAME = 0.125

Clues = Mapping[str, float]


def questions_of(cells: Sequence[Cell], handout: Handout, origins: Origins) -> list[str]:
    questions = [""] * len(cells)
    for at, origin in origins.items():
        questions[at] = handout.cells[origin].question
    for added, missing in gaps(len(cells), handout, origins):
        if added:
            span = slice(added.start, added.stop)
            anchor = cells[added.start - 1] if added.start else Cell("markdown", "")
            questions[span] = _assign_questions(cells[span], anchor, handout, missing)
    return questions


def _assign_questions(
    cells: Sequence[Cell], anchor: Cell, handout: Handout, missing: range
) -> list[str]:
    """Give each added cell the question above it, unless it answers one that is missing."""
    above = handout.cells[missing.start - 1] if missing.start else Cell("markdown", "")
    lost = [handout.cells[origin] for origin in missing]
    later = [q for q in dict.fromkeys(cell.question for cell in lost) if q and q != above.question]
    if not later:
        return [above.question] * len(cells)

    order = [above.question, *later]
    names = {question: handout.defines.get(question, frozenset()) for question in order}
    unanswered = [cell.question for cell in lost if cell.role == "answer" and cell.question]
    is_closed = above.role != "answer" and above.question not in unanswered
    settled = names[above.question] if is_closed else assigned_names(anchor.source)
    names[above.question] -= settled & frozenset().union(*(names[q] for q in later))
    facts = [
        (fresh_names(cell.source if cell.kind == "code" else ""), _headings(cell)) for cell in cells
    ]
    clues: list[list[dict[str, float]]] = [
        [
            {
                name: TESTED_NAME if name in handout.tested[question] else OTHER_NAME
                for name in bound & names[question]
            }
            | ({"#": HEADING} if headings & handout.labels.get(question, frozenset()) else {})
            for bound, headings in facts
        ]
        for question in order
    ]
    if is_closed and unanswered:
        clues[order.index(unanswered[0])][0]["^"] = FIRST_IN_GAP
    return [order[index] for index in _best_split(clues)]


def _headings(cell: Cell) -> set[str]:
    """The labels in a cell's opening comments or lines, both whole and by their first words."""
    found = set()
    for line in cell.source.strip().split("\n")[:3]:
        if cell.kind == "code" and not line.startswith("#"):
            break
        parts = label(line).split()
        found.add(" ".join(parts))
        if parts and parts[0][1:2].isdigit():
            found |= {parts[0], " ".join(parts[:2]), " ".join(parts[1:])}
    return found


def _best_split(clues: Sequence[Sequence[Clues]]) -> list[int]:
    """Cut the cells into one run per question, in order, so that most distinct clues are met.

    `clues[q][c]` is the evidence that cell c is in question q. Ties cut as late as possible,
    so that whatever follows an answer runs before it is tested.
    """
    count = len(clues[0])
    # best[end] is the score of the questions so far over cells[:end].
    best = [0.0] * (count + 1)
    tables = []
    for row in clues:
        scores, start_for = [0.0], [0]
        latest: dict[str, tuple[int, float]] = {}
        for end in range(1, count + 1):
            latest.update({clue: (end - 1, weight) for clue, weight in row[end - 1].items()})
            choice, gained = (best[end], end), 0.0
            for start, weight in sorted(latest.values(), reverse=True):
                gained += weight
                choice = max(choice, (best[start] + gained, start))
            scores.append(choice[0])
            start_for.append(choice[1])
        tables.append((best, start_for))
        best = scores

    owners, end = [0] * count, count
    for question in range(len(clues) - 1, 0, -1):
        before, start_for = tables[question]
        start = start_for[end]
        # An earlier attempt at this question is not part of the one before.
        for at in reversed(range(start)):
            if before[at] < before[start]:
                break
            for_this, for_last = (sum(clues[q][at].values()) for q in (question, question - 1))
            if for_this - for_last >= TESTED_NAME:
                start = at
        owners[start:end] = [question] * (end - start)
        end = start
    return owners
