"""Pairs a student's cells with the handout's: by id, then by text, then by check call."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from autograder.intake.matching.handout import Handout, text_key
from autograder.model.cell import Cell
from autograder.source.text import words

# A cell that keeps this share of a given cell's words is that cell, edited.
KEPT_WORDS = 0.75
FEWEST_WORDS = 4

# A position among the student's cells to a position in the handout, one to one.
Origins = dict[int, int]


def align(cells: Sequence[Cell], handout: Handout) -> Origins:
    same_text = [handout.by_text.get(text_key(cell), []) for cell in cells]
    origins: Origins = {}
    _accept_claims(_claims_by_id(cells, handout, same_text), origins)
    if len(origins) < len(handout.cells):
        _accept_claims(_claims_by_text(handout, same_text), origins)
        _accept_claims(_claims_by_check(cells, handout), origins)
        for added, missing in list(gaps(len(cells), handout, origins)):
            _pair_alike(cells, handout, added, missing, origins)
    _drop_stray_checks(handout, origins)
    return origins


def gaps(count: int, handout: Handout, origins: Origins) -> Iterator[tuple[range, range]]:
    """Yield the unmatched cells after the start and after each recognised cell.

    Each pair holds the student's other cells that follow it, and the handout's cells that should
    follow it and were not found.
    """
    found = set(origins.values())
    anchors = [-1, *sorted(origins)]
    for anchor, following in zip(anchors, [*anchors[1:], count], strict=True):
        first = end = origins.get(anchor, -1) + 1
        while end < len(handout.cells) and end not in found:
            end += 1
        yield range(anchor + 1, following), range(first, end)


def is_edit_of(cell: Cell, original: Cell) -> bool:
    return _kept_share(words(cell.source), words(original.source)) >= KEPT_WORDS


def _claims_by_id(cells: Sequence[Cell], handout: Handout, same_text: list[list[int]]) -> Origins:
    claims = {at: handout.by_id[c.id] for at, c in enumerate(cells) if c.id in handout.by_id}
    contradicted = sum(
        len(same_text[at]) == 1 and same_text[at] != [origin] for at, origin in claims.items()
    )
    # Some tools number the cells afresh, and the handout's ids then sit on other cells.
    return claims if contradicted < 2 else {}


def _claims_by_text(handout: Handout, same_text: list[list[int]]) -> Origins:
    return {
        at: origins[0]
        for at, origins in enumerate(same_text)
        if len(origins) == 1 and handout.cells[origins[0]].source.strip(". \n")
    }


def _claims_by_check(cells: Sequence[Cell], handout: Handout) -> Origins:
    return {
        at: handout.checks[cell.tests_after[0]]
        for at, cell in enumerate(cells)
        if cell.tests_after and cell.tests_after[0] in handout.checks and ".check(" in cell.source
    }


def _accept_claims(claims: Origins, origins: Origins) -> None:
    """Accept the claims. Of a cell's copies, the original is the one among its old neighbours."""
    taken = set(origins.values())
    claimants = defaultdict(list)
    for at, origin in claims.items():
        if at not in origins and origin not in taken:
            claimants[origin].append(at)
    origins.update({ats[0]: origin for origin, ats in claimants.items() if len(ats) == 1})
    for origin, ats in sorted(claimants.items()):
        if len(ats) > 1:
            earlier = [(other, at) for at, other in origins.items() if other < origin]
            _, neighbour = max(earlier, default=(-1, -1))
            origins[next((at for at in ats if at > neighbour), ats[-1])] = origin


def _pair_alike(
    cells: Sequence[Cell], handout: Handout, added: range, missing: range, origins: Origins
) -> None:
    """Within one gap, find given cells whose text was edited, or occurs twice in the handout."""
    wanted = [origin for origin in missing if handout.cells[origin].role != "answer"]
    vocabulary = {at: words(cells[at].source) for at in added} if wanted else {}
    pairs = []
    for origin in wanted:
        original = handout.cells[origin]
        key, original_words = text_key(original), words(original.source)
        for at in (at for at in added if cells[at].kind == original.kind):
            if text_key(cells[at]) == key:
                pairs.append((-2.0, at, origin))
            elif (
                original.role == "given"
                and (share := _kept_share(vocabulary[at], original_words)) >= KEPT_WORDS
            ):
                pairs.append((-share, at, origin))
    paired = set()
    for _, at, origin in sorted(pairs):
        if at not in origins and origin not in paired:
            origins[at] = origin
            paired.add(origin)


def _kept_share(found: frozenset[str], original: frozenset[str]) -> float:
    return len(found & original) / len(original) if len(original) >= FEWEST_WORDS else 0


def _drop_stray_checks(handout: Handout, origins: Origins) -> None:
    """Unpair checks moved away from their question, which say nothing about nearby cells."""
    cells = {at: handout.cells[origins[at]] for at in sorted(origins)}
    located = {cell.question for cell in cells.values() if cell.role != "check"}
    previous, furthest = "", -1
    for at, cell in cells.items():
        is_stray = cell.question in located or origins[at] < furthest
        if cell.role == "check" and cell.question not in ("", previous) and is_stray:
            del origins[at]
        else:
            previous, furthest = cell.question, origins[at]
