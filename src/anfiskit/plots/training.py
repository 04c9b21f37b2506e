"""How training went, and how near the predictions came."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from anfiskit.errors import InputError
from anfiskit.plots import style, ticks

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from anfiskit.comparison.held_out import Histogram

_LOG_RATIO = 30  # errors that span more than this are drawn on a logarithmic axis
_MOST_STEPS = 400  # more than a figure's width can show
_MOST_MARKERS = 60
_MOST_POINTS = 3_000


def convergence(
    curves: Mapping[str, ArrayLike] | pd.DataFrame,
    *,
    xlabel: str | None = None,
    ylabel: str = "error",
    ax: Axes | None = None,
) -> Figure:
    """Draw errors as training goes on. Several runs give their median and their middle half.

    `curves` is a model's `history_`, a race's `curves`, or errors by name, each shaped (n_steps,)
    or (n_runs, n_steps).
    """
    if isinstance(curves, Mapping):
        bands = {name: _quartiles(runs) for name, runs in curves.items() if name != "evaluations"}
    else:
        columns = ["evaluations", "q25", "median", "q75"]
        bands = {k: v[columns].to_numpy(float).T for k, v in curves.groupby("solver", sort=False)}
    ax = style.panel(ax, style.WIDE if len(bands) > 3 else style.TILE)
    lines = style.lines(ax, {name: (x, median) for name, (x, _, median, _) in bands.items()})
    (low, high), note = ax.dataLim.intervaly, ""
    tint = 0.3 / max(len(bands), 2)  # many bands at full strength would mix into grey
    for line, (x, lower, _, upper) in zip(lines, bands.values(), strict=True):
        line.set_marker("o" if len(x) == 1 else "")
        if (lower < upper).any():
            ax.fill_between(x, lower, upper, color=line.get_color(), alpha=tint, linewidth=0)
            note = "Lines: median run. Bands: the middle half of the runs."
    if 0 < _LOG_RATIO * low < high:
        ax.set_yscale("log")
        ax.yaxis.set_major_formatter("{x:,.10g}")
        ax.minorticks_off()
    ticks.numbers(ax.xaxis, whole=True)
    ax.margins(x=0.01)
    style.label_ends(ax, map(style.end_of, lines))
    steps = "iteration" if isinstance(curves, Mapping) else "evaluations"
    return style.finish(ax, x=xlabel or steps, y=ylabel, note=note)


def run_errors(
    scores: Mapping[str, ArrayLike], *, label: str = "error", ax: Axes | None = None
) -> Figure:
    """Draw a group of bars for each run, from errors by name, such as RMSE and MAE."""
    ax = style.panel(ax)
    width, tints = 0.8 / len(scores), np.linspace(0.75, 0.25, len(scores))
    for k, (name, errors) in enumerate(scores.items()):
        heights = np.asarray(errors, float)
        places = np.arange(len(heights)) + 0.6 + (k + 0.5) * width
        ax.bar(places, heights, width, color=style.ramp()(tints[k]), label=name)
    style.key(ax, ax.containers, scores)
    ticks.numbers(ax.xaxis, whole=True)
    if len(heights) <= 12:
        ax.set_xticks(range(1, len(heights) + 1))
    ax.margins(x=0.02)
    return style.finish(ax, x="run", y=label)


def predicted_vs_actual(
    actual: ArrayLike, predicted: ArrayLike, *, label: str = "", ax: Axes | None = None
) -> Figure:
    """Draw a point for each row. For rows that are people, draw their `density` instead."""
    x, y = _paired(actual, predicted)
    ax = style.panel(ax, style.SQUARE)
    size, alpha = (16, 0.8) if len(x) < 200 else (5, 0.35)
    ax.scatter(x, y, size, style.BLUE, alpha=alpha, linewidths=0, rasterized=len(x) > _MOST_POINTS)
    limits = (*ax.get_xlim(), *ax.get_ylim())
    style.diagonal(ax, min(limits), max(limits))
    return style.finish(ax, x=f"actual {label}", y=f"predicted {label}")


def density(rows: Histogram, *, label: str = "", ax: Axes | None = None) -> Figure:
    """Draw predicted against actual values as counts in bins, from `HeldOut.density`."""
    ax = style.panel(ax, style.SQUARE)
    counts, edges = rows
    actual, predicted = np.nonzero(counts)
    tints = 0.15 + 0.85 * np.sqrt(counts[actual, predicted] / counts.max())
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    cells = edges[np.column_stack([actual, predicted])[:, None] + corners]
    style.shapes(ax, cells, facecolors=style.ramp()(tints), linewidths=0)
    style.diagonal(ax, edges[0], edges[-1])
    note = f"Darker bins hold more rows, up to {counts.max():,}"
    return style.finish(ax, x=f"actual {label}", y=f"predicted {label}", note=note)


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
    predicted : mapping of names to arrays, optional
        NaN leaves a gap. Without any, the series is drawn alone.
    x : array, optional
        Dates or numbers. By default the rows count from 1.
    split : date or number, optional
        Where the test rows begin.
    """
    ax, values = style.panel(ax, style.WIDE), np.ravel(np.asarray(actual, float))
    places, marks = _along(ax, x, len(values))
    drawn = ax.plot(places, values, label="actual", color=style.INK, linewidth=1.0, **marks)
    if predicted:
        curves = {name: (places, _paired(actual, own)[1]) for name, own in predicted.items()}
        style.label_ends(ax, map(style.end_of, drawn + style.lines(ax, curves, **marks)))
    if split is not None:
        start: Any = np.asarray(split, places.dtype)[()]
        ax.axvspan(start, places.max(), color=style.FAINT, alpha=0.6, linewidth=0, zorder=0)
        style.write(ax, start, 1.015, "test", transform=ax.get_xaxis_transform())
    return style.finish(ax, x="row" if x is None else "", y=label)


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
    places, marks = _along(ax, x, np.size(actual))
    curves = {name: (places, np.subtract(*_paired(actual, own))) for name, own in predicted.items()}
    style.label_ends(ax, map(style.end_of, style.lines(ax, curves, **marks)))
    return style.finish(ax, x="row" if x is None else "", y=f"actual minus predicted {label}")


def _quartiles(errors: ArrayLike) -> Any:
    """Return the steps, and the quartiles over the runs at each."""
    runs = np.atleast_2d(np.asarray(errors, float))
    kept = np.unique(np.linspace(0, runs.shape[1] - 1, _MOST_STEPS).round().astype(int))
    finite = np.where(np.isfinite(runs[:, kept]), runs[:, kept], np.nan)
    return np.vstack([kept + 1, np.percentile(finite, [25, 50, 75], axis=0)])


def _along(ax: Axes, x: ArrayLike | None, n_rows: int) -> tuple[Any, dict[str, Any]]:
    """Set the axis for rows or dates, and return their places and how to mark them."""
    places = np.arange(1, n_rows + 1) if x is None else np.asarray(x)
    ax.margins(x=0.01)
    ticks.times(ax.xaxis, places)
    return places, {"marker": "o" if n_rows <= _MOST_MARKERS else "", "markersize": 2.5}


def _paired(actual: ArrayLike, predicted: ArrayLike) -> tuple[Any, Any]:
    x, y = (np.ravel(np.asarray(values, float)) for values in (actual, predicted))
    if len(x) != len(y):
        raise InputError(f"There are {len(x):,} actual values, but {len(y):,} predictions.")
    return x, y
