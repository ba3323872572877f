"""Spares a rerun the slow fits, such as a grid search, that an earlier run made on the same input.

A fit is saved only if it ran nothing but the libraries' code and changed nothing but its estimator.
It is used only where the estimator, the data, the settings and the generators are all as they were.
"""

import contextlib
import hashlib
import io
import pickle
import random
import sys
import time
import warnings
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any

import numpy as np

from autograder.checks.experiments.watcher import Watcher
from autograder.engine.protocol.messages import MOST_SAVED_BYTES

_LIBRARIES = (
    "builtins",
    "copyreg",
    "collections",
    "numpy",
    "scipy",
    "pandas",
    "pyarrow",
    "sklearn",
)
_LEAST_SECONDS = 0.03


class SavedFits:
    """The fits that this run may use, by a digest of their input, and those that it adds."""

    def __init__(self, earlier: Mapping[str, bytes], watcher: Watcher) -> None:
        self.earlier = earlier
        self.watcher = watcher
        self.new: dict[str, bytes] = {}
        self._room = MOST_SAVED_BYTES - sum(map(len, earlier.values()))
        self._is_fitting = False
        self._listeners = _listeners()

    def fit(self, call: Callable[[], Any], estimator: Any, inputs: tuple[Any, ...]) -> Any:
        """Call `fit`, or give the estimator what the same call gave it before."""
        before = dict(vars(estimator))
        # Any other estimator is too quick to be worth the digest.
        is_slow = "estimator" in before or "n_estimators" in before
        if self._is_fitting or not is_slow or _listeners() != self._listeners:
            return call()
        given = type(estimator), before, inputs
        if not (digest := _digest(given)):
            return call()
        key = digest + _digest((sys.modules["sklearn"].get_config(), np.geterr(), _generators()))
        if key in self.earlier:
            return self._restore(self.earlier[key], estimator, inputs)
        known, began = dict(self.watcher.last_fits), time.process_time()
        self._is_fitting = True
        try:
            result = call()
        finally:
            self._is_fitting = False
        took = time.process_time() - began
        if took > _LEAST_SECONDS and result is estimator and _digest(given) == digest:
            new = (f for k, f in dict(self.watcher.last_fits).items() if f is not known.get(k))
            inner = [(each.estimator(), each.X, each.y, each.others) for each in new]
            self._save(key, (estimator, *before.values(), *inputs), (vars(estimator), inner))
        return result

    def _save(self, key: str, kept: tuple[Any, ...], made: tuple[Any, ...]) -> None:
        with contextlib.suppress(Exception):
            saved = _Pickler(kept).dumps((*made, _generators()))
            if len(saved) <= self._room:
                self.new[key], self._room = saved, self._room - len(saved)

    def _restore(self, saved: bytes, estimator: Any, inputs: tuple[Any, ...]) -> Any:
        kept = estimator, *vars(estimator).values(), *inputs
        attributes, inner, generators = _Unpickler(saved, kept).load()
        vars(estimator).clear()
        vars(estimator).update(attributes)
        for each in inner:
            with self.watcher.fitting(*each):
                pass
        for (_, restore), state in zip(_generator_access(), generators, strict=True):
            restore(state)
        return estimator


def _listeners() -> tuple[Any, ...]:
    """Where a fit's prints and warnings go. Code that has diverted them may be reading them."""
    return sys.stdout, sys.stderr, warnings.showwarning, vars(warnings)["_showwarnmsg_impl"]


def _generator_access() -> list[tuple[Any, Any]]:
    entropy = vars(random)["_urandom"].__self__
    pairs = [(each.getstate, each.setstate) for each in (random, entropy)]
    return [*pairs, (np.random.get_state, np.random.set_state)]


def _generators() -> list[Any]:
    return [get() for get, _ in _generator_access()]


def _digest(value: object) -> str:
    """A digest of the value; "" if it holds the student's code, or could make a fit read files."""
    with contextlib.suppress(Exception):
        if b"filename" not in (data := _Pickler().dumps(value)):
            return hashlib.sha256(data).hexdigest()
    return ""


class _Pickler(pickle.Pickler):
    """Pickles the libraries' objects alone, and each of `kept` by its position."""

    def __init__(self, kept: tuple[Any, ...] = ()) -> None:
        super().__init__(file := io.BytesIO(), protocol=5)
        self._file = file
        self._positions = {id(each): position for position, each in enumerate(kept)}
        self._arrays = [np.asarray(each) for each in kept if hasattr(each, "__array__")]

    def dumps(self, value: object) -> bytes:
        self.dump(value)
        return self._file.getvalue()

    def persistent_id(self, value: object) -> int | None:
        return self._positions.get(id(value))

    def reducer_override(self, value: Any) -> Any:
        is_code = isinstance(value, type | FunctionType)
        if is_code and value.__module__.partition(".")[0] not in _LIBRARIES:
            raise pickle.PicklingError("it may read anything")
        is_array = isinstance(value, np.ndarray)
        if is_array and any(np.may_share_memory(value, each) for each in self._arrays):
            raise pickle.PicklingError("a copy would not follow later changes to the data")
        return NotImplemented


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, kept: tuple[Any, ...]) -> None:
        super().__init__(io.BytesIO(data))
        self._kept = kept

    def persistent_load(self, position: int) -> object:
        return self._kept[position]


current: SavedFits | None = None
