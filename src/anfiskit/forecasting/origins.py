"""Where a backtest forecasts from, and what was known there."""

from dataclasses import asdict, dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from anfiskit.arrays import Ints
from anfiskit.errors import InputError, first_few
from anfiskit.forecasting.forecaster import ANFISForecaster
from anfiskit.forecasting.tabulation import Columns, times_of
from anfiskit.tables.series.panel import MIN_OBSERVATIONS, Panel, TooShortError
from anfiskit.tables.series.periods import Period, date_text

DEFAULT_ORIGINS = 30


@dataclass(frozen=True, eq=False)
class Archive:
    """A table that can be read as it stood at an earlier date.

    Each origin's panel is prepared from that origin's rows alone, so that later values cannot even
    decide how the earlier ones are read.
    """

    frame: pd.DataFrame
    columns: Columns
    times: pd.Index
    usable_from: pd.Index | None

    @classmethod
    def build(cls, frame: pd.DataFrame, columns: Columns, delay: int) -> "Archive":
        """Date the rows. A forecast may use what is published up to `delay` after its origin."""
        if not isinstance(delay, Integral) or delay < 0:
            raise InputError(f"delay must be a whole number of days from 0 up, not {delay}.")
        times, usable_from = times_of(frame, columns.time), None
        if columns.published is not None:
            published = times_of(frame, columns.published)
            dated = isinstance(times, pd.DatetimeIndex)
            if dated != isinstance(published, pd.DatetimeIndex):
                raise InputError(f"{columns.published} and the time must both be dates or numbers.")
            usable_from = published - (pd.Timedelta(days=delay) if dated else delay)
        return cls(frame, columns, times, usable_from)

    def at(self, origin: Any, period: Period, forecaster: ANFISForecaster) -> Panel:
        """Return what was known at the close of the origin's period."""
        close = _close(origin, period)
        past = self.times <= close
        known = np.full(len(past), True) if self.usable_from is None else self.usable_from <= close
        rows = self.frame
        if self.columns.known:
            hidden = (self.columns.value, *self.columns.past)
            rows = rows.assign(**{name: rows[name].where(past) for name in hidden})
        else:
            known &= past
        panel = forecaster.prepare(rows[known], **asdict(self.columns))
        off_grid = (period.count([origin])[0] - panel.start) % period.size
        if (panel.period.unit, panel.period.size) != (period.unit, period.size) or off_grid:
            raise TooShortError(f"The values did not yet come by the same {period.name}s.")
        return panel.until(origin)

    def publications(self, truth: Panel) -> Ints | None:
        """Return the position of the first origin that could use each publication."""
        if self.usable_from is None:
            return None
        return np.unique(_close(truth.dates, truth.period).searchsorted(self.usable_from.unique()))


def choose_origins(
    truth: Panel,
    horizon: int,
    candidates: Ints | None,
    *,
    origins: Any,
    start: Any,
    end: Any,
    step: int | None,
) -> Ints:
    """Return the origins, as positions among the panel's dates. `backtest` gives the rules."""
    dates, last = truth.dates, len(truth.dates) - 1
    if origins is not None and not isinstance(origins, int | np.integer):
        return _listed(origins, truth)
    for name, number in (("origins", origins), ("step", step)):
        if number is not None and (not isinstance(number, Integral) or number < 1):
            raise InputError(f"{name} must be a whole number from 1 up, not {number}.")

    fewest = MIN_OBSERVATIONS + truth.cumulative
    if last < fewest:
        raise TooShortError(
            f"A backtest needs at least {fewest + 1} observations, and there are {last + 1}."
        )
    pool = np.arange(last) if candidates is None else candidates[candidates < last]
    if start is not None:
        pool = pool[dates[pool] >= _as_date(start, dates)]
    elif candidates is None and end is None and not (origins and step):
        pool = pool[pool >= max(min(last // 2, last - (origins or 0)), fewest - 1)]
    if end is not None:
        pool = pool[dates[pool] <= _as_date(end, dates)]
    elif candidates is None and start is None:
        complete = pool[pool + horizon <= last]
        pool = complete if len(complete) >= (origins or MIN_OBSERVATIONS) else pool
    if not len(pool):
        raise TooShortError(
            "No origin is left to forecast from. An origin must lie between "
            f"{date_text(dates[0])} and {date_text(dates[last - 1])}"
            + (", on a date that a publication or a rival has." if candidates is not None else ".")
        )

    if step is not None:
        return pool[::step][:origins] if start is not None else pool[::-step][:origins][::-1]
    count = origins or (DEFAULT_ORIGINS if candidates is None else len(pool))
    return np.unique(pool[np.linspace(len(pool) - 1, 0, min(count, len(pool))).astype(np.int64)])


def _listed(origins: Any, truth: Panel) -> Ints:
    given = [origins] if np.ndim(origins) == 0 else origins
    wanted = pd.Index([_as_date(origin, truth.dates) for origin in given])
    positions = truth.dates[:-1].get_indexer(wanted)
    if (positions < 0).any() or wanted.empty:
        raise InputError(
            f"An origin must be one of the data's dates, by the {truth.period.name} from "
            f"{date_text(truth.dates[0])} and before {date_text(truth.dates[-1])}; not "
            f"{first_few(map(date_text, wanted[positions < 0])) or 'an empty list'}."
        )
    return np.unique(positions)


def _as_date(given: Any, dates: pd.Index) -> Any:
    try:
        if isinstance(dates, pd.DatetimeIndex):
            return pd.to_datetime(str(given), format="ISO8601").tz_localize(None).normalize()
        return int(given)
    except (TypeError, ValueError):
        raise InputError(f"Write {given} as the data's dates are: {date_text(dates[0])}.") from None


def _close(dates: Any, period: Period) -> Any:
    """Return the last day of a period. A month may be dated by its first."""
    return dates + pd.offsets.MonthEnd(0) if period.unit == "month" else dates
