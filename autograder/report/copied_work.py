"""Writes `similar.csv` and a side-by-side page for each pair. They are for staff alone.

The class report is written again after every mark, so the pairs are stored, and the class is
compared again only when a submission, a name or the assignment has changed.
"""

from contextlib import suppress
from pathlib import Path

import msgspec

from autograder.gradebook import Gradebook, digest, write_atomically
from autograder.gradebook.outputs import as_text, csv_text
from autograder.model.titles import question_titles
from autograder.report.rendering import page_assets, templates
from autograder.similarity import PAGES, Groups, Match, SimilarPair, largest_ring, submitting_groups
from autograder.version import __version__

TABLE = "similar.csv"


class _Stored(msgspec.Struct, frozen=True):
    # A digest of all that the pairs and their pages depend on.
    inputs: str
    pairs: tuple[SimilarPair, ...]


def update_similar_pairs(gradebook: Gradebook) -> tuple[SimilarPair, ...]:
    """The pairs that deserve a look, with their table and pages brought up to date."""
    entries, class_list = list(gradebook.entries()), gradebook.class_list()
    names = {entry.student: class_list.describe(entry)[0] for entry in entries}
    handed_in = [(entry.inputs.files, entry.inputs.assignment) for entry in entries]
    groups = submitting_groups(entries)
    inputs = digest((names, groups, handed_in, gradebook.assignment.solution, __version__))
    pairs = _stored_pairs(gradebook, inputs)
    if pairs is None:
        found = _compare(gradebook, names, groups) if len(groups) > 1 else ()
        pairs = _store(gradebook, inputs, found)
    gradebook.made.write(gradebook.folder / TABLE, _table(pairs))
    return pairs


def _stored_pairs(gradebook: Gradebook, inputs: str) -> tuple[SimilarPair, ...] | None:
    with suppress(OSError, ValueError):
        stored = msgspec.json.decode(_stored_path(gradebook).read_bytes(), type=_Stored)
        pages = (gradebook.folder / pair.page for pair in stored.pairs)
        if stored.inputs == inputs and all(map(Path.exists, pages)):
            return stored.pairs
    return None


def _compare(
    gradebook: Gradebook, names: dict[str, str], groups: Groups
) -> tuple[SimilarPair, ...]:
    """Compare the submissions, and write the page of each pair."""
    from autograder.similarity.comparison import compare_class

    pairs = []
    for pair, matches in compare_class(gradebook, list(groups)):
        page = _page(gradebook, pair, matches, names, groups)
        with gradebook.locked():
            write_atomically(gradebook.folder / pair.page, page)
        pairs.append(pair)
    return tuple(pairs)


def _store(
    gradebook: Gradebook, inputs: str, pairs: tuple[SimilarPair, ...]
) -> tuple[SimilarPair, ...]:
    """Store the pairs, and delete the pages of those that are no longer listed."""
    listed = {gradebook.folder / pair.page for pair in pairs}
    with gradebook.locked():
        write_atomically(_stored_path(gradebook), msgspec.json.encode(_Stored(inputs, pairs)))
        for page in set(gradebook.folder.glob(f"{PAGES}/{'[0-9a-f]' * 24}.html")) - listed:
            page.unlink()
    return pairs


def _stored_path(gradebook: Gradebook) -> Path:
    return gradebook.folder / PAGES / "pairs.json"


def _page(
    gradebook: Gradebook,
    pair: SimilarPair,
    matches: list[Match],
    names: dict[str, str],
    groups: Groups,
) -> str:
    template = templates().get_template("similar_pair.html")
    return template.render(
        assets=page_assets("similar_pair.css"),
        assignment=gradebook.assignment,
        titles=question_titles(gradebook.assignment),
        pair=pair,
        matches=sorted(matches, key=lambda match: not match.rare_lines),
        names=names,
        groups=groups,
        # The solution counts as a classmate.
        most_others=largest_ring(len(groups) + 1) - 2,
    )


def _table(pairs: tuple[SimilarPair, ...]) -> str:
    rows = []
    for pair in pairs:
        students = map(as_text, (pair.student_a, pair.student_b))
        rows.append([*students, pair.strength, as_text("; ".join(pair.alike_in)), pair.page])
    return csv_text(["student_a", "student_b", "strength", "alike_in", "page"], *rows)
