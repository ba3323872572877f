"""Cuts each student's work into answers, and describes each by its features."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from autograder.model.assignment import Assignment
from autograder.model.cell import Cell
from autograder.similarity import wording
from autograder.similarity.pairs import Kind, Part
from autograder.similarity.saved_outputs import values_in
from autograder.similarity.structure import GivenNames, Statement, names_in_use, read_statements
from autograder.source.imports import imported_names
from autograder.source.text import code_lines, words

# The ways of describing an answer. Each is compared apart from the others.
View = Literal["structure", "spelling", "tokens", "comments", "terms", "phrases", "values"]
Ids = NDArray[np.int64]

TEXT_VIEWS: dict[Kind, dict[View, Callable[[str], wording.Found]]] = {
    "code": {"tokens": wording.tokens, "comments": wording.comments},
    "text": {"terms": wording.terms, "phrases": wording.phrases},
}
# Of one answer. The rest is pasted data.
LONGEST_COMPARED = 50_000
SAVED_OUTPUTS = Part("", "output")


@dataclass(frozen=True)
class Answer:
    """A student's code or text for one question, or their saved outputs."""

    text: str
    # Two columns: a feature that the handout lacks, and its line in `text`, from 1.
    features: dict[View, Ids]


Work = dict[Part, Answer]


class AnswerReader:
    """Reads answers to one assignment, leaving out what its handout gives."""

    def __init__(self, assignment: Assignment) -> None:
        code = [cell.source for cell in assignment.handout if cell.kind == "code"]
        given = words("\n".join(line for source in code for line in code_lines(source)))
        modules = frozenset(imported_names(code))
        self._tested = (given | words("\n".join(assignment.case_sources))) - {"_"}
        self._names = GivenNames(modules, given | (assignment.answer_names & self._tested))
        self._given = {
            feature
            for cell in assignment.handout
            for views in TEXT_VIEWS.values()
            for describe in views.values()
            for feature, _ in describe(cell.source)
        }
        for source in code:
            for statement in read_statements(source, self._names):
                self._given.update(statement.structure, statement.spelling)

    def read(self, cells: Iterable[Cell], files: Mapping[str, bytes]) -> Work:
        """The answers in a notebook's cells, and in the modules that were handed in with it."""
        sources: dict[Part, list[str]] = defaultdict(list)
        for cell in cells:
            if cell.role == "answer" and cell.source.strip():
                kind: Kind = "code" if cell.kind == "code" else "text"
                sources[Part(cell.question, kind)].append(cell.source.rstrip()[:LONGEST_COMPARED])
        for name, content in files.items():
            sources[Part(name, "code")].append(content[:LONGEST_COMPARED].decode(errors="replace"))
        code = {part: self._statements(own) for part, own in sources.items() if part.kind == "code"}
        used = names_in_use((s for found in code.values() for s, _ in found), self._tested)

        work = {}
        for part, own in sources.items():
            text = "\n".join(own)[:LONGEST_COMPARED]
            found = {view: describe(text) for view, describe in TEXT_VIEWS[part.kind].items()}
            if part in code:
                live = [(s, at) for s, at in code[part] if not s.sets or s.sets & used]
                live = live or code[part]
                found["structure"] = ((f, at) for s, at in live for f in s.structure)
                found["spelling"] = ((f, at) for s, at in live for f in s.spelling)
            work[part] = Answer(text, {view: self._own(each) for view, each in found.items()})
        return work

    def _statements(self, sources: Sequence[str]) -> list[tuple[Statement, int]]:
        """The statements of an answer's cells, each with its line in the whole answer."""
        found, above, length = [], 0, 0
        for source in sources:
            if (length := length + len(source)) <= LONGEST_COMPARED:
                found += [(s, above + s.line) for s in read_statements(source, self._names)]
            above += source.count("\n") + 1
        return found

    def _own(self, found: wording.Found) -> Ids:
        return _table(pair for pair in found if pair[0] not in self._given)


def output_answer(lines: Sequence[str], runs_giving: Counter[str]) -> Answer:
    """Describe saved output by the values that don't follow from the code.

    Two students with the same seed save the same values, and our runs of both give them again.
    A long value is less likely by chance, so it counts up to four times.
    """
    kept = [(line, [v for v in values_in(line) if runs_giving[v] < 2]) for line in lines]
    kept = [(line, values) for line, values in kept if values]
    found = (
        (hash((value, repeat)), number)
        for number, (_, values) in enumerate(kept, 1)
        for value in values
        for repeat in range(min(len(value) // 3, 4))
    )
    return Answer("\n".join(line for line, _ in kept), {"values": _table(found)})


def _table(found: wording.Found) -> Ids:
    return np.fromiter(chain.from_iterable(found), np.int64).reshape(-1, 2)
