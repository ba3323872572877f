"""The names that a test case takes from the student's notebook."""

import ast
import contextlib
import re
from functools import lru_cache

from autograder.model.assignment import Case, Question
from autograder.source.names import free_names, read_names
from autograder.source.text import words

# Called without arguments, these list the notebook's names.
LISTS_NAMES = frozenset({"globals", "locals", "vars", "dir"})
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
    """A test function's parameters, or the names that a doctest takes from the notebook."""
    tree = parse_case(case)
    if not case.function:
        looked_up = _texts(tree) if LISTS_NAMES.intersection(read_names(tree)) else ()
        return tuple(dict.fromkeys((*free_names(tree), *looked_up)))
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
    tree = parse_case(case)
    takes_env = any(isinstance(node, ast.arg) and node.arg == "env" for node in ast.walk(tree))
    return frozenset(_texts(tree) if takes_env else ())


def _texts(tree: ast.AST) -> list[str]:
    """The strings in the code that could be names."""
    constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return [value for value in constants if isinstance(value, str) and value.isidentifier()]
