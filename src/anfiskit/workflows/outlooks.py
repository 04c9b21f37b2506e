"""The figures of a forecast's report: the outlook, thresholds, and the previous forecast."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from anfiskit.errors import InputError, suggest
from anfiskit.forecasting.scoring import covers
from anfiskit.notices import Option
from anfiskit.tables.series.layouts import names_a_measure
from anfiskit.tables.series.names import match_series
from anfiskit.tables.series.panel import Panel, interpolated, latest
from anfiskit.tables.series.periods import date_text
from anfiskit.wording import number

PER = 100_000
SUM = "All places together"
_THRESHOLD = re.compile(r"(?:(?P<series>.+)=)?\s*(?P<level>-?\d*\.?\d+)\s*%?(?P<rate>/100k)?")
_WHOLE = re.compile(r"(?i)us|usa|national|total|all|overall|world")
_RATE = re.compile(r"(?i)\b(rate|per|incidence|mean|average|index|score)\b")
_BOUNDS = {"forecast": "forecast", "q0.025": "lower", "q0.975": "upper"}


def threshold_levels(typed: str | float, places: pd.DataFrame) -> pd.DataFrame:
    """Give each series its `level` and `label`, from 5000, "Texas=400" or "3/100k"."""
    option = Option("threshold", typed)
    if not (found := _THRESHOLD.fullmatch(str(typed).strip())):
        raise InputError("{option} is not like 5000, Texas=400 or 3/100k.", option=option)
    if name := found["series"]:
        rows = [match_series([name], list(names))[0] for names in (places.index, places["name"])]
        if max(rows) < 0:
            hint = suggest(name, places["name"])
            raise InputError("{option} names no series; {hint}", option=option, hint=hint)
        places = places.iloc[[max(rows)]]
    scale = places["population"] / PER if found["rate"] else pd.Series(1.0, places.index)
    if scale.isna().all():
        template = "{option} needs populations. Give them in {places}."
        raise InputError(template, option=option, places=Option("places"))
    levels = (float(found["level"]) * scale).dropna()
    as_rate = f" ({found['level']} per {PER:,})" * bool(found["rate"])
    return pd.DataFrame({"level": levels, "label": [number(each) + as_rate for each in levels]})


def with_sum(panel: Panel, measure: str) -> Panel | None:
    """Add the sum of places' counts as their total, unless one of them may be the whole."""
    sizes, present = np.nansum(panel.values, axis=1), ~np.isnan(panel.values)
    # A joined name, as of a place and an age group, may overlap with another.
    are_places = not any(
        _WHOLE.fullmatch(name) or names_a_measure(name) or " / " in name for name in panel.names
    )
    are_counts = panel.is_whole and not (panel.maximum or panel.covariates or _RATE.search(measure))
    if not (are_places and are_counts and present[:, -1].all() and sizes.max() < 0.4 * sizes.sum()):
        return None
    filled = np.where(latest(present) < 0, 0, interpolated(panel.values))
    sums = np.where(present.any(axis=0), filled.sum(axis=0), np.nan)
    values = np.vstack([panel.values, sums.round()])
    return replace(panel, names=(*panel.names, SUM), values=values, total=SUM)


def recent_values(reported: Panel) -> pd.DataFrame:
    """Give each series its `latest` value as reported, and its `change` on the period before.

    Days are compared by the week, so that a quiet weekend is no fall.
    """
    values, span = reported.values, reported.period.span
    last = latest(~np.isnan(values))[:, -1]
    padded = np.pad(values, ((0, 0), (2 * span, 0)), constant_values=np.nan)
    window = np.take_along_axis(padded, last[:, None] + 1 + np.arange(2 * span), axis=1)
    both = ~np.isnan(window[:, :span] + window[:, span:])
    before, now = (np.where(both, half, 0).sum(axis=1) for half in np.hsplit(window, 2))
    columns = {
        "latest": window[:, -1],
        "latest_date": reported.dates[last],
        "change": now / np.where((before > 0) & (now >= 0), before, np.nan) - 1,
        "record": np.fmax.reduce(values, axis=1),
    }
    return pd.DataFrame(columns, index=list(reported.names))


