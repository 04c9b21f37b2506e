"""The one style. It is set on each artist, so matplotlib's global settings are left alone."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.colors import Colormap
    from matplotlib.figure import Figure
    from matplotlib.transforms import Transform

INK, MUTED, GREY, FAINT = "#1f2933", "#5f6b76", "#aab3bc", "#e6e9ec"
BLUE, PALE, ORANGE = "#0b66ad", "#c9dff0", "#c85200"
# Okabe and Ito's hues for colour-blind readers, darkened until they can be read as text.
COLOURS = (BLUE, ORANGE, "#00805f", "#a8508a", "#8f6c00", INK)
DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)))
TEXT, SMALL = 8.5, 7.5
# In inches. A tile fills a journal's column or a phone's screen, and a wide figure fills two.
TILE, WIDE = (3.9, 2.8), (8.0, 3.2)
_LETTER_WIDTH = 0.58  # of the font's size, on average


def panels(
    ax: Axes | None,
    count: int = 1,
    *,
    size: tuple[float, float] = TILE,
    columns: int = 1,
    projection: str | None = None,
) -> list[Axes]:
    """Return styled axes: in a new figure with `size` inches for each, or in the place of `ax`."""
    from anfiskit.plots.picture import Picture

    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure: Any
    if ax is None:
        figure = Picture((size[0] * columns, size[1] * rows), layout="constrained")
        grid = figure.add_gridspec(rows, columns)
    elif count == 1 and projection in (None, ax.name):
        return [_styled(ax)]
    elif (place := ax.get_subplotspec()) is None:
        raise InputError("This figure replaces its ax with panels, so ax must be a subplot.")
    else:
        figure, grid = ax.figure, place.subgridspec(rows, columns)
        ax.remove()
    return [_styled(figure.add_subplot(grid[k], projection=projection)) for k in range(count)]


def panel(ax: Axes | None, size: tuple[float, float] = TILE) -> Axes:
    """Return `ax` in the style, or the one axes of a new figure."""
    return panels(ax, size=size)[0]


def sheet(ax: Axes | None, size: tuple[float, float]) -> Axes:
    """Return bare axes for a diagram. A new figure has no layout engine, which halves the cost."""
    from anfiskit.plots.picture import Picture

    ax = ax or Picture(size, layout="none").add_axes((0.01, 0.01, 0.98, 0.98))
    ax.set_axis_off()
    return ax


def figure_of(ax: Axes) -> Figure:
    """Return the whole figure that holds some axes, even within a subfigure."""
    return ax.figure.figure


def plain(text: object, most: int = 40) -> str:
    r"""Put a user's text on one line of at most so many letters, and keep it from being mathtext.

    >>> print(plain("$x^$"), plain("shortness of breath", 10))
    \$x^\$ shortness…
    """
    line = " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())
    return (line if len(line) <= most else line[: most - 1].rstrip() + "…").replace("$", r"\$")


def name_axes(ax: Axes, *, x: object = "", y: object = "", title: object = "") -> None:
    """Label the axes with users' text."""
    ax.set_xlabel(plain(x, 50), fontsize=TEXT, color=MUTED)
    ax.set_ylabel(plain(y), fontsize=TEXT, color=MUTED)
    if title != "":
        ax.set_title(plain(title), loc="left", fontsize=TEXT + 0.5, color=INK, fontweight="bold")


