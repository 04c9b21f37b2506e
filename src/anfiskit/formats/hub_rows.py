"""Lay forecasts out as the rows that one of a hub's tasks asks for."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from anfiskit.errors import InputError, first_few
from anfiskit.formats.hub_rounds import steps_between, target_date
from anfiskit.formats.hub_tasks import DATE_COLUMNS, OutputType, Task
from anfiskit.notices import Option
from anfiskit.tables.series.names import match_series

NOT_APPLICABLE = "NA"
_WRITTEN = ("quantile", "median", "mean", "cdf", "sample")
_SIGNIFICANT_DIGITS = 6
_EVERYONE = ("all", "overall", "total")


class Forecasts(NamedTuple):
    """One target's quantiles, with a `mean` if there is one, and its samples, from one origin.

    `labels` has each series' `location`, age group and the like. By default its name is its place.
    """

    quantiles: pd.DataFrame
    samples: pd.DataFrame | None = None
    labels: pd.DataFrame | None = None


def obstacle(task: Task) -> str:
    """Say why no forecast of a series can answer a task, or return nothing if one can."""
    if not task.unit or not task.horizons:
        return "is not a forecast by horizon"
    if not len(task.rounds):
        return "has rounds with no date"
    needed = [kind for kind, rules in task.outputs.items() if rules.is_required]
    if not set(task.outputs) & set(_WRITTEN) or set(needed) - set(_WRITTEN):
        return f"needs the output type {first_few(k for k in task.outputs if k not in _WRITTEN)}"
    return ""


def match_strata(task: Task, labels: pd.DataFrame) -> pd.DataFrame:
    """Spell each series' labels as the hub does, and drop the series that it does not list."""
    cells = pd.DataFrame(index=labels.index)
    for name, choices in task.strata.items():
        needed = choices.required or choices.optional
        if choices.is_open:
            cells[name] = labels[name].str.replace(r"^(\d)$", r"0\1", regex=True)
        elif name in labels:
            rows = match_series(labels[name], choices.allowed)
            cells[name] = np.array([*choices.allowed, None])[rows]
        elif len(needed) == 1:
            cells[name] = needed[0]
        elif whole := [each for each in needed if each in _EVERYONE and not choices.required]:
            cells[name] = whole[0]
        else:
            raise InputError(
                f"{task.target} needs a forecast for each {name} ({first_few(needed, 3)}), and "
                "the data have no such column."
            )
    return cells.dropna()


def horizons_by_step(task: Task, origin: pd.Timestamp) -> dict[int, int]:
    """Give the hub's horizon for each count of periods past the origin, in a task's one round."""
    dates = {h: target_date(task, task.rounds[0], h, origin) for h in task.horizons}
    if task.unit == "week" and (end := dates[task.horizons[0]]).day_of_week != origin.day_of_week:
        raise InputError(
            f"The hub's weeks end on {end:%A}, and these are dated by {origin:%A}s. Date each "
            "week by its last day."
        )
    listed = task.target_dates
    return {
        steps_between(origin, date, task.unit): horizon
        for horizon, date in dates.items()
        if date in listed or not len(listed)
    }


def lay_out(task: Task, forecasts: Forecasts, *, strict: bool) -> pd.DataFrame:
    """Make the rows of a task that has one round. If `strict`, every forecast must have a place."""
    quantiles = forecasts.quantiles
    origin = quantiles["origin"].iloc[0]
    _require_unit(task, quantiles)
    series, labels = quantiles["series"].astype(str).unique(), forecasts.labels
    if labels is None:
        labels = pd.DataFrame({"location": series}, index=series)
    strata = match_strata(task, labels)
    horizons = horizons_by_step(task, origin)
    if strict:
        _require_places("location", series, strata.index, task)
        shift = next((horizon - step for step, horizon in horizons.items()), 0)
        _require_places("horizon", quantiles["horizon"] + shift, horizons.values(), task)

    rows = pd.concat(_outputs(task, forecasts), ignore_index=True)
    rows = rows.assign(series=rows["series"].astype(str), horizon=rows["horizon"].map(horizons))
    rows = rows.dropna(subset="horizon").join(strata, on="series", how="inner")
    round_ = task.rounds[0]
    dates = {h: f"{target_date(task, round_, h, origin):%Y-%m-%d}" for h in horizons.values()}
    cells = (
        {name: rows[name] for name in strata}
        | {task.round_column: f"{round_:%Y-%m-%d}", **task.key}
        | {"horizon": rows["horizon"].astype(int)}
        | dict.fromkeys(DATE_COLUMNS, rows["horizon"].map(dates))
    )
    table = pd.DataFrame({n: cells.get(n, NOT_APPLICABLE) for n in task.columns}, index=rows.index)
    return table.join(rows[["output_type", "output_type_id", "value"]])


