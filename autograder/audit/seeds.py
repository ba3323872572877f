"""Finds the solution's seeds, and changes them as a student with another seed would."""

import ast
import re
from collections.abc import Collection, Iterator

from autograder.audit.solution_code import Edits, Site, SolutionCode, callee
from autograder.model.assignment import Assignment
from autograder.source.names import local_names

SEED_NAME = re.compile(r"(\w+_)?(seed|random_state)(_\w+)?", re.IGNORECASE)
SEEDING_CALLS = frozenset(
    {"seed", "default_rng", "RandomState", "Random", "SeedSequence", "PCG64", "MT19937"}
    | {"manual_seed", "set_seed", "set_random_seed", "PRNGKey"}
)
# "Any seed will do, such as random_state=0" prescribes nothing.
_MERELY_SUGGESTS = re.compile(
    r"\b(any|e\.g|example|instance|such as|choice|choose|you like|may|can|own)\b", re.IGNORECASE
)


def is_seed(site: Site) -> bool:
    for parent, child in zip(site.parents, (*site.parents[1:], site.node), strict=True):
        match parent:
            case ast.Call() if callee(parent) in SEEDING_CALLS and child is not parent.func:
                return True
            case (
                ast.keyword(arg=str(name))
                | ast.Assign(targets=[ast.Name(id=name)])
                | ast.AnnAssign(target=ast.Name(id=name))
            ) if SEED_NAME.fullmatch(name) and child is parent.value:
                # `seed_count = len(rows) - 1` is no seed.
                if isinstance(parent, ast.keyword) or isinstance(child, ast.Constant):
                    return True
    return False


def _written_seeds(
    solution_code: SolutionCode, assignment: Assignment
) -> Iterator[tuple[Site, int]]:
    constants: dict[str, int] = {}
    for site in solution_code.sites:
        match site.node:
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=value)
                | ast.AnnAssign(target=ast.Name(id=name), value=value)
            ) if site.function is None:
                constants.pop(name, None)
                # Otter sets its seed variable itself, for every student alike.
                if name != assignment.seed_variable and isinstance(value, ast.Constant):
                    constants.update({name: value.value} if type(value.value) is int else {})
            case ast.Constant(value=int(number)) if site.written and is_seed(site):
                if not isinstance(number, bool):
                    yield site, number
            case ast.Name(id=name) if name in constants and site.written and is_seed(site):
                if name not in local_names(site.function):
                    yield site, constants[name]


def prescribed_in_handout(solution_code: SolutionCode, assignment: Assignment) -> set[str]:
    """The questions whose text, or the text outside all questions, names the solution's seed."""
    found = set()
    for site, number in _written_seeds(solution_code, assignment):
        wanted = rf"(seed|random.state|default_rng)\W+((of|to|is|as|with|value)\W+)*{number}\b"
        if isinstance(site.node, ast.Name):
            wanted += rf"|`[^`\n]*\b{site.node.id}\b[^`\n]*`"
        text = "\n\n".join(
            cell.source
            for cell in assignment.handout
            if cell.kind == "markdown" and cell.question in ("", site.question)
        )
        for sentence in re.split(r"(?<=[.!?])\s+(?=[A-Z])|\n\n", text):
            if re.search(wanted, sentence, re.IGNORECASE) and not _MERELY_SUGGESTS.search(sentence):
                found.add(site.question)
    return found


def reseed(
    solution_code: SolutionCode, assignment: Assignment, fixed: Collection[str], step: int
) -> Edits:
    """Move every free seed by `step`, so that seeds that were equal stay equal."""
    return {
        site.node: ast.Constant(number + step)
        for site, number in _written_seeds(solution_code, assignment)
        if site.question not in fixed
    }
