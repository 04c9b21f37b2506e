"""Forecasts as fans, and the rules behind them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from anfiskit.errors import InputError, suggest
from anfiskit.plots import style, ticks
from anfiskit.wording import number

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_PREFERRED = (0.025, 0.1, 0.25)  # the lower ends of the 95%, 80% and 50% intervals
_HISTORY_PER_STEP, _LEAST_HISTORY = 5, 30
_TOWERING = 3  # times the top of the fan
_RULE_HISTORY = 180
_YEAR = np.timedelta64(364 * 24, "h")  # whole weeks, so that weekdays line up
_PAST = "#7d8893"


def fan(
    history: pd.DataFrame,
    forecast: pd.DataFrame,
    series: str | None = None,
    *,
    label: str | None = None,
    last: int | None = None,
    key: bool = True,
    seasons: int = 0,
    thresholds: Mapping[float, str] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw one series' recent past, and its forecast within bands.

    Parameters
    ----------
    history : data frame
        `series`, `date` and `value`, as from ``forecaster.repaired(data).to_frame()``. Where a
        further column `reported` differs from `value`, it is marked.
    forecast : data frame
        What `ANFISForecaster.predict` returns. Its quantiles pair up into as many as three bands.
    series : str, optional
        By default, the one with the largest forecast.
    label : str, optional
        The title. By default, the name of the series.
    last : int, optional
        How many past values to draw. By default, up to five times the horizon or 30.
    key : bool
        Whether to say beneath what the bands and marks are.
    seasons : int
        How many earlier years to draw in grey, over the same time of year.
    thresholds : dict of float to str, optional
        Levels to rule across, each with the words to write on it.
    """
    ax = style.panel(ax, style.WIDE)
    name = choose_series(forecast, series, "forecast")
    for level, words in (thresholds or {}).items():
        ax.axhline(level, color=style.ORANGE, linewidth=0.9, linestyle=style.DASHED)
        across = ax.get_yaxis_transform()
        style.write(
            ax, 0.005, level, words, style.ORANGE, style.SMALL, transform=across, va="bottom"
        )
    meanings = _draw_fan(ax, history, forecast, name, last, seasons)
    return style.finish(ax, title=name if label is None else label, note=meanings * key)


def fans(
    history: pd.DataFrame, forecast: pd.DataFrame, *, top: int = 12, ax: Axes | None = None
) -> Figure:
    """Draw a small `fan` for each of the series with the largest forecasts, on its own scale."""
    names = ranked_series(forecast, "forecast")
    axes = style.panels(ax, min(top, len(names)), (style.WIDE[0] / 3, 1.8), columns=3)
    for panel, name in zip(axes, names, strict=False):
        _draw_fan(panel, history, forecast, name, None)
        note = f"The largest {top} of {len(names):,} series" * (len(names) > top)
        title = style.shortened(name, 24)
        figure = style.finish(panel, title=title, note=note if panel is axes[-1] else "")
    return figure


def rules_in_charge(
    history: pd.DataFrame,
    shares: pd.DataFrame,
    series: str | None = None,
    *,
    last: int = _RULE_HISTORY,
    ax: Axes | None = None,
) -> Figure:
    """Draw a series' `last` values and, beneath, a lane for each rule that marks when it led.

    `history` is as for `fan`, and `shares` is what `ANFISForecaster.rule_shares` returns.
    """
    name = choose_series(history[history["series"].isin(shares["series"])], series, "value")
    led = shares[shares["series"] == name].tail(last)
    past = history[
        (history["series"] == name) & history["date"].between(*led["date"].iloc[[0, -1]])
    ]
    lanes = led.drop_duplicates("rule").sort_values("rule")
    above, below = style.panels(ax, 2, (style.WIDE[0], 1.0 + 0.17 * len(lanes)), columns=1)
    grid: Any = above.get_gridspec()
    grid.set_height_ratios([3.5, len(lanes)])
    above.sharex(below)
    above.plot(past["date"], past["value"], color=style.INK, linewidth=1.1)
    above.tick_params(bottom=False, labelbottom=False)
    above.set_ylim(bottom=axis_floor(above))
    dates = led["date"].to_numpy()
    step = np.diff(dates).min() if len(dates) > 1 else 1
    # A rule's spell runs from half a step before its first date to half a step after its last.
    spells = led.groupby((led["rule"].diff() != 0).cumsum()).agg(
        rule=("rule", "first"), start=("date", "first"), end=("date", "last")
    )
    places = np.searchsorted(lanes["rule"], spells["rule"]) + 0.75
    starts, ends = spells["start"] - step / 2, spells["end"] + step / 2
    below.hlines(places, starts, ends, color=style.BLUE, linewidth=6, capstyle="butt")
    for place, (rule, words) in enumerate(zip(lanes["rule"], lanes["antecedent"], strict=True)):
        below.axhline(place + 0.75, color=style.FAINT, linewidth=6, zorder=0, solid_capstyle="butt")
        where, text = below.get_yaxis_transform(), style.plain(f"rule {rule}: {words}", 56)
        style.write(below, 0, place + 0.48, text, style.INK, style.SMALL, transform=where)
    below.set(ylim=(len(lanes) + 0.15, 0), yticks=[], xlim=(starts.iloc[0], ends.iloc[-1]))
    ticks.times(below.xaxis, dates)
    return style.finish(above, title=name)


def choose_series(frame: pd.DataFrame, series: str | None, by: str) -> str:
    """Return the series that was asked for, or else the one with the largest values."""
    names = ranked_series(frame, by)
    if series is not None and str(series) not in names:
        raise InputError(f"There is no series {series} to draw: {suggest(series, names)}")
    return names[0] if series is None else str(series)


