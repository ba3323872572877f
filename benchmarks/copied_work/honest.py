"""Makes students who work alone, from the ways of answering in `answers.toml`."""

import random
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from string import Template

WAYS = tomllib.loads(Path(__file__).with_name("answers.toml").read_text())
INNERMOST_CHOICE = re.compile(r"<<((?:(?!<<).)*?)>>", re.DOTALL)
Answers = dict[str, str]


class Student:
    """Someone with habits: names, a seed, a liking for comments, and a taste for the usual way."""

    def __init__(self, rng: random.Random, conformity: float = 0) -> None:
        self.rng = rng
        # How fast popularity falls down a list. It ties a student's answers together.
        self.steepness = rng.uniform(0.3, 2) + conformity
        self.comments = rng.choice([0, 0, 0.3, 0.9])
        self.words = {role: self.pick(names.split()) for role, names in WAYS["names"].items()}
        self.words |= {
            "seed": self.pick([42, 0, 1, 123, 7, rng.randrange(10_000)]),
            "k": rng.randrange(5, 33, 2),
            "low": f"0.{rng.randrange(66, 73)}",
            "high": f"0.{rng.randrange(73, 80)}",
        }

    def pick(self, options: Sequence):
        weights = [rank**-self.steepness for rank in range(1, len(options) + 1)]
        return self.rng.choices(options, weights)[0]

    def fill(self, way: str) -> str:
        while "<<" in way:
            way = INNERMOST_CHOICE.sub(lambda choice: self.pick(choice[1].split("||")), way)
        return Template(way).substitute(self.words).strip()

    def code(self, question: str) -> str:
        def comment(place: re.Match) -> str:
            if self.rng.random() >= self.comments:
                return ""
            return f"{place[1]}# {self.pick(WAYS['comments'][place[2]])}\n"

        return self.fill(re.sub(r"(?m)^( *)#(\w+)\n", comment, self.pick(WAYS["code"][question])))

    def text(self, question: str) -> str:
        points = [ways for ways in WAYS["text"][question] if self.rng.random() < 0.85]
        return " ".join(self.fill(self.pick(ways)) for ways in points)

    def answers(self, finish: bool = False) -> Answers:
        """One student in ten runs out of time, and leaves the last questions blank."""
        answers = {question: self.code(question) for question in WAYS["code"]}
        answers |= {question: self.text(question) for question in WAYS["text"]}
        if finish or self.rng.random() > 0.1:
            return answers
        return dict(list(answers.items())[: self.rng.randrange(3, len(answers))])
