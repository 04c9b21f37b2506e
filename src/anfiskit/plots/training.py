"""How training went, and how near the predictions came."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from anfiskit.errors import InputError
from anfiskit.plots import style

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from anfiskit.comparison.held_out import Histogram

_LOG_RATIO = 30  # errors that span more than this are drawn on a logarithmic axis
_MOST_STEPS = 400  # more than a figure's width can show
_MOST_MARKERS = 60
_MOST_POINTS = 3_000
_SQUARE = (style.TILE[0], 3.3)


def convergence(
    curves: Mapping[str, ArrayLike] | pd.DataFrame,
    *,
    xlabel: str | None = None,
    ylabel: str = "error",
    ax: Axes | None = None,
) -> Figure:
    """Draw errors as training goes on. Several runs give their median and their middle half.

    Parameters
    ----------
    curves : mapping or data frame
        A model's `history_`, a race's `curves`, or errors by name, each shaped (n_steps,) or
        (n_runs, n_steps).
    xlabel, ylabel : str
    ax : Axes, optional
    """
    from anfiskit.plots.ticks import log_axis, number_axis

    if isinstance(curves, Mapping):
        bands = {name: _quartiles(runs) for name, runs in curves.items() if name != "evaluations"}
    else:
        columns = ["evaluations", "q25", "median", "q75"]
        bands = {k: v[columns].to_numpy(float).T for k, v in curves.groupby("solver", sort=False)}
    ax = style.panel(ax, style.WIDE if len(bands) > 3 else style.TILE)
    ends, medians, varies = [], [], False
    tint = 0.3 / max(len(bands), 2)  # many bands at full strength would mix into grey
    for (name, (x, lower, median, upper)), look in zip(
        bands.items(), style.line_styles(), strict=False
    ):
        if (lower < upper).any():
            ax.fill_between(x, lower, upper, color=look["color"], alpha=tint, linewidth=0)
            varies = True
        ax.plot(x, median, label=name, marker="o" if len(x) == 1 else "", **look)
        ends.append((name, median[-1], look["color"]))
        medians.extend(median[np.isfinite(median)])
    if medians and 0 < _LOG_RATIO * min(medians) < max(medians):
        ax.set_yscale("log")
        log_axis(ax.yaxis)
    number_axis(ax.xaxis, whole=True)
    ax.margins(x=0.01)
    style.label_ends(ax, ends)
    steps = "iteration" if isinstance(curves, Mapping) else "evaluations"
    style.name_axes(ax, x=xlabel or steps, y=ylabel)
    if varies:
        style.note(ax, "Lines: median run. Bands: the middle half of the runs.")
    return style.figure_of(ax)


def run_errors(
    scores: Mapping[str, ArrayLike], *, label: str = "error", ax: Axes | None = None
) -> Figure:
    """Draw a group of bars for each run, from errors by name, such as RMSE and MAE."""
    from anfiskit.plots.ticks import number_axis

    ax = style.panel(ax)
    width, tints = 0.8 / len(scores), np.linspace(0.75, 0.25, len(scores))
    for k, (name, errors) in enumerate(scores.items()):
        heights = np.asarray(errors, float)
        places = np.arange(len(heights)) + 0.6 + (k + 0.5) * width
        ax.bar(places, heights, width, color=style.ramp()(tints[k]), label=name)
    style.key(ax, ax.containers, list(scores))
    number_axis(ax.xaxis, whole=True)
    if len(heights) <= 12:
        ax.set_xticks(range(1, len(heights) + 1))
    ax.margins(x=0.02)
    style.name_axes(ax, x="run", y=label)
    return style.figure_of(ax)


def predicted_vs_actual(
    actual: ArrayLike, predicted: ArrayLike, *, label: str = "", ax: Axes | None = None
) -> Figure:
    """Draw a point for each row. For rows that are people, draw their `density` instead."""
    x, y = _paired(actual, predicted)
    ax = style.panel(ax, _SQUARE)
    size, alpha = (16, 0.8) if len(x) < 200 else (5, 0.35)
    ax.scatter(x, y, size, style.BLUE, alpha=alpha, linewidths=0, rasterized=len(x) > _MOST_POINTS)
    limits = (*ax.get_xlim(), *ax.get_ylim())
    style.diagonal(ax, min(limits), max(limits))
    style.name_axes(ax, x=f"actual {label}", y=f"predicted {label}")
    return style.figure_of(ax)


def density(rows: Histogram, *, label: str = "", ax: Axes | None = None) -> Figure:
    """Draw predicted against actual values as counts in bins, from `HeldOut.density`."""
    ax = style.panel(ax, _SQUARE)
    counts, edges = rows
    actual, predicted = np.nonzero(counts)
    tints = 0.15 + 0.85 * np.sqrt(counts[actual, predicted] / counts.max())
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    cells = edges[np.column_stack([actual, predicted])[:, None] + corners]
    style.shapes(ax, cells, facecolors=style.ramp()(tints), linewidths=0)
    style.diagonal(ax, edges[0], edges[-1])
    style.name_axes(ax, x=f"actual {label}", y=f"predicted {label}")
    style.note(ax, f"Darker bins hold more rows, up to {counts.max():,}")
    return style.figure_of(ax)


def fits(
    actual: ArrayLike,
    predicted: Mapping[str, ArrayLike] | None = None,
    *,
    x: ArrayLike | None = None,
    split: Any = None,
    label: str = "",
    ax: Axes | None = None,
) -> Figure:
    """Draw the actual values and each model's predictions, by row or by date.

    Parameters
    ----------
    actual : array
    predicted : mapping of names to arrays, optional
        NaN leaves a gap. Without any, the series is drawn alone.
    x : array, optional
        Dates or numbers. By default the rows count from 1.
    split : date or number, optional
        Where the test rows begin.
    label : str
    ax : Axes, optional
    """
    ax = style.panel(ax, style.WIDE)
    lines = {name: _paired(actual, values)[1] for name, values in (predicted or {}).items()}
    places = _draw_lines(ax, lines, x, np.ravel(np.asarray(actual, float)))
    if split is not None:
        start: Any = np.asarray(split, places.dtype)[()]
        ax.axvspan(start, places.max(), color=style.FAINT, alpha=0.6, linewidth=0, zorder=0)
        where = ax.get_xaxis_transform()
        ax.text(start, 1.015, "test", transform=where, fontsize=style.TEXT, color=style.MUTED)
    style.name_axes(ax, x="row" if x is None else "", y=label)
    return style.figure_of(ax)


def errors(
    actual: ArrayLike,
    predicted: Mapping[str, ArrayLike],
    *,
    x: ArrayLike | None = None,
    label: str = "",
    ax: Axes | None = None,
) -> Figure:
    """Draw each model's errors by row or by date, from the same arguments as `fits`."""
    ax = style.panel(ax, style.WIDE)
    ax.axhline(0, color=style.INK, linewidth=0.8)
    _draw_lines(ax, {k: np.subtract(*_paired(actual, v)) for k, v in predicted.items()}, x)
    style.name_axes(ax, x="row" if x is None else "", y=f"actual minus predicted {label}")
    return style.figure_of(ax)


