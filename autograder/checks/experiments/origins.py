"""What an answer was computed from: the tables, models and fits in the statements that made it."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from autograder.checks.core.failure import Wrong
from autograder.checks.core.values import named, unnamed
from autograder.checks.experiments import lab, tables
from autograder.checks.experiments.watcher import Place, Statement, Watcher

TYPED = "it was typed in, not computed"

_CONSTRUCTORS = {"round", "float", "int", "list", "dict", "array", "Series", "DataFrame", "print"}
# With these, a statement can use a variable without naming it.
_INDIRECT = {"eval", "exec", "globals", "locals", "vars", "load", "loads", "_", "Out"}
_MOST_TABLES, _MOST_MODELS, _MOST_FITS, _MOST_CELLS = 8, 6, 30, 200_000


class SeenFit(NamedTuple):
    """A call of `fit`. The kind of a pipeline is that of its last step."""

    kind: str
    place: Place
    X: Any
    is_pipeline: bool


@dataclass(frozen=True)
class Origin:
    """It serves to word a failure. What is listed was used, but more may have been."""

    # Whether the statements could be followed at all.
    is_known: bool = False
    is_typed: bool = False
    uses_the_model: bool = False
    # By variable.
    tables: dict[str, Any] = field(default_factory=dict)
    other_models: dict[str, Any] = field(default_factory=dict)
    # Those made on the way, and the last of each other model.
    fits: list[SeenFit] = field(default_factory=list)
    # The names and attributes in the statements.
    words: Collection[str] = ()


def origin_of(name: str, value: Any, model: Any = None, given: tuple[Any, ...] = ()) -> Origin:
    """Follow the answer called `name` back as far as models and the `given` tables.

    If `name` is no variable, the answer is the last number that equals `value`.
    """
    number = value if isinstance(value, float) else None
    ends = [tables.sketch(each).fingerprint for each in given if tables.size_of(each)]
    found = lab.ask_watcher(_origin, name, number, model, ends)
    if found is None:
        return Origin()
    is_typed, uses_the_model, used, others, fits, words = found
    seen = [SeenFit(*each) for each in fits]
    return Origin(True, is_typed, uses_the_model, used, others, seen, words)


def other_predictor(name: str, model: Any) -> str:
    """The model or function that the variable `name` comes from, if surely none like `model`."""
    return lab.ask_watcher(_other_predictor, name, model) or ""


def _other_predictor(watcher: Watcher, name: str, model: Any) -> str:
    namespace = watcher.namespace
    statements = trace(watcher, name, [], through_models=True)
    words = [word for each in statements for word in with_called(each.words, namespace)]
    used = {word: namespace[word] for word in words if word in namespace}
    # A copy, a part or a new fit of the model would be just as good.
    kinds = {type(part).__name__ for part in parts_of(model, 4) if is_model(part)}
    parts = (part for value in used.values() for part in parts_of(value, 4))
    reached = {part if isinstance(part, type) else type(part) for part in parts}
    is_alike = any(kind.__name__ in kinds or kind.__module__ == "__main__" for kind in reached)
    if not kinds or is_alike or {*kinds, *_INDIRECT}.intersection(words):
        return ""
    own = (k for k, v in used.items() if isinstance(v, FunctionType) and v.__globals__ is namespace)
    return next((word for word, value in used.items() if is_model(value)), "") or next(own, "")


def typed(wrong: Wrong) -> Wrong:
    return named(TYPED, unnamed(wrong))


def _origin(watcher: Watcher, name: str, number: float | None, model: Any, ends: list[str]) -> Any:
    namespace = watcher.namespace
    if (target := _variable(watcher, name, number)) is None:
        return None
    statements = trace(watcher, target, ends)
    words = {word for each in statements for word in with_called(each.words, namespace)}
    values = {k: v for k, v in namespace.items() if k in words and k != target and k[0] != "_"}
    # Of several names for one model, the first is its own and the rest are a loop's.
    models = {id(v): (k, v) for k, v in reversed(values.items()) if is_model(v)}
    uses_the_model = models.pop(id(model), None) is not None
    steps = {each.step: each.calls for each in statements}
    fits = [fit for fit in watcher.fits if fit.call <= steps.get(fit.step, 0)]
    fits += [f for key in models if (f := watcher.last_fits.get(key)) and f.step not in steps]
    small = {k: v for k, v in values.items() if _is_table_to_send(v)}
    return (
        all(_is_constant(word, namespace) or word == target for word in words),
        uses_the_model,
        dict(list(small.items())[-_MOST_TABLES:]),
        dict(list(models.values())[:_MOST_MODELS]),
        [
            (fit.last_step, fit.place, fit.X, fit.last_step != fit.kind)
            for fit in fits[-_MOST_FITS:]
        ],
        sorted(words),
    )


def _variable(watcher: Watcher, name: str, number: float | None) -> str | None:
    bound = [word for statement in reversed(watcher.statements) for word in statement.bound]
    if (first := re.split(r"\W", name)[0]) in bound:
        return first
    values = ((word, watcher.namespace.get(word)) for word in bound)
    return next((k for k, v in values if isinstance(v, float) and v == number), None)


def trace(
    watcher: Watcher, target: str, ends: list[str], through_models: bool = False
) -> list[Statement]:
    """The statements behind a variable, latest first. They end at models, and at the `ends`."""
    namespace, needed, found = watcher.namespace, {target}, []
    last_seen = {seen.name: seen.table for seen in watcher.seen}
    changed = {(seen.step, seen.name) for seen in watcher.seen}
    # A later table with the same values may be no copy: perfect predictions equal the labels.
    first_names = {s.table.fingerprint: s.name for s in reversed(watcher.seen) if s.name}

    def is_end(word: str) -> bool:
        held = last_seen[word].fingerprint if word in last_seen else ""
        is_given = held in ends and first_names.get(held) == word
        return (
            word not in namespace or is_given or (is_model(namespace[word]) and not through_models)
        )

    for statement in reversed(watcher.statements):
        used = needed.intersection(statement.words)
        filled = (w for w in used if (statement.step, w) in changed or _is_small(namespace.get(w)))
        if not (used.intersection(statement.bound) or any(filled)):
            continue
        found.append(statement)
        sources = set(with_called(statement.words, namespace)) - set(statement.bound)
        # `a = a * 100` and `a = 5` have the same words, so an earlier `a` may count too.
        if any(not _is_constant(word, namespace) and word in namespace for word in sources):
            needed -= set(statement.bound) - {target}
        needed |= {word for word in sources if not is_end(word)}
    return found


def with_called(words: tuple[str, ...], namespace: dict[str, Any]) -> list[str]:
    """The words, and those in the notebook's own functions that they name."""
    found = list(words)
    for word in found:
        function = namespace.get(word)
        if isinstance(function, FunctionType) and function.__globals__ is namespace:
            found += set(_names_in(function.__code__)).difference(found)
    return found


