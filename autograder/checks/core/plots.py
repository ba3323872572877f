"""A plot's data and labels, however it was drawn."""

import contextlib
import itertools
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from autograder.checks.core.comparison import ATOL, Comparison
from autograder.checks.core.differences import Unusable, options, show
from autograder.checks.core.drawings import Panel, panels, pieced_lines, positions
from autograder.checks.core.failure import NOT_ANSWERED, Wrong
from autograder.checks.core.values import named, require

_LABELS = {"title": "title", "xlabel": "x-axis label", "ylabel": "y-axis label", "legend": "legend"}
_SOURCES = {"line": ("joined", "marked"), "points": ("marked",)}


def plot(
    actual: Any,
    *,
    line: Any = None,
    points: Any = None,
    bars: Any = None,
    image: Any = None,
    contours: Any = None,
    title: Any = None,
    xlabel: Any = None,
    ylabel: Any = None,
    legend: Any = None,
    about: tuple[Any, Any] | None = None,
    xscale: str | None = None,
    yscale: str | None = None,
    name: str = "Your plot",
    mistakes: Mapping[str, Mapping[str, Any]] | None = None,
    rtol: float | None = None,
    atol: float = ATOL,
) -> None:
    """Check that a figure or Axes shows what is asked. Anything else on it is ignored.

    `line` is `(x, y)`, with None for any rising x, or a function whose graph it must follow.
    `points` is `(x, y)`, in any order and any number of colours. `contours` is a function of x and
    y, whose level curves must appear. `line` and `contours` may be lists, of which all must appear.
    `bars` is heights, and `image` a matrix. True asks for any data of its kind, or any label. A
    label may be text that it must contain, in any case. `about` is a word for each axis: any labels
    pass unless they are swapped or alike. `mistakes` maps a phrase to options for that wrong plot.
    """
    require(actual, name)
    found = panels(actual)
    if not found:
        raise Wrong(
            f"{name} should be a Matplotlib figure or Axes, as from `fig, ax = plt.subplots()`.",
            "wrong type",
        )
    if all(panel["empty"] and not any(any(panel[kind]) for kind in _LABELS) for panel in found):
        # Its cell may have stopped before the labels were set, so they are not the trouble.
        advice = "If your plot appears in another figure, draw it on this one."
        raise Wrong(f"{name} is empty: nothing has been drawn on it. {advice}", NOT_ANSWERED)
    comparison = Comparison(rtol, atol)
    data = {"line": line, "points": points, "bars": bars, "image": image, "contours": contours}
    matches = []
    for kind, wanted in _asked(data):
        showing = _showing(found, kind, wanted, comparison)
        if not showing:
            wrong = _explain_absence(found, kind, options(wanted)[0], comparison, name)
            for label, picture in (mistakes or {}).items():
                if all(_showing(found, *part, comparison) for part in _asked(picture)):
                    raise named(label, wrong)
            raise wrong
        matches.append(showing)
    labels = {"title": title, "xlabel": xlabel, "ylabel": ylabel, "legend": legend}
    for showing in matches or [found]:
        for kind, wanted in _asked(labels):
            _check_label([text for panel in showing for text in panel[kind]], kind, wanted, name)
        if about and all(_are_mixed_up(panel, about) for panel in showing):
            said = f"{name} has its axis labels the wrong way round, or the same on both axes."
            raise Wrong(said, "the axis labels are mixed up")
        for kind, scale in _asked({"xscale": xscale, "yscale": yscale}):
            if not any(panel[kind] in options(scale) for panel in showing):
                message = f"{name} should have a {options(scale)[0]} scale on its {kind[0]}-axis."
                other = "yscale" if kind == "xscale" else "xscale"
                if any(panel[other] in set(options(scale)) - {"linear"} for panel in showing):
                    message += f" It has one on its {other[0]}-axis."
                raise Wrong(message, "wrong axis scale")


