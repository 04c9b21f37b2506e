"""Find the part that each column plays, and turn a table in any usual layout into a long one."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from anfiskit.errors import InputError, first_few
from anfiskit.notices import Notice, Option
from anfiskit.tables.columns.filters import filter_notices, filter_rows
from anfiskit.tables.columns.kinds import Kind, find_columns, kind_of
from anfiskit.tables.frames import match_labels
from anfiskit.tables.reading.headers import unique_names
from anfiskit.tables.reading.line_numbers import name_rows
from anfiskit.tables.reading.numbers import numbers
from anfiskit.tables.series import layouts, measures, screening, timelines
from anfiskit.tables.series.names import choose_target, find_series, hub_targets, series_names
from anfiskit.tables.series.schema import SeriesSchema, as_names
from anfiskit.tables.spelling import fold


class SeriesFinder:
    """One table on its way to the long layout. It notes what it infers and what it leaves out."""

    def __init__(self, data: Any, schema: SeriesSchema) -> None:
        whole, time = layouts.as_frame(data, schema.time)
        self.schema, self.timed_by_index = schema, bool(time) and not schema.time
        self.time = find_columns(whole, time)
        self.values, self.series, self.versions, self.past, self.known = (
            find_columns(whole, as_names(getattr(schema, part)))
            for part in ("value", "series", "published", "past", "known")
        )
        if twice := [name for name in self._used() if self._used().count(name) > 1]:
            raise InputError(f"Column {twice[0]} is named for two purposes. Give it one.")
        table = filter_rows(whole, schema.where, date_format=schema.date_format)
        self.choices: list[str] = []
        self.notices: list[str] = [*filter_notices(whole, table, schema.where)]
        self.table = screening.without_missing(table, schema.missing, self.time + self.series)
        self._pick_target()
        self.across = [] if self.time else layouts.dates_across(self.table)
        self.kinds = {n: kind_of(self.table[n]) for n in self.table.columns.drop(self.across)}

    def long_rows(self) -> pd.DataFrame:
        """Make the rows of a `SeriesTable`, in the table's order."""
        rows = self._from_dates_across() if self.across else self._from_rows()
        rows.attrs = {}
        return rows if rows["time"].dtype.kind == "M" else rows.astype({"time": np.int64})

    def headers(self, *, dated: bool) -> list[str]:
        """Name the series, the time and the values: by their columns, where each has just one."""
        further = as_names([*self.past, *self.known, *self.versions])
        unnamed = "cases" if self.schema.duplicates == "count" else "value"
        wanted = [
            self.series[0] if len(self.series) == 1 and len(self.values) < 2 else "series",
            self.time[0] if len(self.time) == 1 else "date" if dated else "step",
            self.values[0] if len(self.values) == 1 else unnamed,
        ]
        return unique_names([*further, *as_names(wanted)])[len(further) :]

    def found(self) -> SeriesSchema:
        """Record the columns. Places across the columns are not, as newer data may have more."""
        return replace(
            self.schema,
            time=None if self.timed_by_index else as_names(self.time),
            value=as_names(self.values) if len(self.values) == 1 else self.schema.value,
            series=as_names(self.series),
            published=str(self.versions[0]) if self.versions else None,
            past=as_names(self.past),
            known=as_names(self.known),
        )

    def _from_rows(self) -> pd.DataFrame:
        """Read a table with a row for each time, and one column of values or several."""
        times = self._times()
        self._find_versions()
        if times is not None and self._counts_cases(times):
            self.schema, self.values = replace(self.schema, duplicates="count"), self.values[:1]
        elif times is not None and not self.series and not self.schema.settled:
            self._infer_series([times, *(self.table[name] for name in self.versions)])
        if not self.values and self.schema.duplicates != "count":
            picked = bool(self.schema.only or self.schema.exclude)
            self.values = layouts.infer_values(self.table, self._free(), self.series, picked=picked)
            self.choices.append(
                f"Values: {self.values[0]}."
                if len(self.values) == 1
                else "Series: one for each column of numbers."
            )
        names = self._chosen_series()
        rows = names.to_frame("series")
        rows["time"] = rows.groupby("series").cumcount() + 1 if times is None else times
        if self.schema.duplicates != "sum":
            return self._stacked(rows)
        splits = layouts.infer_series(self.table, self._free(), [names, rows["time"]])
        rows = self._stacked(rows)
        # A total may be one row, or one level of a column: all ages, for each sex.
        for columns in dict.fromkeys([tuple(self._free("text")), *((name,) for name in splits)]):
            rows = self._without_totals(rows, series_names(self.table, columns))
        return rows

    def _without_totals(self, rows: pd.DataFrame, parts: pd.Series) -> pd.DataFrame:
        """Drop the stacked rows of any of the table's `parts` that is the sum of the others."""
        if not 2 < parts.nunique() < len(rows) / 3:
            return rows
        parts = pd.concat([parts] * len(self.values), ignore_index=True).loc[rows.index]
        sums = rows.groupby(["series", parts, "time"], observed=True)["value"].sum()
        kept = measures.without_totals(sums.unstack(), self.notices)
        return rows[pd.MultiIndex.from_arrays([rows["series"], parts]).isin(kept.index)]

    def _from_dates_across(self) -> pd.DataFrame:
        """Read a table with a row for each place and a column for each time."""
        if self._used() != self.series:
            raise InputError(
                "This table has a column for each date, so there is no other column of values to "
                "name. Choose rows with {series}, {only} or {where}.",
                series=Option("series"),
                only=Option("only"),
                where=Option("where"),
            )
        columns = self.across
        times = timelines.times_of(
            pd.Series(columns, dtype=object, name="names"), self.schema.date_format
        )
        self.choices.append(f"Time: {len(columns):,} columns, {columns[0]} to {columns[-1]}.")
        if not self.series:
            self._infer_series([])
        names = self._chosen_series()
        matrix = np.column_stack([numbers(self.table[name]) for name in columns])
        parts = series_names(self.table, list(self._free("text")))
        values = pd.DataFrame(matrix, index=[names, parts])
        # Rows that nothing tells apart are duplicates, and not parts.
        if not names.is_unique and not self.table[list(self.kinds)].duplicated().any():
            if not self.series:
                template = "Each row seems to be a series. Name their column with {option}."
                raise InputError(template, option=Option("series"))
            wholes, by = names[names.duplicated()].unique(), _and(list(self._free("text")))
            self.notices.append(
                f"Summed the rows of {first_few(wholes)} over {by or 'their parts'}."
            )
            values = measures.summed(measures.without_totals(values, self.notices))
        rows = {
            "series": values.index.get_level_values(0).repeat(len(columns)),
            "time": np.tile(times, len(values)),
            "value": values.to_numpy().ravel(),
        }
        return pd.DataFrame(rows)

    def _used(self) -> list[Hashable]:
        return [*self.time, *self.values, *self.series, *self.versions, *self.past, *self.known]

    def _free(self, kind: Kind | None = None) -> dict[Hashable, Kind]:
        used = set(self._used())
        return {n: each for n, each in self.kinds.items() if n not in used and kind in (None, each)}

    def _pick_target(self) -> None:
        """Keep one target's rows, unless the targets were chosen as the series."""
        targets, wanted = hub_targets(self.table), self.schema.target
        if targets is not None and (wanted or targets.name not in self._used()):
            wanted = choose_target(targets.dropna().unique(), wanted, "The table")
            self.table = self.table[targets == wanted]
            self.schema = replace(self.schema, target=wanted)
            self.choices.append(f"Target: {wanted}.")
        elif wanted and not self.values and match_labels(self.table.columns, [wanted]):
            template = "{target} is a hub's target. Name the column to forecast with {value}."
            raise InputError(template, target=Option("target"), value=Option("value", wanted))

    def _times(self) -> pd.Series | None:
        """Read the time of each row, and drop the rows that have none."""
        if not self.time:
            for value in self.values:
                if self.kinds[value] == "date":  # refuse that choice, and not the lack of dates
                    screening.read_values(self.table[value])
            self.time = timelines.infer_time(self.table, self._free())
            self.choices.append(f"Time: {_and(self.time) or 'the order of the rows'}.")
        if not self.time:
            return None
        name = _and(self.time)
        times = timelines.read_time(self.table, self.time, self.schema, self.notices)
        times = timelines.in_steps(times, self.notices)
        if (undated := times.isna()).all():
            raise InputError(f"{name} is empty, so it cannot be the time.")
        if undated.any():
            rows = name_rows(self.table, self.table.index[undated])
            self.notices.append(f"Left out {rows}, where {name} is empty.")
            self.table, times = self.table[~undated], times[~undated]
        if times.dtype.kind != "M":
            timelines.require_steps(times, name, list(self._free("date")))
        elif self.schema.duplicates != "count":
            words = [column for column, kind in self.kinds.items() if kind == "text"]
            timelines.require_one_period(times, self.table[words], name)
        return times

    def _find_versions(self) -> None:
        """Find publication dates unasked, or a backtest would see revisions from its future."""
        if not self.versions:
            named = filter(layouts.names_a_version, self._free("date"))
            self.versions = [name for name in named if self.table[name].nunique() > 1]
            self.choices += [f"Publication dates: {name}." for name in self.versions]
        if len(self.versions) > 1:
            template = "The publication dates could be {columns}. Choose with {option}."
            raise InputError(template, columns=first_few(self.versions), option=Option("published"))

    def _counts_cases(self, times: pd.Series) -> bool:
        if self.schema.duplicates not in ("error", "sum") or self.schema.settled or self.versions:
            return self.schema.duplicates == "count"
        numeric = self.values or list(self._free("number"))
        ones = [name for name in numeric if (self.table[name] == 1).all()]
        if self.values not in ([], ones) or not layouts.is_line_list(self.table, numeric, times):
            return False
        self.values = ones
        template = "Each row was read as one case, and the rows were counted by {time}."
        self.notices.append(
            Notice(template, kind="line_list", changes_answer=True, time=_and(self.time))
        )
        return True

    def _infer_series(self, keys: list[pd.Series]) -> None:
        if self.schema.target:  # a hub knows places by their codes, and not by their names
            self.series = [name for name in self._free() if fold(name) == "location"]
            keys = keys and [*keys, *(self.table[name] for name in self.series)]
        free, numeric = self._free(), list(self._free("number"))
        if keys and not self.values and len(numeric) == 1:
            del free[numeric[0]]  # the only numbers are the values, however few they are
        self.series += layouts.infer_series(self.table, free, keys)
        if not self.series and (self.schema.only or self.schema.exclude or not keys):
            filled = self.table[list(self._free("text"))].dropna(axis="columns")
            self.series = list(filled.columns[filled.nunique() == 1][:1])  # a table of one series
        if self.series:
            self.choices.append(f"Series: {_and(self.series)}.")

    def _chosen_series(self) -> pd.Series:
        """Apply `only` and `exclude` to rows and to columns, and name each row's series."""
        for option, keep in (("only", True), ("exclude", False)):
            if not (typed := getattr(self.schema, option)):
                continue
            rows, columns = find_series(self.table, self.series, self.values, typed)
            if rows.any():
                self.table = self.table[rows == keep]
            if columns:
                self.values = [name for name in self.values if (name in columns) == keep]
            if self.table.empty or (columns and not self.values):
                raise InputError("No series is left after {option}.", option=Option(option))
        names = series_names(self.table, self.series, self.notices)
        last = names.drop_duplicates(keep="last")[: None if self.series else 0]
        self.details = self.table.loc[last.index].set_axis(last.astype(str).array)
        return names

    def _stacked(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Add the values and the further columns, with each column of values below the last."""
        rows["value"] = 1.0
        for position, name in enumerate([*self.past, *self.known]):
            rows[position] = numbers(self.table[name])
        for name in self.versions:
            published = timelines.times_of(self.table[name], self.schema.date_format)
            is_dated = published.dtype.kind == "M"
            if published.isna().any() or is_dated != (rows["time"].dtype.kind == "M"):
                raise InputError(
                    f"{name} must date every row, as the time does: by dates or by numbers."
                )
            rows["published"] = published.dt.normalize() if is_dated else published.astype(np.int64)
        if self.schema.duplicates == "count":
            return rows.reset_index(drop=True)
        values = np.concatenate([screening.read_values(self.table[name]) for name in self.values])
        is_percent = screening.has_percent_signs(self.table[self.values[0]])
        if is_percent and self.schema.maximum in ("auto", None) and not self.schema.every:
            self.schema = replace(self.schema, maximum=measures.ceiling(values, "%"))
        stacked = pd.concat([rows] * len(self.values), ignore_index=True).assign(value=values)
        if len(self.values) > 1:
            names = pd.Series(np.repeat(as_names(self.values), len(rows)), dtype=str)
            names = stacked["series"].astype(str) + " / " + names if self.series else names
            stacked["series"] = names.astype("category")
        return stacked


def _and(names: Sequence[Hashable]) -> str:
    return " and ".join(map(str, names))
