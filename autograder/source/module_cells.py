"""A student's modules as cells, so that each question's code is shown and marked with it."""

from collections.abc import Iterator, Mapping
from itertools import groupby

from autograder.model.assignment import Assignment
from autograder.model.cell import Cell
from autograder.source.module_parts import (
    Part,
    mentioned_by,
    modules_in_use,
    parts_of,
    reached,
)
from autograder.source.module_repair import module_text


def module_cells(assignment: Assignment, handed_in: Mapping[str, bytes]) -> Iterator[Cell]:
    """Every line of the modules. A part that several questions share is repeated for each."""
    modules = modules_in_use(assignment, handed_in)
    parts = parts_of(modules)
    questions = _questions_by_part(assignment, parts) if parts else {}
    for path, data in modules.items():
        lines = module_text(data).split("\n")
        owners: list[tuple[str, ...]] = [()] * len(lines)
        for part in (part for part in parts if part.file == path):
            for index in range(part.first - 1, _end(part, lines)):
                owners[index] = questions.get(part.key, ())
        for names, run in groupby(range(len(lines)), owners.__getitem__):
            if filled := [index for index in run if lines[index].strip()]:
                source = "\n".join(lines[filled[0] : filled[-1] + 1])
                for name in names or ("",):
                    yield Cell("code", source, question=name, file=path, first_line=filled[0] + 1)


def _end(part: Part, lines: list[str]) -> int:
    """The part's last line, counting the indented comments and faulty code below its tree's end."""
    end = part.last
    while end < len(lines) and not lines[end][: part.node.col_offset + 1].strip():
        end += 1
    return end


def _questions_by_part(assignment: Assignment, parts: list[Part]) -> dict[str, tuple[str, ...]]:
    answers = assignment.module_answers
    found: dict[str, tuple[str, ...]] = {key: (name,) for name in answers for key in answers[name]}
    asked, given = set(found), {part.key for part in parts_of(assignment.starter_files)}
    for question in assignment.questions:
        mentioned = mentioned_by(question, assignment.handout)
        own = answers.get(question.name)
        for part in reached(mentioned, parts, whole_classes=False):
            is_new_helper = own and part.key not in given and part.key not in found
            is_tested_again = not own and part.key in asked and mentioned.intersection(part.names)
            if is_new_helper or is_tested_again:
                found[part.key] = tuple(dict.fromkeys((*found.get(part.key, ()), question.name)))
    return found
