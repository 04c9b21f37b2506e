"""The one style. It is set on each artist, so matplotlib's global settings are left alone."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.errors import InputError
from anfiskit.plots import ticks

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.colors import Colormap
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D
    from matplotlib.transforms import Transform

INK, MUTED, GREY, FAINT = "#1f2933", "#5f6b76", "#aab3bc", "#e6e9ec"
BLUE, SKY, PALE, ORANGE = "#0b66ad", "#7fb3da", "#c9dff0", "#c85200"
# Okabe and Ito's hues for colour-blind readers, darkened until they can be read as text.
COLOURS = (BLUE, ORANGE, "#00805f", "#a8508a", "#8f6c00", INK)
DASHED = (0, (4, 1.5))
_DASHES = ("-", DASHED, (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)))
TEXT, SMALL = 8.5, 7.5
CENTRED: dict[str, Any] = {"ha": "center", "va": "center"}
# In inches. A tile fills a journal's column or a phone's screen, and a wide figure fills two.
TILE, STRIP, SQUARE, WIDE = (3.9, 2.8), (3.9, 2.0), (3.9, 3.3), (8.0, 3.2)
_LETTER_WIDTH = 0.58  # of the font's size, on average


def panels(
    ax: Axes | None,
    count: int,
    size: tuple[float, float],
    *,
    columns: int = 2,
    projection: str | None = None,
    margins: Sequence[float] | None = None,
) -> list[Axes]:
    """Return styled axes: in a new figure with `size` inches for each, or in the place of `ax`."""
    from anfiskit.plots.picture import Picture

    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure: Any
    if ax is None:
        figure = Picture((size[0] * columns, size[1] * rows), margins)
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
    return panels(ax, 1, size)[0]


def sheet(ax: Axes | None, inches: float, top: float, bottom: float) -> Axes:
    """Return bare, wide axes for a diagram, which run from 0 to 1 across."""
    from anfiskit.plots.picture import Picture

    ax = ax or Picture((WIDE[0], inches), (0, 0, 0, 0)).add_axes((0.01, 0.01, 0.98, 0.98))
    ax.set_axis_off()
    ax.set(xlim=(0, 1), ylim=(bottom, top))
    return ax


def finish(
    ax: Axes, *, x: object = "", y: object = "", title: object = "", note: str = ""
) -> Figure:
    """Label the axes with users' text, say beneath what was left out, and return the figure."""
    ax.set_xlabel(plain(x, 50), fontsize=TEXT, color=MUTED)
    ax.set_ylabel(plain(y), fontsize=TEXT, color=MUTED)
    if title != "":  # given its height, matplotlib does not measure the ticks to find one
        ax.set_title(plain(title), loc="left", y=1, size=TEXT + 0.5, color=INK, weight="bold")
    if note:
        beneath = ("axes fraction", ax.xaxis.label)
        annotate(ax, note, (0, 0), (0, -4), xycoords=beneath, va="top", size=SMALL, color=MUTED)
    return ax.figure.figure  # the whole figure, even from within a subfigure


def svg(figure: Figure) -> str:
    """Return a figure as an SVG element, as wide as its container and in the page's font."""
    from anfiskit.plots.picture import inline_svg

    return inline_svg(figure)


def shortened(text: object, most: int) -> str:
    """Put a user's text on one line of at most so many letters."""
    line = " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())
    return line if len(line) <= most else line[: most - 1].rstrip() + "…"


def plain(text: object, most: int = 40) -> str:
    r"""Shorten a user's text, and keep it from being mathtext.

    >>> print(plain("$x^$"), plain("shortness of breath", 10))
    \$x^\$ shortness…
    """
    return shortened(text, most).replace("$", r"\$")


def write(
    ax: Axes, x: Any, y: float, text: str, colour: Any = MUTED, size: float = TEXT, **look: Any
) -> None:
    """Write some text at a point."""
    ax.text(x, y, text, color=colour, fontsize=size, **look)


def annotate(ax: Axes, text: str, at: Any, offset: tuple[float, float], **look: Any) -> None:
    """Write some text so many points away from a place."""
    look = {"va": "center", "size": TEXT, "color": INK, **look}
    ax.annotate(text, at, offset, textcoords="offset points", **look)


