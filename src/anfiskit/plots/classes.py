"""How well a classifier ranks, how far its probabilities hold, and where it goes wrong."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from anfiskit.plots import style, ticks
from anfiskit.wording import percent

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_WRITTEN = 10  # with more classes than this, a cell has no room for its count
_BINS = 14
_LARGEST_DOT = 150


def roc(curves: pd.DataFrame | Mapping[str, pd.DataFrame], *, ax: Axes | None = None) -> Figure:
    """Draw ROC curves, from one model's `HeldOut.roc` or from several by name."""
    names = "false positives (1 - specificity)", "true positives (sensitivity)"
    ax, note = _draw_curves(ax, curves, "false_positive_rate", "true_positive_rate")
    return style.finish(ax, x=names[0], y=names[1], note=note)


def calibration(
    bins: pd.DataFrame | Mapping[str, pd.DataFrame], *, ax: Axes | None = None
) -> Figure:
    """Draw how often a class occurred against its predicted probability.

    `bins` is one classifier's `HeldOut.calibration`, or several by name.
    """
    ax, note = _draw_curves(ax, bins, "predicted", "observed", marker="o", markersize=3.5)
    return style.finish(ax, x="predicted probability", y="share that occurred", note=note)


def decision_curve(
    curve: pd.DataFrame, *, mark: float | None = None, ax: Axes | None = None
) -> Figure:
    """Draw the net benefit of a model, of flagging all and of flagging none, by threshold.

    `curve` is a validation's `decision_curve`, and `mark` is a threshold to point out.
    """
    ax = style.panel(ax, style.SQUARE)
    cuts, own, of_all = curve["threshold"], curve["net_benefit"], curve["net_benefit_all"]
    benefits = {"model": (cuts, own), "flag all": (cuts, of_all), "none": (cuts, 0 * cuts)}
    style.key(ax, style.lines(ax, benefits), benefits)
    if mark is not None:
        ax.axvline(mark, color=style.MUTED, linewidth=0.8)
    top = max(own.max(), of_all.max(), 0) or 0.1
    ax.set(xlim=(0, cuts.max()), ylim=(-0.15 * top, 1.05 * top))
    ticks.shares(ax.xaxis)
    return style.finish(ax, x="threshold", y="net benefit")


def confusion(counts: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """Draw rows by actual class (down) and predicted class (across), shaded by share of the row."""
    ax = style.panel(ax, style.TILE if len(counts) < 5 else style.SQUARE)
    table = counts.to_numpy()
    shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
    edges = np.arange(len(table) + 1) - 0.5
    gap = 4 / len(table)
    # Only the lighter half of the colours, on which dark figures can be read.
    ax.pcolormesh(edges, edges, shares, cmap=style.ramp(), vmin=0, vmax=2, edgecolor="w", lw=gap)
    size = style.TEXT if len(table) < 7 else style.SMALL
    for (row, column), count in np.ndenumerate(table if len(table) <= _MOST_WRITTEN else []):
        text = f"{count:,} ({percent(shares[row, column])})" if len(table) < 4 else f"{count:,}"
        style.write(ax, column, row, text, style.INK, size, **style.CENTRED)
    style.name_ticks(ax, "x", list(counts.columns))
    style.name_ticks(ax, "y", list(counts.index), most=14)
    ax.set_ylim(edges[-1], edges[0])
    ax.spines["bottom"].set_visible(False)
    return style.finish(ax, x="predicted", y="actual")


def hits_and_misses(
    x: ArrayLike, y: ArrayLike, correct: ArrayLike, *, binned: bool = True, ax: Axes | None = None
) -> Figure:
    """Show where, over two inputs, a classifier was right and where it was wrong.

    A series' name labels its axis. Unless `binned` is false there is one mark for all the rows in
    a bin, sized by their number, so that no row is shown.
    """
    ax = style.panel(ax, style.SQUARE)
    rows = np.column_stack([np.asarray(x, float), np.asarray(y, float)])
    known = np.isfinite(rows).all(axis=1)
    rows, right = rows[known], np.asarray(correct, bool)[known]
    marks: list[tuple[Any, Any]] = [(rows[right], 14), (rows[~right], 14)]
    note = ""
    if binned:
        edges = [np.histogram_bin_edges(column, _BINS) for column in rows.T]
        middles = np.stack(np.meshgrid(*((e[1:] + e[:-1]) / 2 for e in edges), indexing="ij"), -1)
        tables = np.array([np.histogramdd(part, edges)[0] for part, _ in marks])
        marks = [(middles[t > 0], 8 + _LARGEST_DOT * t[t > 0] / tables.max()) for t in tables]
        note = f"Larger marks hold more rows, up to {tables.max():,.0f}"
    looks, handles = [("o", style.SKY), ("x", style.ORANGE)], []
    for (places, size), (marker, colour) in zip(marks, looks, strict=True):
        ax.scatter(places[:, 0], places[:, 1], size, colour, marker=marker, lw=float(marker == "x"))
        handles += ax.plot([], [], marker, color=colour, markersize=5)
    style.key(ax, handles, [f"right ({right.sum():,})", f"wrong ({(~right).sum():,})"])
    across, up = (getattr(values, "name", None) or "" for values in (x, y))
    return style.finish(ax, x=across, y=up, note=note)


def _draw_curves(ax: Axes | None, tables: Any, x: str, y: str, **marks: Any) -> tuple[Axes, str]:
    """Draw a curve of shares for each model and class. Return the axes, and what was left out."""
    ax, curves = style.panel(ax, style.SQUARE), {}
    for model, table in (tables if isinstance(tables, Mapping) else {"": tables}).items():
        for label, rows in table.groupby("class", sort=False):
            alone = model and len(rows) == len(table)
            curves[model if alone else f"{model} {label}".strip()] = rows[x], rows[y]
    shown = dict(islice(curves.items(), len(style.COLOURS)))
    lines = style.lines(ax, shown, clip_on=False, **marks)
    for k, line in enumerate(lines):
        line.set_zorder(9 - k)
    if len(lines) > 1:
        style.key(ax, lines, shown, inside=True)
    # The risks of a rare outcome would otherwise crowd into one corner.
    top = 1.2 * np.max(ax.dataLim.max, initial=0)
    style.diagonal(ax, 0, min(top, 1) or 1)
    ticks.shares(ax.xaxis, ax.yaxis)
    return ax, f"The first {len(shown)} of {len(curves)} curves" * (len(curves) > len(shown))
