"""The names that a test case takes from the student's notebook."""

import ast
import contextlib
import re
from collections.abc import Sequence
from functools import lru_cache

from autograder.model.assignment import Case, Question
from autograder.source.names import free_names, read_names
from autograder.source.parsing import parse_or_empty
from autograder.source.text import words

# Called without arguments, these list the notebook's names.
LISTS_NAMES = frozenset({"globals", "locals", "vars", "dir"})
_PROMPTED = re.compile(r"^[ \t]*(?:>>>|\.\.\.) ?(.*)$", re.MULTILINE)


def words_in_tests(question: Question) -> frozenset[str]:
    """Every word of the question's tests, which includes each name that they could look at."""
    return words(" ".join(case.source for case in question.cases))


def parse_case(case: Case) -> ast.Module:
    """The tree of a test's module or cell, or of a doctest's examples; empty on a syntax error.

    A module or a doctest is plain Python of any length, unlike a cell.
    """
    if case.cell:
        return parse_or_empty(case.source)
    code = case.source if case.function else "\n".join(_PROMPTED.findall(case.source))
    with contextlib.suppress(SyntaxError, ValueError):
        return ast.parse(code)
    return ast.Module([], [])


@lru_cache(maxsize=4096)
def names_used(case: Case) -> tuple[str, ...]:
    """A test function's parameters, or the names that another test takes from the notebook."""
    tree = parse_case(case)
    if not case.function:
        return names_in_cell(tree)
    return tuple(
        parameter.arg
        for node in tree.body
        if isinstance(node, ast.FunctionDef) and node.name == case.function
        for parameter in (*node.args.args, *node.args.kwonlyargs)
        if parameter.arg != "env"
    )


def names_in_cell(tree: ast.Module) -> tuple[str, ...]:
    """The names that top-level code takes from the notebook, or looks for as in `"x" in dir()`."""
    looked_up = _texts(tree) if LISTS_NAMES.intersection(read_names(tree)) else ()
    return tuple(dict.fromkeys((*free_names(tree), *looked_up)))


def cells_before(cases: Sequence[Case], index: int) -> list[int]:
    """The test cells that must have run before this one: the whole ones if it is hidden."""
    case = cases[index]
    return [
        at
        for at, other in enumerate(cases[:index] if case.cell else ())
        if other.cell and (other.cell == "whole" if case.hidden else not other.hidden)
    ]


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
