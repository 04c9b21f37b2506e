"""Turn a table in any usual layout into a long one: a row for each series and time."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from anfiskit.errors import DataWarning, InputError, first_few
from anfiskit.notices import Notice, Option
from anfiskit.tables.columns.filters import filter_notices, filter_rows
from anfiskit.tables.columns.kinds import Kind, find_columns, kind_of
from anfiskit.tables.frames import match_labels
from anfiskit.tables.reading.headers import unique_names
from anfiskit.tables.reading.line_numbers import name_rows
from anfiskit.tables.reading.numbers import numbers
from anfiskit.tables.series import date_checks, layouts, measures, screening
from anfiskit.tables.series.names import find_series, series_names
from anfiskit.tables.series.parts import summed, without_totals
from anfiskit.tables.series.rows import as_frame, choose_target, hub_targets, without_missing_cells
from anfiskit.tables.series.schema import SeriesChoice, SeriesSchema, as_names
from anfiskit.tables.series.timelines import in_steps, infer_time, read_time, times_of
from anfiskit.tables.spelling import fold


@dataclass(frozen=True)
class LongTable:
    """A long frame, the names of its columns, how it was read, and what was left out."""

    frame: pd.DataFrame
    time: str
    value: str
    series: str | None
    schema: SeriesSchema
    choices: tuple[str, ...]
    notices: tuple[str, ...]
    details: pd.DataFrame = field(repr=False)  # the last row of each series, as the table has it


def select_series(table: Any, choice: SeriesChoice | None = None) -> LongTable:
    """Find the series in a table that is long, or has dates or places across its columns.

    Columns are inferred where one reading is plain; otherwise the error lists the candidates. Only
    the latest version of a value is kept. Gaps, repeated dates and running totals stay as they are.

    Examples
    --------
    >>> table = pd.DataFrame({"place": ["A"], "1/30/21": [1], "1/31/21": [2], "2/1/21": [4]})
    >>> select_series(table).frame
      place       date  value
    0     A 2021-01-30    1.0
    1     A 2021-01-31    2.0
    2     A 2021-02-01    4.0
    """
    long = long_table(table, SeriesSchema.of(choice or SeriesChoice(), {}))
    for notice in long.notices:
        warnings.warn(notice, DataWarning, stacklevel=2)
    if not long.schema.published:
        return long
    published = long.frame[long.schema.published]
    keys = [long.frame[key] for key in (long.series, long.time) if key]
    return replace(long, frame=long.frame[published == published.groupby(keys).transform("max")])


def long_table(data: Any, schema: SeriesSchema) -> LongTable:
    """Make a long table with every version of each value, and warn of nothing."""
    job = _Selection(data, schema)
    across = [] if job.time else layouts.dates_across(job.table)
    return job.from_dates_across(across) if across else job.from_rows()


class _Selection:
    """One table on its way to the long layout."""

    def __init__(self, data: Any, schema: SeriesSchema) -> None:
        table, time = as_frame(data, schema.time)
        self.schema, self.timed_by_index = schema, bool(time) and not schema.time
        self.time = find_columns(table, time)
        self.values, self.series, self.versions, self.past, self.known = (
            find_columns(table, as_names(getattr(schema, part)))
            for part in ("value", "series", "published", "past", "known")
        )
        if twice := [name for name in self._used() if self._used().count(name) > 1]:
            raise InputError(f"Column {twice[0]} is named for two purposes. Give it one.")
        self.choices: list[str] = []
        self.notices: list[str] = []
        self.table = filter_rows(table, schema.where, date_format=schema.date_format)
        self.notices += filter_notices(table, self.table, schema.where)
        if schema.missing:
            keys = [*self.time, *self.series]
            self.table = without_missing_cells(self.table, schema.missing, keys)
        self.kinds: dict[Hashable, Kind] = {}
        self._pick_target()

    def from_rows(self) -> LongTable:
        """Read a table with a row for each time, and one column of values or several."""
        self.kinds = {name: kind_of(column) for name, column in self.table.items()}
        times = self._times()
        self._find_versions()
        if times is not None and self._counts_cases(times):
            self.schema = replace(self.schema, duplicates="count")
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
        self._pick_series()
        names = self._names()
        if times is None:
            times = self.table.groupby(names).cumcount() + 1
        frame = self._stacked(pd.DataFrame({"series": names, "time": times.loc[self.table.index]}))
        if self.schema.duplicates == "sum" and 2 < self._parts().nunique() < len(frame) / 3:
            parts = pd.concat([self._parts()] * len(self.values), ignore_index=True)
            sums = frame.groupby(["series", parts, "time"])["value"].sum().unstack()
            kept, notices = without_totals(sums)
            self.notices += notices
            frame = frame[pd.MultiIndex.from_arrays([frame["series"], parts]).isin(kept.index)]
        return self._result(frame)

    def from_dates_across(self, columns: list[Hashable]) -> LongTable:
        """Read a table with a row for each place and a column for each time."""
        if self._used() != self.series:
            raise InputError(
                "This table has a column for each date, so there is no other column of values to "
                "name. Choose rows with {series}, {only} or {where}.",
                series=Option("series"),
                only=Option("only"),
                where=Option("where"),
            )
        times = times_of(pd.Series(columns, dtype=object, name="names"), self.schema.date_format)
        self.choices.append(f"Time: {len(columns):,} columns, {columns[0]} to {columns[-1]}.")
        others = self.table.drop(columns=columns)
        self.kinds = {name: kind_of(column) for name, column in others.items()}
        if not self.series:
            self._infer_series([])
        self._pick_series()
        matrix = np.column_stack([numbers(self.table[name]) for name in columns])
        values = pd.DataFrame(matrix, index=[self._names(), self._parts()])
        names = values.index.get_level_values(0)
        # Rows that nothing tells apart are duplicates, and not parts.
        if names.has_duplicates and not others.loc[self.table.index].duplicated().any():
            if not self.series:
                template = "Each row seems to be a series. Name their column with {option}."
                raise InputError(template, option=Option("series"))
            wholes, by = names[names.duplicated()].unique(), _and(list(self._free("text")))
            kept, notices = without_totals(values)
            said = f"Summed the rows of {first_few(wholes)} over {by or 'their parts'}."
            values, self.notices = summed(kept), [*self.notices, said, *notices]
        frame = {
            "series": values.index.get_level_values(0).repeat(len(columns)),
            "time": np.tile(times, len(values)),
            "value": values.to_numpy().ravel(),
        }
        return self._result(pd.DataFrame(frame))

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
            free = self._free()
            plain = {name: kind for name, kind in free.items() if not layouts.names_a_version(name)}
            self.time = infer_time(self.table, plain) or infer_time(self.table, free)
            if not self.time and (texts := self._free("text")):
                raise InputError(
                    "No column holds dates. Name the time with {time} or, if the rows are simply "
                    "in order, the series with {series}. The candidates are {columns}.",
                    time=Option("time"),
                    series=Option("series"),
                    columns=first_few(texts),
                )
            self.choices.append(f"Time: {_and(self.time) or 'the order of the rows'}.")
        if not self.time:
            return None
        name, schema = _and(self.time), self.schema
        read = read_time(self.table, self.time, date_format=schema.date_format, weeks=schema.weeks)
        stepped = in_steps(read.times)
        self.notices += [*read.notices, *stepped.notices]
        if (undated := stepped.times.isna()).all():
            raise InputError(f"{name} is empty, so it cannot be the time.")
        if undated.any():
            rows = name_rows(self.table, self.table.index[undated])
            self.notices.append(f"Left out {rows}, where {name} is empty.")
        self.table, times = self.table[~undated], stepped.times[~undated]
        if times.dtype.kind != "M":
            date_checks.require_steps(times, name, list(self._free("date")))
        elif schema.duplicates != "count":
            words = [column for column, kind in self.kinds.items() if kind == "text"]
            date_checks.require_one_period(times, self.table[words], name)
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
        if self.values and not (self.table[numeric] == 1).all(axis=None):
            return False
        if found := layouts.is_line_list(self.table, numeric, times):
            self.values = [name for name in numeric if (self.table[name] == 1).all()][:1]
            template = "Each row was read as one case, and the rows were counted by {time}."
            self.notices.append(
                Notice(template, kind="line_list", changes_answer=True, time=_and(self.time))
            )
        return found

    def _infer_series(self, keys: list[pd.Series]) -> None:
        if self.schema.target:  # a hub knows places by their codes, and not by their names
            self.series = [name for name in self._free() if fold(name) == "location"]
            keys = keys and [*keys, *(self.table[name] for name in self.series)]
        self.series += layouts.infer_series(self.table, self._free(), keys)
        if not self.series and (self.schema.only or self.schema.exclude or not keys):
            filled = self.table[list(self._free("text"))].dropna(axis="columns")
            self.series = list(filled.columns[filled.nunique() == 1][:1])  # a table of one series
        if self.series:
            self.choices.append(f"Series: {_and(self.series)}.")

    def _names(self) -> pd.Series:
        if not self.series:
            self.details = self.table[:0]
            return pd.Series("", index=self.table.index)
        names, notices = series_names(self.table, self.series)
        self.notices += notices
        last = names.drop_duplicates(keep="last")
        self.details = self.table.loc[last.index].set_axis(last)
        return names

    def _pick_series(self) -> None:
        """Apply `only` and `exclude`, to rows and to columns that are series."""
        for option in ("only", "exclude"):
            if not (typed := getattr(self.schema, option)):
                continue
            rows, columns = find_series(self.table, self.series, self.values, typed)
            if rows.any():
                self.table = self.table[rows == (option == "only")]
            if columns:
                self.values = [
                    name for name in self.values if (name in columns) == (option == "only")
                ]
            if self.table.empty or (columns and not self.values):
                raise InputError("No series is left after {option}.", option=Option(option))

    def _stacked(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Add the values and the further columns, with each column of values below the last."""
        for position, name in enumerate([*self.past, *self.known]):
            rows[position] = numbers(self.table[name])
        for name in self.versions:
            rows["published"] = published = times_of(self.table[name], self.schema.date_format)
            if published.isna().any() or (published.dtype.kind == "M") != (
                rows["time"].dtype.kind == "M"
            ):
                raise InputError(
                    f"{name} must date every row, as the time does: by dates or by numbers."
                )
        if self.schema.duplicates == "count":
            self.values = self.values[:1]
            rows.insert(2, "value", 1.0)
            return rows
        values = np.concatenate([screening.read_values(self.table[name]) for name in self.values])
        is_percent = screening.has_percent_signs(self.table[self.values[0]])
        if is_percent and self.schema.maximum in ("auto", None) and not self.schema.every:
            self.schema = replace(self.schema, maximum=measures.ceiling(values, "%"))
        frame = pd.concat([rows] * len(self.values), ignore_index=True)
        frame.insert(2, "value", values)
        if len(self.values) > 1:
            headers = pd.Series(self.values).repeat(len(rows)).array
            frame["series"] = frame["series"] + " / " + headers if self.series else headers
        return frame

    def _parts(self) -> pd.Series:
        """Name the part of its series that each row is, by the text that plays no other role."""
        texts = list(self._free("text"))
        return series_names(self.table, texts)[0] if texts else pd.Series("", self.table.index)

    def _result(self, frame: pd.DataFrame) -> LongTable:
        """Screen the rows, give the columns the user's names, and record which they were."""
        is_dated, counted = frame["time"].dtype.kind == "M", self.schema.duplicates == "count"
        if not is_dated:
            frame["time"] = frame["time"].astype(np.int64)
        further = [str(name) for name in (*self.past, *self.known, *self.versions)]
        wanted = [
            str(self.series[0]) if len(self.series) == 1 and len(self.values) < 2 else "series",
            str(self.time[0]) if len(self.time) == 1 else "date" if is_dated else "step",
            str(self.values[0]) if len(self.values) == 1 else "cases" if counted else "value",
        ]
        series, time, value = unique_names(further + wanted)[len(further) :]
        frame.attrs = {}
        frame, schema, notices = screening.screened(frame, self.schema, time, value)
        frame.columns = [series, time, value, *further]
        schema = replace(
            schema,
            time=None if self.timed_by_index else as_names(self.time),
            value=as_names(self.values) if len(self.values) == 1 else schema.value,
            series=as_names(self.series),
            published=further[-1] if self.versions else None,
            past=as_names(self.past),
            known=as_names(self.known),
        )
        has_series = bool(self.series) or len(self.values) > 1
        return LongTable(
            frame if has_series else frame.drop(columns=series),
            time,
            value,
            series if has_series else None,
            schema,
            tuple(self.choices),
            (*self.notices, *notices),
            self.details,
        )


def _and(names: Sequence[Hashable]) -> str:
    return " and ".join(map(str, names))
