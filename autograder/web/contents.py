"""Sums up what is in each answer, to tell which are identical and to put similar ones together."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from weakref import WeakKeyDictionary

from msgspec import Struct

from autograder.gradebook import Gradebook, Inputs, Standing, digest
from autograder.model.assignment import Assignment
from autograder.model.result import CellRun, Result

# The next answer is sought among this many, which bounds the time for a very large class.
CANDIDATES = 1000


class Content(Struct, frozen=True):
    """One answer in brief. Two with the same digest look the same to a marker."""

    digest: str
    # Of an answer that a person marks, sorted and separated by spaces.
    words: str


_read: WeakKeyDictionary[Gradebook, dict[str, tuple[Inputs, dict[str, Content]]]]
_read = WeakKeyDictionary()


def contents_of(book: Gradebook, standings: Iterable[Standing], question: str) -> list[Content]:
    """Each student's answer to `question`. A result is read again only once it has changed."""
    read, contents = _read.setdefault(book, {}), []
    for standing in standings:
        known = read.get(standing.student)
        if not known or known[0] != standing.inputs or question not in known[1]:
            known = standing.inputs, _contents(book.assignment, book.result(standing.student))
            read[standing.student] = known
        contents.append(known[1][question])
    return contents


def written_elsewhere(assignment: Assignment, result: Result, question: str) -> list[int]:
    """The indexes of the student's own text cells, if nothing was typed in `question`'s."""
    handed_out = {"", *(cell.source.strip() for cell in assignment.handout)}
    own = [
        (index, run.cell)
        for index, run in enumerate(result.cells)
        if run.cell.role == "answer" and run.cell.source.strip() not in handed_out
    ]
    if any(cell.question == question for _, cell in own):
        return []
    return [index for index, cell in own if cell.kind == "markdown"]


def _contents(assignment: Assignment, result: Result) -> dict[str, Content]:
    answers = [run for run in result.cells if run.cell.role == "answer"]
    by_question = defaultdict(list)
    for run in result.cells:
        if run.cell.role == "answer" or (run.cell.role == "given" and run.outputs):
            by_question[run.cell.question].append(run)
    verdicts = {q.name: (q.score, [c.mistake for c in q.cases]) for q in result.questions}
    contents = {}
    for question in assignment.questions:
        runs, words = by_question[question.name] or answers, ""
        if question.manual:
            elsewhere = written_elsewhere(assignment, result, question.name)
            runs = runs + [result.cells[index] for index in elsewhere]
            text = " ".join(run.cell.source for run in runs).casefold()
            words = " ".join(sorted(set(re.findall(r"\w+", text))))
        seen = [_seen(run, question.manual) for run in runs if run.cell.source.strip()]
        # Nothing is known of a file that could not be read, so it is like no other.
        identity = (seen, verdicts.get(question.name)) if result.cells else result.student
        contents[question.name] = Content(digest(identity), words)
    return contents


def _seen(run: CellRun, with_outputs: bool) -> object:
    cell = run.cell
    text = " ".join(cell.source.split()) if cell.kind == "markdown" else cell.source.strip()
    # The same code draws another plot from other data.
    return text, cell.attachments, (run.outputs, run.error) if with_outputs else None


@lru_cache(maxsize=32)
def similar_order(contents: Sequence[Content]) -> list[int]:
    """The positions of `contents`, each followed by the one with most words in common."""
    same = defaultdict(list)
    for position, content in enumerate(contents):
        same[content].append(position)
    if not any(content.words for content in same):
        return [position for positions in same.values() for position in positions]
    bits: dict[str, int] = {}
    left = [
        (sum(1 << bits.setdefault(word, len(bits)) for word in words), len(words), positions)
        for content, positions in same.items()
        for words in [content.words.split()]
    ]
    order, nearest = [], 0
    while left:
        own, size, positions = left.pop(nearest)
        order += positions
        shares = [(own & b).bit_count() / (size + n + 1) for b, n, _ in left[:CANDIDATES]]
        nearest = shares.index(max(shares)) if shares else 0
    return order