def _quartiles(errors: ArrayLike) -> Any:
    """Return the steps, and the quartiles over the runs at each."""
    runs = np.atleast_2d(np.asarray(errors, float))
    kept = np.unique(np.linspace(0, runs.shape[1] - 1, _MOST_STEPS).round().astype(int))
    finite = np.where(np.isfinite(runs[:, kept]), runs[:, kept], np.nan)
    return np.vstack([kept + 1, np.percentile(finite, [25, 50, 75], axis=0)])


def _draw_lines(ax: Axes, lines: Mapping[str, Any], x: ArrayLike | None, actual: Any = None) -> Any:
    from anfiskit.plots.ticks import time_axis

    drawn = [(*line, look) for line, look in zip(lines.items(), style.line_styles(), strict=False)]
    if actual is not None:
        drawn.insert(0, ("actual", actual, {"color": style.INK, "linewidth": 1.0}))
    places = np.arange(1, len(drawn[0][1]) + 1) if x is None else np.asarray(x)
    marker, ends = "o" if len(places) <= _MOST_MARKERS else "", []
    for name, values, look in drawn:
        ax.plot(places, values, label=name, marker=marker, markersize=2.5, **look)
        ends.append((name, np.r_[np.nan, values[np.isfinite(values)]][-1], look["color"]))
    ax.margins(x=0.01)
    time_axis(ax.xaxis, places)
    style.label_ends(ax, ends if lines else [])
    return places


def _paired(actual: ArrayLike, predicted: ArrayLike) -> tuple[Any, Any]:
    x, y = (np.ravel(np.asarray(values, float)) for values in (actual, predicted))
    if len(x) != len(y):
        raise InputError(f"There are {len(x):,} actual values, but {len(y):,} predictions.")
    return x, y
