"""The calendar of a series: how long a period is, and which period a date falls in."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from anfiskit.arrays import Ints

PERIOD_NAMES = {
    ("day", 1): "day",
    ("day", 7): "week",
    ("month", 1): "month",
    ("month", 3): "quarter",
    ("month", 12): "year",
    ("step", 1): "step",
}
_SEASONS = {"day": 7, "week": 52, "month": 12, "quarter": 4}
_LAST_DAY = 31
PAST_YEARS = 3  # that a weekly forecast looks back on


@dataclass(frozen=True)
class Period:
    """The time between two values of a series.

    Attributes
    ----------
    unit : {"day", "month", "step"}
        Steps are for series that are numbered, not dated.
    size : int
        How many units: a week is 7 days.
    day : int
        For months, the day that dates them. 31 is the last day of any month.
    """

    unit: Literal["day", "month", "step"]
    size: int = 1
    day: int = 1

    @property
    def name(self) -> str:
        """The period in a word, such as "week"."""
        return PERIOD_NAMES.get((self.unit, self.size), f"{self.size}-{self.unit} period")

    @property
    def season(self) -> int:
        """The periods in a week of days, or in a year of longer periods; else 1."""
        return _SEASONS.get(self.name, 1)

    @property
    def span(self) -> int:
        """The periods over which change is judged: a week of days, or else one."""
        return 7 if self.name == "day" else 1

    @property
    def memory(self) -> int:
        """The periods of history that still bear on a forecast."""
        if self.unit == "month":
            return max(52, 10 * self.season)
        return max(52, 26 * self.span, (PAST_YEARS + 1) * self.season)

    def shift(self, date: Any, steps: ArrayLike) -> pd.Index:
        """Return the dates that lie so many periods after `date`.

        >>> Period("month", day=31).shift("2024-01-31", [1, 2]).strftime("%d %b").tolist()
        ['29 Feb', '31 Mar']
        """
        return self.dates(self.count([date]) + self.size * np.atleast_1d(np.asarray(steps)))

    def count(self, dates: Any) -> Ints:
        """Count the whole units from a fixed start to each date."""
        if self.unit == "step":
            return np.asarray(dates, np.int64)
        kind = "datetime64[D]" if self.unit == "day" else "datetime64[M]"
        return np.asarray(pd.DatetimeIndex(dates).to_numpy().astype(kind), np.int64)

    def dates(self, counts: Ints) -> pd.Index:
        """Undo `count`."""
        if self.unit == "step":
            return pd.Index(counts)
        days = counts.astype("datetime64[D]")
        if self.unit == "month":
            first, after = ((counts + k).astype("datetime64[M]").astype(days.dtype) for k in (0, 1))
            one_day = np.timedelta64(1, "D")
            days = np.minimum(first + (self.day - 1) * one_day, after - one_day)
        return pd.DatetimeIndex(days.astype("datetime64[ns]"))


DAY, WEEK = Period("day"), Period("day", 7)


def date_text(date: Any) -> str:
    """Write a date as ISO does, or a step's number."""
    return f"{date:%Y-%m-%d}" if isinstance(date, pd.Timestamp) else str(date)


def whole_days(times: pd.Series) -> pd.Index:
    """Drop the time of day. Steps stay as they are."""
    index = pd.Index(times)
    return index.normalize() if isinstance(index, pd.DatetimeIndex) else index


def infer_period(times: pd.Index, series: Ints) -> Period:
    """Take the commonest gap between a series' dates. Rows are in order of series, then time."""
    dated = isinstance(times, pd.DatetimeIndex)
    finest = DAY if dated else Period("step")
    gaps = np.diff(finest.count(times))
    follows = (gaps > 0) & (series[1:] == series[:-1])
    if not len(gaps := gaps[follows]) or 2 * np.count_nonzero(gaps == 1) >= len(gaps):
        return finest
    exact = Period(finest.unit, int(np.gcd.reduce(gaps)))
    period = exact if exact.size > 1 else Period(finest.unit, _commonest(gaps))
    if dated and period.size >= 28 and (gaps % 7).any():
        months = np.diff(Period("month").count(times))[follows]
        if months.all():
            day = _LAST_DAY if times.is_month_end.mean() > 0.5 else _commonest(times.day)
            period = Period("month", _commonest(months), day)
    # A few crowded dates are slips, reported as duplicates. Many mean that the period changed.
    crowded = ((np.diff(snap(times, period)) == 0) & follows).sum() > max(2, 0.005 * len(gaps))
    # Mondays, Wednesdays and Fridays are mostly two days apart, but lie on no such grid.
    uneven = period.unit == "day" and period.size < 7 and (gaps % period.size).mean() > 0.2
    return exact if crowded or uneven else period


def snap(times: pd.Index, period: Period) -> Ints:
    """Count the units to each date, moved to the nearest date on the commonest grid."""
    counts, half = period.count(times), period.size // 2
    if not half:
        return counts
    offset = _commonest(counts % period.size)
    return (counts - offset + half) // period.size * period.size + offset


def _commonest(numbers: ArrayLike) -> int:
    return int(pd.Series(numbers).mode()[0])
