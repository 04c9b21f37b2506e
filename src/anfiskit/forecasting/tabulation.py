"""From a long table to a panel: its columns, its calendar, and dates that come twice."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_bool_dtype, is_datetime64_any_dtype, is_numeric_dtype

from anfiskit.arrays import Floats, Ints
from anfiskit.errors import InputError, count_of, first_few, suggest
from anfiskit.forecasting.revisions import latest_versions
from anfiskit.tables.series.panel import MAX_HORIZON, Panel, TooShortError, with_length
from anfiskit.tables.series.periods import DAY, date_text, infer_period, snap

# Series times dates. At this size a fit needs about 5 GB.
MAX_CELLS = 30_000_000
DUPLICATES = ("error", "sum", "mean", "max", "min")
_DATED = ("datetime64", "datetime", "date", "period")
_FARTHEST_DAY = 99_000  # from 1970: pandas overflows soon after
_PACKED_DATES = (1900_01_01, 2100_12_31)
_ISO_DATE = r"\s*\d{4}-\d\d"


@dataclass(frozen=True)
class Columns:
    """The part that each column of a table plays. Without `time`, the index gives the dates."""

    value: str
    time: str | None = None
    series: str | None = None
    published: str | None = None
    past: tuple[str, ...] = ()
    known: tuple[str, ...] = ()

    @property
    def covariates(self) -> tuple[str, ...]:
        """The past-only and the known-ahead columns."""
        return (*self.past, *self.known)


def as_frame(data: Any) -> pd.DataFrame:
    """Make a frame whose columns are named by text from a frame, a series or a list of values."""
    if isinstance(data, pd.Series):
        data = data.to_frame("value" if data.name is None else data.name)
    elif not isinstance(data, pd.DataFrame):
        if np.ndim(data) != 1:
            raise InputError("The data must be a data frame, a series or one list of values.")
        data = pd.DataFrame({"value": data})
    if isinstance(data.index, pd.MultiIndex):  # as a groupby leaves it
        data = data.reset_index(allow_duplicates=True)
    return data.rename(columns=str)


def choose_columns(
    frame: pd.DataFrame,
    time: str | None,
    value: str | None,
    series: str | None,
    published: str | None,
    past: Sequence[str],
    known: Sequence[str],
) -> Columns:
    """Settle the columns' parts. The time and the value may be left out if only one could be."""
    past, known = (
        (names,) if isinstance(names, str) else tuple(map(str, names)) for names in (past, known)
    )
    time, value, series, published = (
        None if name is None else str(name) for name in (time, value, series, published)
    )
    named = [name for name in (time, value, series, published, *past, *known) if name is not None]
    if repeats := {name for name in named if named.count(name) > 1}:
        raise InputError(f"The column {first_few(sorted(repeats))} is given two parts to play.")
    free = [name for name in frame.columns if name not in named]
    if time is None and infer_dtype(frame.index) not in _DATED:
        dated = [name for name in free if _holds_dates(frame[name])]
        if dated or series is not None or len(free) > (value is None):
            time = _only(dated, "time", free)
    if value is None:
        numeric = [name for name in free if is_numeric_dtype(frame[name])]
        value = _only(numeric, "value", free)
    return Columns(value, time, series, published, past, known)


def tabulate(frame: pd.DataFrame, columns: Columns, duplicates: str) -> Panel:
    """Lay a long table out by series and date. The order of its rows does not matter."""
    if duplicates not in DUPLICATES:
        raise InputError(f"duplicates cannot be {duplicates}: {suggest(duplicates, DUPLICATES)}")
    measures = [columns.value, *columns.covariates]
    numbers = np.column_stack([_numbers(_column(frame, name)) for name in measures])
    if np.isnan(numbers[:, 0]).all():
        raise TooShortError(f"{columns.value} has no values.")
    times = times_of(frame, columns.time)
    names, series = _series(frame, columns)
    order = np.lexsort((times, series))
    times, series, numbers = times[order], series[order], numbers[order]

    valued = ~np.isnan(numbers[:, 0])
    period = infer_period(times[valued], series[valued])
    counts = snap(times, period)
    moved = counts != period.count(times)
    steps = (counts - counts.min()) // period.size
    shape = (len(names), int(steps.max()) + 1)
    if shape[0] * shape[1] > MAX_CELLS:
        raise InputError(
            f"{shape[0]:,} series from {date_text(times.min())} to {date_text(times.max())}, by "
            f"the {period.name}, make more than {MAX_CELLS:,} values. Check the first and last "
            "dates, or forecast fewer series at a time."
        )
    panel = Panel(names, period, int(counts.min()), np.empty(shape), known=columns.known)
    if moved.any():
        panel = panel.noting(
            f"Moved {count_of(int(moved.sum()), 'date')} to the nearest {period.name} of the "
            f"other rows: {first_few(map(date_text, times[moved].unique()), 3)}."
        )

    cells = series * shape[1] + steps
    revision = None
    if columns.published is not None:
        issued = times_of(frame, columns.published).to_numpy()[order].astype(np.int64)
        current, revision = latest_versions(cells, issued, numbers[:, 0], panel)
        cells, numbers = cells[current], numbers[current]
    panel, (values, *tables) = _fill(panel, cells, numbers, duplicates)
    covariates = dict(zip(columns.covariates, tables, strict=True))
    panel = replace(panel, values=values, covariates=covariates)
    last = np.flatnonzero(~np.isnan(values).all(axis=0))[-1]
    return replace(panel.until(panel.dates[last]), revision=revision)


