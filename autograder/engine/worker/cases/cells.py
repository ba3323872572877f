"""What is particular to running an nbgrader test cell: its globals, and its verdict."""

import contextlib
import pickle
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from types import CodeType, FunctionType
from typing import Any

import msgspec

from autograder.cell_tests import PartCredit
from autograder.engine.protocol.messages import Verdict
from autograder.engine.worker.cases.failures import quoting
from autograder.engine.worker.transfer.exports import NAMESPACE_HANDLE
from autograder.engine.worker.transfer.link import Link
from autograder.model.assignment import Case
from autograder.source.regions import hidden_lines


class SealedGlobals(dict[str, Any]):
    """The globals that a question's test cells share in the judge.

    In a notebook, a student's function may use what a test cell has imported or set. So what a
    visible line sets is also set in the student's process, if a function there reads that name.
    """

    def __init__(self, link: Link, has_functions: bool) -> None:
        super().__init__(__name__="__main__")
        self._link, self._has_functions = link, has_functions
        self._taken: set[str] = set()
        self._set_here: set[str] = set()
        self._hidden: frozenset[int] = frozenset()

    def begin(self, case: Case, names: Mapping[str, Any]) -> "SealedGlobals":
        """Take in the notebook's names, but for those that an earlier cell had already."""
        self.update({name: names[name] for name in names.keys() - self._taken})
        self._taken.update(self)
        self._hidden = hidden_lines(case.source)
        return self

    def follow(self, name: str, value: Any) -> None:
        """Take the value that student code has given a name, unless a test cell has set it."""
        if name in self and name not in self._set_here:
            super().__setitem__(name, value)

    def __setitem__(self, name: str, value: Any) -> None:
        super().__setitem__(name, value)
        self._set_here.add(name)
        self._taken.add(name)
        is_visible = sys._getframe(1).f_lineno not in self._hidden
        if is_visible and self._has_functions and name in self._read_there:
            with contextlib.suppress(TypeError, pickle.PicklingError):  # Such as an open file.
                self._link.call(dict.__setitem__, self._theirs, name, value)

    @cached_property
    def _theirs(self) -> Any:
        return self._link._bare(NAMESPACE_HANDLE, "")

    @cached_property
    def _read_there(self) -> frozenset[str]:
        return frozenset(self._link.call(_read_by_functions, self._theirs))


def _read_by_functions(namespace: dict[str, Any]) -> tuple[str, ...]:
    """In the student's process: the names that the notebook's functions and methods mention."""
    codes = [f.__code__ for f in _functions(namespace.values()) if f.__globals__ is namespace]
    for code in codes:
        codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
    return tuple({name for code in codes for name in code.co_names})


def _functions(values: Iterable[Any], depth: int = 3) -> Iterator[FunctionType]:
    for value in list(values) if depth else ():
        if type(value) is FunctionType:
            yield value
        if isinstance(value, type) and value.__module__ == "__main__":
            yield from _functions(vars(value).values(), depth - 1)
        elif callable(value) or isinstance(value, property | classmethod):
            inner = (getattr(value, name, None) for name in ("__wrapped__", "fget"))
            yield from _functions(inner, depth - 1)


def as_nbgrader_rules(verdict: Verdict, error: BaseException, case: Case) -> Verdict:
    """The verdict on a cell that raised. Any error fails it, and a hidden one isn't quoted."""
    if case.uses_checks:
        return verdict
    message = verdict.message
    is_the_tests_own = isinstance(error, AssertionError) and not isinstance(error, PartCredit)
    if verdict.outcome == "broken" or (case.hidden and is_the_tests_own):
        message = quoting(case, f"The test raised {verdict.detail}")
    return msgspec.structs.replace(verdict, outcome="failed", message=message, may_quote=False)
