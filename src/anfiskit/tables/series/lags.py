"""Make inputs from a series' own past, alike when fitting and when predicting."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from anfiskit.errors import InputError, first_few
from anfiskit.notices import Option
from anfiskit.tables.columns.kinds import find_column
from anfiskit.tables.columns.values import read_groups
from anfiskit.tables.series.layouts import DATED_INDEXES
from anfiskit.tables.series.periods import date_text, infer_period, snap
from anfiskit.tables.series.timelines import in_steps, times_of


@dataclass(frozen=True)
class Lags:
    """How inputs are made from series. A fitted model's schema carries this.

    Attributes
    ----------
    columns : dict
        The series to lag, the target first, each with the values that mean missing in it.
    steps : list of int
        How far back each input looks; 0 is the row itself.
    ahead : int
    time : str or None
        Without it, the rows are taken to be in order.
    group : str or None
        Each of its values is a series apart.
    date_format : str or None
    """

    columns: dict[str, list[float | str]]
    steps: list[int]
    ahead: int
    time: str | None = None
    group: str | None = None
    date_format: str | None = None

    def __post_init__(self) -> None:
        steps = self.steps
        whole = steps and all(isinstance(step, Integral) for step in [*steps, self.ahead])
        if not (whole and min(steps) >= 0 and self.ahead >= 1 and len(set(steps)) == len(steps)):
            raise InputError(
                "{lags} must list different whole numbers from 0 up, where 0 is the present, and "
                "{ahead} must be a whole number from 1 up.",
                lags=Option("lags"),
                ahead=Option("ahead"),
            )

    @property
    def names(self) -> list[str]:
        """The names of the inputs that are made."""
        return [f"{column}_lag{step}" for column in self.columns for step in self.steps]

    def places(
        self, table: pd.DataFrame, date_format: str | None
    ) -> tuple[pd.Series | None, pd.Series | None]:
        """Read each row's group and time, where the lags go by them."""
        groups = read_groups(table[find_column(table, self.group)]) if self.group else None
        written = date_format or self.date_format
        return groups, times_of(
            table[find_column(table, self.time)], written
        ) if self.time else None

    def past(
        self, values: pd.DataFrame, groups: pd.Series | None, time: pd.Series | None
    ) -> pd.DataFrame:
        """Put each row's earlier values beside it, with NaN where there are none."""
        tables = [lag_table(values[column], self.steps, time, groups) for column in self.columns]
        return pd.concat(tables, axis=1).set_axis(self.names, axis=1)

    def future(
        self, target: pd.Series, groups: pd.Series | None, time: pd.Series | None
    ) -> pd.Series:
        """Give each row the value that it is to predict."""
        return lag_table(target, [-self.ahead], time, groups).iloc[:, 0].rename(target.name)


def lagged(values: Any, lags: Iterable[int], *, ahead: int = 1) -> tuple[Any, Any]:
    """Pair each value with earlier ones: x[t - lag] for each lag, against x[t + ahead].

    Parameters
    ----------
    values : array-like of shape (n,), or pandas.Series
        In a Series indexed by dates, lags go by date: the rows may come in any order, and an
        absent date is a gap. Anything else is taken in the order given.
    lags : iterable of int
        How many periods before the present each input lies. 0 is the present.
    ahead : int
        How many periods after the present the target lies.

    Returns
    -------
    X : shape (n_rows, n_lags)
    y : shape (n_rows,)
        In time order, without the rows that touch a gap. A Series gives a frame and a Series,
        indexed by the target's date; anything else gives arrays.

    Examples
    --------
    >>> X, y = lagged([10, 11, 12, 13, 14], lags=[0, 1], ahead=2)
    >>> X.tolist(), y.tolist()
    ([[11.0, 10.0], [12.0, 11.0]], [13.0, 14.0])
    """
    name = "x" if getattr(values, "name", None) is None else values.name
    plan = Lags({name: []}, list(lags) if isinstance(lags, Iterable) else [], ahead)
    if np.ndim(values) != 1:
        raise InputError(f"Lags are taken of one series, not of the shape {np.shape(values)}.")
    try:
        series = pd.Series(values).astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"Lags are taken of numbers: {error}.") from error

    dated = series.index.inferred_type in DATED_INDEXES
    y = series.sort_index() if dated else series
    time = times_of(y.index.to_series()) if dated else None
    X = lag_table(y, [lag + ahead for lag in plan.steps], time).set_axis(plan.names, axis=1)
    complete = (X.notna().all(axis=1) & y.notna()).to_numpy()
    if not complete.any():
        raise InputError(
            f"These lags need values that span {max(plan.steps) + ahead + 1} periods, and no row "
            f"of the {len(y):,} has them all."
        )
    if isinstance(values, pd.Series):
        return X[complete], y[complete]
    return np.array(X)[complete], np.array(y)[complete]


def lag_table(
    values: pd.Series,
    lags: Iterable[int],
    time: pd.Series | None = None,
    groups: pd.Series | None = None,
) -> pd.DataFrame:
    """Give each row its series' value of so many periods earlier, in a column for each lag.

    `time` holds dates or numbers, in any order; without it each group's rows are in order. No row
    is dropped: an absent date gives NaN. A negative lag looks ahead.

    >>> lag_table(pd.Series([5.0, 6.0, 8.0]), [1], pd.Series([1, 2, 4]))[1].tolist()
    [nan, 5.0, nan]
    """
    table = pd.DataFrame(np.nan, index=values.index, columns=list(lags))
    series = np.zeros(len(values), np.int64) if groups is None else pd.factorize(groups)[0]
    time = values.groupby(series).cumcount() if time is None else in_steps(time, [])
    (rows,) = np.nonzero(time.notna().to_numpy() & (series >= 0))
    if not len(rows):
        return table
    rows = rows[np.lexsort((time.to_numpy()[rows], series[rows]))]
    times, series = pd.Index(time.to_numpy()[rows]), series[rows]
    period = infer_period(times, series)
    counts = snap(times, period)
    keys = pd.MultiIndex.from_arrays([series, counts])
    if (repeated := keys.duplicated()).any():
        raise InputError(
            "Lags need one value for each {period}, and there are more on {dates}. If the rows "
            "are of several series, name their column with {option}.",
            period=period.name,
            dates=first_few(map(date_text, times[repeated].unique())),
            option=Option("group"),
        )
    known = np.append(values.to_numpy(float)[rows], np.nan)
    for column, lag in enumerate(table):
        wanted = pd.MultiIndex.from_arrays([series, counts - lag * period.size])
        table.iloc[rows, column] = known[keys.get_indexer(wanted)]
    return table
