"""Read a table of series once, and lay it out by series and date, as of now or of any date."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from anfiskit.arrays import Bools, Floats, Ints
from anfiskit.errors import InputError, count_of, first_few, suggest
from anfiskit.notices import Notice, Option
from anfiskit.tables.columns.filters import match_names
from anfiskit.tables.reading.numbers import numbers
from anfiskit.tables.series import measures
from anfiskit.tables.series.aggregation import closed_weekdays, coarsen, collapse_repeated_weeks
from anfiskit.tables.series.names import series_names
from anfiskit.tables.series.panel import (
    MAX_HORIZON,
    Panel,
    TooShortError,
    Vintages,
    increments,
    with_length,
)
from anfiskit.tables.series.periods import DAY, WEEK, date_text, infer_period, snap
from anfiskit.tables.series.rows import as_frame
from anfiskit.tables.series.schema import SeriesSchema
from anfiskit.tables.series.selection import long_table
from anfiskit.tables.series.timelines import read_time

# Series times dates. At this size a fit needs about 5 GB.
MAX_CELLS = 30_000_000
_FARTHEST_DAY = 99_000  # from 1970: pandas overflows soon after


@dataclass(frozen=True, eq=False)
class SeriesTable:
    """The rows of a table of series as arrays, in order of series and time.

    Attributes
    ----------
    names : tuple of str
    series : array of shape (n_rows,)
        Each row's position among the names.
    times, published : Index
        Days or whole numbers. `published` is None if the table has no publication dates.
    numbers : array of shape (n_rows, 1 + n_covariates)
    value : str
        The name of the values.
    schema : SeriesSchema
    choices, notices : tuple of str
        What was inferred, and what was left out.
    details : DataFrame
        The last row of each series as the table has it, where its name or population may be.
    """

    names: tuple[str, ...]
    series: Ints = field(repr=False)
    times: pd.Index = field(repr=False)
    published: pd.Index | None = field(repr=False)
    numbers: Floats = field(repr=False)
    value: str
    schema: SeriesSchema
    choices: tuple[str, ...]
    notices: tuple[str, ...]
    details: pd.DataFrame = field(repr=False)

    @cached_property
    def panel(self) -> Panel:
        """The latest version of every value, in the units in which they are forecast."""
        return self._interpreted(self._laid_out())

    def cut(self, *, until: Any = None, published_by: Any = None) -> Self:
        """Keep what was known: the values dated `until` a day, as they were `published_by` one.

        What the values mean stays as it was judged on the whole table.
        """
        kept = np.full(len(self.times), True)
        if published_by is not None and self.published is not None:
            kept = self.published <= published_by
        numbers = self.numbers
        if until is not None and self.schema.known:
            hidden = np.arange(numbers.shape[1]) <= len(self.schema.past)
            numbers = np.where(np.outer(self.times > until, hidden), np.nan, numbers)
        elif until is not None:
            kept &= self.times <= until
        present, series = np.unique(self.series[kept], return_inverse=True)
        return replace(
            self,
            names=tuple(self.names[row] for row in present),
            series=series,
            times=self.times[kept],
            published=None if self.published is None else self.published[kept],
            numbers=numbers[kept],
            schema=self.panel.schema or self.schema,
        )

    def _laid_out(self) -> Panel:
        """Put the rows on a regular calendar."""
        times, valued = self.times, ~np.isnan(self.numbers[:, 0])
        if not valued.any():
            raise TooShortError(f"{self.value} has no values.")
        period = infer_period(times[valued], self.series[valued])
        if self.schema.duplicates == "count" and period.unit == "day" and period != WEEK:
            period = DAY  # cases fall on any day, however far apart
        counts = snap(times, period)
        steps = (counts - counts.min()) // period.size
        shape = (len(self.names), int(steps.max()) + 1)
        if shape[0] * shape[1] > MAX_CELLS or (period == DAY and abs(counts).max() > _FARTHEST_DAY):
            raise InputError(
                f"{shape[0]:,} series from {date_text(times.min())} to {date_text(times.max())}, "
                f"by the {period.name}, pass the limit of {MAX_CELLS:,} values from 1700 to 2240. "
                "Check the first and last dates, or forecast fewer series at a time."
            )
        panel = Panel(self.names, period, int(counts.min()), np.empty(shape), notices=self.notices)
        if (moved := counts != period.count(times)).any():
            panel = panel.noting(
                f"Moved {count_of(int(moved.sum()), 'date')} to the nearest {period.name} of the "
                f"other rows: {first_few(map(date_text, times[moved].unique()), 3)}."
            )
        panel = self._filled(panel, self.series * shape[1] + steps)
        last = np.flatnonzero(~np.isnan(panel.values).all(axis=0)).max(initial=0)
        return replace(panel.until(panel.dates[last]), vintages=panel.vintages)

    def _filled(self, panel: Panel, cells: Ints) -> Panel:
        """Give each cell its latest version, combining the rows that share one."""
        numbers, issued = self.numbers, np.zeros(len(cells), np.int64)
        if self.published is not None:
            issued = (DAY if panel.period.unit != "step" else panel.period).count(self.published)
            order = np.lexsort((issued, cells))
            cells, issued, numbers = cells[order], issued[order], numbers[order]
        first = np.flatnonzero(np.diff(cells, prepend=-1) | np.diff(issued, prepend=0))
        cells, issued = cells[first], issued[first]
        current = np.diff(cells, append=-1) != 0
        if len(first) < len(numbers):
            panel, numbers = _combined(
                panel, cells, current, first, numbers, self.schema.duplicates
            )
        tables = np.full((numbers.shape[1], panel.values.size), np.nan)
        tables[:, cells[current]] = numbers[current].T
        values, *others = tables.reshape(-1, *panel.values.shape)
        series, columns = np.divmod(cells, len(panel.dates))
        return replace(
            panel,
            values=values,
            covariates=dict(zip((*self.schema.past, *self.schema.known), others, strict=True)),
            known=tuple(self.schema.known),
            vintages=None
            if self.published is None
            else Vintages(series, columns, issued, numbers[:, 0]),
        )

    def _interpreted(self, panel: Panel) -> Panel:
        """Settle what the values are, and turn them into those that are forecast."""
        schema, name = self.schema, f"{self.value} {self.schema.target or ''}"
        panel = replace(panel, closed=closed_weekdays(panel))
        panel = self._with_totals_judged(panel, name)
        panel, absent = self._with_absent_judged(panel)
        schema = replace(schema, cumulative=panel.cumulative, absent=absent, settled=True)
        if schema.every != "month":
            panel = collapse_repeated_weeks(panel)
        if schema.every:
            panel = coarsen(panel, schema.every)
        if schema.increments:
            panel = replace(panel, values=increments(panel.values), cumulative=False, vintages=None)
        maximum: Any = schema.maximum
        if maximum in ("auto", None):
            maximum = None if schema.every else measures.ceiling(panel.values, name)
        maximum = float(maximum or np.inf)
        return replace(
            panel,
            schema=replace(schema, maximum=maximum, only=(), exclude=(), where=(), as_of=None),
            maximum=maximum if np.isfinite(maximum) else None,
            total=self._total(panel),
            open_ended=True,
        )

    def _with_totals_judged(self, panel: Panel, name: str) -> Panel:
        if self.schema.increments or self.schema.cumulative != "auto":
            return replace(panel, cumulative=bool(self.schema.increments or self.schema.cumulative))
        judged = measures.are_running_totals(panel.values, name, panel.period)
        if judged is False:
            return panel
        notice = Notice(
            "{column} was read as a cumulative total, and is forecast through its increments. "
            "If it is not one, give {option}."
            if judged
            else "{column} hardly ever falls, but a wave can rise this long, so it was read as new "
            "values. If it is a running total, give {option}.",
            kind="running_totals" if judged else "maybe_running_totals",
            changes_answer=True,
            column=self.value,
            option=Option("cumulative", not judged),
        )
        return replace(panel, cumulative=bool(judged)).noting(notice)

    def _with_absent_judged(self, panel: Panel) -> tuple[Panel, str]:
        absent, meaning = np.isnan(panel.values) & panel.occurs(panel.dates), self.schema.absent
        if (
            meaning == "auto"
            and not panel.cumulative
            and measures.omits_zeros(panel.values, absent)
        ):
            meaning = "zero"
            panel = panel.noting(
                Notice(
                    "{column} is never 0, and its gaps lie among small counts, so absent values "
                    "were read as 0. If they are unknown, give {option}.",
                    kind="absent_is_zero",
                    changes_answer=True,
                    column=self.value,
                    option=Option("absent", "missing"),
                )
            )
        if meaning != "zero":  # a table with no gap shows nothing of what a gap would mean
            return panel, "missing" if absent.any() else meaning
        return replace(panel, values=measures.with_zeros(panel.values, absent)), meaning

    def _total(self, panel: Panel) -> str | None:
        given = self.schema.total
        if given == "auto":
            row = measures.find_total(panel.values, panel.names)
            return None if row is None else panel.names[row]
        if not given or str(given).casefold() == "none":
            return None
        found = [name for same in match_names(given, panel.names).values() for name in same]
        if not found and not self.schema.settled:
            hint = suggest(given, panel.names)
            raise InputError(
                "{option} names no series; {hint}", option=Option("total", given), hint=hint
            )
        return next(iter(found), None)


def read_series(data: Any, schema: SeriesSchema) -> SeriesTable:
    """Read a frame in any usual layout, a series or a list of values. Rows may be in any order.

    Examples
    --------
    >>> table = pd.DataFrame({"month": [202011, 202012, 202101], "cases": [3, 1, 4]})
    >>> read_series(table, SeriesSchema()).panel.period.name
    'month'
    """
    long = long_table(data, schema)
    frame, schema = long.frame, long.schema
    series, names = np.zeros(len(frame), np.int64), [long.value]
    if long.series:
        series, names = pd.factorize(frame[long.series], sort=True)
    order = np.lexsort((frame[long.time], series))

    def days(name: str) -> pd.Index:
        times = pd.Index(frame[name].to_numpy()[order])
        return times.normalize() if isinstance(times, pd.DatetimeIndex) else times.astype(np.int64)

    return SeriesTable(
        tuple(names),
        series[order].astype(np.int64),
        days(long.time),
        days(schema.published) if schema.published else None,
        frame[[long.value, *schema.past, *schema.known]].to_numpy(float)[order],
        long.value,
        schema,
        long.choices,
        long.notices,
        long.details,
    )


def with_future(panel: Panel, future: Any, schema: SeriesSchema) -> Panel:
    """Add the values of known-ahead covariates. Without a series column, they hold for all."""
    frame, time = as_frame(future, schema.time)
    time = time or ("date",)
    if absent := [name for name in (*time, *panel.known) if name not in frame]:
        raise InputError(
            "{option} has no column {absent}.", option=Option("future"), absent=first_few(absent)
        )
    times = read_time(frame, time, date_format=schema.date_format, weeks=schema.weeks).times
    steps = panel.period.count(times) - panel.start
    if panel.period.unit == "day":  # a week is dated by its last day
        steps += panel.period.size - 1
    rows = pd.DataFrame({name: numbers(frame[name]).to_numpy() for name in panel.known})
    series = np.zeros(len(rows), np.int64)
    if by_series := bool(schema.series) and set(schema.series) <= set(frame):
        series = pd.Index(panel.names).get_indexer(series_names(frame, schema.series)[0])
    length = len(panel.dates) + MAX_HORIZON
    rows = rows.groupby([series, steps // panel.period.size]).mean()
    series, steps = (rows.index.get_level_values(k).to_numpy() for k in (0, 1))
    wanted = (series >= 0) & (steps >= 0) & (steps < length)
    covariates = dict(panel.covariates)
    for name in panel.known:
        given = np.full((len(panel.names) if by_series else 1, length), np.nan)
        given[series[wanted], steps[wanted]] = rows[name][wanted]
        covariates[name] = np.where(np.isnan(given), with_length(covariates[name], length), given)
    return replace(panel, covariates=covariates)


def _combined(
    panel: Panel, cells: Ints, current: Bools, first: Ints, numbers: Floats, how: str
) -> tuple[Panel, Floats]:
    """Combine each run of rows, which start at `first`. Covariates take their mean."""

    def marked(runs: Bools) -> Bools:
        return np.isin(np.arange(panel.values.size), cells[runs & current]).reshape(
            -1, len(panel.dates)
        )

    counts = np.add.reduceat(~np.isnan(numbers), first, dtype=float)
    sums = np.where(counts > 0, np.add.reduceat(np.nan_to_num(numbers), first), np.nan)
    combined, total = sums / np.maximum(counts, 1), sums[:, 0]
    high, low = (extreme.reduceat(numbers[:, 0], first) for extreme in (np.fmax, np.fmin))
    if how == "error" and (differs := marked(high > low)).any():
        raise InputError(
            "There are different values for {dates}. If the rows are separate series, name their "
            "column with {series}. Otherwise set {duplicates} to sum, mean, max or min, or to "
            "count if each row is one case.",
            kind="duplicate_dates",
            dates=panel.mention(differs, "date"),
            series=Option("series"),
            duplicates=Option("duplicates"),
        )
    by_way = {"mean": combined[:, 0], "min": low, "sum": total, "count": total}
    combined[:, 0] = by_way.get(how, high)
    if how != "count" and (repeated := marked(np.diff(first, append=len(numbers)) > 1)).any():
        action = "Kept one" if how == "error" else f"Took the {how}"
        panel = panel.noting(
            f"{action} of the duplicate rows for {panel.mention(repeated, 'date')}."
        )
    return panel, combined
