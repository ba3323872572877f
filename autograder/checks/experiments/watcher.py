"""In the student's process: records the tables and fits as cells run, and makes a run's change."""

import base64
import contextlib
import pickle
import random
import sys
import weakref
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from autograder.checks.experiments import tables
from autograder.checks.experiments.batch_history import Batch, BatchHistory, has_learnt
from autograder.checks.experiments.batch_rows import BatchRows
from autograder.checks.experiments.changes import Change, Changer, Target
from autograder.checks.experiments.tables import Table

# The ordinal of a cell among those that run, and a line in it.
Place = tuple[int, int]

_MOST_SEEN_CELLS, _MOST_FITTED_CELLS, _MOST_FITS = 32_000_000, 8_000_000, 2000


@dataclass(frozen=True)
class Statement:
    """A statement that has run: the names in it, and those to which it gave a new value."""

    place: Place
    step: int
    words: tuple[str, ...]
    bound: tuple[str, ...]
    # How many calls of `fit` the notebook had made by its end. Later ones may be a check's.
    calls: int


@dataclass(frozen=True)
class Seen:
    """A table as a statement left it. One that a library read or was given has no name."""

    table: Table
    name: str
    place: Place
    # The statement's number in this run, and the names in it.
    step: int
    words: tuple[str, ...]


@dataclass
class Fit:
    """One call of an estimator's `fit`."""

    kind: str
    place: Place
    step: int
    X: Any
    y: Any
    # Its other arguments, such as `eval_set`.
    others: Any
    # The number of the call from the notebook that led to it.
    call: int
    settings: dict[str, Any]
    # A weak reference, which removes this record when the estimator goes.
    estimator: Any = field(repr=False)
    # For a `partial_fit`, whose `X` is None: one batch says nothing of all that was learnt.
    history: BatchHistory | None = None

    @property
    def last_step(self) -> str:
        """The class of a pipeline's last step, or else its own."""
        steps = self.settings.get("steps")
        return type(steps[-1][1]).__name__ if steps and isinstance(steps, list) else self.kind


