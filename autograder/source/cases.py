"""The names that a test case takes from the student's notebook."""

import ast
import contextlib
import re
from functools import lru_cache

from autograder.model.assignment import Case, Question
from autograder.source.names import read_names
from autograder.source.text import words

_PROMPTED = re.compile(r"^[ \t]*(?:>>>|\.\.\.) ?(.*)$", re.MULTILINE)


def words_in_tests(question: Question) -> frozenset[str]:
    """Every word of the question's tests, which includes each name that they could look at."""
    return words(" ".join(case.source for case in question.cases))


def parse_case(case: Case) -> ast.Module:
    """The tree of a test's module, or of a doctest's examples; empty if it has a syntax error.

    A test is plain Python of any length, unlike a cell.
    """
    code = case.source if case.function else "\n".join(_PROMPTED.findall(case.source))
    with contextlib.suppress(SyntaxError, ValueError):
        return ast.parse(code)
    return ast.Module([], [])


@lru_cache(maxsize=4096)
def names_used(case: Case) -> tuple[str, ...]:
    """A test function's parameters, or every name that a doctest reads."""
    tree = parse_case(case)
    if not case.function:
        return read_names(tree)
    return tuple(
        parameter.arg
        for node in tree.body
        if isinstance(node, ast.FunctionDef) and node.name == case.function
        for parameter in (*node.args.args, *node.args.kwonlyargs)
        if parameter.arg != "env"
    )
