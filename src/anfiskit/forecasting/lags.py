"""Turn a series into a table of its own past values, for any regressor."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from anfiskit.errors import InputError, first_few
from anfiskit.forecasting.tabulation import times_of
from anfiskit.tables.series.periods import date_text, infer_period, snap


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
    lags = list(lags) if isinstance(lags, Iterable) else []
    whole = all(isinstance(steps, Integral) for steps in [*lags, ahead])
    if not (lags and whole and min(lags) >= 0 and ahead >= 1 and len(set(lags)) == len(lags)):
        raise InputError(
            "lags must list different whole numbers from 0 up, such as [0, 1, 7], and ahead must "
            "be a whole number from 1 up."
        )
    if np.ndim(values) != 1:
        raise InputError(f"Lags are taken of one series, not of the shape {np.shape(values)}.")
    try:
        series = pd.Series(values).astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"Lags are taken of numbers: {error}.") from error

    dated = series.index.inferred_type in ("datetime64", "datetime", "date", "period")
    y = series.sort_index() if dated else series
    X = lag_table(y if dated else y.reset_index(drop=True), [lag + ahead for lag in lags])
    name = "x" if y.name is None else y.name
    X = X.set_axis([f"{name}_lag{lag}" for lag in lags], axis=1).set_axis(y.index)
    complete = (X.notna().all(axis=1) & y.notna()).to_numpy()
    if not complete.any():
        raise InputError(
            f"These lags need values that span {max(lags) + ahead + 1} periods, and no row of the "
            f"{len(y):,} has them all."
        )
    if isinstance(values, pd.Series):
        return X[complete], y[complete]
    return np.array(X)[complete], np.array(y)[complete]


def lag_table(values: pd.Series, lags: Iterable[int]) -> pd.DataFrame:
    """Give each row the value of so many periods earlier, in a column for each lag.

    The index holds dates or whole numbers, in any order. No row is dropped: an absent date gives
    NaN. A negative lag looks ahead.

    >>> lag_table(pd.Series([5.0, 6.0, 8.0], index=[1, 2, 4]), [1])[1].tolist()
    [nan, 5.0, nan]
    """
    if values.empty:
        return pd.DataFrame(index=values.index, columns=list(lags), dtype=float)
    times = times_of(values.to_frame(), None)
    period = infer_period(times.sort_values(), np.zeros(len(times), np.int64))
    counts = snap(times, period)
    by_count = values.set_axis(counts)
    if (repeated := by_count.index.duplicated()).any():
        dates = first_few(map(date_text, times[repeated].unique()))
        raise InputError(f"Lags need one value for each {period.name}, and {dates} has more.")
    columns = {lag: by_count.reindex(counts - lag * period.size).to_numpy() for lag in lags}
    return pd.DataFrame(columns, index=values.index)
