"""The edits that put right a use of the wrong part of the data."""

import ast
import re
from collections.abc import Iterator

import pandas as pd

from autograder.checks.core.edits import Edit, Source, changed

_PARTS = {"train": "the training rows", "test": "the test rows", "": "all the rows"}
_MOST_COLUMNS = 40


def wrong_column(source: Source) -> Iterator[Edit]:
    tables = (source.function.__globals__.get(name) for name in source.parameters)
    frames = [each.columns[:_MOST_COLUMNS] for each in tables if isinstance(each, pd.DataFrame)]
    for node in source.nodes:
        field = "attr" if isinstance(node, ast.Attribute) else "value"
        if isinstance(name := getattr(node, field, None), str):
            for other in dict.fromkeys(c for columns in frames if name in columns for c in columns):
                if isinstance(other, str) and other != name:
                    mistake = f"the column `{name}` is used where `{other}` is needed"
                    yield Edit(mistake, {node: changed(node, **{field: other})})


def wrong_rows(source: Source) -> Iterator[Edit]:
    """Every variable of one part of a split gives way to its counterpart in another."""
    for used, rows in _PARTS.items():
        for needed, right in _PARTS.items():
            changes = {
                node: other
                for node in source.values
                if isinstance(node, ast.Name) and used != needed and _part(node.id) == used
                for other in source.parameters
                if _part(other) == needed and whole_name(other) == whole_name(node.id)
            }
            # A fit above may be right to use the rows that a score below should not.
            for first in sorted({node.lineno for node in changes}):
                below: dict[ast.AST, str] = {
                    node: new for node, new in reversed(changes.items()) if node.lineno >= first
                }
                yield Edit(f"{rows} are used where {right} are needed", below)


def whole_name(name: str) -> str:
    """What `X_train` and `X_test` have in common."""
    return re.sub("_?(train|test)_?", "", name)


def _part(name: str) -> str:
    return next(part for part in _PARTS if part in name)
