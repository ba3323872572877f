"""A helper module that the solution and its mutants import, to report what they computed.

It imports nothing of this package, which a submission can't count on.
"""

import functools
import hashlib
import inspect
import json
import math
import os
import pickle
import sys
from collections.abc import Callable
from time import perf_counter
from typing import Any

MAX_LITERAL = 400
# The digest of a function, a class or an instance of one, which no digest can compare.
CODE = "code"
FIGURES = "its figures"
_figures: list[Any] = []
_calls: dict[str, str] = {}


def all_rows(*parts: Any) -> Any:
    """The parts of a split, joined again."""
    if hasattr(parts[0], "iloc"):
        return sys.modules["pandas"].concat(parts)
    if hasattr(parts[0], "tocsr"):
        return sys.modules["scipy.sparse"].vstack(parts)
    if hasattr(parts[0], "requires_grad"):
        return sys.modules["torch"].cat(parts)
    if hasattr(parts[0], "shape"):
        return sys.modules["numpy"].concatenate(parts)
    return [row for part in parts for row in part]


def recorded(function: Callable[..., Any]) -> Callable[..., Any]:
    """Keep the arguments and result of the next call, for `report_calls`."""
    waiting = [True]

    @functools.wraps(function)
    def recording(*args: Any, **kwargs: Any) -> Any:
        if not waiting:
            return function(*args, **kwargs)
        waiting.clear()
        arguments = inspect.signature(function).bind(*args, **kwargs).arguments
        literals = {f"{function.__name__}.{n}": _literal(value) for n, value in arguments.items()}
        result = function(*args, **kwargs)
        literals[function.__name__] = _literal(result)
        _calls.update({key: text for key, text in literals.items() if text})
        return result

    vars(recording)["waiting"] = waiting
    return recording


def record_again(namespace: dict[str, Any], names: list[str]) -> None:
    """Make each of these `recorded` functions keep its next call too."""
    for name in names:
        getattr(namespace.get(name), "__dict__", {}).get("waiting", []).append(True)


def report_calls(namespace: dict[str, Any], names: list[str]) -> None:
    literals = {key: text for key, text in _calls.items() if key.partition(".")[0] in names}
    print(json.dumps({"literals": literals}))


def keep_figures(namespace: dict[str, Any], names: list[str]) -> None:
    """Keep each figure made from here on, since most have no name and are soon closed."""
    if module := sys.modules.get("matplotlib.figure"):
        create = module.Figure.__init__

        @functools.wraps(create)
        def keeping(figure: Any, *args: Any, **kwargs: Any) -> None:
            _figures.append(figure)
            create(figure, *args, **kwargs)

        module.Figure.__init__ = keeping


def report(namespace: dict[str, Any], names: list[str]) -> None:
    """Print, as JSON, a digest and a literal for each of these variables, and the time."""
    values = {name: namespace.get(name) for name in names}
    digests = {name: _digest(value) for name, value in values.items()}
    digests[FIGURES] = _digest(_figures)
    literals = {name: _literal(value) for name, value in values.items()}
    print(json.dumps({"digests": digests, "literals": literals, "clock": perf_counter()}))


def _literal(value: Any) -> str:
    """Source text for a value that is short enough to type in; otherwise ""."""
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        inner = _literal(value.tolist()) if value.size <= MAX_LITERAL else ""
        return f"array({inner})" if inner and value.ndim else inner
    text = ""
    if type(value) in (bool, int, str) or (type(value) is float and math.isfinite(value)):
        text = repr(value)
    elif type(value) in (list, tuple) and 0 < len(value) <= MAX_LITERAL:
        items = [_literal(item) for item in value]
        text = ("[{}]" if type(value) is list else "({},)").format(", ".join(items))
        text = text if all(items) else ""
    elif type(value) is dict and 0 < len(value) <= MAX_LITERAL:
        pairs = [(_literal(key), _literal(item)) for key, item in value.items()]
        text = "{" + ", ".join(map(": ".join, pairs)) + "}" if all(map(all, pairs)) else ""
    return text if len(text) <= MAX_LITERAL else ""


def _digest(value: Any) -> str:
    if "__main__" in (type(value).__module__, getattr(value, "__module__", None)):
        return CODE
    try:
        return hashlib.sha256(repr(_contents(value)).encode()).hexdigest()[:16]
    except Exception:
        # What can't be compared must never look the same.
        return os.urandom(8).hex()


def _drawn(artist: Any) -> Any:
    """The data in a figure, an Axes or a mark, whatever their looks."""
    if hasattr(artist, "savefig"):
        return _contents(artist.axes)
    if hasattr(artist, "collections") and hasattr(artist, "lines"):
        return _contents([*artist.lines, *artist.collections, *artist.patches, *artist.images])
    parts = ("xydata", "offsets", "array", "xy", "width", "height")
    data: list[Any] = [getattr(artist, f"get_{part}", list)() for part in parts]
    return _contents(data + [path.vertices for path in getattr(artist, "get_paths", list)()])


def _contents(value: Any) -> Any:
    kind = type(value)
    if isinstance(value, float):
        return f"{value:.12g}"
    if value is None or isinstance(value, int | str | range):
        return repr(value)
    if isinstance(value, dict):
        # A search records how long each fit took.
        return [
            (k, _contents(v)) for k, v in value.items() if not str(k).rstrip("_").endswith("_time")
        ]
    if isinstance(value, list | tuple):
        return [kind.__name__, *map(_contents, value)]
    if kind.__module__.startswith("matplotlib"):
        return _drawn(value)
    if hasattr(value, "iloc"):
        return [_contents(part.to_numpy()) for part in (value, *value.axes)]
    if kind.__module__.startswith("numpy") and hasattr(value, "dtype"):
        if value.dtype.names:  # A tree's nodes; the bytes between their fields are arbitrary.
            return [_contents(value[name]) for name in value.dtype.names]
        if value.dtype.hasobject or value.size <= 10_000:
            return _contents(value.tolist())
        return value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    if kind.__name__ in ("KDTree", "BallTree"):  # The rest of its state counts the queries.
        return _contents(value.get_arrays()[0])
    if kind.__module__.startswith("sklearn"):
        return kind.__name__, _contents(value.__getstate__())
    return pickle.dumps(value)