def with_sample_ids(parts: list[tuple[Task, pd.DataFrame]]) -> list[tuple[Task, pd.DataFrame]]:
    """Give the samples ids that rows share only within one joint draw, all through the file."""
    numbered, n_used = [], 0
    for task, rows in parts:
        if (is_sample := rows["output_type"] == "sample").any():
            keys = [name for name in task.outputs["sample"].compound if name in rows]
            draws = rows[is_sample].groupby([*keys, "output_type_id"], sort=False).ngroup()
            ids = rows["output_type_id"].mask(is_sample, (draws + n_used + 1).astype(str))
            rows, n_used = rows.assign(output_type_id=ids), n_used + draws.max() + 1
        numbered.append((task, rows))
    return numbered


def _outputs(task: Task, forecasts: Forecasts) -> Iterator[pd.DataFrame]:
    """Yield each output type that the task takes and the forecasts hold."""
    quantiles, samples = forecasts.quantiles, forecasts.samples
    by_level = {float(n[1:]): n for n in quantiles if re.fullmatch(r"q[\d.e-]+", str(n))}
    for kind, rules in task.outputs.items():
        ids: tuple[str, ...] = (NOT_APPLICABLE,)
        if kind == "quantile":
            ids = tuple(sorted(rules.ids, key=float))
            if absent := [f"q{level}" for level in ids if float(level) not in by_level]:
                raise InputError(f"The hub needs {first_few(absent)}: predict at hub.levels.")
            values = quantiles[[by_level[float(level)] for level in ids]].to_numpy()
        elif kind == "cdf":
            ids, levels = rules.ids, sorted(by_level)
            curves = quantiles[[by_level[level] for level in levels]].to_numpy()
            points = np.array(ids, float)
            values = np.array([np.interp(points, curve, levels, 0, 1) for curve in curves])
        elif kind == "median" and 0.5 in by_level:
            values = quantiles[[by_level[0.5]]].to_numpy()
        elif kind == "mean" and "mean" in quantiles:
            values = quantiles[["mean"]].to_numpy()
        else:
            if kind == "sample" and samples is not None:
                yield samples[["series", "horizon"]].assign(
                    output_type=kind,
                    output_type_id=samples["sample"].astype(str),
                    value=_rounded(samples["value"].to_numpy(), rules),
                )
            continue
        keys = quantiles[["series", "horizon"]].iloc[np.repeat(range(len(values)), len(ids))]
        yield keys.assign(
            output_type=kind,
            output_type_id=ids * len(values),
            value=_rounded(values.ravel(), rules),
        )


def _rounded(values: np.ndarray, rules: OutputType) -> np.ndarray:
    """Round to whole numbers, or else to significant digits, since a proportion can be tiny."""
    if rules.is_whole:
        return np.asarray(np.round(values) + 0.0)
    sizes = np.floor(np.log10(np.abs(values), out=np.zeros(len(values)), where=values != 0))
    scales = 10.0 ** np.clip(_SIGNIFICANT_DIGITS - 1 - sizes, 0, 15)
    return np.asarray(np.round(values * scales) / scales + 0.0)


def _require_unit(task: Task, quantiles: pd.DataFrame) -> None:
    furthest = quantiles.iloc[quantiles["horizon"].argmax()]
    if "date" in furthest and furthest["horizon"] != steps_between(
        furthest["origin"], furthest["date"], task.unit
    ):
        raise InputError(
            "The hub takes forecasts by the {unit}, and these are not. Daily values can be summed "
            "with {option}.",
            unit=task.unit,
            option=Option("every", "month" if task.unit == "month" else "week"),
        )


def _require_places(column: str, ours: Iterable[Any], placed: Iterable[object], task: Task) -> None:
    if strangers := sorted(set(ours) - set(placed)):
        raise InputError(
            f"The hub would refuse these forecasts. Its {column} is one of "
            f"{first_few(task.allowed(column))}, not {first_few(strangers, 3)}."
        )