def with_future(panel: Panel, future: pd.DataFrame, columns: Columns) -> Panel:
    """Add the values of known-ahead covariates. Without a series column, they hold for all."""
    steps = panel.period.count(times_of(future, columns.time)) - panel.start
    if panel.period.unit == "day":  # a week is dated by its last day
        steps += panel.period.size - 1
    rows = pd.DataFrame({name: _numbers(_column(future, name)) for name in panel.known})
    series = np.zeros(len(rows), np.int64)
    if by_series := columns.series in future.columns:
        names, codes = _series(future, columns)
        series = pd.Index(panel.names).get_indexer(names)[codes]
    steps //= panel.period.size
    length = len(panel.dates) + MAX_HORIZON
    rows = rows.groupby([series, steps]).mean()
    series, steps = (rows.index.get_level_values(k).to_numpy() for k in (0, 1))
    wanted = (series >= 0) & (steps >= 0) & (steps < length)
    covariates = dict(panel.covariates)
    for name in panel.known:
        given = np.full((len(panel.names) if by_series else 1, length), np.nan)
        given[series[wanted], steps[wanted]] = rows[name][wanted]
        covariates[name] = np.where(np.isnan(given), with_length(covariates[name], length), given)
    return replace(panel, covariates=covariates)


def _fill(panel: Panel, cells: Ints, numbers: Floats, duplicates: str) -> tuple[Panel, Floats]:
    """Put rows in their cells, which are in order, combining those that share one."""
    shape = panel.values.shape
    tables = np.full((numbers.shape[1], shape[0] * shape[1]), np.nan)
    tables[:, cells] = numbers.T
    repeated = np.zeros(shape, bool)
    repeated.flat[cells[1:][np.diff(cells) == 0]] = True
    if repeated.any():
        shared = repeated.ravel()[cells]
        rows = pd.DataFrame(numbers[shared]).groupby(cells[shared])
        tables[:, repeated.ravel()] = rows.mean().to_numpy().T
        values = rows[0]
        if duplicates == "error":
            differs = np.zeros(shape, bool)
            differs[repeated] = values.max() > values.min()
            if differs.any():
                raise InputError(
                    f"There are different values for {panel.mention(differs, 'date')}. If the "
                    "rows are separate series, name the series column. Otherwise set duplicates "
                    "to sum, mean, max or min."
                )
        combined = values.agg("max" if duplicates == "error" else duplicates)
        tables[0, repeated.ravel()] = combined.where(values.count() > 0)
        action = "Kept one" if duplicates == "error" else f"Took the {duplicates}"
        panel = panel.noting(
            f"{action} of the duplicate rows for {panel.mention(repeated, 'date')}."
        )
    return panel, tables.reshape(-1, *shape)


def _only(candidates: list[str], part: str, others: list[str]) -> str:
    if len(candidates) != 1:
        raise InputError(f"Name the {part} column: one of {first_few(candidates or others, 20)}.")
    return candidates[0]


def _column(frame: pd.DataFrame, name: str) -> pd.Series:
    if name not in frame.columns:
        raise InputError(f"There is no column {name}: {suggest(name, frame.columns)}")
    if frame[name].ndim > 1:
        raise InputError(f"Several columns are called {name}. Rename all but one.")
    return frame[name]


def _holds_dates(column: pd.Series) -> bool:
    kind = infer_dtype(column)
    return kind in _DATED or (kind == "string" and column.head(20).str.match(_ISO_DATE).all())


def _refuse(column: pd.Series, faulty: Any, expected: str) -> None:
    if faulty.any():
        examples = (f"{value!r} in row {row}" for row, value in column[faulty].head(3).items())
        count = count_of(int(faulty.sum()), "other value")
        raise InputError(
            f"{column.name} must hold {expected}, but has {count}, such as {first_few(examples)}."
        )


def _numbers(column: pd.Series) -> Floats:
    numbers: Floats = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    _refuse(column, ~np.isfinite(numbers) & column.notna().to_numpy(), "finite numbers")
    return numbers


def times_of(frame: pd.DataFrame, name: str | None) -> pd.Index:
    """Read a column, or else the index, as days or as whole numbers."""
    column = frame.index.to_series(name="The index") if name is None else _column(frame, name)
    if isinstance(column.dtype, pd.PeriodDtype):
        weekly = isinstance(column.dt.freq, pd.offsets.Week)  # a week is dated by its last day
        column = column.dt.to_timestamp(how="end" if weekly else "start")
    if is_numeric_dtype(column) and not is_bool_dtype(column):
        numbers = _numbers(column)
        _refuse(column, numbers != np.round(numbers), "dates or whole numbers")
        if not column.between(*_PACKED_DATES).all():
            return pd.Index(numbers.astype(np.int64))
        column = column.astype(np.int64)
    times = column.array
    if not is_datetime64_any_dtype(column):
        codes, texts = pd.factorize(column, use_na_sentinel=False)
        dates = [re.split("[T ]", str(text).strip())[0] for text in texts]  # offsets may differ
        times = pd.to_datetime(dates, format="ISO8601", errors="coerce")[codes]
    times = pd.DatetimeIndex(times).tz_localize(None)
    _refuse(column, times.isna(), "dates (as text, written like 2021-01-31)")
    days = DAY.count(times)
    _refuse(column, np.abs(days) > _FARTHEST_DAY, "dates from 1700 to 2240")
    return DAY.dates(days)


def _series(frame: pd.DataFrame, columns: Columns) -> tuple[tuple[str, ...], Ints]:
    if columns.series is None:
        return (columns.value,), np.zeros(len(frame), np.int64)
    column = _column(frame, columns.series)
    _refuse(column, column.isna().to_numpy(), "the name of a series in every row")
    codes, labels = pd.factorize(column)
    names, ranks = np.unique([str(label) for label in labels], return_inverse=True)
    return tuple(names.tolist()), ranks[codes]
