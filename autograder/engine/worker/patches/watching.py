"""Shows the experiments' watcher each `fit`, and the data that a library reads or splits."""

import dis
import functools
import sys
from collections.abc import Callable
from types import FrameType, FunctionType
from typing import Any

from autograder.checks.experiments import watcher
from autograder.engine.worker.patches import saved_fits
from autograder.engine.worker.patches.on_import import on_import

_FITS = ("fit", "fit_transform", "fit_predict", "partial_fit")
# By module: how the names of its functions that read data begin.
_READERS = {
    "pandas": ("read_csv", "read_table", "read_excel", "read_json", "read_parquet"),
    "numpy": ("loadtxt", "genfromtxt"),
    "sklearn.datasets": ("load_", "fetch_", "make_"),
}


@functools.cache
def install() -> None:
    on_import("sklearn.base", _watch_estimators)
    on_import("sklearn.model_selection", _watch_splits)
    for name, starts in _READERS.items():
        on_import(name, functools.partial(_watch_readers, starts))


def _watch_estimators(module: Any) -> None:
    base = module.BaseEstimator

    def on_subclass(kind: type, **keywords: Any) -> None:
        super(base, kind).__init_subclass__(**keywords)
        _watch_fits(kind)

    base.__init_subclass__ = classmethod(on_subclass)  # type: ignore[arg-type]
    kinds = [base]
    for kind in kinds:
        kinds += kind.__subclasses__()
    for kind in set(kinds):
        _watch_fits(kind)


def _watch_fits(kind: type) -> None:
    for name in _FITS:
        if isinstance(real := vars(kind).get(name), FunctionType):
            setattr(kind, name, _watched_fit(real))
    # `available_if` holds a method that only some settings allow, such as an MLP's.
    held: Any = vars(kind).get("partial_fit")
    if isinstance(getattr(held, "fn", None), FunctionType):
        held.fn = _watched_fit(held.fn)


def _watched_fit(real: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(real)
    def fit(self: Any, *arguments: Any, **keywords: Any) -> Any:
        if watcher.current is None:
            return real(self, *arguments, **keywords)
        named = dict(zip("Xy", arguments, strict=False)) | keywords
        X, y = named.pop("X", None), named.pop("y", None)
        if real.__name__ == "partial_fit":
            with watcher.current.fitting_a_batch(self, X, y, named):
                return real(self, *arguments, **keywords)
        with watcher.current.fitting(self, X, y, named):
            if saved_fits.current is None or real.__name__ != "fit":
                return real(self, *arguments, **keywords)
            call = functools.partial(real, self, *arguments, **keywords)
            inputs = real.__qualname__, *arguments, *keywords, *keywords.values()
            return saved_fits.current.fit(call, self, inputs)

    return fit


def _watch_readers(starts: tuple[str, ...], module: Any) -> None:
    def watched(real: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(real)
        def read(*arguments: Any, **keywords: Any) -> Any:
            if watcher.current is None:
                return real(*arguments, **keywords)
            # Data enters as the reader gives it: `load_diabetes` scales what `loadtxt` has read.
            with watcher.current.inside_a_library():
                result = real(*arguments, **keywords)
            watcher.current.see_passing(result)
            return result

        return read

    found = {name: each for name, each in vars(module).items() if name.startswith(starts)}
    for name, real in found.items():
        setattr(module, name, _named(watched(real), module, name))


def _watch_splits(module: Any) -> None:
    real = module.train_test_split

    @functools.wraps(real)
    def split(*arrays: Any, **keywords: Any) -> Any:
        if watcher.current is None:
            return real(*arrays, **keywords)
        watcher.current.see_passing(arrays)
        result = real(*arrays, **keywords)
        is_plain = keywords.get("stratify") is None and keywords.get("shuffle", True)
        watcher.current.splits.append(result if is_plain and _runs_once(sys._getframe(1)) else [])
        return result

    module.train_test_split = _named(split, module, "train_test_split")


def _runs_once(caller: FrameType) -> bool:
    """Whether it is a statement of the notebook's own, with no loop in it."""
    steps = dis.get_instructions(caller.f_code)
    return caller.f_locals is caller.f_globals and not any("BACKWARD" in s.opname for s in steps)


def _named(function: Any, module: Any, name: str) -> Any:
    """The wrapper, under the name by which pickle can find it."""
    function.__module__, function.__qualname__ = module.__name__, name
    return function