def draw_bands(ax: Axes, rows: pd.DataFrame, colour: str = style.BLUE) -> dict[float, list[str]]:
    """Draw a median within its intervals, and return their columns by coverage, widest first."""
    levels = {float(c[1:]): c for c in rows.columns if re.fullmatch(r"q0\.\d+", str(c))}
    paired = sorted(low for low in levels if low < 0.5 and round(1 - low, 10) in levels)
    if len(paired) > len(_PREFERRED):
        paired = [low for low in paired if low in _PREFERRED] or paired[:1]
    bands = {1 - 2 * low: [levels[low], levels[round(1 - low, 10)]] for low in paired}
    for lower, upper in bands.values():
        ax.fill_between(rows["date"], rows[lower], rows[upper], color=colour, alpha=0.15, lw=0)
    ax.plot(rows["date"], rows["forecast"], color=colour, linewidth=1.7, label="forecast")
    return bands


def _draw_fan(
    ax: Axes,
    history: pd.DataFrame,
    forecast: pd.DataFrame,
    name: str,
    last: int | None,
    seasons: int = 0,
) -> str:
    """Draw a fan, and return the words that explain its marks."""
    import pandas as pd

    ahead = forecast[forecast["series"] == name]
    past = whole = history[history["series"] == name].sort_values("date")
    numbers = ahead.filter(regex=r"^(forecast|q0\.\d+)$").columns
    highest = ahead[numbers].max(axis=None)
    past = past.tail(last) if last else _recent(past, len(ahead), highest)
    ax.plot(past["date"], past["value"], color=style.INK, linewidth=1.1, label="history")
    # The fan opens from the last value that the forecast knew.
    known = past[past["date"] < ahead["date"].iloc[0]].dropna(subset="value").tail(1)
    opening = known[["date"]].assign(**dict.fromkeys(numbers, known["value"]))
    bands = draw_bands(ax, pd.concat([opening, ahead[opening.columns]]))
    key = f"Bands: {', '.join(f'{100 * c:.4g}%' for c in reversed(bands))}." if bands else ""
    reported = past.get("reported", past["value"])
    if (repaired := ~np.isclose(reported, past["value"]) & reported.notna()).any():
        look: dict[str, Any] = {"color": style.ORANGE, "ms": 3.5, "mfc": "none", "clip_on": False}
        ax.plot(past["date"][repaired], reported[repaired], "o", label="reported", **look)
        key += " Circles: as reported, before repair."
    ax.margins(x=0)
    ax.set_xlim(ax.get_xlim())  # earlier years may begin or end a little outside
    years = _draw_seasons(ax, whole, past["date"].iloc[0], ahead["date"].iloc[-1], seasons)
    key += " Grey: earlier years." * bool(years)
    # Earlier years may run off the top, rather than flatten this one.
    top = max(_TOWERING * highest, 1.05 * past["value"].max(), *(year[1] for year in years))
    ax.set_ylim(axis_floor(ax), min(ax.get_ylim()[1], top) if years and top > 0 else None)
    ticks.times(ax.xaxis, past["date"])
    end, widest = ahead.iloc[-1], next(iter(bands.values()), [])
    marked = [*widest[:1], "forecast", *widest[1:]]
    colours = [style.BLUE if column == "forecast" else style.MUTED for column in marked]
    values = end[marked].astype(float).tolist()
    is_coarse = np.ptp(values) > 20 or not (reported % 1 > 0).any()
    texts = [number(round(value) if is_coarse else value) for value in values]
    style.label_ends(ax, [*zip(texts, values, colours, strict=True), *years])
    return key.strip()


def _draw_seasons(
    ax: Axes, history: pd.DataFrame, first: Any, last: Any, count: int
) -> list[tuple[str, float, str]]:
    """Draw the same dates of earlier years, and return the labels for their ends."""
    if history["date"].dtype.kind != "M" or last - first > _YEAR:
        return []
    ends = []
    for back in range(1, count + 1):
        dates = history["date"] + back * _YEAR
        shown = history["value"][dates.between(first, last + _YEAR / 104)].dropna()
        if len(shown) > 2:
            ax.plot(dates[shown.index], shown, color=style.GREY, lw=1.2 - 0.2 * back, zorder=1)
            ends.append((f"in {last.year - back}", shown.iloc[-1], _PAST))
    return ends


def _recent(past: pd.DataFrame, horizon: int, highest: float) -> pd.DataFrame:
    """Keep a few horizons of history, but no earlier peak so high that it would flatten the fan."""
    past = past.tail(max(_HISTORY_PER_STEP * horizon, _LEAST_HISTORY))
    towering = np.flatnonzero(past["value"].abs() > _TOWERING * abs(highest))
    return past.tail(
        max(len(past) - 1 - towering.max(initial=-1), 2 * horizon, _LEAST_HISTORY // 3)
    )


def axis_floor(ax: Axes) -> float:
    """Return zero, unless what is drawn goes below it, or lies so far above as to look flat."""
    low, high = ax.dataLim.intervaly
    return 0.0 if 0 <= low <= 0.6 * high else float(low - 0.05 * (high - low or abs(low)))


def ranked_series(frame: pd.DataFrame, by: str) -> list[str]:
    """Name the series, the largest first."""
    sizes = frame.groupby("series", observed=True)[by].mean().abs()
    return list(sizes.sort_values(ascending=False, kind="stable").index)
