"""Gives a notebook the solution's answer to a question, in place of the student's wrong one."""

import copy
from collections.abc import Iterable
from typing import Any

from autograder.engine.worker.transfer.shared import is_mutable_data

# By question: the notebook's names before its first cell, and copies of the data among them.
_before: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {}
# By id: a pipeline of the solution's under the student's names for its steps, and as it was made.
_renamed: dict[int, tuple[Any, Any]] = {}


def remember(namespace: dict[str, Any], question: str, inputs: Iterable[str]) -> None:
    """Keep the state that the answer starts from, since a wrong one may change its `inputs`."""
    data = {name: namespace[name] for name in inputs if is_mutable_data(namespace.get(name))}
    _before[question] = dict(namespace), copy.deepcopy(data)


def substitute(namespace: dict[str, Any], question: str, code: str, answers: Iterable[str]) -> None:
    """Run the solution's code from that state, and let only its `answers` into the notebook."""
    names, copies = _before[question]
    own = {name: _renamed.get(id(value), [value])[-1] for name, value in names.items()} | copies
    exec(compile(code, "<solution>", "exec"), own)
    namespace |= {name: data for name, data in copies.items() if namespace.get(name) is names[name]}
    namespace |= {n: _named_like(namespace.get(n), own[n]) for n in answers if n in own}


def _named_like(theirs: Any, ours: Any) -> Any:
    """A pipeline with the student's names for its steps, which their later code may use."""
    if not all(type(each).__name__ == "Pipeline" and each.steps for each in (theirs, ours)):
        return ours
    *front, (_, last) = ours.steps
    *their_front, (last_name, _) = theirs.steps
    by_kind = {type(step): name for name, step in their_front}
    steps = [(by_kind.pop(type(step), name), step) for name, step in front]
    renamed = copy.copy(ours)
    renamed.steps = [*steps, (last_name, last)]
    if len(dict(renamed.steps)) < len(ours.steps):
        return ours
    _renamed[id(renamed)] = renamed, ours
    return renamed
