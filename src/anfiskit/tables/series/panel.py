"""Series side by side on one regular calendar."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from anfiskit.arrays import Bools, Floats, Ints
from anfiskit.errors import InputError, count_of, first_few
from anfiskit.tables.series.periods import Period, date_text
from anfiskit.tables.series.schema import SeriesSchema

MIN_OBSERVATIONS = 8
MAX_HORIZON = 366


class TooShortError(InputError):
    """No series has enough values to forecast from."""


class Vintages(NamedTuple):
    """Each version of each value, in order of series, date and publication.

    `series` and `column` place it in its panel. `issued` is its day of publication as `DAY.count`
    gives it, or its step.
    """

    series: Ints
    column: Ints
    issued: Ints
    value: Floats

    def select(self, chosen: Bools) -> "Vintages":
        """Keep the versions of some series."""
        rows = chosen[self.series]
        series = (np.cumsum(chosen) - 1)[self.series[rows]]
        return Vintages(series, self.column[rows], self.issued[rows], self.value[rows])


@dataclass(frozen=True, eq=False)
class Panel:
    """Series as they were reported, in the units in which they are forecast.

    Attributes
    ----------
    names : tuple of str
    period : Period
    start : int
        The first date, as `Period.count` gives it.
    values : array, shape (n_series, n_dates)
        NaN where nothing was reported.
    cumulative : bool
        Whether the values are running totals.
    covariates : dict of str to array, shape (n_series, n_dates or more)
        Columns beyond the last date hold what is known ahead.
    known : tuple of str
        The covariates that are known ahead.
    vintages : Vintages, optional
        Every published version of the values, unless they were summed or differenced.
    notices : tuple of str
        How the table was read, where that is not plain.
    maximum : float, optional
        The most that a value can be, as 100 for a percentage.
    total : str, optional
        The series that is the sum of the others.
    closed : tuple of int
        The weekdays that never occur, with Monday as 0.
    open_ended : bool
        Whether the panel ends where its table does, and not at a chosen origin.
    schema : SeriesSchema, optional
        How to read newer data alike.
    """

    names: tuple[str, ...]
    period: Period
    start: int
    values: Floats
    cumulative: bool = False
    covariates: dict[str, Floats] = field(default_factory=dict)
    known: tuple[str, ...] = ()
    vintages: Vintages | None = None
    notices: tuple[str, ...] = ()
    maximum: float | None = None
    total: str | None = None
    closed: tuple[int, ...] = ()
    open_ended: bool = False
    schema: SeriesSchema | None = None

    @cached_property
    def dates(self) -> pd.Index:
        """The dates, one period apart, or whole numbers."""
        return self.period.dates(self.start + self.period.size * np.arange(self.values.shape[1]))

    @property
    def is_whole(self) -> bool:
        """Whether the values are whole numbers, as counts are."""
        return not (np.nan_to_num(self.values) % 1).any()

    def occurs(self, dates: Any) -> Bools:
        """Mark the dates that can have a value: all but those on closed weekdays."""
        if not self.closed:
            return np.full(len(dates), True)
        return np.asarray(~pd.DatetimeIndex(dates).day_of_week.isin(self.closed))

    def reach(self, horizon: int) -> int:
        """Stretch a horizon, if need be, to the next date that occurs: Monday, after a Friday."""
        ahead = self.period.shift(self.dates[-1], np.arange(1, 8))
        return max(horizon, 1 + int(self.occurs(ahead).argmax())) if self.closed else horizon

    def until(self, date: Any) -> "Panel":
        """Return the panel as if `date` were its last. Only known-ahead covariates go further."""
        length = int(self.period.count([date])[0] - self.start) // self.period.size + 1
        if length < 1:
            raise TooShortError(f"There are no values before {date_text(self.dates[0])}.")
        return replace(
            self,
            values=with_length(self.values, length),
            covariates={
                name: with_length(table, max(length, table.shape[1] * (name in self.known)))
                for name, table in self.covariates.items()
            },
            vintages=self.vintages if length >= len(self.dates) else None,
            open_ended=False,
        )

    def mapped(self, change: Callable[[Floats], Floats], **fields: Any) -> "Panel":
        """Change the values and each covariate alike, and set `fields`. Vintages are dropped."""
        covariates = {name: change(table) for name, table in self.covariates.items()}
        changed = replace(self, values=change(self.values), covariates=covariates, vintages=None)
        return replace(changed, **fields)

    def since(self, column: int) -> "Panel":
        """Drop the dates before a column."""
        start = self.start + column * self.period.size
        return self.mapped(lambda table: table[:, column:].copy(), start=start)

    def select(self, chosen: Bools) -> "Panel":
        """Keep some of the series."""
        names = tuple(compress(self.names, chosen))
        vintages = self.vintages and self.vintages.select(chosen)
        total = self.total if self.total in names else None
        return self.mapped(lambda table: table[chosen], names=names, vintages=vintages, total=total)

    def noting(self, *notices: str) -> "Panel":
        """Add notices."""
        return replace(self, notices=(*self.notices, *notices))

    def to_frame(self) -> pd.DataFrame:
        """List the values that are present, under `series`, `date` and `value`."""
        rows, columns = np.nonzero(~np.isnan(self.values))
        names = np.array(self.names, object)[rows]
        values = self.values[rows, columns]
        return pd.DataFrame({"series": names, "date": self.dates[columns], "value": values})

    def mention(self, cells: Bools, noun: str) -> str:
        """Count the marked cells and name the latest, as in "1 gap (north on 2021-03-04)"."""
        columns, rows = np.nonzero(cells.T[::-1])
        places = [
            f"{self.names[row]} on " * (len(self.names) > 1) + date_text(self.dates[-1 - column])
            for row, column in zip(rows[:3], columns[:3], strict=True)
        ]
        rest = f" and {len(rows) - 3:,} more" if len(rows) > 3 else ""
        return f"{count_of(len(rows), noun)} ({first_few(places)}{rest})"


def with_length(table: Floats, length: int) -> Floats:
    """Cut a table's columns short, or pad them with NaN."""
    if length <= table.shape[1]:
        return table[:, :length]
    return np.pad(table, ((0, 0), (0, length - table.shape[1])), constant_values=np.nan)


