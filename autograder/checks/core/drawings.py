"""Read what a Matplotlib figure shows, as plain data that can leave the student's process."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from autograder.checks.core.differences import as_array
from autograder.checks.core.student_process import run_in_student_process

Panel = dict[str, Any]
_MOST_OTHER_MARKS = 20


def panels(drawing: Any, depth: int = 3) -> list[Panel]:
    """One record for each Axes of a figure, an Axes, an artist, or a collection of those."""
    if type(drawing) in (list, tuple, np.ndarray) and depth:
        items = drawing.ravel() if type(drawing) is np.ndarray else drawing
        # One Axes is often handed in twice: `(fig, ax)`, or the lines that `plot` returns.
        found = [panel for item in items[:64] for panel in panels(item, depth - 1)]
        return list({panel["id"]: panel for panel in found}.values())
    return list(run_in_student_process(_read, drawing))


def positions(values: Any) -> Any:
    """Where Matplotlib puts numbers, dates or category names along an axis."""
    from matplotlib import dates

    date2num: Any = dates.date2num
    flat = np.ravel(as_array(values))  # type: ignore[arg-type]
    if flat.dtype == object and pd.api.types.infer_dtype(flat) == "string":
        return pd.factorize(flat)[0].astype(float)
    return date2num(flat) if flat.dtype.kind in "MO" else flat


def pieced_lines(panel: Panel, size: int | None) -> Iterator[Any]:
    """Series of `size` points, or of any number, drawn one marker or one segment at a time."""
    markers = [xy for xy in panel["marked"] if len(xy) == 1]
    segments = [xy for xy in panel["joined"] if len(xy) == 2]
    # A segment that starts where the last one ended adds only its own end.
    chain = [
        xy[1:] if at and np.array_equal(xy[0], segments[at - 1][1]) else xy
        for at, xy in enumerate(segments)
    ]
    for pieces in (markers, chain):
        if len(pieces) > 1:
            points = np.concatenate(pieces)
            length = min(size or len(points), len(points))
            # Other marks, such as a star on the best point, may come before or after it.
            for start in range(min(len(points) - length, _MOST_OTHER_MARKS) + 1):
                run = points[start : start + length]
                yield run[run[:, 0].argsort(kind="stable")] if pieces is markers else run


def _read(drawing: Any) -> list[Panel]:
    """The panels of one drawing. Runs in the student's process."""
    from matplotlib.axes import Axes

    # Artists and figures have `axes`, scikit-learn's displays `ax_`, and seaborn's grids `figure`.
    owner = getattr(drawing, "ax_", drawing)
    owner = owner if hasattr(owner, "axes") else getattr(owner, "figure", None)
    found = np.ravel(np.array(getattr(owner, "axes", None), dtype=object))
    return [_panel(ax) for ax in found if isinstance(ax, Axes) and ax.get_label() != "<colorbar>"]


def _panel(ax: Any) -> Panel:
    from matplotlib.collections import PathCollection, QuadMesh
    from matplotlib.container import BarContainer
    from matplotlib.contour import ContourSet

    def drawn(kind: Any) -> list[Any]:
        return [item for item in ax.collections if isinstance(item, kind) and item.get_visible()]

    figure = ax.figure
    lines = [line for line in ax.lines if line.get_visible()]
    legends = [legend for legend in (ax.get_legend(), *figure.legends) if legend]
    titles = [ax.get_title(side) for side in ("left", "center", "right")]
    x_axes, y_axes = ax.get_shared_x_axes(), ax.get_shared_y_axes()
    return {
        "id": id(ax),
        "empty": not (ax.has_data() or ax.texts or ax.tables),
        "joined": [_vertices(ax, line) for line in lines if line.get_linestyle() != "None"],
        "marked": [
            *(_vertices(ax, line) for line in lines if line.get_marker() not in ("None", "", " ")),
            *(np.ma.filled(dots.get_offsets(), np.nan) for dots in drawn(PathCollection)),
        ],
        "bars": [np.asarray(c.datavalues) for c in ax.containers if isinstance(c, BarContainer)],
        "image": [np.ma.getdata(item.get_array()) for item in (*ax.images, *drawn(QuadMesh))],
        "contours": [_segments(item) for item in drawn(ContourSet)],
        "title": [*titles, figure.get_suptitle()],
        "xlabel": [*(a.get_xlabel() for a in x_axes.get_siblings(ax)), figure.get_supxlabel()],
        "ylabel": [*(a.get_ylabel() for a in y_axes.get_siblings(ax)), figure.get_supylabel()],
        "legend": [text.get_text() for legend in legends for text in legend.get_texts()],
        "xscale": ax.get_xscale(),
        "yscale": ax.get_yscale(),
    }


def _vertices(ax: Any, line: Any) -> Any:
    points = np.asarray(line.get_xydata(), dtype=float)
    if getattr(ax, "freq", None) and line.get_transform() is ax.transData:
        # pandas counts a regular time series in its own periods, and Matplotlib in days.
        periods = pd.PeriodIndex.from_ordinals(points[:, 0].astype(int), freq=ax.freq)
        return np.column_stack([positions(periods.to_timestamp()), points[:, 1]])
    if line.get_transform() is ax.transData:
        return points
    # axline and axhline are placed by the edges of the Axes, which depend on its limits.
    ax.get_xlim()
    return ax.transData.inverted().transform(line.get_transform().transform(points))


def _segments(contours: Any) -> Any:
    """Every straight piece of every contour, with shape (pieces, 2 ends, 2 coordinates)."""
    from matplotlib.path import Path

    pieces = [np.empty((0, 2, 2))]
    for path in contours.get_paths():
        if len(path.vertices) > 1:
            pairs = np.stack([path.vertices[:-1], path.vertices[1:]], axis=1)
            pieces.append(pairs if path.codes is None else pairs[path.codes[1:] == Path.LINETO])
    return np.concatenate(pieces)
