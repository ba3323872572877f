"""Puts back, for a live test, what the student changed in the libraries that it relies on."""

import builtins
import contextlib
import doctest
import os
import random
import sys
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

_MODULES = (
    "math", "cmath", "operator", "statistics", "doctest", "numpy", "numpy.testing", "numpy.linalg",
    "pandas", "pandas.testing", "sklearn.metrics", "hashlib",
)  # fmt: skip
_FRAME_METHODS = ("equals", "compare", "all", "any", "round", "__eq__", "__ne__", "__repr__")
_PANDAS_OPTIONS = (
    "precision", "float_format", "max_rows", "min_rows", "max_columns", "max_colwidth", "width",
    "max_seq_items", "expand_frame_repr",
)  # fmt: skip
# We call these between cells, and students write `np.random.seed = 0` for `np.random.seed(0)`.
_RELIED_ON = ((np.random, "seed"), (random, "seed"), (os, "chdir"), (warnings, "simplefilter"))
_ABSENT = object()


class LibraryState:
    """A record of the libraries' functions and print options before student code runs."""

    def __init__(self) -> None:
        self.modules = {name: sys.modules[name] for name in _MODULES if name in sys.modules}
        self.attributes = [(owner, _callables(owner)) for owner in self.modules.values()]
        self.attributes.append((doctest.OutputChecker, _callables(doctest.OutputChecker)))  # type: ignore[arg-type]
        if pandas := self.modules.get("pandas"):
            for kind in (pandas.DataFrame, pandas.Series):
                self.attributes.append((kind, {n: getattr(kind, n) for n in _FRAME_METHODS}))
        self.options = print_options()
        self.numpy_errors = np.geterr()

    def accept_builtins(self) -> None:
        """Record the builtins, and the functions that we call between cells, as they stand."""
        self.attributes.append((builtins, _callables(builtins)))
        self.relied_on = [(owner, name, getattr(owner, name)) for owner, name in _RELIED_ON]

    def restore_overwritten_functions(self) -> None:
        for owner, name, original in self.relied_on:
            if not callable(getattr(owner, name, None)):
                setattr(owner, name, original)

    @contextlib.contextmanager
    def quiet(self) -> Iterator[None]:
        """Ignore warnings, which a test's inputs may cause and a notebook may have made errors."""
        with warnings.catch_warnings(action="ignore"), np.errstate(**self.numpy_errors):
            yield

    @contextlib.contextmanager
    def restored(self) -> Iterator[None]:
        for name, module in self.modules.items():
            sys.modules[name] = module
        for owner, originals in self.attributes:
            for name, original in originals.items():
                if name != "input" and getattr(owner, name, _ABSENT) is not original:
                    setattr(owner, name, original)
        with self.quiet():
            yield

    def accept_print_options(self, changed_from: dict[str, Any]) -> None:
        """Record the options that a given cell changed, which the instructor's doctests expect."""
        self.options |= {
            name: value
            for name, value in print_options().items()
            if value != changed_from.get(name)
        }

    def print_options_to_try(self) -> tuple[dict[str, Any], ...]:
        """The options as they are, and as the given cells left them if the student changed any."""
        current = print_options()
        return (current,) if current == self.options else (current, self.options)


def print_options() -> dict[str, Any]:
    options: dict[str, Any] = dict(np.get_printoptions())
    options.pop("override_repr", None)
    if pandas := sys.modules.get("pandas"):
        options |= {f"display.{n}": pandas.get_option(f"display.{n}") for n in _PANDAS_OPTIONS}
    return options


def set_print_options(options: Mapping[str, Any]) -> None:
    current = print_options() if options else {}
    for name in current.keys() & options.keys():
        if options[name] != current[name]:
            with contextlib.suppress(TypeError, ValueError):  # They may come from a student.
                if "." in name:
                    sys.modules["pandas"].set_option(name, options[name])
                else:
                    np.set_printoptions(**{name: options[name]})


def _callables(owner: Any) -> dict[str, Any]:
    return {n: v for n, v in vars(owner).items() if callable(v) and not n.startswith("_")}