def name_ticks(ax: Axes, which: Literal["x", "y"], names: Sequence[object], most: int = 24) -> None:
    """Name the positions 0, 1, 2... along an axis. Of a great many, only some are named."""
    axis = ax.xaxis if which == "x" else ax.yaxis
    room = points(ax)[which == "y"]
    step = math.ceil(len(names) / max(room // (24 if which == "x" else 8), 1))
    if which == "x":
        most = min(most, letters(room * step / len(names)))
    axis.set_ticks(range(0, len(names), step), [plain(name, most) for name in names[::step]])
    axis.set_tick_params(length=0)
    axis.grid(visible=False)


def name_rows(ax: Axes, names: Sequence[object]) -> None:
    """Set the axes for horizontal bars: named from the top down, and ruled the other way."""
    name_ticks(ax, "y", names)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", labelcolor=INK)
    ax.grid(visible=True, axis="x", color=FAINT, linewidth=0.6)


def bar_size(count: int, inches: float = 0.21) -> tuple[float, float]:
    """Return the size of a tile that holds so many horizontal bars."""
    return TILE[0], max(0.8 + inches * count, 1.5)


def note(ax: Axes, text: str) -> None:
    """Say under the axes what was left out, or how to read them."""
    ax.annotate(
        text,
        (0, 0),
        (0, -4),
        xycoords=("axes fraction", ax.xaxis.label),
        textcoords="offset points",
        va="top",
        fontsize=SMALL,
        color=MUTED,
    )


def line_styles() -> Iterator[dict[str, Any]]:
    """Yield a colour and a dash for each line, so that lines differ in black and white too."""
    for colour, dash in zip(cycle(COLOURS), cycle(DASHES)):
        yield {"color": colour, "linestyle": dash, "linewidth": 1.5}


def label_ends(ax: Axes, ends: Sequence[tuple[object, float, str]]) -> None:
    """Write each (name, height, colour) in the right margin, clear of the others."""
    ends = [end for end in ends if np.isfinite(end[1])]
    heights = [height for _, height, _ in ends]
    ax.get_ylim()  # settles the automatic limits, on which the labels' places depend
    for k, (name, _, colour) in enumerate(ends):
        ax.annotate(
            plain(name, 18),
            (0, 0),
            (4, 0),
            xycoords=partial(_margin_place, ax, heights, k),
            textcoords="offset points",
            va="center",
            fontsize=TEXT,
            color=colour,
        )


def _margin_place(ax: Axes, heights: list[float], k: int, _renderer: object) -> Transform:
    """Place a label each time it is drawn, since the figure's size or limits may have changed."""
    from matplotlib.transforms import Affine2D

    to_fraction = ax.transData + ax.transAxes.inverted()
    wanted = to_fraction.transform([(0, height) for height in heights])[:, 1]
    place = apart(wanted, 1.2 * TEXT / points(ax)[1])[k]
    return Affine2D().translate(*ax.transAxes.transform((1, place)))


def key(ax: Axes, artists: Sequence[Any], names: Sequence[object], *, inside: bool = False) -> None:
    """Name marks that have no ends to label: in a row above, or in the lower right corner."""
    row = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": 3, "borderpad": 0}
    place: dict[str, Any] = {"loc": "lower right"} if inside else row | {"handlelength": 1}
    # The space keeps a name that begins with an underscore, which a legend would drop.
    labels = [f" {plain(name)}" for name in names]
    ax.legend(
        artists, labels, frameon=False, fontsize=TEXT, labelcolor=INK, handletextpad=0.3, **place
    )


def diagonal(ax: Axes, low: float, high: float) -> None:
    """Give both axes the same limits, and draw the line on which they agree."""
    ax.plot([low, high], [low, high], color=MUTED, linewidth=0.7, linestyle=DASHES[1])
    ax.set(xlim=(low, high), ylim=(low, high))
    ax.grid(visible=True, color=FAINT, linewidth=0.6)


def shapes(ax: Axes, corners: Any, **look: Any) -> None:
    """Draw many polygons as one artist, which is far quicker than one each."""
    from matplotlib.collections import PolyCollection

    ax.add_collection(PolyCollection(corners, **look), autolim=False)


def apart(places: Floats, gap: float) -> Floats:
    """Move places between 0 and 1 as little as will leave `gap` between neighbours.

    >>> apart(np.array([0.5, 0.5, 0.1]), 0.2).round(2)
    array([0.4, 0.6, 0.1])
    """
    from scipy.optimize import isotonic_regression

    order, steps = np.argsort(places, kind="stable"), gap * np.arange(len(places))
    # Less their gaps, the places need only be in order.
    bases = isotonic_regression(places[order] - steps).x.clip(0, max(1 - steps[-1], 0))
    return np.asarray(bases + steps)[np.argsort(order)]


def points(ax: Axes) -> tuple[float, float]:
    """Return the width and height of the axes, in points."""
    scale = 72 / ax.figure.dpi
    return ax.bbox.width * scale, ax.bbox.height * scale


def letters(room: float, size: float = TEXT) -> int:
    """Count the letters that fit in so many points."""
    return max(int(room / (_LETTER_WIDTH * size)), 3)


def ramp() -> Colormap:
    """Return the colours for a quantity: one hue, from light to dark."""
    from matplotlib.colors import LinearSegmentedColormap

    return LinearSegmentedColormap.from_list("blues", ["#e4eff8", "#7fb3da", BLUE, "#082f52"])


def _styled(ax: Axes) -> Axes:
    from anfiskit.plots.ticks import number_axis

    ax.set_facecolor("white")
    ax.tick_params(labelsize=TEXT, labelcolor=MUTED, color=GREY, length=3, width=0.6)
    number_axis(ax.xaxis)
    number_axis(ax.yaxis)
    if ax.name != "3d":
        ax.spines[["top", "right", "left"]].set_visible(False)
        ax.spines["bottom"].set(color=GREY, linewidth=0.6)
        ax.tick_params(axis="y", length=0)
        ax.grid(visible=False, axis="x")
        ax.grid(visible=True, axis="y", color=FAINT, linewidth=0.6)
        ax.set_axisbelow(True)
    return ax
