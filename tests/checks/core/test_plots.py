import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from autograder.checks.core.failure import Wrong
from autograder.checks.core.plots import plot
from autograder.checks.core.values import any_of

X = np.array([1.0, 2, 3, 4])
Y = np.array([9.0, 4, 2, 1])
SHUFFLED = [2, 0, 3, 1]
MONTHS = pd.date_range("2024-01-01", periods=4, freq="MS")


def drawn(draw):
    ax = Figure().subplots()
    draw(ax)
    return ax


def bowl(x, y):
    return (x - 1) ** 2 / 4 + (y - 20) ** 2 / 100


def contours(function, size=60, kind="contour", **options):
    x, y = np.meshgrid(np.linspace(-5, 8, size), np.linspace(-10, 60, size))
    return lambda ax: getattr(ax, kind)(x, y, function(x, y), **options)


def bell(x, y):
    return np.exp(-bowl(x, y) / 2)


@pytest.mark.parametrize(
    ("draw", "asked"),
    [
        (lambda ax: ax.plot(Y), {"line": (None, Y)}),
        (lambda ax: ax.semilogy(X, Y), {"line": (None, Y), "yscale": "log"}),
        (lambda ax: pd.Series(Y, X).plot(ax=ax), {"line": (X, Y)}),
        (lambda ax: ax.plot(X[::-1], Y[::-1]), {"line": (X, Y)}),
        (lambda ax: ax.scatter(X[SHUFFLED], Y[SHUFFLED]), {"line": (X, Y)}),
        (lambda ax: ax.plot(list("dcba"), Y), {"line": (list("dcba"), Y)}),
        (lambda ax: ax.plot(MONTHS, Y), {"line": (MONTHS, Y)}),
        (lambda ax: pd.Series(Y, MONTHS).plot(ax=ax), {"line": (MONTHS, Y)}),
        (lambda ax: ax.plot(X, X, X, Y), {"line": [(X, Y), (X, X)]}),
        (lambda ax: ax.plot(X, Y), {"line": any_of((X, X), (X, Y))}),
        (lambda ax: ax.plot([0, 5], [1, 11]), {"line": lambda x: 1 + 2 * x}),
        (lambda ax: ax.axline((0, 1), slope=2), {"line": lambda x: 1 + 2 * x}),
        (lambda ax: (ax.plot(X, Y), ax.axhline(3)), {"line": lambda x: 3}),
        (lambda ax: ax.scatter(X[::-1], Y[::-1]), {"points": (X, Y)}),
        (lambda ax: ax.plot(X, Y, "o"), {"points": (X, Y)}),
        (
            lambda ax: [ax.scatter(X[::2], Y[::2]), ax.scatter(0, 0), ax.scatter(X[1::2], Y[1::2])],
            {"points": (X, Y)},
        ),
        (lambda ax: ax.barh(list("abcd"), Y), {"bars": Y}),
        (lambda ax: ax.hist([1, 1, 2], bins=2), {"bars": [2, 1]}),
        (lambda ax: ax.imshow([X, Y]), {"image": [X, Y]}),
        (lambda ax: ax.pcolormesh([X, Y]), {"image": [X, Y]}),
        (contours(bowl), {"contours": bowl}),
        (contours(bell, size=20), {"contours": bowl}),
        (contours(bell, kind="contourf"), {"contours": bowl}),
        (contours(bowl, kind="contourf", levels=3), {"contours": bell}),
        (contours(bowl, levels=[1]), {"contours": bowl}),
        (contours(lambda x, y: 1.0 * (y > 5 * x)), {"contours": lambda x, y: y - 5 * x}),
        (lambda ax: [ax.scatter(X[i], Y[i]) for i in (0, 1, 2, 3, 1)], {"line": (None, Y)}),
        (lambda ax: [ax.plot(X[i : i + 2], Y[i : i + 2]) for i in range(3)], {"line": (X, Y)}),
        (lambda ax: ax.set(xlabel="Step number"), {"xlabel": "step"}),
        (lambda ax: ax.figure.suptitle("Loss"), {"title": any_of("error", "loss")}),
        (lambda ax: (ax.plot(Y, label="Train"), ax.legend()), {"legend": ["train"]}),
    ],
)
def test_any_way_of_drawing_it_passes(draw, asked):
    plot(drawn(draw), **asked)