def summarize_outlook(
    probability: Callable[..., pd.DataFrame],
    fan: pd.DataFrame,
    reported: Panel,
    places: pd.DataFrame,
    lines: Sequence[pd.DataFrame],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a `ForecastResult`'s outlook and thresholds. `lines` holds each threshold's levels.

    Concern goes by the chance of being above a threshold, then by direction, and then by the
    forecast per head or, without populations, as a share of the series' own record.
    """
    rows = _last_rows(fan)[["date", *_BOUNDS]].rename(columns=_BOUNDS)
    rows = rows.join(recent_values(reported)).join(places)
    crossings = []
    for levels in lines:
        chances = _last_rows(
            probability(above=levels["level"].reindex(rows.index, fill_value=0).to_dict())
        )
        for name, level, label in levels[levels.index.isin(rows.index)].itertuples():
            passed = rows.loc[name, "latest"] > level
            crossings.append(
                (name, level, label, passed, chances.loc[name, "above" if passed else "above_by"])
            )
    rows = rows.join(_last_rows(probability())[["direction", "rise", "fall"]])
    thresholds = pd.DataFrame(crossings, columns=["series", "level", "label", "passed", "chance"])
    thresholds = thresholds.astype({"passed": bool}).sort_values("level", ignore_index=True)
    # The threshold that matters is the next one up, or else the highest.
    ahead = thresholds[~thresholds["passed"]].drop_duplicates("series")
    nearest = pd.concat([ahead, thresholds[::-1]]).drop_duplicates("series").set_index("series")
    rows["rate"] = rows["forecast"] / rows["population"] * PER
    rows["chance"] = nearest["chance"].astype(float)
    size = rows["rate"] if rows["rate"].notna().any() else rows["forecast"] / rows["record"]
    heading = rows["direction"].map({"rise": 2, "unclear": 1, "fall": 0})
    # A count for the whole is the largest. A rate for the whole is not, so only its name tells.
    named = [] if reported.is_whole else list(filter(_WHOLE.fullmatch, rows.index))
    largest = rows.loc[named or rows.index, "latest"].abs().idxmax()
    leads = rows.index == (reported.total or largest)
    keys = [size.replace(np.inf, 0), heading, rows["chance"].round(1), pd.Series(leads)]
    order = np.lexsort([-key.astype(float).fillna(0) for key in keys])
    return rows.iloc[order].rename_axis("series").reset_index(), thresholds


def compare_previous(
    old: pd.DataFrame, fan: pd.DataFrame, reported: Panel, outlook: pd.DataFrame
) -> pd.DataFrame:
    """Set each series' previous forecast beside what was then reported, and beside today's.

    For the newest date with a value: `date`, `forecast`, `lower`, `upper`, `reported` and `held`.
    For the furthest date that both forecast: `ahead`, `was`, `now` and the `shift` between them,
    in half-widths of today's 95% interval. After the outlook's first, the largest shifts lead.
    """
    names, origin = list(fan["series"].unique()), fan["origin"].iloc[0]
    rows = match_series(old["series"], names) if "series" in old else np.zeros(len(old), int)
    if len(names) == 1 and old.get("series", old["origin"][:0]).nunique() == 1:
        rows[:] = 0  # a lone series goes by its column's name, which may have changed
    old = old.assign(series=np.array(names, object)[rows])[rows >= 0]
    if old["origin"].dtype.kind != fan["origin"].dtype.kind or not (old["origin"] < origin).any():
        template = "{option} has no forecast of these series from before {origin}."
        raise InputError(template, option=Option("previous"), origin=date_text(origin))
    old = old[old["origin"] == old.loc[old["origin"] < origin, "origin"].max()]
    if old.duplicated(["series", "date"]).any():
        raise InputError("{option} must hold one model's forecasts.", option=Option("previous"))
    old = old.reindex(columns=["series", "date", *_BOUNDS]).rename(columns=_BOUNDS)
    actual = reported.to_frame().rename(columns={"value": "reported"})
    outcome = _last_rows(old.merge(actual, on=["series", "date"]))
    outcome["held"] = covers(*(outcome[name] for name in ("reported", "lower", "upper")))
    both = _last_rows(old.rename(columns={"forecast": "was"}).merge(fan, on=["series", "date"]))
    moves = both[["date", "was", "forecast"]].set_axis(["ahead", "was", "now"], axis=1)
    moves["shift"] = 2 * (moves["now"] - moves["was"]) / (both["q0.975"] - both["q0.025"])
    table = outlook[["series", "name"]].merge(outcome.join(moves, how="outer"), on="series")
    return pd.concat([table[:1], table[1:].sort_values("shift", key=abs, ascending=False)])


def _last_rows(table: pd.DataFrame) -> pd.DataFrame:
    return (
        table.sort_values("date", kind="stable")
        .drop_duplicates("series", keep="last")
        .set_index("series")
    )
