"""`answers.toml`: the instructor's right and wrong answers, and what the audit should accept."""

import difflib
import re
import tomllib
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from autograder.errors import InputError
from autograder.model.assignment import Assignment
from autograder.model.cell import Cell

T = TypeVar("T", bound=msgspec.Struct)
OneOrMore = str | tuple[str, ...]
MAX_BYTES = 5_000_000


class Answer(msgspec.Struct, frozen=True):
    """The solution with some cells replaced, and the grade that would be fair."""

    cells: dict[str, OneOrMore] = {}
    before: dict[str, str] = {}
    loses: OneOrMore = ()
    free: OneOrMore = ()
    says: OneOrMore = ()
    # By question that it loses: the points that it must still earn.
    earns: dict[str, float] = {}


class Acceptance(msgspec.Struct, frozen=True):
    """A mutant that the instructor holds to be as right as the solution."""

    question: str
    change: str
    why: str = ""


class _Options(msgspec.Struct, frozen=True):
    fixed_seed: OneOrMore = ()
    equivalent: tuple[dict[str, Any], ...] = ()


@dataclass(frozen=True)
class Answers:
    """The contents of an `answers.toml`."""

    path: Path = Path("answers.toml")
    listed: dict[str, Answer] = field(default_factory=dict)
    fixed_seed: tuple[str, ...] = ()
    equivalent: tuple[Acceptance, ...] = ()


def each(value: OneOrMore) -> tuple[str, ...]:
    """One string or several, as a tuple."""
    return (value,) if isinstance(value, str) else value


def read_answers(path: Path) -> Answers:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB. Keep data out of it.")
        text = path.read_text(encoding="utf-8-sig")
        tables = tomllib.loads(text)
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        at = re.search(r"line (\d+)", str(error))
        # Quoted as Python would, so that a no-break space can be seen.
        line = ", in " + repr(text.split("\n")[int(at[1]) - 1][:80]) if at else ""
        raise InputError(
            f"{path} is not valid TOML: {error}{line}. Each answer needs a [name] of its own, "
            "and its code goes between ''' and '''."
        ) from error

    options = _convert(tables.pop("audit", {}), _Options, f"{path}, [audit]")
    return Answers(
        path,
        {name: _convert(table, Answer, f"{path}, [{name}]") for name, table in tables.items()},
        each(options.fixed_seed),
        tuple(
            _convert(table, Acceptance, f"{path}, [[audit.equivalent]] number {number}")
            for number, table in enumerate(options.equivalent, 1)
        ),
    )


def _convert(table: object, kind: type[T], where: str) -> T:
    if not isinstance(table, dict):
        raise InputError(f"{where}: expected a table. Put each answer under a [name] line.")
    for key in table:
        _require(key, kind.__struct_fields__, where, "key")
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        raise InputError(f"{where}: {error}.") from error


def _require(name: str, known: Collection[str], where: str, noun: str) -> None:
    if name not in known:
        close = difflib.get_close_matches(name.lower(), known, n=1)
        advice = f"Did you mean {close[0]!r}?" if close else f"Use one of: {', '.join(known)}."
        raise InputError(f"{where}: there is no {noun} {name!r}. {advice}")


def check_answers(answers: Answers, assignment: Assignment) -> None:
    """Refuse a file that does not fit the assignment, before anything is graded."""
    names = [question.name for question in assignment.questions]
    tested = [question.name for question in assignment.questions if question.cases]
    for name in answers.fixed_seed:
        _require(name, names, f"{answers.path}, [audit] fixed_seed", "question")
    for title, answer in answers.listed.items():
        where = f"{answers.path}, [{title}]"
        loses, free = each(answer.loses), each(answer.free)
        for name in (*answer.cells, *answer.before, *free):
            _require(name, names, where, "question")
        for name in loses:
            _require(name, tested, where, "tested question")
            if name in free:
                raise InputError(f"{where}: {name} is in both `loses` and `free`. Keep one.")
        for name in answer.earns.keys() - loses:
            raise InputError(f"{where}: {name} is in `earns`, so add it to `loses`.")
        # Otherwise a forgotten line would turn a hole in the tests into a pass.
        if title.lower().startswith("wrong") and not loses and not free:
            raise InputError(f'{where}: say what it gets wrong, with loses = ["QUESTION"].')
        for name in (*answer.cells, *answer.before):
            have = len(_answer_cells(assignment.solution, name))
            given = len(each(answer.cells[name])) if name in answer.cells else have
            if not have:
                raise InputError(f"{where}: {name} has no cell that a student fills in.")
            if given != have:
                raise InputError(
                    f"{where}: {name} has {have} answer cell(s), but cells.{name} fills {given}. "
                    "Give a list with the text of each."
                )


def _answer_cells(cells: tuple[Cell, ...], question: str) -> list[int]:
    places = [i for i, c in enumerate(cells) if c.question == question and c.role == "answer"]
    return [i for i in places if cells[i].kind == "code"] or places


def fill_in(solution: tuple[Cell, ...], answer: Answer) -> tuple[Cell, ...]:
    """The notebook of a student who gave this answer and is otherwise right."""
    cells = list(solution)
    for question, texts in answer.cells.items():
        for index, text in zip(_answer_cells(solution, question), each(texts), strict=True):
            cells[index] = replace(cells[index], source=text)
    for question, text in answer.before.items():
        scratch = Cell("code", text, id=f"{question}-scratch", question=question)
        cells.insert(_answer_cells(tuple(cells), question)[0], scratch)
    return tuple(cells)
