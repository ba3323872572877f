"""Indexes the handout for matching. The whole class shares one index."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

from autograder.intake.matching.additions import without_additions
from autograder.model.assignment import Assignment, Question
from autograder.model.cell import Cell
from autograder.source.cases import words_in_tests
from autograder.source.names import assigned_names


@dataclass(frozen=True)
class Handout:
    """The handout's cells, with look-up tables for matching a student's cells to them."""

    cells: tuple[Cell, ...]
    # Positions in `cells`.
    by_id: dict[str, int]
    by_text: dict[str, list[int]]
    checks: dict[str, int]
    # By question: the id of a cell outside it, in which the instructor checks it again.
    rechecks: dict[str, str]
    # By question: every name that its solution defines, and those of them that its tests mention.
    defines: dict[str, frozenset[str]]
    tested: dict[str, frozenset[str]]
    # By question: what a heading or comment might call it, as `label` spells that.
    labels: dict[str, frozenset[str]]


def index_handout(assignment: Assignment) -> Handout:
    return _index(assignment.handout, assignment.questions)


def text_key(cell: Cell) -> str:
    """A key that is equal for cells that differ only in spacing that editors and exports change."""
    source = without_additions(cell)
    if cell.kind == "code":
        return "code:" + source.rstrip().lstrip("\n")
    return _prose_key(source)


def label(line: str) -> str:
    """A heading without its decoration: `## Question 2: MSE` gives `q2 mse`."""
    plain = " ".join(re.findall(r"[^\W_]+", line.lower()))
    numbered = re.sub(r"^(?:question|problem|exercise|task|part|q)? ?(?=\d)", "q", plain)
    return numbered.removeprefix("question ")


@lru_cache(maxsize=256)
def _prose_key(source: str) -> str:
    return "text:" + " ".join(source.split())


@lru_cache(maxsize=8)
def _index(cells: tuple[Cell, ...], questions: tuple[Question, ...]) -> Handout:
    by_text = defaultdict(list)
    defines = {question.name: set(question.defines) for question in questions}
    labels = {question.name: {label(question.name)} for question in questions}
    for index, cell in enumerate(cells):
        by_text[text_key(cell)].append(index)
        if cell.question not in defines:
            continue
        if cell.kind == "code" and cell.role == "answer":
            defines[cell.question] |= assigned_names(
                cell.source, placeholders=True
            ) - assigned_names(cell.source)
        elif cell.kind == "markdown" and (title := re.search(r"^(?:#|\*\*).*", cell.source, re.M)):
            heading = label(title[0])
            labels[cell.question] |= {heading, *re.findall(r"^q\d\w*(?: \d\w*)*", heading)}
    return Handout(
        cells,
        by_id={cell.id: index for index, cell in enumerate(cells) if cell.id},
        by_text=dict(by_text),
        checks={c.question: i for i, c in enumerate(cells) if c.role == "check" and c.question},
        rechecks={q: cell.id for cell in cells for q in cell.tests_after if q != cell.question},
        defines={name: frozenset(names) for name, names in defines.items()},
        tested={
            question.name: words_in_tests(question) & defines[question.name]
            for question in questions
        },
        labels={name: frozenset(found - {""}) for name, found in labels.items()},
    )
