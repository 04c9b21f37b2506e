"""Lay forecasts out as the rows of a hub's round, and refuse what breaks the hub's rules."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from anfiskit.arrays import Floats
from anfiskit.errors import InputError, first_few
from anfiskit.formats.hub_rounds import Calendar
from anfiskit.formats.hub_tasks import DATE_COLUMNS, OutputType, Task
from anfiskit.tables.series.names import match_series
from anfiskit.tables.series.periods import date_text

REFUSAL = "The hub would refuse these forecasts."
_NOT_APPLICABLE = "NA"
_SIGNIFICANT_DIGITS = 6
_EVERYONE = ("all", "overall", "total")


class Forecasts(NamedTuple):
    """One target's quantiles and samples from one origin, and each series' location and strata."""

    quantiles: pd.DataFrame
    samples: pd.DataFrame | None
    labels: pd.DataFrame

    def unlisted(self, tasks: Sequence[Task]) -> list[str]:
        """Name the series that none of the tasks takes."""
        listed = {name for task in tasks for name in match_strata(task, self.labels).index}
        return [name for name in self.quantiles["series"].unique() if name not in listed]


def lay_out(
    tasks: Sequence[Task], round_: pd.Timestamp, forecasts: Mapping[str, Forecasts]
) -> pd.DataFrame:
    """Make and check a round's submission from forecasts by target, of what the hub takes."""
    parts, faults, first_sample = [], [], 1
    for task in tasks:
        given = next((forecasts[name] for name in forecasts if name in task.names), None)
        rows = pd.DataFrame()
        if given and not task.obstacle:
            rows = _rows(task, round_, given, first_sample)
        if len(rows):
            parts.append(rows)
            first_sample += (rows["output_type"] == "sample").sum()  # no two tasks share an id
            faults += [f"For {task.target}, {fault}." for fault in _faults(task, rows)]
        elif task.is_mandatory:
            why = task.obstacle or "these forecasts are not of"
            faults.append(f"It requires {task.target}, which {why}.")
    if not parts:
        places = first_few(dict.fromkeys(p for task in tasks for p in task.allowed("location")))
        faults.append(f"None of them is for its horizons and its locations ({places}).")
    if faults:
        raise InputError(" ".join([REFUSAL, *faults]))
    table = pd.concat(parts, ignore_index=True)
    return table.astype({"value": "int64"}) if (table["value"] % 1 == 0).all() else table


def match_strata(task: Task, labels: pd.DataFrame) -> pd.DataFrame:
    """Spell each series' labels as the hub does, and drop the series that it does not list."""
    cells = pd.DataFrame(index=labels.index)
    for name, choices in task.strata.items():
        needed = choices.needed or choices.allowed
        whole = [each for each in needed if each in _EVERYONE and not choices.needed]
        if name in labels:
            rows = match_series(labels[name], choices.allowed)
            cells[name] = np.array([*choices.allowed, None])[rows]
        elif whole or len(needed) == 1:
            cells[name] = (whole or needed)[0]
        else:
            raise InputError(
                f"{task.target} needs a forecast for each {name} ({first_few(needed, 3)}), and "
                "the data have no such column."
            )
    return cells.dropna()


def _rows(task: Task, round_: pd.Timestamp, given: Forecasts, first_sample: int) -> pd.DataFrame:
    """Make a task's rows. Those of one joint draw share an id, from `first_sample` up."""
    calendar = Calendar(task, round_, given.quantiles["origin"].iloc[0])
    horizons, strata = calendar.horizons(), match_strata(task, given.labels)
    outputs = {kind: _output(kind, rules, given) for kind, rules in task.outputs.items()}
    if all(output is None for output in outputs.values()):
        return pd.DataFrame()
    rows = pd.concat(outputs, names=["output_type", "series", "step", "output_type_id"])
    rows = rows.reset_index(name="value").join(strata, on="series", how="inner")
    rows = rows[rows["step"].isin(horizons)].assign(**task.key)
    rows[task.round_column], rows["horizon"] = date_text(round_), rows["step"].map(horizons)
    dates = rows["horizon"].map({h: date_text(calendar.date_of(h)) for h in horizons.values()})
    rows = rows.assign(**dict.fromkeys(DATE_COLUMNS, dates)).astype({"output_type_id": str})
    if (drawn := rows["output_type"] == "sample").any():
        keys = [
            name for name in task.outputs["sample"].sampling.compound_taskid_set if name in rows
        ]
        draws = rows[drawn].groupby([*keys, "output_type_id"], sort=False).ngroup()
        rows.loc[drawn, "output_type_id"] = (draws + first_sample).astype(str)
    columns = [*task.columns, "output_type", "output_type_id", "value"]
    return rows.reindex(columns=columns, fill_value=_NOT_APPLICABLE)


