"""How well a classifier ranks, how far its probabilities hold, and where it goes wrong."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from anfiskit.plots import style
from anfiskit.wording import percent

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SQUARE = (style.TILE[0], 3.3)
_MOST_CURVES = len(style.COLOURS)
_MOST_WRITTEN = 10  # with more classes than this, a cell has no room for its count
_BINS = 14
_LARGEST_DOT = 150


def roc(curves: pd.DataFrame | Mapping[str, pd.DataFrame], *, ax: Axes | None = None) -> Figure:
    """Draw ROC curves, from one model's `HeldOut.roc` or from several by name."""
    ax = style.panel(ax, _SQUARE)
    _draw_curves(ax, curves, "false_positive_rate", "true_positive_rate")
    style.name_axes(ax, x="false positives (1 - specificity)", y="true positives (sensitivity)")
    return style.figure_of(ax)


def calibration(
    bins: pd.DataFrame | Mapping[str, pd.DataFrame], *, ax: Axes | None = None
) -> Figure:
    """Draw how often a class occurred against its predicted probability.

    `bins` is one classifier's `HeldOut.calibration`, or several by name.
    """
    ax = style.panel(ax, _SQUARE)
    names = _draw_curves(ax, bins, "predicted", "observed", marker="o", markersize=3.5)
    # The risks of a rare outcome would otherwise crowd into one corner.
    top = max((np.max(line.get_xydata(), initial=0) for line in ax.lines[: len(names)]), default=1)
    ends = (0, min(1.2 * top, 1) or 1)
    ax.set(xlim=ends, ylim=ends)
    style.name_axes(ax, x="predicted probability", y="share that occurred")
    return style.figure_of(ax)


def decision_curve(
    curve: pd.DataFrame, *, mark: float | None = None, ax: Axes | None = None
) -> Figure:
    """Draw the net benefit of a model, of flagging all and of flagging none, by threshold.

    `curve` is a validation's `decision_curve`, and `mark` is a threshold to point out.
    """
    from anfiskit.plots.ticks import share_axis

    ax = style.panel(ax, _SQUARE)
    cuts = curve["threshold"]
    benefits = {
        "model": curve["net_benefit"],
        "flag all": curve["net_benefit_all"],
        "none": 0 * cuts,
    }
    for benefit, look in zip(benefits.values(), style.line_styles(), strict=False):
        ax.plot(cuts, benefit, **look)
    style.key(ax, ax.lines[: len(benefits)], list(benefits))
    if mark is not None:
        ax.axvline(mark, color=style.MUTED, linewidth=0.8)
    top = max(curve["net_benefit"].max(), curve["net_benefit_all"].max(), 0) or 0.1
    ax.set(xlim=(0, cuts.max()), ylim=(-0.15 * top, 1.05 * top))
    share_axis(ax.xaxis)
    style.name_axes(ax, x="threshold", y="net benefit")
    return style.figure_of(ax)


def confusion(counts: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """Draw rows by actual class (down) and predicted class (across), shaded by share of the row."""
    ax = style.panel(ax, style.TILE if len(counts) < 5 else _SQUARE)
    table = counts.to_numpy()
    shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
    edges = np.arange(len(table) + 1) - 0.5
    gap = 4 / len(table)
    # Only the lighter half of the colours, on which dark figures can be read.
    ax.pcolormesh(edges, edges, shares, cmap=style.ramp(), vmin=0, vmax=2, edgecolor="w", lw=gap)
    for (row, column), count in np.ndenumerate(table if len(table) <= _MOST_WRITTEN else []):
        share = shares[row, column]
        ax.text(
            column,
            row,
            f"{count:,} ({percent(share)})" if len(table) < 4 else f"{count:,}",
            ha="center",
            va="center",
            fontsize=style.TEXT if len(table) < 7 else style.SMALL,
            color=style.INK,
        )
    style.name_ticks(ax, "x", list(counts.columns))
    style.name_ticks(ax, "y", list(counts.index), most=14)
    ax.set_ylim(edges[-1], edges[0])
    ax.spines["bottom"].set_visible(False)
    style.name_axes(ax, x="predicted", y="actual")
    return style.figure_of(ax)


def hits_and_misses(
    x: ArrayLike, y: ArrayLike, correct: ArrayLike, *, binned: bool = True, ax: Axes | None = None
) -> Figure:
    """Show where, over two inputs, a classifier was right and where it was wrong.

    Parameters
    ----------
    x, y : array or pandas series
        A series' name labels its axis.
    correct : array of bool
    binned : bool
        Draw one mark for all the rows in a bin, sized by their number, so that no row is shown.
    ax : Axes, optional
    """
    from matplotlib.lines import Line2D

    ax = style.panel(ax, _SQUARE)
    rows = np.column_stack([np.asarray(x, float), np.asarray(y, float)])
    known = np.isfinite(rows).all(axis=1)
    rows, right = rows[known], np.asarray(correct, bool)[known]
    marks: list[tuple[Any, Any]] = [(rows[right], 14), (rows[~right], 14)]
    if binned:
        edges = [np.histogram_bin_edges(column, _BINS) for column in rows.T]
        middles = np.stack(np.meshgrid(*((e[1:] + e[:-1]) / 2 for e in edges), indexing="ij"), -1)
        tables = [np.histogramdd(part, edges)[0] for part, _ in marks]
        sizes = [8 + _LARGEST_DOT * table[table > 0] / np.max(tables) for table in tables]
        marks = [(middles[table > 0], size) for table, size in zip(tables, sizes, strict=True)]
        style.note(ax, f"Larger marks hold more rows, up to {np.max(tables):,.0f}")
    looks = [("o", "#7fb3da"), ("x", style.ORANGE)]
    for (places, size), (marker, colour) in zip(marks, looks, strict=True):
        ax.scatter(
            places[:, 0], places[:, 1], size, colour, marker=marker, linewidths=float(marker == "x")
        )
    handles = [Line2D([], [], marker=m, color=c, linestyle="", markersize=5) for m, c in looks]
    style.key(ax, handles, [f"right ({right.sum():,})", f"wrong ({(~right).sum():,})"])
    style.name_axes(ax, x=getattr(x, "name", None) or "", y=getattr(y, "name", None) or "")
    return style.figure_of(ax)


def _draw_curves(ax: Axes, tables: Any, x: str, y: str, **marks: Any) -> list[str]:
    """Draw a curve of shares for each model and class, and return their names."""
    from anfiskit.plots.ticks import share_axis

    by_model = tables if isinstance(tables, Mapping) else {"": tables}
    curves = {}
    for model, table in by_model.items():
        for label, rows in table.groupby("class", sort=False):
            alone = model and len(rows) == len(table)
            curves[model if alone else f"{model} {label}".strip()] = rows
    names = list(curves)[:_MOST_CURVES]
    for k, (name, look) in enumerate(zip(names, style.line_styles(), strict=False)):
        ax.plot(curves[name][x], curves[name][y], clip_on=False, zorder=9 - k, **look, **marks)
    if len(curves) > len(names):
        style.note(ax, f"The first {len(names)} of {len(curves)} curves")
    if len(names) > 1:
        style.key(ax, ax.lines[: len(names)], names, inside=True)
    style.diagonal(ax, 0, 1)
    share_axis(ax.xaxis)
    share_axis(ax.yaxis)
    return names
