"""What a backtest found: past forecasts over the truth, and skill and coverage by horizon."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from anfiskit.plots import style, ticks
from anfiskit.plots.forecasts import axis_floor, choose_series, draw_bands

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from anfiskit.forecasting.scorecard import Backtest

_MOST_HORIZONS = 22  # across the figure: with more, a fan is too narrow to read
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
    ticks.times(ax.xaxis, shown.index)
    note = f"Black: actual. Blue: {len(origins)} of {len(ends)} forecasts (50%, 95% bands)."
    return style.finish(ax, title=label or name, note=note * key)


def skill(backtest: Backtest, *, ax: Axes | None = None) -> Figure:
    """Draw each model's weighted interval score by horizon, relative to the baseline's."""
    ax = style.panel(ax)
    ranked = [model for model in backtest.scores["model"] if model != backtest.baseline]
    models = sorted(ranked, key=lambda model: model != "ANFIS")[: len(style.COLOURS)]
    baseline = ax.axhline(1, color=style.MUTED, linewidth=0.8, label=backtest.baseline)
    lines = _by_horizon(ax, backtest, {model: (model, "relative_wis") for model in models})
    # A model that is several times worse would squeeze the rest against the baseline.
    own = backtest.by_horizon.loc[backtest.by_horizon["model"] == "ANFIS", "relative_wis"]
    top = min(ax.get_ylim()[1], np.fmax(2, 1.2 * own[np.isfinite(own)].max()))
    ax.set_ylim(0, top)
    ends = map(style.end_of, [baseline, *lines])
    style.label_ends(ax, [(f"{name} ↑" if y > top else name, y, c) for name, y, c in ends])
    note = f"{len(models) + 1} of {len(ranked) + 1} models" * (len(ranked) > len(models))
    ahead = f"{backtest.period.name}s ahead"
    return style.finish(ax, x=ahead, y="relative WIS (lower is better)", note=note)


def coverage(backtest: Backtest, *, model: str = "ANFIS", ax: Axes | None = None) -> Figure:
    """Draw the share of outcomes that the 50% and 95% intervals held, by horizon."""
    ax = style.panel(ax)
    bands = {f"{nominal}% band": (model, f"coverage_{nominal}") for nominal in (95, 50)}
    lines = _by_horizon(ax, backtest, bands, linestyle="-", clip_on=False)
    for nominal, line in zip((0.95, 0.5), lines, strict=True):
        ax.axhline(nominal, color=line.get_color(), linewidth=0.7, linestyle=style.DASHED)
    ax.set(ylim=(0, 1), yticks=[0, 0.25, 0.5, 0.75, 0.95])
    ticks.shares(ax.yaxis)
    style.label_ends(ax, map(style.end_of, lines))
    return style.finish(ax, x=f"{backtest.period.name}s ahead", y="outcomes within the band")


def _by_horizon(
    ax: Axes, backtest: Backtest, scores: dict[str, tuple[str, str]], **look: Any
) -> list[Any]:
    """Draw a named line for each (model, score)."""
    table = backtest.by_horizon.pivot(index="horizon", columns="model").swaplevel(axis=1)
    curves = {name: (table.index, table[column]) for name, column in scores.items()}
    ticks.numbers(ax.xaxis, whole=True)
    return style.lines(ax, curves, marker="o" * (len(table) <= _MOST_MARKERS), ms=3, **look)