@pytest.mark.parametrize(
    ("draw", "asked", "says"),
    [
        (lambda ax: None, {"xlabel": True}, "is empty"),
        (lambda ax: ax.plot(Y), {"contours": True, "xlabel": True}, "shows no contours"),
        (lambda ax: [ax.plot(*at) for at in zip(X, Y, strict=True)], {"line": (X, Y)}, "lacks"),
        (lambda ax: ax.plot(Y, X), {"line": (None, Y)}, "wrong way round"),
        (lambda ax: ax.plot(X, Y + 1), {"line": (X, Y)}, "y[0] is 10, but should be 9"),
        (lambda ax: ax.plot(X[SHUFFLED], Y[SHUFFLED]), {"line": (X, Y)}, "x[0] is 3"),
        (lambda ax: ax.plot(Y[:3]), {"line": (None, Y)}, "has 3 points, but should have 4"),
        (lambda ax: ax.plot(X, Y), {"line": [(X, Y), (X, X)]}, "lacks a line"),
        (lambda ax: ax.plot(X, Y, visible=False), {"line": (X, Y)}, "shows no line"),
        (lambda ax: ax.scatter(1, 3), {"line": lambda x: 1 + 2 * x}, "fewer than two"),
        (lambda ax: ax.plot(X, Y), {"points": (X, Y)}, "joins the points"),
        (lambda ax: ax.scatter(X, Y[::-1]), {"points": (X, Y)}, "not in the right places"),
        (lambda ax: ax.bar(X, X), {"bars": Y}, "bars[0] is 1, but should be 9"),
        (contours(lambda x, y: np.exp(9 * x + y)), {"contours": bowl}, "lacks a set"),
        (contours(lambda x, y: bowl(x - 0.2, y)), {"contours": bowl}, "lacks a set"),
        (contours(lambda x, y: bowl(x, 20 + (y - 20) * 0.8)), {"contours": bowl}, "lacks a set"),
        (contours(lambda x, y: 1.0 * (y > 7 * x)), {"contours": lambda x, y: y - 5 * x}, "lacks"),
        (contours(lambda x, y: bowl(y, x)), {"contours": bowl}, "wrong way round"),
        (lambda ax: ax.set(xlabel=" "), {"xlabel": True}, "no x-axis label"),
        (lambda ax: ax.set(ylabel="y"), {"ylabel": "loss"}, "should mention 'loss'"),
        (lambda ax: ax.plot(Y, label="a"), {"legend": True}, "no legend"),
        (lambda ax: ax.plot(Y), {"yscale": "log"}, "log scale on its y-axis"),
    ],
)
def test_a_wrong_plot_is_explained(draw, asked, says):
    with pytest.raises(Wrong) as failure:
        plot(drawn(draw), **asked)
    assert says in str(failure.value)


def test_whatever_holds_the_plot_can_be_handed_in():
    figure = Figure()
    axes = figure.subplots(2, sharex=True)
    lines = axes[0].plot(X, Y)
    axes[1].set_xlabel("step")
    for handed in (figure, axes, axes[0], lines, (figure, axes)):
        plot(handed, line=(X, Y), xlabel=True)
    for handed in (None, ..., "figure", np.ones(3), pd.DataFrame({"x": X})):
        with pytest.raises(Wrong):
            plot(handed)


def test_a_label_must_be_on_the_axes_with_the_data():
    left, right = Figure().subplots(1, 2)
    left.plot(X, Y)
    right.set_ylabel("loss")
    with pytest.raises(Wrong, match="no y-axis label"):
        plot(left.figure, line=(X, Y), ylabel=True)


@pytest.mark.parametrize(
    ("x", "y", "is_right"),
    [
        ("Steps", "Loss", True),
        ("t", "value at each step", True),
        ("steps of loss descent", "average", True),
        ("Loss (MSE)", "step number", False),
        ("Loss", "loss", False),
    ],
)
def test_labels_in_any_words_pass_unless_they_are_swapped_or_alike(x, y, is_right):
    ax = drawn(lambda ax: (ax.plot(X, Y), ax.set(xlabel=x, ylabel=y)))
    if is_right:
        assert plot(ax, line=(X, Y), about=("step", "loss")) is None
    else:
        with pytest.raises(Wrong, match="wrong way round"):
            plot(ax, line=(X, Y), about=("step", "loss"))


def test_a_known_wrong_plot_is_named():
    with pytest.raises(Wrong) as failure:
        plot(
            drawn(lambda ax: ax.plot(Y**0.5)),
            line=(None, Y),
            mistakes={"the root": {"line": (None, Y**0.5)}},
        )
    assert failure.value.mistake == "the root"
