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


@lru_cache(maxsize=4096)
def env_keys(case: Case) -> frozenset[str]:
    """The strings in a test function that takes `env`, any of which may be a name to look up."""
    nodes = list(ast.walk(parse_case(case)))
    if not any(isinstance(node, ast.arg) and node.arg == "env" for node in nodes):
        return frozenset()
    constants = (node.value for node in nodes if isinstance(node, ast.Constant))
    return frozenset(value for value in constants if isinstance(value, str))