def parts_of(value: Any, depth: int) -> Iterator[Any]:
    """The objects that a model holds, or that a function uses."""
    yield value
    members: Any = ()
    if isinstance(value, FunctionType):
        members = [value.__globals__.get(name) for name in value.__code__.co_names]
        members += [
            *(value.__defaults__ or ()),
            *(c.cell_contents for c in value.__closure__ or ()),
        ]
    elif isinstance(value, dict | list | tuple):
        members = list(value.values() if isinstance(value, dict) else value)[:20]
    elif hasattr(value, "__self__"):
        members = [value.__self__]
    elif hasattr(value, "fit") and not isinstance(value, type):
        members = list(getattr(value, "__dict__", {}).values())
    for member in members if depth else ():
        yield from parts_of(member, depth - 1)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def is_model(value: Any) -> bool:
    return hasattr(type(value), "fit") and not isinstance(value, type)


def _is_table_to_send(value: Any) -> bool:
    if size := tables.size_of(value):
        return size[1] <= _MOST_CELLS
    return isinstance(value, np.ndarray | pd.DataFrame) and value.ndim == 2 and value.size < 1000


def _is_small(value: Any) -> bool:
    """Whether it may be filled in place, unseen by the watcher."""
    is_array = isinstance(value, np.ndarray | pd.Series | pd.DataFrame)
    return isinstance(value, dict | list) or (is_array and not tables.size_of(value))


def _is_constant(word: str, namespace: dict[str, Any]) -> bool:
    value = namespace.get(word)
    return word in _CONSTRUCTORS or isinstance(value, ModuleType | int | float | str | np.generic)
