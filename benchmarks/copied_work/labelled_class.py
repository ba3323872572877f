"""A class in which it is known who copied, made from a seed."""

import random
from dataclasses import dataclass, field
from itertools import combinations, cycle

from benchmarks.copied_work.disguises import HELD_OUT, TUNED, disguised
from benchmarks.copied_work.honest import WAYS, Answers, Student

CODE, TEXT = tuple(WAYS["code"]), tuple(WAYS["text"])
DISGUISE = TUNED["renamed, reordered, dead lines"]
Pair = frozenset[str]


@dataclass(frozen=True)
class Copying:
    """What is taken, and how it is hidden. The copiers write their other answers themselves."""

    name: str
    # The questions, or how many of `among`.
    taken: tuple[str, ...] | int
    # None leaves it as it was.
    steps: tuple | None
    among: tuple[str, ...] = CODE + TEXT
    copiers: int = 1
    # The answer that is taken is one that nobody else thought of.
    unique: bool = False


LONG = tuple(WAYS["unique"])
KINDS = (
    Copying("Everything, unchanged", CODE + TEXT, None),
    *(Copying(f"All code: {name}", CODE, steps) for name, steps in TUNED.items()),
    Copying("All code: four of those at once", CODE, sum(list(TUNED.values())[:0:-1], ())),
    *(Copying(f"All code: {name} (held out)", CODE, steps) for name, steps in HELD_OUT.items()),
    Copying("All code, disguised, in a ring of five", CODE, DISGUISE, copiers=4),
    Copying("Half of the answers, disguised", 5, DISGUISE),
    Copying("One long answer of its author's own kind, disguised", 1, DISGUISE, LONG, unique=True),
    Copying("One long answer of a usual kind, unchanged", 1, None, LONG),
    Copying("One long answer of a usual kind, disguised", 1, DISGUISE, LONG),
    Copying("One written answer, unchanged", 1, None, TEXT),
    Copying("Both written answers, reworded", TEXT, ()),
)


@dataclass
class LabelledClass:
    answers: dict[str, Answers]
    # Each pair with work from one source, and how it was copied. Every other pair is honest.
    copies: dict[Pair, str] = field(default_factory=dict)


def labelled_class(
    size: int, seed: int, kinds: tuple[Copying, ...] = KINDS, conformity: float = 0
) -> LabelledClass:
    """A tenth of the class copies. With `conformity`, most students give the usual answers."""
    rng = random.Random(seed)
    names = [f"student-{number:04}" for number in range(size)]
    made = LabelledClass({name: Student(rng, conformity).answers() for name in names})
    unique = [(question, way.strip()) for question, ways in WAYS["unique"].items() for way in ways]
    rng.shuffle(names)
    rng.shuffle(unique)
    copiers = 0
    for kind in cycle(kinds):
        if copiers >= max(1, size // 10):
            break
        if kind.unique and not unique:
            continue
        copiers += kind.copiers
        source, *others = group = [names.pop() for _ in range(kind.copiers + 1)]
        made.answers |= {name: Student(rng, conformity).answers(finish=True) for name in others}
        made.answers[source] = Student(rng).answers(finish=True)
        taken = rng.sample(kind.among, kind.taken) if isinstance(kind.taken, int) else kind.taken
        copied = {question: made.answers[source][question] for question in taken}
        if kind.unique:
            copied = dict([unique.pop()])
            made.answers[source] |= copied
        for name in others:
            made.answers[name] |= (
                copied if kind.steps is None else disguised(copied, kind.steps, rng)
            )
        made.copies |= {frozenset(pair): kind.name for pair in combinations(group, 2)}
    for name, (question, way) in zip(names[: size // 10], unique, strict=False):
        made.answers[name][question] = way
    return made
