"""A mistake to put into the solution, and the places where one is worth putting."""

import ast
import difflib
from dataclasses import dataclass, field
from itertools import pairwise

from autograder.audit.seeds import SEED_NAME, is_seed
from autograder.audit.solution_code import Edits, Site, SolutionCode, callee

# Calls whose positional arguments are a plot's data.
PLOTS = frozenset(
    {"plot", "scatter", "bar", "barh", "hist", "step", "errorbar", "fill_between", "boxplot"}
    | {"semilogx", "semilogy", "loglog", "contour", "contourf", "imshow", "pcolormesh"}
)
_DISPLAY_CALLS = frozenset(
    {"print", "display", "warn", "figure", "subplots", "subplot", "add_subplot", "legend", "grid"}
    | {"title", "suptitle", "xlabel", "ylabel", "xlim", "ylim", "xticks", "yticks", "tick_params"}
    | {"text", "annotate", "axhline", "axvline", "colorbar", "clabel", "savefig", "tight_layout"}
    | {"get_ipython", "run_line_magic", "run_cell_magic", "system"}
)
# Changing these gives a crash, or the same answer in another way.
_TECHNICAL = frozenset(
    {"dim", "keepdim", "device", "num_workers"}
    | {"axis", "keepdims", "dtype", "return_counts", "return_inverse", "return_X_y", "as_frame"}
    | {"n_jobs", "verbose", "copy", "kind", "algorithm", "solver", "max_iter", "minlength"}
    | {"strict", "name", "ax", "zero_division", "return_train_score", "ignore_index"}
    | {"n_init", "tol", "error_score", "sparse_output"}
)


@dataclass(frozen=True)
class Mutation:
    """The edits that put one mistake into the solution."""

    mistake: str
    edits: Edits
    # Import lines that the edited code needs.
    imports: str = ""
    # The edits as the diff shows them, where the real ones hold a machine's own figures.
    shown: Edits = field(default_factory=dict)
    note: str = ""
    # Which of the audit's seeds it runs under; 0 is the solution's own.
    seed: int = 0


def is_technical(keyword: ast.keyword) -> bool:
    """Whether this is a seed, `**kwargs` or a technical option, none of which is worth mutating."""
    return not keyword.arg or keyword.arg in _TECHNICAL or bool(SEED_NAME.fullmatch(keyword.arg))


def mutable_sites(solution_code: SolutionCode, question: str) -> list[Site]:
    """The code that a student writes for this question, less seeds and display code."""
    sites = (site for site in solution_code.sites if site.question == question and site.written)
    return [site for site in sites if not is_seed(site) and not _is_display_or_option(site)]


def _is_display_or_option(site: Site) -> bool:
    path = (*site.parents, site.node)
    for parent, node in pairwise(path):
        if callee(node) in _DISPLAY_CALLS or _styles_axes(node):
            return True
        if isinstance(node, ast.Assert | ast.Raise | ast.JoinedStr | ast.arg):
            return True
        if isinstance(node, ast.If) and all(isinstance(s, ast.Raise) for s in node.body):
            return not node.orelse or node.test in path
        if isinstance(node, ast.keyword):
            if callee(parent) in PLOTS and node.arg not in ("x", "y", "height"):
                return True
            if is_technical(node):
                return True
    return False


def _styles_axes(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Attribute(attr=name)):
            return name.split("_")[0] == "set" and name not in ("set_params", "set_index")
    return False


def describe(solution_code: SolutionCode, question: str, mutation: Mutation) -> str:
    """The mutation as a diff, with only as much context as tells it from any other place."""
    old = solution_code.lines(question, {})
    new = solution_code.lines(question, mutation.shown or mutation.edits)
    diff = []
    opcodes = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    for tag, start, end, new_start, new_end in opcodes:
        if tag == "equal":
            continue
        top = start
        while top > 0 and _occurrences(old[top:end], old) > 1:
            top -= 1
        diff += [f"  {line}" for line in old[top:start]]
        diff += [f"- {line}" for line in old[start:end]]
        diff += [f"+ {line}" for line in new[new_start:new_end]]
    return "\n".join(diff)


def _occurrences(part: list[str], lines: list[str]) -> int:
    part, lines = [line.strip() for line in part], [line.strip() for line in lines]
    return sum(lines[i : i + len(part)] == part for i in range(len(lines) + 1))
