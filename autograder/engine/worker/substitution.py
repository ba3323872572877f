"""Gives a notebook the solution's answer to a question, in place of the student's wrong one."""

import copy
from collections.abc import Iterable
from typing import Any

from autograder.engine.worker.transfer.shared import is_mutable_data

# By question: the notebook's names before its first cell, and copies of the data among them.
_before: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {}


def remember(namespace: dict[str, Any], question: str, inputs: Iterable[str]) -> None:
    """Keep the state that the answer starts from, since a wrong one may change its `inputs`."""
    data = {name: namespace[name] for name in inputs if is_mutable_data(namespace.get(name))}
    _before[question] = dict(namespace), copy.deepcopy(data)


def substitute(namespace: dict[str, Any], question: str, code: str, answers: Iterable[str]) -> None:
    """Run the solution's code from that state, and let only its `answers` into the notebook."""
    names, copies = _before[question]
    own = names | copies
    exec(compile(code, "<solution>", "exec"), own)
    namespace |= {name: data for name, data in copies.items() if namespace.get(name) is names[name]}
    namespace |= {name: own[name] for name in answers if name in own}