def _output(kind: str, rules: OutputType, given: Forecasts) -> pd.Series | None:
    """Give one output type's values by series, step and id, if the forecasts hold them."""
    table = given.quantiles.set_index(["series", "horizon"])
    by_level = table.filter(regex=r"^q[\d.e-]+$").rename(columns=lambda name: float(name[1:]))
    if kind == "quantile":
        ids = sorted(rules.ids, key=float)
        if absent := [f"q{level}" for level in ids if float(level) not in by_level]:
            raise InputError(f"The hub needs {first_few(absent)}: predict at hub.levels.")
        wide = by_level[list(map(float, ids))].set_axis(ids, axis=1)
    elif kind == "cdf":
        points, curves = np.array(rules.ids, float), by_level.sort_index(axis=1)
        chances = [np.interp(points, curve, curves.columns, 0, 1) for curve in curves.to_numpy()]
        wide = pd.DataFrame(chances, table.index, rules.ids)
    elif kind == "sample" and given.samples is not None:
        wide = given.samples.pivot(index=["series", "horizon"], columns="sample", values="value")
    elif (column := {"median": "q0.5", "mean": "mean"}.get(kind)) in table:
        wide = table[column].to_frame(_NOT_APPLICABLE)
    else:
        return None
    values = wide.round() if rules.value.type == "integer" else wide.apply(_significant, raw=True)
    return values.stack() + 0.0  # and no -0


def _significant(values: Floats) -> Floats:
    """Round to significant digits, since a proportion can be tiny."""
    sizes = np.floor(np.log10(np.abs(values), out=np.zeros(len(values)), where=values != 0))
    scales = 10.0 ** np.clip(_SIGNIFICANT_DIGITS - 1 - sizes, 0, 15)
    return np.asarray(np.round(values * scales) / scales)


def _faults(task: Task, rows: pd.DataFrame) -> Iterator[str]:
    if rows.duplicated([*task.columns, "output_type", "output_type_id"]).any():
        yield "several series stand for one location"
    sizes = rows.groupby(["output_type", *task.columns]).size()
    held = sizes.index.to_frame(index=False).astype(str)
    for name, choices in task.columns.items():
        if refused := choices.allowed and sorted(set(held[name]) - set(choices.allowed)):
            yield f"it takes no {name} {first_few(refused)}"
        # A required value is needed beside every combination of the other columns.
        others = [other for other in held if other not in (name, *DATE_COLUMNS)]
        if choices.needed and name not in (task.round_column, *task.key, *DATE_COLUMNS):
            everywhere = set.intersection(*held.groupby(others)[name].agg(set))
            if absent := [value for value in choices.needed if value not in everywhere]:
                yield f"it needs the {name} {first_few(absent)}"
    for kind, rules in task.outputs.items():
        values, bounds = rows.loc[rows["output_type"] == kind, "value"], rules.value
        fewest, most = rules.sampling.min_samples_per_task, rules.sampling.max_samples_per_task
        if values.empty and rules.needed:
            yield f"it requires the output type {kind}"
        if not values.between(bounds.minimum, bounds.maximum).all():
            yield (
                f"it takes values from {bounds.minimum:g} to {bounds.maximum:g}, and these run "
                f"from {values.min():g} to {values.max():g}"
            )
        if kind == "sample" and len(values) and not sizes[kind].between(fewest, most).all():
            allowed = fewest if fewest == most else f"{fewest} to {most}"
            yield f"it takes {allowed} samples, not {sizes[kind].iloc[0]}"