class Watcher:
    """It only looks, unless it has a change to make. Nothing that goes wrong in it is raised."""

    def __init__(self, namespace: dict[str, Any], change: str = "") -> None:
        self.namespace = namespace
        self.change = Change.from_json(change) if change else None
        self.seen: list[Seen] = []
        self.statements: list[Statement] = []
        # Whether there was room to keep every table.
        self.is_complete = True
        # The notebook's own calls of `fit`, with copies of their data; and each estimator's last.
        self.fits: list[Fit] = []
        self.last_fits: dict[int, Fit] = {}
        # For each call of `train_test_split`: its result, if it was one plain draw without strata.
        self.splits: list[list[Any]] = []
        self.generators: list[dict[str, Any]] = []
        self.place: Place = (0, 0)
        self.batch_rows = BatchRows(lambda: self.place)
        self.step = 0
        self._words: tuple[str, ...] = ()
        self._latest: dict[int, Table] = {}
        self._ids_before: list[int] = []
        self._cells = self._fitted_cells = self._batch_cells = self._depth = self._calls = 0
        self._changer = Changer(self.change or Change())
        self._awaiting_labels: list[tuple[Any, Target]] = []
        self._has_split = self._has_shuffled = False
        packed = self.change.generators if self.change else ""
        self._forced = pickle.loads(zlib.decompress(base64.b64decode(packed))) if packed else []

    def before_statement(self, place: Place, words: Iterable[str]) -> None:
        if not self.step:  # The data that the given cells prepared enters here.
            self._look_at(self.namespace)
        words = tuple(words)
        if self.change:  # A table that was set unseen, as by `global`, must change before its use.
            self._look_at(w for w in words if id(self.namespace.get(w)) not in self._latest)
        self.place, self._words = place, words
        self._ids_before = [id(self.namespace.get(word)) for word in self._words]
        self.step += 1
        if self.change and self.change.features == "none":
            self.batch_rows.watch()

    def after_statement(self) -> None:
        before = zip(self._words, self._ids_before, strict=True)
        bound = tuple(word for word, was in before if id(self.namespace.get(word)) != was)
        self.statements.append(Statement(self.place, self.step, self._words, bound, self._calls))
        self._look_at(self._words)
        if self.change:
            with contextlib.suppress(Exception):
                self._keep_generators()

    def _look_at(self, names: Iterable[str]) -> None:
        named = [(name, self.namespace.get(name)) for name in names if not name.startswith("_")]
        with contextlib.suppress(Exception):
            found = [(name, each) for name, value in named for each in tables.tables_in(value)]
            for name, value in sorted(
                found, key=lambda pair: tables.size_of(pair[1]) or (), reverse=True
            ):
                self._see(value, name)
            self._shuffle_labels()

    def see_passing(self, value: Any) -> None:
        """Look at data that a library has read or is about to split, which may never get a name."""
        if self.step and not self._depth:
            with contextlib.suppress(Exception):
                for each in list(tables.tables_in(value)):
                    self._see(each, "")

    def _see(self, value: Any, name: str) -> None:
        with contextlib.suppress(Exception):
            table = tables.sketch(value)
            if (latest := self._latest.get(id(value))) and latest.equals(table):
                return
            if self._cells + table.copy.size > _MOST_SEEN_CELLS:
                self.is_complete = False
                return
            if target := self._target(table):
                value = self._rebound(value, self._changer.change_features(value, table, target))
                table = tables.sketch(value)
                self._awaiting_labels += [(value, target)] if target.labels else []
            self._has_split |= bool(name and self.change and len(table) == self.change.test_size)
            self._latest[id(value)] = table
            self._cells += table.copy.size
            self.seen.append(Seen(table, name, self.place, self.step, self._words))

    def _rebound(self, old: Any, new: Any) -> Any:
        """Where a table could not be changed in place, give its names to the changed copy."""
        for name, value in list(self.namespace.items()) if new is not old else ():
            self.namespace[name] = tables.with_replaced(value, old, new)
        return new

    def _target(self, table: Table) -> Target | None:
        targets = self.change.targets if self.change else {}
        is_candidate = any(target.length == len(table) for target in targets.values())
        target = targets.get(table.fingerprint) if is_candidate else None
        # Later, the same labels may well be a perfect model's predictions.
        return None if target and self._has_shuffled and not target.features else target

    def _shuffle_labels(self) -> None:
        has_test_labels = any(
            t.length == self._changer.change.test_size for _, t in self._awaiting_labels
        )
        if not (self._changer.change.labels and self._has_split and has_test_labels):
            return
        pending, self._awaiting_labels, self._has_shuffled = self._awaiting_labels, [], True
        # Each is read first, since one may be a view of another.
        before = [(value, target, tables.sketch(value)) for value, target in pending]
        for value, target, table in before:
            if tables.sketch(value).equals(table):
                self._rebound(value, self._changer.change_labels(value, target))

    @contextlib.contextmanager
    def inside_a_library(self) -> Iterator[None]:
        """What is read, split or fitted in this block is not the notebook's own doing."""
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    @contextlib.contextmanager
    def fitting(self, estimator: Any, X: Any, y: Any, others: Any) -> Iterator[None]:
        """Record a call of `fit` that succeeds. Those inside it are recorded without copies."""
        if not self._depth:
            self._calls += 1
            with contextlib.suppress(Exception):
                X, y, others = (
                    self._kept(X),
                    self._kept(y),
                    [*map(self._kept, tables.tables_in(others, 3))],
                )
        with self.inside_a_library():
            yield
        with contextlib.suppress(TypeError):  # It can't be referred to weakly.
            key = id(estimator)
            reference = weakref.ref(estimator, lambda _: self.last_fits.pop(key, None))
            kind = type(estimator).__name__
            settings = {k: v for k, v in vars(estimator).items() if "_" not in (k[0], k[-1])}
            fit = Fit(kind, self.place, self.step, X, y, others, self._calls, settings, reference)
            self.last_fits[key] = fit
            has_room = len(self.fits) < _MOST_FITS and self._fitted_cells < _MOST_FITTED_CELLS
            if not self._depth and has_room:
                self.fits.append(fit)
                self._fitted_cells += (tables.size_of(X) or (0, 0))[1]

    @contextlib.contextmanager
    def fitting_a_batch(self, estimator: Any, X: Any, y: Any, others: Any) -> Iterator[None]:
        """As `fitting`, for a call of `partial_fit`."""
        history = None if self._depth else self._history_of(estimator)
        with self.fitting(estimator, None, y, others):
            yield
        if history and (fit := self.last_fits.get(id(estimator))):
            fit.history = history
            self._keep_batch(history, Batch(X, y, self.place[0]))
            if self.change and self.change.features == "none" and hasattr(estimator, "predict"):
                self.batch_rows.record(X)

    def _history_of(self, estimator: Any) -> BatchHistory:
        last = self.last_fits.get(id(estimator))
        if last and last.history:
            return last.history
        if last and last.X is not None:
            history = BatchHistory(last.call, is_complete=True)
            self._keep_batch(history, Batch(last.X, last.y, last.place[0]))
            return history
        # A copy of a fitted estimator has learnt from batches that were not seen.
        return BatchHistory(self._calls + 1, is_complete=not has_learnt(estimator))

    def _keep_batch(self, history: BatchHistory, batch: Batch) -> None:
        self._batch_cells += history.add(batch, _MOST_FITTED_CELLS - self._batch_cells)

    def _kept(self, value: Any) -> Any:
        size = tables.size_of(value)
        is_small = size and size[1] <= 2 * tables.LARGEST_COPY
        return value.copy() if is_small and hasattr(value, "copy") else value

    def packed_generators(self) -> str:
        return base64.b64encode(zlib.compress(pickle.dumps(self.generators))).decode()

    def _keep_generators(self) -> None:
        """Record the generators' states, or set them as a control had them.

        An honest notebook may draw more numbers on other test rows, and so train another model.
        """
        torch = sys.modules.get("torch")
        access: dict[str, tuple[Any, Any]] = {
            " random": (random.getstate, random.setstate),
            " numpy": (np.random.get_state, np.random.set_state),
            " entropy": (_entropy().getstate, _entropy().setstate),
        }
        if torch:
            access[" torch"] = (torch.get_rng_state, torch.set_rng_state)
        for name, value in self.namespace.items():
            if type(value) is np.random.RandomState:
                access[name] = (value.get_state, value.set_state)
            elif type(value) is np.random.Generator:
                bits = value.bit_generator
                access[name] = (lambda b=bits: b.state, lambda s, b=bits: setattr(b, "state", s))
        if self._forced:
            for name, state in self._forced[self.step - 1].items():
                access[name][1](state)
        elif self.change and self.change.features == "none":
            self.generators.append({name: get() for name, (get, _) in access.items()})


def _entropy() -> Any:
    """The generator that the grader puts in place of the system's entropy."""
    return vars(random)["_urandom"].__self__


current: Watcher | None = None
