"""What an audit found."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from autograder.audit.answers import Acceptance

Trial = Literal["handout", "stubs", "seed", "right", "wrong"]
MutantOutcome = Literal["caught", "crashed", "no_effect", "accepted", "survived"]


@dataclass(frozen=True)
class Verdict:
    """How the tests graded one question of a notebook whose fair grade is known."""

    trial: Trial
    # "handout", "stubs", "seed 3", or the answer's name in answers.toml.
    name: str
    question: str
    # What the tests got wrong; "" when they were fair.
    fault: str = ""


@dataclass(frozen=True)
class Mutant:
    """The solution with one mistake put in, and what the tests made of it."""

    question: str
    mistake: str
    # A diff. It is also what identifies the mutant in answers.toml.
    change: str
    outcome: MutantOutcome
    # The value that was hard-coded, or how a test broke.
    note: str = ""


@dataclass(frozen=True)
class Audit:
    """The result of auditing one assignment."""

    assignment: str
    # The questions that have tests, in order.
    questions: tuple[str, ...]
    verdicts: tuple[Verdict, ...]
    mutants: tuple[Mutant, ...]
    # The questions whose seeds were left as they are.
    fixed_seed: tuple[str, ...]
    # Acceptances that match no survivor. They don't fail the audit.
    stale: tuple[Acceptance, ...]
    answers_path: Path
    # The modules that students write, of which no mutants are made.
    modules: tuple[str, ...] = ()

    @property
    def wrong_verdicts(self) -> tuple[Verdict, ...]:
        return tuple(verdict for verdict in self.verdicts if verdict.fault)

    @property
    def survivors(self) -> tuple[Mutant, ...]:
        return tuple(mutant for mutant in self.mutants if mutant.outcome == "survived")

    @property
    def clean(self) -> bool:
        return not self.wrong_verdicts and not self.survivors