def _asked(parts: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for kind, wanted in parts.items():
        several = isinstance(wanted, list) and kind in ("line", "contours", "legend")
        if wanted is not None and wanted is not False:
            yield from ((kind, item) for item in (wanted if several else [wanted]))


def _check_label(texts: list[str], kind: str, wanted: Any, name: str) -> None:
    written = [text for text in texts if text.strip()]
    if not written:
        raise Wrong(f"{name} has no {_LABELS[kind]}.", f"no {_LABELS[kind]}")
    words = options(wanted)
    if wanted is not True and not any(w.casefold() in t.casefold() for w in words for t in written):
        raise Wrong(
            f"{name} should mention {words[0]!r} in its {_LABELS[kind]}, "
            f"which reads {', '.join(map(show, written[:5]))}.",
            f"wrong {_LABELS[kind]}",
        )


def _are_mixed_up(panel: Panel, about: tuple[Any, Any]) -> bool:
    x, y = (" ".join(panel[kind]).strip().casefold() for kind in ("xlabel", "ylabel"))

    def subjects(label: str) -> list[bool]:
        starts = ("|".join(re.escape(word.casefold()) for word in options(each)) for each in about)
        return [bool(re.search(rf"\b(?:{each})", label)) for each in starts]

    return (bool(x) and x == y) or (subjects(x), subjects(y)) == ([False, True], [True, False])


def _showing(found: list[Panel], kind: str, wanted: Any, comparison: Comparison) -> list[Panel]:
    for option in options(wanted):
        with contextlib.suppress(Unusable):
            if showing := [panel for panel in found if _shows(panel, kind, option, comparison)]:
                return showing
    return []


def _shows(panel: Panel, kind: str, wanted: Any, comparison: Comparison) -> bool:
    if wanted is True:
        return any(panel[source] for source in _SOURCES.get(kind, (kind,)))
    if kind == "line":
        drawn = panel["joined"] + [xy[xy[:, 0].argsort(kind="stable")] for xy in panel["marked"]]
        drawn += pieced_lines(panel, None if callable(wanted) else np.size(wanted[1]))
        return any(not _line_difference(xy, wanted, comparison) for xy in drawn)
    if kind == "points":
        return _has_points(panel["marked"], _pairs(*wanted), comparison)
    if kind == "contours":
        return any(_follows_levels(segments, wanted) for segments in panel["contours"])
    drawn = panel[kind]
    if kind == "bars" and drawn:
        drawn = [*drawn, np.concatenate(drawn)]  # Bars may be drawn one call at a time.
    return any(not comparison.difference(item, wanted, "") for item in drawn)


def _pairs(x: Any, y: Any) -> Any:
    return np.column_stack([positions(x), positions(y)])


def _same_points(drawn: Any, wanted: Any, comparison: Comparison) -> bool:
    unordered = Comparison(comparison.rtol, comparison.atol, ordered=False)
    return not unordered.difference(drawn, wanted, "")


def _line_difference(drawn: Any, wanted: Any, comparison: Comparison) -> Wrong | None:
    x, y = drawn.T
    if callable(wanted):
        if len(np.unique(x)) < 2:
            return Wrong("it has fewer than two points.")
        return comparison.difference(y, np.broadcast_to(wanted(x), y.shape), "y")
    if len(y) != np.size(wanted[1]):
        heights = np.ravel(wanted[1])
        count = f"it has {len(y):,} points, but should have {len(heights):,}"
        for end, rest in (("first", heights[1:]), ("last", heights[:-1])):
            if not comparison.difference(y, rest, "y"):
                return Wrong(f"{count}: the {end} one is left out.")
        return Wrong(f"{count}.")
    if wanted[0] is None:
        rising = None if (np.diff(x) > 0).all() else Wrong("x should rise from point to point.")
        return comparison.difference(y, np.ravel(wanted[1]), "y") or rising
    pairs = _pairs(*wanted)
    wrong = comparison.difference(x, pairs[:, 0], "x") or comparison.difference(y, pairs[:, 1], "y")
    # Another order draws the same picture only if the line never doubles back.
    one_way = (np.diff(x) >= 0).all() or (np.diff(x) <= 0).all()
    return None if wrong and one_way and _same_points(drawn, pairs, comparison) else wrong


def _has_points(groups: list[Any], wanted: Any, comparison: Comparison) -> bool:
    """Whether some of the groups together are the points: one for each class, say."""
    # Nearly all of them or only a few: trying every subset of many groups would never end.
    total = len(groups)
    for count in sorted(range(1, total + 1), key=lambda n: min(n, total - n))[:12]:
        for chosen in itertools.islice(itertools.combinations(groups, count), 1000):
            if sum(map(len, chosen)) == len(wanted) and _same_points(
                np.concatenate(chosen), wanted, comparison
            ):
                return True
    return False


def _follows_levels(segments: Any, function: Any) -> bool:
    """Whether the function is constant along each contour, as nearly as the student's grid allows.

    That holds for any levels, and for contours of the function's logarithm or root as well.
    """
    if not len(segments):
        return False
    low, high = segments.min(axis=(0, 1)), segments.max(axis=(0, 1))
    span = np.where(high > low, high - low, 1)
    # Filled contours are closed along the edges of the grid.
    on_edge = ((segments == low).all(axis=1) | (segments == high).all(axis=1)).any(axis=1)
    inner = segments if on_edge.all() else segments[~on_edge]
    starts, ends = inner[:, 0], inner[:, 1]
    curve = np.cumsum((starts != np.roll(ends, 1, axis=0)).any(axis=1))
    height = pd.Series(function(*ends.T))
    level = pd.Series(function(*starts.T)).groupby(curve).transform("median")
    steps = np.diag(span * 1e-5)
    slope = np.hypot(*(function(*(ends + s).T) - function(*(ends - s).T) for s in steps)) / 2e-5
    # Distances are in units of the whole picture, and a piece is about one grid cell long.
    pieces = np.abs(ends - starts) / span
    length = np.hypot(*pieces.T)
    cell = np.median(length)
    # A boundary between predicted classes is a staircase of a few kinds of piece, and is off by
    # half a cell. A smooth surface is interpolated, which is far more exact.
    kinds = len(np.unique(np.column_stack([curve, pieces.round(6)]), axis=0))
    is_staircase = kinds <= 8 * len(np.unique(curve))
    allowed = np.clip(0.6 * cell if is_staircase else 4 * cell**2, 0.002, 0.03)
    # Almost any function is level along a very short curve.
    on_level = (np.abs(height - level) <= allowed * slope) & (np.bincount(curve)[curve] >= 4)
    return bool(length[on_level].sum() > 0.8 * length.sum())


def _explain_absence(
    found: list[Panel], kind: str, wanted: Any, comparison: Comparison, name: str
) -> Wrong:
    """Why the plot lacks what was asked for."""
    sources = _SOURCES.get(kind, (kind,))
    drawn = [item for panel in found for source in sources for item in panel[source]]
    if isinstance(wanted, tuple) and kind in ("line", "points"):
        if _shows_swapped(found, kind, wanted, comparison):
            return Wrong(f"{name} has x and y the wrong way round.", "x and y swapped")
        if kind == "points" and _showing(found, "line", wanted, comparison):
            return Wrong(f"{name} joins the points: draw them as markers.", "points joined")
    if not drawn:
        return Wrong(f"{name} shows no {kind}.", "nothing drawn")
    if kind == "contours":
        if _showing(found, kind, lambda x, y: wanted(y, x), comparison):
            return Wrong(f"{name} has x and y the wrong way round.", "x and y swapped")
        return Wrong(f"{name} lacks a set of contours that was asked for.")
    if kind == "points":
        count, size = sum(map(len, drawn)), np.size(wanted[1])
        if count == size:
            return Wrong(f"{name} has the right number of points, but not in the right places.")
        return Wrong(f"{name} shows {count:,} points, not the {size:,} that were asked for.")
    if kind == "line":
        size = 0 if callable(wanted) else np.size(wanted[1])
        drawn += [xy for panel in found for xy in pieced_lines(panel, size)]
        nearest = min(drawn, key=lambda xy: abs(len(xy) - size))
        detail = _line_difference(nearest, wanted, comparison)
        return Wrong(f"{name} lacks a line that was asked for. In the nearest one, {detail}")
    return Wrong(f"{name} shows other values: {comparison.difference(drawn[0], wanted, kind)}")


def _shows_swapped(found: list[Panel], kind: str, wanted: Any, comparison: Comparison) -> bool:
    mirrored = [
        {source: [xy[:, ::-1] for xy in panel[source]] for source in ("joined", "marked")}
        for panel in found
    ]
    return bool(_showing(mirrored, kind, wanted, comparison))
