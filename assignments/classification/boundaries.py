"""Draw where a classifier with two features predicts each class."""

import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap

CLASSES = ("no diabetes", "diabetes")
COLOURS = ("tab:blue", "tab:orange")
STEPS = 100


def limits(X):
    """The left, right, bottom and top of a frame that holds the rows."""
    points = np.asarray(X, dtype=float)
    margin = 0.03 * np.ptp(points, axis=0)
    (left, bottom), (right, top) = points.min(axis=0) - margin, points.max(axis=0) + margin
    return left, right, bottom, top


def regions(model, X):
    """The model's prediction at each point of a grid over that frame."""
    left, right, bottom, top = limits(X)
    across, up = np.meshgrid(np.linspace(left, right, STEPS), np.linspace(bottom, top, STEPS))
    grid = np.column_stack([across.ravel(), up.ravel()])
    if isinstance(X, pd.DataFrame):
        grid = pd.DataFrame(grid, columns=X.columns)
    with warnings.catch_warnings():
        # The model may have been fitted on an array where X is a frame, or the other way round.
        warnings.filterwarnings("ignore", message=".*feature names")
        return np.asarray(model.predict(grid), dtype=float).reshape(STEPS, STEPS)


def plot_rows(X, y, title="", ax=None):
    """Draw the rows, coloured by class, and return the Axes."""
    if ax is None:
        ax = plt.subplots(figsize=(6, 4))[1]
    points, labels = np.asarray(X, dtype=float), np.ravel(y)
    for label, (name, colour) in enumerate(zip(CLASSES, COLOURS, strict=True)):
        ax.scatter(*points[labels == label].T, s=9, color=colour, alpha=0.7, label=name)
    xlabel, ylabel = getattr(X, "columns", ("Glucose", "BMI"))
    ax.set(title=title, xlabel=xlabel, ylabel=ylabel)
    ax.legend(loc="upper left")
    return ax


def plot_boundary(model, X, y, title="", ax=None):
    """Shade the region that a fitted model gives each class, draw the rows, and return the Axes."""
    ax = plot_rows(X, y, title, ax)
    shades = {"cmap": ListedColormap(COLOURS), "vmin": 0, "vmax": 1, "alpha": 0.2}
    ax.imshow(regions(model, X), extent=limits(X), origin="lower", aspect="auto", **shades)
    return ax
