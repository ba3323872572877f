"""Gives each function or method that students write in a module to the question that it answers."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from autograder.model.assignment import Assignment, Question
from autograder.source.cases import parse_case
from autograder.source.module_parts import (
    Part,
    mentioned_by,
    parts_of,
    parts_of_cells,
    parts_of_helpers,
    reached,
)
from autograder.source.special_methods import special_methods
from autograder.source.text import words


@dataclass(frozen=True)
class _Use:
    """What one question does with the modules. Its sets hold the keys of parts."""

    question: str
    named: set[str]
    called: set[str]
    # With every method of the classes that it uses.
    within_reach: set[str]
    by_operator: set[str]
    in_prompt: set[str]
    has_answer_cell: bool


def with_module_answers(assignment: Assignment) -> Assignment:
    """The assignment with each part of a module that students write given to one question."""
    given = {(part.key, part.code) for part in parts_of(assignment.starter_files)}
    parts = parts_of(assignment.solution_files)
    asked = list(dict.fromkeys(part.key for part in parts if (part.key, part.code) not in given))
    owners = _owners(asked, list(_uses(assignment))) if asked else {}
    questions = (q.name for q in assignment.questions if q.name in owners.values())
    answers = {q: tuple(key for key in asked if owners.get(key) == q) for q in questions}
    return replace(assignment, module_answers=answers)


def _owners(asked: Sequence[str], uses: Sequence[_Use]) -> dict[str, str]:
    """Each part's question: the first that names it, or calls it, or else the likeliest."""
    owners: dict[str, str] = {}
    for key in asked:
        if claims := [u for u in uses if key in u.named] or [u for u in uses if key in u.called]:
            owners[key] = claims[0].question

    def likelihood(key: str, use: _Use) -> tuple[bool, ...]:
        by_operator, in_prompt = key in use.by_operator, key in use.in_prompt
        lacks_an_answer = not use.has_answer_cell and use.question not in owners.values()
        return by_operator and in_prompt, by_operator, lacks_an_answer and (by_operator | in_prompt)

    # Most tests have `==`, so the rarer operators choose their questions first.
    for key in sorted(asked, key=lambda key: sum(key in use.by_operator for use in uses)):
        if key not in owners and (claims := [use for use in uses if key in use.within_reach]):
            owners[key] = max((likelihood(key, u), -n, u.question) for n, u in enumerate(claims))[2]
    return owners


def _uses(assignment: Assignment) -> Iterator[_Use]:
    parts = [*parts_of(assignment.solution_files), *parts_of_cells(assignment.solution)]
    parts += parts_of_helpers(assignment)
    modules = _names_of_modules(assignment)
    for question in assignment.questions:
        yield _use(question, assignment, parts, modules)


def _use(question: Question, assignment: Assignment, parts: list[Part], modules: set[str]) -> _Use:
    cells = [cell for cell in assignment.solution if cell.question == question.name]
    trees = [*map(parse_case, question.cases), *(part.node for part in parts_of_cells(cells))]
    mentioned = mentioned_by(question, assignment.solution)
    top_level = mentioned - _only_attributes(trees, modules)
    called = reached(mentioned, parts, whole_classes=False)
    shown = [cell for cell in assignment.handout if cell.question == question.name]
    prompt = " ".join(cell.source for cell in shown if cell.kind == "markdown")
    operators, asked_for = special_methods(trees), words(prompt)
    return _Use(
        question.name,
        named={p.key for p in called if (mentioned if p.owner else top_level) & {*p.names}},
        called={part.key for part in called},
        within_reach={part.key for part in reached(mentioned, parts, whole_classes=True)},
        by_operator={part.key for part in parts if operators.intersection(part.names)},
        in_prompt={part.key for part in parts if asked_for.intersection(part.names)},
        has_answer_cell=any(cell.role == "answer" for cell in shown),
    )


def _names_of_modules(assignment: Assignment) -> set[str]:
    """The names by which cells and tests may know the students' modules and their packages."""
    paths = (PurePosixPath(path).with_suffix("") for path in assignment.solution_files)
    names = {name for path in paths for name in path.parts}
    sources = [cell.source for cell in assignment.solution]
    sources += assignment.case_sources
    aliases = re.findall(r"\b(\w+) +as +(\w+)", "\n".join(sources))
    return names | {alias for name, alias in aliases if name in names}


def _only_attributes(trees: Sequence[ast.AST], modules: set[str]) -> set[str]:
    """The words that occur only as in `np.mean`, which doesn't name a module's own `mean`."""
    foreign, others = set[str](), set[str]()
    for node in (node for tree in trees for node in ast.walk(tree)):
        match node:
            case ast.Attribute(value=value, attr=name):
                holder = getattr(value, "id", "") or getattr(value, "attr", "")
                (others if holder in modules else foreign).add(name)
            case ast.Name(id=name) | ast.alias(name=name) | ast.Constant(value=str(name)):
                others.add(name)
    return foreign - others