def name_ticks(ax: Axes, which: Literal["x", "y"], names: Sequence[object], most: int = 24) -> None:
    """Name the positions 0, 1, 2... along an axis. Of a great many, only some are named."""
    axis = ax.xaxis if which == "x" else ax.yaxis
    room = points(ax)[which == "y"]
    step = math.ceil(len(names) / max(room // (24 if which == "x" else 8), 1))
    if which == "x":
        most = min(most, letters(room * step / len(names)))
    axis.set_tick_params(length=0, gridOn=False)
    axis.set_ticks(range(0, len(names), step), [plain(name, most) for name in names[::step]])


def rows(
    ax: Axes | None,
    names: Sequence[object],
    inches: float = 0.21,
    width: float = TILE[0],
    margins: Sequence[float] | None = None,
) -> Axes:
    """Return axes for horizontal bars: named from the top down, and ruled the other way."""
    (ax,) = panels(ax, 1, (width, max(0.8 + inches * len(names), 1.5)), margins=margins)
    ax.tick_params(axis="x", gridOn=True)
    ax.tick_params(axis="y", labelcolor=INK)
    name_ticks(ax, "y", names)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.use_sticky_edges = False
    return ax


def lines(ax: Axes, curves: Mapping[Any, Sequence[Any]], **marks: Any) -> list[Line2D]:
    """Draw (x, y) curves by name. They differ in their dashes, so in black and white too."""
    drawn = []
    for k, (name, (x, y)) in enumerate(curves.items()):
        look: Any = {"color": COLOURS[k % len(COLOURS)], "linestyle": _DASHES[k % len(_DASHES)]}
        drawn += ax.plot(x, y, label=name, linewidth=1.5, **(look | marks))
    return drawn


def end_of(line: Line2D) -> tuple[object, float, Any]:
    """Return a line's name, last known height and colour, for `label_ends`."""
    heights = np.asarray(line.get_ydata(), float)
    return line.get_label(), np.r_[np.nan, heights[np.isfinite(heights)]][-1], line.get_color()


def label_ends(ax: Axes, ends: Iterable[tuple[object, float, Any]]) -> None:
    """Write each (name, height, colour) in the right margin, clear of the others."""
    ends = [end for end in ends if np.isfinite(end[1])]
    heights = [height for _, height, _ in ends]
    ax.get_ylim()  # settles the automatic limits, on which the labels' places depend
    for k, (name, _, colour) in enumerate(ends):
        place = partial(_margin_place, ax, heights, k)
        annotate(ax, plain(name, 18), (0, 0), (4, 0), xycoords=place, color=colour)


def _margin_place(ax: Axes, heights: list[float], k: int, _renderer: object) -> Transform:
    """Place a label each time it is drawn, since the figure's size or limits may have changed."""
    from matplotlib.transforms import Affine2D

    to_fraction = ax.transData + ax.transAxes.inverted()
    wanted = to_fraction.transform([(0, height) for height in heights])[:, 1]
    place = apart(wanted, 1.2 * TEXT / points(ax)[1])[k]
    return Affine2D().translate(*ax.transAxes.transform((1, place)))


def key(ax: Axes, artists: Sequence[Any], names: Iterable[object], *, inside: bool = False) -> None:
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
    ax.plot([low, high], [low, high], color=MUTED, linewidth=0.7, linestyle=DASHED)
    ax.set(xlim=(low, high), ylim=(low, high))
    ax.grid(visible=True)


def shapes(ax: Axes, corners: Any, **look: Any) -> None:
    """Draw many filled shapes or lines as one artist, which is far quicker than one each."""
    from matplotlib.collections import PolyCollection

    ax.add_collection(PolyCollection(corners, closed=False, **look), autolim=False)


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


def letters(room: float) -> int:
    """Count the letters that fit in so many points."""
    return max(int(room / (_LETTER_WIDTH * TEXT)), 3)


def ramp() -> Colormap:
    """Return the colours for a quantity: one hue, from light to dark."""
    from matplotlib.colors import LinearSegmentedColormap

    return LinearSegmentedColormap.from_list("blues", ["#e4eff8", SKY, BLUE, "#082f52"])


def _styled(ax: Axes) -> Axes:
    ax.set_facecolor("white")
    grid: Any = {"grid_color": FAINT, "grid_linewidth": 0.6, "gridOn": False}
    ax.tick_params(labelsize=TEXT, labelcolor=MUTED, color=GREY, length=3, width=0.6, **grid)
    ticks.numbers(ax.xaxis)
    ticks.numbers(ax.yaxis)
    if ax.name != "3d":
        ax.spines[["top", "right", "left"]].set_visible(False)
        ax.spines["bottom"].set(color=GREY, linewidth=0.6)
        ax.xaxis.get_offset_text().set(fontsize=TEXT, color=MUTED)  # the year, under dates
        ax.tick_params(axis="y", left=False, length=0, gridOn=True)
        ax.set_axisbelow(True)
    return ax
