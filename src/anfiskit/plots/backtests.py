"""What a backtest found: past forecasts over the truth, and skill and coverage by horizon."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from anfiskit.plots import style
from anfiskit.plots.forecasts import axis_floor, choose_series, draw_bands

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from anfiskit.forecasting.scorecard import Backtest

_MOST_HORIZONS = 22  # across the figure: with more, a fan is too narrow to read
_MOST_MODELS = len(style.COLOURS)
_MOST_MARKERS = 15


def past_forecasts(
    backtest: Backtest,
    series: str | None = None,
    *,
    label: str | None = None,
    key: bool = True,
    ax: Axes | None = None,
) -> Figure:
    """Draw past forecasts of one series, by default the largest, over what then happened.

    It draws the latest forecasts that fit without overlapping. `key` says so beneath, and `label`
    is the title, in place of the series' name.
    """
    from anfiskit.plots.ticks import time_axis

    ax = style.panel(ax, style.WIDE)
    name = choose_series(backtest.forecasts, series, "actual")
    made = backtest.forecasts[backtest.forecasts["series"] == name]
    truth = backtest.history[backtest.history["series"] == name].set_index("date")["value"]
    ends = made.groupby("origin")["date"].max()
    earliest = ends.max() - _MOST_HORIZONS * (ends - ends.index).max()
    origins: list[Any] = []
    for origin in ends.index[ends.index >= earliest][::-1]:
        if not origins or ends[origin] <= origins[-1]:
            origins.append(origin)
    for origin in origins:
        rows = made[made["origin"] == origin].set_index("date")
        rows = rows[["forecast", "q0.025", "q0.25", "q0.75", "q0.975"]]
        rows.loc[origin] = truth.get(origin, np.nan)
        draw_bands(ax, rows.sort_index().reset_index())
    first, last = truth.index.searchsorted([origins[-1], ends.max()])
    shown = truth.iloc[max(first - (last - first) // 6 - 2, 0) : last + 1]
    ax.plot(shown.index, shown, color=style.INK, linewidth=1.1, label="actual")
    ax.margins(x=0)
    # One wild interval must not flatten the truth. The rest of it runs off the top.
    low, high = axis_floor(ax), ax.dataLim.y1
    ceiling = shown.max() + 0.6 * (shown.max() - low)
    if low < min(high, ceiling):
        ax.set_ylim(low, low + 1.03 * (min(high, ceiling) - low))
    time_axis(ax.xaxis, shown.index)
    style.name_axes(ax, title=label or name)
    if key:
        style.note(
            ax,
            f"Black: actual. Blue: {len(origins)} of {len(ends)} forecasts (50%, 95% bands).",
        )
    return style.figure_of(ax)


def skill(backtest: Backtest, *, ax: Axes | None = None) -> Figure:
    """Draw each model's weighted interval score by horizon, relative to the baseline's."""
    ax = style.panel(ax)
    ranked = [model for model in backtest.scores["model"] if model != backtest.baseline]
    models = sorted(ranked, key=lambda model: model != "ANFIS")[:_MOST_MODELS]
    ax.axhline(1, color=style.MUTED, linewidth=0.8)
    ends = [(backtest.baseline, 1.0, style.MUTED)]
    for model, look in zip(models, style.line_styles(), strict=False):
        ends.append((model, _by_horizon(ax, backtest, model, "relative_wis", look), look["color"]))
    # A model that is several times worse would squeeze the rest against the baseline.
    own = backtest.by_horizon.loc[backtest.by_horizon["model"] == "ANFIS", "relative_wis"]
    ax.set_ylim(0, min(ax.get_ylim()[1], np.fmax(2, 1.2 * own[np.isfinite(own)].max())))
    top = ax.get_ylim()[1]
    style.label_ends(
        ax, [(f"{name} ↑" if y > top else name, y, colour) for name, y, colour in ends]
    )
    style.name_axes(ax, x=f"{backtest.period.name}s ahead", y="relative WIS (lower is better)")
    if len(ranked) > len(models):
        style.note(ax, f"{len(models) + 1} of {len(ranked) + 1} models")
    return style.figure_of(ax)


def coverage(backtest: Backtest, *, model: str = "ANFIS", ax: Axes | None = None) -> Figure:
    """Draw the share of outcomes that the 50% and 95% intervals held, by horizon."""
    from anfiskit.plots.ticks import share_axis

    ax, ends = style.panel(ax), []
    for nominal, colour in ((95, style.BLUE), (50, style.ORANGE)):
        ax.axhline(nominal / 100, color=colour, linewidth=0.7, linestyle=style.DASHES[1])
        look = {"color": colour, "linewidth": 1.5, "clip_on": False}
        held = _by_horizon(ax, backtest, model, f"coverage_{nominal}", look)
        ends.append((f"{nominal}% band", held, colour))
    ax.set(ylim=(0, 1), yticks=[0, 0.25, 0.5, 0.75, 0.95])
    share_axis(ax.yaxis)
    style.label_ends(ax, ends)
    style.name_axes(ax, x=f"{backtest.period.name}s ahead", y="outcomes within the band")
    return style.figure_of(ax)


def _by_horizon(
    ax: Axes, backtest: Backtest, model: str, score: str, look: dict[str, Any]
) -> float:
    """Draw one model's score against the horizon, and return the last."""
    from anfiskit.plots.ticks import number_axis

    rows = backtest.by_horizon[backtest.by_horizon["model"] == model]
    marker = "o" if len(rows) <= _MOST_MARKERS else ""
    ax.plot(rows["horizon"], rows[score], marker=marker, markersize=3, label=model, **look)
    number_axis(ax.xaxis, whole=True)
    return float(rows[score].iloc[-1])
