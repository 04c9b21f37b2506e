"""Turn a table in any usual layout into a long one: a row for each series and time."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from anfiskit.errors import DataWarning, InputError, count_of, first_few
from anfiskit.tables.columns.filters import filter_rows
from anfiskit.tables.columns.kinds import Kind, find_columns, kind_of
from anfiskit.tables.reading.dates import dates
from anfiskit.tables.reading.headers import unique_names
from anfiskit.tables.reading.line_numbers import name_rows
from anfiskit.tables.reading.numbers import numbers
from anfiskit.tables.series import layouts
from anfiskit.tables.series.names import find_series, series_names
from anfiskit.tables.series.timelines import infer_time, read_time


@dataclass(frozen=True, kw_only=True)
class SeriesChoice:
    """What a user says about a table of series. Columns go by name, in any case, or by number.

    Attributes
    ----------
    time : str, optional
        One column, or "year,week", "year,month" and the like.
    value : str, optional
        One column, or several with commas, each of which is then a series.
    series : sequence of str
        The columns that name a row's series.
    only, exclude : sequence of str
        Series to keep, and to leave out, by name.
    where : sequence of str
        Conditions on rows, as for `filter_rows`.
    keep : sequence of str
        Further columns of numbers or dates to carry along.
    date_format : str, optional
        "dmy", "mdy", "ymd" or a pattern for ``strptime``.
    weeks : {"iso", "mmwr"}, optional
        The calendar of numbered weeks.
    """

    time: str | None = None
    value: str | None = None
    series: Sequence[str] = ()
    only: Sequence[str] = ()
    exclude: Sequence[str] = ()
    where: Sequence[str] = ()
    keep: Sequence[str] = ()
    date_format: str | None = None
    weeks: str | None = None


@dataclass(frozen=True)
class LongTable:
    """A long frame, the names of its columns, what was inferred and what was repaired."""

    frame: pd.DataFrame
    time: str
    value: str
    series: str | None
    keep: tuple[str, ...]
    choices: tuple[str, ...]
    notices: tuple[str, ...]


def select_series(table: pd.DataFrame, choice: SeriesChoice | None = None) -> LongTable:
    """Find the series in a table that is long, or has dates or places across its columns.

    Columns are inferred where one reading is plain; otherwise the error lists the candidates.
    Gaps, repeated dates and running totals are left for the forecaster.

    Examples
    --------
    >>> table = pd.DataFrame({"place": ["A"], "1/30/21": [1], "1/31/21": [2], "2/1/21": [4]})
    >>> select_series(table).frame
      place       date  value
    0     A 2021-01-30    1.0
    1     A 2021-01-31    2.0
    2     A 2021-02-01    4.0
    """
    job = _Selection(table, choice or SeriesChoice())
    across = layouts.dates_across(table)
    result = job.from_dates_across(across) if across and not job.time else job.from_rows()
    for notice in result.notices:
        warnings.warn(notice, DataWarning, stacklevel=2)
    return result


class _Selection:
    """One table on its way to the long layout."""

    def __init__(self, table: pd.DataFrame, choice: SeriesChoice) -> None:
        self.choice = choice
        if not table.index.is_unique:
            table = table.reset_index(drop=True)
        self.table = filter_rows(table, choice.where, date_format=choice.date_format)
        self.time = find_columns(table, [choice.time] if choice.time else [])
        self.values = find_columns(table, [choice.value] if choice.value else [])
        self.series = find_columns(table, choice.series)
        self.keep = find_columns(table, choice.keep)
        if twice := [name for name in self._used() if self._used().count(name) > 1]:
            raise InputError(f"Column {twice[0]} is named for two purposes. Give it one.")
        self.kinds: dict[Hashable, Kind] = {}
        self.choices: list[str] = []
        self.notices: list[str] = []

    def from_rows(self) -> LongTable:
        """Read a table with a row for each time, and one column of values or several."""
        self.kinds = {name: kind_of(column) for name, column in self.table.items()}
        times = self._times()
        versions = [
            name
            for name in self.table.columns
            if self.kinds[name] == "date"
            and layouts.names_a_version(name)
            and name not in self.time
        ][:1]
        if not self.series and times is not None:
            keys = [times, *(self.table[name] for name in versions)]
            self._infer_series(keys)
        if not self.values:
            picked = bool(self.choice.only or self.choice.exclude)
            self.values = layouts.infer_values(self.table, self._free(), self.series, picked=picked)
            self.choices.append(
                f"Values: {self.values[0]}."
                if len(self.values) == 1
                else "Series: one for each column of numbers."
            )
        self._pick()
        names = self._names()
        if times is None:
            times = self.table.groupby(names).cumcount() + 1
        times = times.loc[self.table.index]
        rows = pd.DataFrame({"series": names, "time": times})
        rows = (
            self._latest(rows, versions[0]) if versions and versions[0] not in self.keep else rows
        )
        self.table = self.table.loc[rows.index]
        return self._result(self._stacked(rows))

    def from_dates_across(self, columns: list[Hashable]) -> LongTable:
        """Read a table with a row for each place and a column for each time."""
        if self.values or self.keep:
            raise InputError(
                "This table has a column for each date, so there is no other column of values to "
                "name. Choose rows with --series, --only or --where."
            )
        header = pd.DataFrame({"names": pd.Series(columns, dtype=object)})
        times = read_time(header, ["names"], date_format=self.choice.date_format, weeks=None).times
        self.choices.append(f"Time: {len(columns):,} columns, {columns[0]} to {columns[-1]}.")
        others = self.table.drop(columns=columns)
        self.kinds = {name: kind_of(column) for name, column in others.items()}
        if not self.series:
            self._infer_series([])
        self._pick()
        values = pd.DataFrame(self._matrix(columns), index=self._names().to_numpy())
        values = self._summed(values, others.loc[self.table.index])
        frame = {
            "series": values.index.repeat(len(columns)),
            "time": np.tile(times, len(values)),
            "value": values.to_numpy().ravel(),
        }
        return self._result(pd.DataFrame(frame))

    def _used(self) -> list[Hashable]:
        return [*self.time, *self.values, *self.series, *self.keep]

    def _free(self) -> dict[Hashable, Kind]:
        used = set(self._used())
        return {name: kind for name, kind in self.kinds.items() if name not in used}

    def _times(self) -> pd.Series | None:
        """Read the time of each row, and drop the rows that have none."""
        if not self.time:
            free = self._free()
            plain = {name: kind for name, kind in free.items() if not layouts.names_a_version(name)}
            self.time = infer_time(self.table, plain) or infer_time(self.table, free)
            if not self.time and (texts := [name for name in free if free[name] == "text"]):
                raise InputError(
                    "No column holds dates. Name the time with --time or, if the rows are simply "
                    f"in order, the series with --series. The candidates are {first_few(texts)}."
                )
            self.choices.append(f"Time: {_and(self.time) or 'the order of the rows'}.")
        if not self.time:
            return None
        timeline = read_time(
            self.table, self.time, date_format=self.choice.date_format, weeks=self.choice.weeks
        )
        self.notices += timeline.notices
        undated = timeline.times.isna()
        if undated.all():
            raise InputError(f"{_and(self.time)} is empty, so it cannot be the time.")
        if undated.any():
            rows = name_rows(self.table, self.table.index[undated])
            self.notices.append(f"Left out {rows}, where {_and(self.time)} is empty.")
        self.table = self.table[~undated]
        return timeline.times[~undated]

    def _infer_series(self, keys: list[pd.Series]) -> None:
        self.series = layouts.infer_series(self.table, self._free(), keys)
        if not self.series and (self.choice.only or self.choice.exclude or not keys):
            texts = [name for name, kind in self._free().items() if kind == "text"]
            filled = self.table[texts].dropna(axis="columns")
            self.series = list(filled.columns[filled.nunique() == 1][:1])  # a table of one series
        if self.series:
            self.choices.append(f"Series: {_and(self.series)}.")

    def _names(self) -> pd.Series:
        if not self.series:
            return pd.Series("", index=self.table.index)
        names, notices = series_names(self.table, self.series)
        self.notices += notices
        return names

    def _pick(self) -> None:
        """Apply --only and --except, to rows and to columns that are series."""
        for typed, wanted in ((self.choice.only, True), (self.choice.exclude, False)):
            if not typed:
                continue
            rows, columns = find_series(self.table, self.series, self.values, typed)
            if rows.any():
                self.table = self.table[rows == wanted]
            if columns:
                self.values = [name for name in self.values if (name in columns) == wanted]
            if self.table.empty or (columns and not self.values):
                raise InputError("No series is left after --only and --except.")

    def _latest(self, rows: pd.DataFrame, version: Hashable) -> pd.DataFrame:
        """Keep the last published value for each series and time."""
        published = dates(self.table[version], date_format=self.choice.date_format)
        older = published < published.groupby([rows["series"], rows["time"]]).transform("max")
        if older.any():
            count = count_of(int(older.sum()), "value")
            self.notices.append(f"Left out {count} that a later {version} replaces.")
        return rows[~older]

    def _matrix(self, columns: Sequence[Hashable]) -> np.ndarray:
        return np.column_stack([numbers(self.table[name]) for name in columns])

    def _stacked(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Add the values and the kept columns, with each column of values below the last."""
        for position, name in enumerate(self.keep):
            column = self.table[name]
            is_date = self.kinds[name] == "date"
            rows[position] = (
                dates(column, date_format=self.choice.date_format) if is_date else numbers(column)
            )
        frame = rows.iloc[np.tile(np.arange(len(rows)), len(self.values))].reset_index(drop=True)
        frame.insert(2, "value", self._matrix(self.values).ravel(order="F"))
        if len(self.values) > 1:
            headers = pd.Series([str(name) for name in self.values]).repeat(len(rows)).array
            frame["series"] = frame["series"] + " / " + headers if self.series else headers
        return frame

    def _summed(self, values: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
        """Add up the rows of a series that other columns tell apart, such as its provinces."""
        parts = values.index.duplicated(keep=False)
        if not parts.any() or others.duplicated().any():
            return values
        differs = others[parts].groupby(values.index[parts]).nunique(dropna=False).max() > 1
        by = [name for name in others if differs[name] and self.kinds[name] == "text"]
        wholes = values.index[parts].unique()
        if not self.series:
            raise InputError("Each row seems to be a series. Name their column with --series.")
        self.notices.append(
            f"Summed the rows of {first_few(wholes)} over {_and(by) or 'their parts'}."
        )
        # Once a part has begun to report, a sum without it would be too low.
        lacking = values.isna() & values.notna().cummax(axis=1)
        sums = values.groupby(level=0, sort=False).sum(min_count=1)
        return sums.mask(lacking.groupby(level=0, sort=False).any())

    def _result(self, frame: pd.DataFrame) -> LongTable:
        """Give the columns the user's names."""
        is_dated = pd.api.types.is_datetime64_dtype(frame["time"])
        if not is_dated:
            frame["time"] = frame["time"].astype(np.int64)
        keep = [str(name) for name in self.keep]
        wanted = [
            str(self.series[0]) if len(self.series) == 1 and len(self.values) < 2 else "series",
            str(self.time[0]) if len(self.time) == 1 else "date" if is_dated else "step",
            str(self.values[0]) if len(self.values) == 1 else "value",
        ]
        series, time, value = unique_names(keep + wanted)[len(keep) :]
        frame.columns, frame.attrs = [series, time, value, *keep], {}
        has_series = bool(self.series) or len(self.values) > 1
        return LongTable(
            frame if has_series else frame.drop(columns=series),
            time,
            value,
            series if has_series else None,
            tuple(keep),
            tuple(self.choices),
            tuple(self.notices),
        )


def _and(names: Sequence[Hashable]) -> str:
    return " and ".join(map(str, names))
