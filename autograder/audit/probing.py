"""Adds the probe to a notebook, and reads what it printed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from importlib.resources import files

import msgspec

from autograder.model.assignment import Assignment, Case, Question
from autograder.model.cell import Cell
from autograder.model.result import Result

MODULE = "audit_probe"
START = "the start"


@dataclass(frozen=True)
class ProbeValues:
    """The notebook's variables at one point. See `probe.report`."""

    digests: dict[str, str] = field(default_factory=dict)
    literals: dict[str, str] = field(default_factory=dict)
    clock: float = 0


def probe_cell(label: str, names: Iterable[str] = (), action: str = "report") -> Cell:
    """A cell that calls the probe's function `action`. `read_probe` finds its output by `label`."""
    source = f"__import__({MODULE!r}).{action}(globals(), {list(names)!r})"
    return Cell("code", source, id=f"{MODULE} {label}")


def with_probes(cells: Iterable[Cell], questions: Iterable[Question]) -> tuple[Cell, ...]:
    """The cells, with a probe of each question's variables just after its tests have run."""
    waiting = {question.name: question.defines for question in questions}
    probed = []
    for cell in cells:
        probed.append(cell)
        probed += [probe_cell(n, waiting.pop(n)) for n in cell.tests_after if n in waiting]
    return (*probed, *(probe_cell(name, defines) for name, defines in waiting.items()))


def for_probing(assignment: Assignment) -> Assignment:
    """The assignment with the probe among its files, and with every test made public."""
    # Public tests are cheaper, since nothing that they do has to be kept from later ones.
    probe = files("autograder.audit").joinpath("probe.py").read_bytes()
    questions = tuple(
        replace(question, cases=tuple(_as_public(question.cases)))
        for question in assignment.questions
    )
    # As the assignment's files rather than each submission's, they let mutants share cells.
    all_files = assignment.files | assignment.solution_files | {f"{MODULE}.py": probe}
    return replace(assignment, questions=questions, files=all_files)


def _as_public(cases: Iterable[Case]) -> Iterable[Case]:
    """Once the whole of a test cell is public, its visible lines would only run twice."""
    return (replace(c, hidden=False, after_hidden=False) for c in cases if c.cell != "visible")


def read_probe(result: Result, label: str) -> ProbeValues:
    """What this probe printed; empty if the notebook stopped earlier or had closed its output."""
    runs = (run for run in result.cells if run.cell.id == f"{MODULE} {label}")
    return decode_probe("".join(output.data for run in runs for output in run.outputs))


def decode_probe(text: str) -> ProbeValues:
    try:
        return msgspec.json.decode(text, type=ProbeValues)
    except msgspec.DecodeError:
        return ProbeValues()


def asked_for(question: Question, assignment: Assignment) -> tuple[str, ...]:
    """What the student is to define, without the solution's own intermediate variables."""
    texts = [case.source for case in question.cases]
    texts += [cell.source for cell in assignment.handout if cell.question == question.name]
    words = set(re.findall(r"\w+", "\n".join(texts)))
    return tuple(name for name in question.defines if name in words) or question.defines
