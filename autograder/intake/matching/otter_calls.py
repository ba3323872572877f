"""Otter's own calls in a student's cells, and its rules for when a question is tested."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from autograder.model.cell import Cell
from autograder.source.statements import statements
from autograder.source.text import code_lines

CHECK = re.compile(r"""\b(\w+)\.check\(\s*(?:question\s*=\s*)?["']([^"'\n]+)["']""")
OTTER_LINE = re.compile(
    r"""(?: import\ otter
          | grader\ *=\ *otter\.Notebook\([^()]*\)
          | grader\.(?:check|check_all|export|to_pdf)\([^()]*\)
          | [%!]pip\ install(?:\ -\S+)*\ otter-grader\S*
        )\ *;?\ *(?:\#.*)?""",
    re.VERBOSE,
)


def only_otter(source: str) -> bool:
    """Whether `source` has code, and all of it only installs, imports or calls Otter."""
    lines = code_lines(source) if "grader" in source or "otter" in source else ()
    return bool(lines) and all(OTTER_LINE.fullmatch(line) for line in lines)


def checked_questions(source: str, questions: Collection[str] = ()) -> list[str]:
    """What `source` passes to `grader.check`, or to that method under another name."""
    if ".check(" not in source:
        return []
    code = "\n".join(line.partition("#")[0] for line in code_lines(source))
    return [name for owner, name in CHECK.findall(code) if owner == "grader" or name in questions]


def cut_at_checks(cell: Cell, questions: Collection[str]) -> Iterator[Cell]:
    """The cell in pieces that end at its check calls, each with the questions that it checks."""
    is_run = cell.kind == "code" and cell.role != "check"
    checked = checked_questions(cell.source, questions) if is_run else []
    if is_run and only_otter(cell.source):
        yield replace(cell, role="check", tests_after=(*checked, *cell.tests_after))
    elif not checked:
        yield cell
    elif cell.source.lstrip().startswith("%%"):  # A cell magic applies to the whole cell.
        yield replace(cell, tests_after=(*checked, *cell.tests_after))
    else:
        pieces = list(_pieces(cell.source, questions))
        for index, (source, checked) in enumerate(pieces):
            yield replace(
                cell,
                source=source,
                id="" if index else cell.id,
                role="check" if only_otter(source) else "answer",
                tests_after=(*checked, *(cell.tests_after if index == len(pieces) - 1 else ())),
                continues=cell.continues or index > 0,
            )


def by_otters_rules(cells: Sequence[Cell], questions: Collection[str]) -> tuple[Cell, ...]:
    """Match cells without a handout: each question is tested where the notebook last checks it."""
    last = {name: index for index, cell in enumerate(cells) for name in cell.tests_after}
    matched: list[Cell] = []
    question = ""
    for index, cell in reversed(list(enumerate(cells))):
        known = [name for name in dict.fromkeys(cell.tests_after) if name in questions]
        question = known[0] if known else question
        tests = tuple(name for name in known if last[name] == index)
        matched.append(replace(cell, question=question, tests_after=tests))
    return tuple(reversed(matched))


def _pieces(source: str, questions: Collection[str]) -> Iterator[tuple[str, list[str]]]:
    pending: list[str] = []
    for statement in statements(source):
        is_definition = statement.startswith(("def ", "async def ", "class ", "@"))
        if not is_definition and (checked := checked_questions(statement, questions)):
            if pending:
                yield "\n".join(pending), []
            yield statement, checked
            pending = []
        else:
            pending.append(statement)
    if pending:
        yield "\n".join(pending), []