def shifted(table: Floats, steps: int, fill: float = np.nan) -> Floats:
    """Return, for each date, the value that many periods earlier, or later if negative."""
    moved = np.full(table.shape, fill, float)
    if steps >= 0:
        moved[:, steps:] = table[:, : max(table.shape[1] - steps, 0)]
    else:
        moved[:, :steps] = table[:, -steps:]
    return moved


def latest(present: Bools) -> Ints:
    """For each date, find the last one up to it that is marked, or -1."""
    return np.maximum.accumulate(np.where(present, np.arange(present.shape[1]), -1), axis=1)


def soonest(present: Bools) -> Ints:
    """For each date, find the first one from it on that is marked, or the number of dates."""
    return np.asarray(present.shape[1] - 1 - latest(present[:, ::-1])[:, ::-1])


def pick(table: Floats, columns: Ints) -> Floats:
    """Look up each row's own columns. Those out of range give the nearest."""
    return np.take_along_axis(table, columns.clip(0, table.shape[1] - 1), axis=1)


def interpolated(table: Floats) -> Floats:
    """Fill gaps with straight lines, and each end with its nearest value."""
    filled, absent = table.copy(), np.isnan(table)
    columns = np.arange(table.shape[1])
    for row in np.flatnonzero(absent.any(axis=1) & ~absent.all(axis=1)):
        filled[row] = np.interp(columns, columns[~absent[row]], table[row, ~absent[row]])
    return filled


def increments(totals: Floats) -> Floats:
    """Difference running totals. What was added over a gap is shared among its periods."""
    present = ~np.isnan(totals)
    change = np.diff(interpolated(totals), axis=1, prepend=np.nan)
    inside = (shifted(latest(present).astype(float), 1) >= 0) & (soonest(present) < totals.shape[1])
    return np.where(inside, change, np.nan)
