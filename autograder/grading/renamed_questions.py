"""Works out which question of an edited assignment each earlier question has become."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from autograder.errors import InputError
from autograder.model.assignment import Assignment, Question
from autograder.model.cell import Cell


def renamed_questions(
    earlier: Assignment, assignment: Assignment, marked: Collection[str], told: Mapping[str, str]
) -> dict[str, str]:
    """The new name of each question that has one, or "" if it is gone.

    `told` is what a person said with --rename. Where it is unclear what has become of a question
    in `marked`, this raises an error that asks them.
    """
    old, new = _names(earlier), _names(assignment)
    told = _still_to_do(told, earlier, assignment)
    alike = _alike(earlier, assignment)
    free = [name for name in new if name not in told.values()]
    options = {name: [n for n in free if n in alike[name]] for name in old if name not in told}
    claimed = Counter(n for found in options.values() for n in found)
    for name, found in options.items():
        if not found and name in free and not claimed[name]:
            found.append(name)
    claimed = Counter(n for found in options.values() for n in found)
    clear = {name: f[0] for name, f in options.items() if len(f) == 1 and claimed[f[0]] == 1}
    unclaimed = [name for name in free if name not in clear.values()]
    for name in options:
        if name in marked and name not in clear and unclaimed:
            raise InputError(_question_for_a_person(name, options[name] or unclaimed))
    gone = {name: "" for name in options if name not in unclaimed}
    return {name: now for name, now in (gone | clear | told).items() if name != now}


def check_same_assignment(
    folder: Path, earlier: Assignment, assignment: Assignment, told: Mapping[str, str]
) -> None:
    old, new = set(_names(earlier)), set(_names(assignment))
    tests = [{c.source for q in a.questions for c in q.cases} for a in (earlier, assignment)]
    # Otter's zips are all called autograder.zip, and their questions often q1, q2 and so on.
    unrelated = not assignment.handout and len(old) > 1 and tests[0].isdisjoint(tests[1])
    recognised = told or all(_alike(earlier, assignment).values())
    if earlier.name != assignment.name:
        other, advice = earlier.name, ""
    elif not recognised and (unrelated or old.isdisjoint(new)):
        other = f"one also named {earlier.name}, with other questions"
        advice = " If you only renamed its questions, add --rename OLD=NEW for each."
    else:
        return
    raise InputError(
        f"{folder} holds the grades of another assignment ({other}). "
        f"Give {assignment.name} a folder of its own with --out.{advice}"
    )


def _names(assignment: Assignment) -> list[str]:
    return [question.name for question in assignment.questions]


def _still_to_do(
    told: Mapping[str, str], earlier: Assignment, assignment: Assignment
) -> dict[str, str]:
    """Check --rename. The same command may be run again, and then it must move nothing twice."""
    for old, new in told.items():
        if new and new not in _names(assignment):
            raise InputError(f"--rename {old}={new}: the assignment has no question named {new}.")
        if new and list(told.values()).count(new) > 1:
            raise InputError(f"--rename gives the name {new} to two questions.")
        if old not in _names(earlier) and new and new not in _names(earlier):
            raise InputError(f"--rename {old}={new}: no question was named {old}.")
    if (earlier.questions, earlier.handout) == (assignment.questions, assignment.handout):
        return {}
    links = {(old, new) for old, found in _alike(earlier, assignment).items() for new in found}
    unchanged = {a for a, b in links if a == b} - {n for a, b in links if a != b for n in (a, b)}
    for old, new in told.items():
        if old != new and {old, new or old} <= unchanged:
            raise InputError(
                f"--rename {old}={new}: {old} is the same question as in the last run. If that run "
                "renamed it already, leave the option out."
            )
    return {old: new for old, new in told.items() if old in _names(earlier)}


def _alike(earlier: Assignment, assignment: Assignment) -> dict[str, set[str]]:
    """By earlier question, the questions that have its wording, its solution or its tests."""
    before, after = _distinctive_parts(earlier), _distinctive_parts(assignment)
    alike: dict[str, set[str]] = {name: set() for name in _names(earlier)}
    for part in before.keys() & after.keys():
        alike[before[part]].add(after[part])
    return alike


def _distinctive_parts(assignment: Assignment) -> dict[tuple[str, str], str]:
    """The parts that only one question has, each with that question's name."""
    parts = [(part, q.name) for q in assignment.questions for part in _parts(assignment, q)]
    count = Counter(part for part, _ in parts)
    return {part: name for part, name in parts if part[1] and count[part] == 1}


def _parts(assignment: Assignment, question: Question) -> Iterator[tuple[str, str]]:
    def text(cells: Iterable[Cell], role: str) -> str:
        return "\n".join(c.source for c in cells if (c.question, c.role) == (question.name, role))

    # Without numbers, since the question's own changes when it is moved.
    yield "wording", " ".join(re.findall(r"[^\W\d]+", text(assignment.handout, "given")))
    yield "solution", text(assignment.solution, "answer")
    yield "tests", "\n".join(case.source for case in question.cases)


def _question_for_a_person(name: str, candidates: list[str]) -> str:
    choices = " or ".join(f"--rename '{name}={new}'" for new in candidates)
    return (
        f"{name} has marks, and it is not clear which question it has become. Nothing was "
        f"changed. Add {choices} to say which, or --rename '{name}=' if you removed it."
    )
