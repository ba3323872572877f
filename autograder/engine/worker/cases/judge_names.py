"""`import`, `isinstance` and `type` as a sealed test has them: they reach the student's process."""

import ast
import builtins
import os
from collections.abc import Sequence
from typing import Any

from autograder.engine.worker.transfer import classes
from autograder.engine.worker.transfer.link import Link
from autograder.engine.worker.transfer.standins import is_stand_in
from autograder.engine.worker.transfer.values import RECORD_CLASSES

_TYPE = "__type__"
# A plain test uses these to look at the student's figures and functions.
_ABOUT_THE_STUDENT = ("matplotlib.pyplot", "inspect", "dis")


def judge_names(link: Link, *, plain: bool) -> dict[str, Any]:
    """The globals that every sealed test starts with."""

    def import_module(
        name: str, own: Any = None, local: Any = None, names: Sequence[str] = (), level: int = 0
    ) -> Any:
        names = tuple(names or ())
        if plain and {name, *(f"{name}.{each}" for each in names)} & {*_ABOUT_THE_STUDENT}:
            return link.call(__import__, name, None, None, names, label=f"import {name}")
        # The judge has the given modules of a package, and none that the student writes.
        top = name.partition(".")[0]
        is_given = os.path.isdir(top) or os.path.isfile(f"{top}.py")
        try:
            module = __import__(name, own, local, names, level)
            lacking = [each for each in names if each != "*" and not hasattr(module, each)]
            if is_given and lacking and hasattr(module, "__path__"):
                raise ImportError(f"cannot import name {lacking[0]!r}", name=name, path=top)
            return module
        except ImportError as error:
            if not (is_given or (isinstance(error, ModuleNotFoundError) and error.name == top)):
                raise
            try:  # It may be a module that the student wrote.
                return link.call(__import__, name, None, None, names, label=f"import {name}")
            except ModuleNotFoundError as theirs:
                is_absent = vars(theirs)["raised"].lacking in (error.name, top)
                raise error if is_absent else theirs from None

    replaced = {"__import__": import_module, "isinstance": _is_instance}
    return {"__builtins__": vars(builtins) | replaced, _TYPE: _type_of}


def _type_of(value: Any) -> type:
    if not is_stand_in(value):
        kind = type(value)
        return type if issubclass(kind, classes.CopiedClass) else RECORD_CLASSES.get(kind, kind)
    return classes.known(value._description[1], unnamed=True) or value.__class__


def _is_instance(value: Any, kinds: Any) -> bool:
    is_copy = is_stand_in(value) or type(value) in RECORD_CLASSES
    return isinstance(value, kinds) or (is_copy and issubclass(_type_of(value), kinds))


class _TypeCalls(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        match self.generic_visit(node):
            case ast.Call(func=ast.Name(id="type") as name, args=[_], keywords=[]):
                name.id = _TYPE
        return node


def with_true_types(tree: Any) -> Any:
    """Rewrite a test's tree so that `type(x)` is the class of a stand-in's object."""
    return _TypeCalls().visit(tree)
