"""A table of series in the long layout, and its panel as it stood on any date."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from anfiskit.arrays import Bools, Floats, Ints
from anfiskit.errors import InputError, count_of, first_few
from anfiskit.notices import Option
from anfiskit.tables.reading.numbers import numbers
from anfiskit.tables.series.interpretation import interpreted
from anfiskit.tables.series.layouts import as_frame
from anfiskit.tables.series.names import series_names
from anfiskit.tables.series.panel import MAX_HORIZON, Panel, TooShortError, Vintages, with_length
from anfiskit.tables.series.periods import DAY, WEEK, date_text, infer_period, snap, whole_days
from anfiskit.tables.series.schema import SeriesSchema
from anfiskit.tables.series.screening import known_rows, screened
from anfiskit.tables.series.selection import SeriesFinder
from anfiskit.tables.series.timelines import read_time

# Series times dates. At this size a fit needs about 5 GB.
MAX_CELLS = 30_000_000
_FARTHEST_DAY = 99_000  # from 1970: pandas overflows soon after


@dataclass(frozen=True, eq=False)
class SeriesTable:
    """A table of series with a row for each version of each value.

    Attributes
    ----------
    rows : DataFrame
        `series`, `time`, `value`, the covariates by their numbers, and perhaps `published`. They
        are in order of series and time, and the index holds the table's own order.
    series, time, value : str
        What the user calls those columns. A lone series has no column.
    schema : SeriesSchema
    choices, notices : tuple of str
        What was inferred, and what was left out.
    details : DataFrame
        The last row of each series as the table has it, where its name or population may be.
    """

    rows: pd.DataFrame = field(repr=False)
    series: str | None
    time: str
    value: str
    schema: SeriesSchema
    choices: tuple[str, ...]
    notices: tuple[str, ...]
    details: pd.DataFrame = field(repr=False)

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The latest version of each row, in the table's order and under the user's names."""
        rows, schema = self.rows.sort_index().astype({"series": str}), self.schema
        if schema.published:
            newest = rows.groupby(["series", "time"])["published"].transform("max")
            rows = rows[rows["published"] == newest]
        names = [self.series, self.time, self.value, *schema.past, *schema.known, schema.published]
        return rows.set_axis(names[: rows.shape[1]], axis=1).loc[:, list(filter(None, names))]

    @cached_property
    def times(self) -> pd.Index:
        """Each row's day or step."""
        return whole_days(self.rows["time"])

    @cached_property
    def published(self) -> pd.Index | None:
        """The day or step on which each row was published, if the table says."""
        return pd.Index(self.rows["published"]) if self.schema.published else None

    @property
    def numbers(self) -> Floats:
        """Each row's value, and then its covariates."""
        columns = ["value", *range(len(self.schema.past) + len(self.schema.known))]
        return np.column_stack([self.rows[name].to_numpy(float) for name in columns])

    @cached_property
    def panel(self) -> Panel:
        """The latest version of every value, in the units in which they are forecast."""
        return interpreted(self._laid_out(), self.schema, self.value)

    def cut(self, *, until: Any = None, published_by: Any = None) -> Self:
        """Keep what was known: the values dated `until` a day, as they were `published_by` one.

        What the values mean stays as it was judged on the whole table.
        """
        rows = known_rows(self.rows, self.schema, until, published_by)
        return replace(self, rows=rows, schema=self.panel.schema or self.schema)

    def _laid_out(self) -> Panel:
        """Put the rows on a regular calendar."""
        times, valued = self.times, self.rows["value"].notna().to_numpy()
        if not valued.any():
            raise TooShortError(f"{self.value} has no values.")
        column = self.rows["series"].array
        series, present = pd.factorize(column.codes)
        names = tuple(name or self.value for name in column.categories[present].tolist())
        period = infer_period(times[valued], series[valued])
        if self.schema.duplicates == "count" and period.unit == "day" and period != WEEK:
            period = DAY  # cases fall on any day, however far apart
        counts = snap(times, period)
        start = int(counts.min())
        shape = (len(names), int(counts.max() - start) // period.size + 1)
        if shape[0] * shape[1] > MAX_CELLS or (
            period == DAY and max(-start, counts.max()) > _FARTHEST_DAY
        ):
            raise InputError(
                f"{shape[0]:,} series from {date_text(times.min())} to {date_text(times.max())}, "
                f"by the {period.name}, pass the limit of {MAX_CELLS:,} values from 1700 to 2240. "
                "Check the first and last dates, or forecast fewer series at a time."
            )
        panel = Panel(names, period, start, np.empty(shape), notices=self.notices)
        if period.size > 1 and (moved := counts != period.count(times)).any():
            panel = panel.noting(
                f"Moved {count_of(int(moved.sum()), 'date')} to the nearest {period.name} of the "
                f"other rows: {first_few(map(date_text, times[moved].unique()), 3)}."
            )
        panel = self._filled(panel, series * shape[1] + (counts - start) // period.size)
        last = np.flatnonzero(~np.isnan(panel.values).all(axis=0)).max(initial=0)
        return replace(panel.until(panel.dates[last]), vintages=panel.vintages)

    def _filled(self, panel: Panel, cells: Ints) -> Panel:
        """Give each cell its latest version, combining the rows that share one."""
        numbers, issued = self.numbers, np.zeros(len(cells), np.int64)
        if self.published is not None:
            issued = (DAY if panel.period.unit != "step" else panel.period).count(self.published)
            order = np.lexsort((issued, cells))
            cells, issued, numbers = cells[order], issued[order], numbers[order]
        starts = np.r_[True, (cells[1:] != cells[:-1]) | (issued[1:] != issued[:-1])]
        if not starts.all():
            cells, issued = cells[starts], issued[starts]
            panel, numbers = _combined(panel, cells, starts, numbers, self.schema.duplicates)
        tables = np.full((numbers.shape[1], panel.values.size), np.nan)
        tables[:, cells] = numbers.T  # of a cell's versions, the last is assigned
        values, *others = tables.reshape(-1, *panel.values.shape)
        covariates = dict(zip((*self.schema.past, *self.schema.known), others, strict=True))
        panel = replace(panel, values=values, covariates=covariates, known=tuple(self.schema.known))
        if self.published is None:
            return panel
        series, columns = np.divmod(cells, len(panel.dates))
        return replace(panel, vintages=Vintages(series, columns, issued, numbers[:, 0]))


def read_series(data: Any, schema: SeriesSchema) -> SeriesTable:
    """Read a frame in any usual layout, a series or a list of values. Rows may be in any order.

    Examples
    --------
    >>> table = pd.DataFrame({"month": [202011, 202012, 202101], "cases": [3, 1, 4]})
    >>> read_series(table, SeriesSchema()).panel.period.name
    'month'
    """
    finder = SeriesFinder(data, schema)
    rows = finder.long_rows()
    series, time, value = finder.headers(dated=rows["time"].dtype.kind == "M")
    rows, schema = screened(rows, finder.found(), time, value, finder.notices)
    return SeriesTable(
        rows.sort_values(["series", "time"]),
        series if any(rows["series"].cat.categories) else None,
        time,
        value,
        schema,
        tuple(finder.choices),
        tuple(finder.notices),
        finder.details,
    )


def with_future(panel: Panel, future: Any, schema: SeriesSchema) -> Panel:
    """Add the values of known-ahead covariates. Without a series column, they hold for all."""
    frame, time = as_frame(future, schema.time)
    time = time or ("date",)
    if absent := [name for name in (*time, *panel.known) if name not in frame]:
        raise InputError(
            "{option} has no column {absent}.", option=Option("future"), absent=first_few(absent)
        )
    steps = panel.period.count(read_time(frame, time, schema, [])) - panel.start
    if panel.period.unit == "day":  # a week is dated by its last day
        steps += panel.period.size - 1
    by = schema.series if set(schema.series) <= set(frame) else ()
    keys = [series_names(frame, by).astype(str), steps // panel.period.size]
    covariates, length = dict(panel.covariates), len(panel.dates) + MAX_HORIZON
    for name in panel.known:
        means = numbers(frame[name]).groupby(keys).mean().unstack()
        given = means.reindex(index=panel.names if by else [""], columns=range(length)).to_numpy()
        covariates[name] = np.where(np.isnan(given), with_length(covariates[name], length), given)
    return replace(panel, covariates=covariates)


def _combined(
    panel: Panel, cells: Ints, starts: Bools, numbers: Floats, how: str
) -> tuple[Panel, Floats]:
    """Combine each run of rows, which is one version of a cell. Covariates take their mean."""

    def mention(marked: pd.Series) -> str:
        current = cells[marked.to_numpy() & (np.diff(cells, append=-1) != 0)]
        flags = np.bincount(current, minlength=panel.values.size).reshape(panel.values.shape)
        return panel.mention(flags > 0, "date") if len(current) else ""

    runs = pd.DataFrame(numbers).groupby(np.cumsum(starts), sort=False)
    combined, values = runs.mean(), runs[0]
    if how == "error" and (differing := mention(values.max() > values.min())):
        raise InputError(
            "There are different values for {dates}. If the rows are separate series, name their "
            "column with {series}. Otherwise set {duplicates} to sum, mean, max or min, or to "
            "count if each row is one case.",
            kind="duplicate_dates",
            dates=differing,
            series=Option("series"),
            duplicates=Option("duplicates"),
        )
    if how != "count" and (repeated := mention(runs.size() > 1)):
        action = "Kept one" if how == "error" else f"Took the {how}"
        panel = panel.noting(f"{action} of the duplicate rows for {repeated}.")
    adds = how in ("sum", "count")
    combined[0] = values.sum(min_count=1) if adds else values.agg("max" if how == "error" else how)
    return panel, combined.to_numpy()
