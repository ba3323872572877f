"""The settings that a search tried, or could have drawn."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from autograder.checks.core.differences import show
from autograder.checks.core.failure import Wrong
from autograder.checks.core.student_process import run_in_student_process

_QUANTILES = np.array([0.001, 0.1, 0.3, 0.5, 0.7, 0.9, 0.999])
# For each setting, the values listed for it, or the quantiles of its distribution.
Space = dict[str, set[str] | list[float]]


def unprefixed(params: Mapping[str, Any]) -> dict[str, Any]:
    return {key.rpartition("__")[2]: setting for key, setting in params.items()}


def is_randomised(search: Any) -> bool:
    return hasattr(search, "param_distributions")


def check_grid(candidates: list[Any], grid: Mapping[str, Iterable[Any]], name: str) -> None:
    """Check that the candidates are just the points of the grid."""
    tried = [unprefixed(params) for params in candidates]
    wanted = {key: list(options) for key, options in unprefixed(grid).items()}
    _refuse_others(_space_of_points(tried), wanted, name)
    # Seven digits, so that 0.1 * 3 is 0.3, and 1.0 is 1.
    mine = [tuple(show(params.get(key)) for key in wanted) for params in tried]
    theirs = [tuple(map(show, point)) for point in itertools.product(*wanted.values())]
    for points, others, verb in (
        (theirs, set(mine), "never tries"),
        (mine, set(theirs), "should not try"),
    ):
        if odd := [point for point in points if point not in others]:
            first = ", ".join(f"{key}={text}" for key, text in zip(wanted, odd[0], strict=True))
            more = f", or {len(odd) - 1} other settings" if len(odd) > 1 else ""
            raise Wrong(f"{name} {verb} {first}{more}.", "wrong grid")


def check_distributions(search: Any, distributions: Mapping[str, Any], name: str) -> None:
    """Check that a randomised search draws from these lists and distributions, whatever it drew."""
    found, wanted = run_in_student_process(_space, search), _described([distributions])
    check_varies(search, [key for key, drawn in wanted.items() if len(drawn) > 1], name)
    _refuse_others(found, wanted, name)
    for key, theirs in wanted.items():
        mine = found.get(key, set())
        if isinstance(mine, list) and isinstance(theirs, list):
            if len(mine) == len(theirs) and np.allclose(mine, theirs, rtol=1e-6, atol=0):
                continue
        elif mine == theirs:
            continue
        message = f"{name} draws {key} from {_words(mine)}, not from {_words(theirs)}."
        raise Wrong(message, "wrong distribution")


def check_varies(search: Any, settings: Iterable[str], name: str) -> None:
    """Check that the search had a choice of each setting. Chance may still draw one value twice."""
    found = run_in_student_process(_space, search)
    for key in settings:
        if len(found.get(key.rpartition("__")[2], ())) < 2:
            raise Wrong(f"{name} does not vary {key}.", "a setting is not searched")


def _refuse_others(found: Space, wanted: Mapping[str, Any], name: str) -> None:
    for key in sorted(found.keys() - wanted.keys()):
        if len(found[key]) > 1:
            raise Wrong(f"{name} also varies {key}, which it should leave alone.", "wrong grid")


def _space(search: Any) -> Space:
    if not is_randomised(search):
        return _space_of_points([unprefixed(each) for each in search.cv_results_["params"]])
    offered = search.param_distributions
    return _described([offered] if isinstance(offered, Mapping) else offered)


def _space_of_points(points: list[dict[str, Any]]) -> Space:
    keys = {key for point in points for key in point}
    return {key: {show(point.get(key)) for point in points} for key in keys}


def _described(spaces: Iterable[Mapping[str, Any]]) -> Space:
    found: Space = {}
    for space in spaces:
        for key, offered in unprefixed(space).items():
            drawn, earlier = _draws(offered), found.get(key, set())
            both_lists = isinstance(drawn, set) and isinstance(earlier, set)
            found[key] = {*map(str, drawn), *map(str, earlier)} if both_lists else drawn
    return found


def _draws(offered: Any) -> set[str] | list[float]:
    if not hasattr(offered, "rvs"):
        return set(map(show, offered))
    if not hasattr(offered, "ppf"):
        return [float(offered.rvs(random_state=seed)) for seed in range(len(_QUANTILES))]
    low, high = offered.support()
    if hasattr(offered, "pmf") and high - low < 10**4:
        # Evenly likely whole numbers are the same as a list of them.
        whole = np.arange(int(low), int(high) + 1)
        if np.allclose(offered.pmf(whole), 1 / len(whole)):
            return set(map(show, whole))
    return list(map(float, offered.ppf(_QUANTILES)))


def _words(drawn: set[str] | list[float]) -> str:
    if isinstance(drawn, list):
        low, middle, high = min(drawn), np.median(drawn), max(drawn)
        return f"a distribution from about {low:.2g} to {high:.2g} with median {middle:.2g}"
    values = sorted(drawn, key=lambda text: (len(text), text))
    return f"[{', '.join(values if len(values) < 9 else [*values[:3], '...', values[-1]])}]"
