"""Where a backtest forecasts from, and what was known there."""

from typing import Any

import numpy as np
import pandas as pd

from anfiskit.arrays import Ints
from anfiskit.errors import InputError, first_few, require_whole
from anfiskit.tables.series.panel import MIN_OBSERVATIONS, Panel, TooShortError, soonest
from anfiskit.tables.series.periods import Period, date_text
from anfiskit.tables.series.tabulation import SeriesTable
from anfiskit.tables.series.timelines import as_date

DEFAULT_ORIGINS = 30


class Archive:
    """A table as forecasters saw it, who could use what was published `delay` after an origin.

    By default that is the median wait from the newest value of a publication to that publication.
    """

    def __init__(self, table: SeriesTable, delay: int | None = None) -> None:
        self.table, self.truth, period = table, table.panel, table.panel.period
        if delay is None and table.published is not None:
            valued = ~np.isnan(table.numbers[:, 0])
            newest = pd.Series(table.times[valued]).groupby(table.published[valued]).max()
            wait = pd.Series(newest.index - _close(pd.Index(newest), period)).median()
            delay = max(int(getattr(wait, "days", wait)), 0)
        self.delay = delay or 0
        require_whole("delay", self.delay, 0)
        self._closes = _close(self.truth.dates, period)
        wait = self.delay if period.unit == "step" else pd.Timedelta(days=self.delay)
        self._deadlines = self._closes + wait

    def at(self, origin: int) -> Panel:
        """Return what was known at the close of a period, given by its position."""
        known = self.table.cut(until=self._closes[origin], published_by=self._deadlines[origin])
        panel, period = known.panel, self.truth.period
        off_grid = (self.truth.start - panel.start) % period.size
        if (panel.period.unit, panel.period.size) != (period.unit, period.size) or off_grid:
            raise TooShortError(f"The values did not yet come by the same {period.name}s.")
        return panel.until(self.truth.dates[origin])

    def offered(self, rivals: Ints | None) -> Ints | None:
        """Return the origins that publications and rivals offer, or None if any date will do."""
        if self.table.published is None:
            return rivals
        publications: Ints = np.unique(self._deadlines.searchsorted(self.table.published.unique()))
        if rivals is None:
            return publications
        # Where the archive lacks a publication that rivals had, the contest would not be fair.
        both = np.intersect1d(rivals, publications)
        return both if len(both) else rivals

    def mature(self, origins: Ints) -> Ints:
        """Keep the origins that knew a history like today's: half as long, or long in any case.

        An early publication may lack the years that were filled in later.
        """
        length = len(self.truth.dates)
        origins = origins[origins < length - 1]
        first = pd.Series(self.table.published).groupby(self.table.times).min()
        known = np.sort(np.maximum(first.to_numpy(), first.index.to_numpy()))
        periods = known.searchsorted(self._deadlines[origins], "right") * length / len(known)
        kept = origins[periods >= min(length, self.truth.period.memory) / 2]
        return kept if len(kept) > 1 else origins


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
        require_whole(name, 1 if number is None else number, 1)

    fewest = MIN_OBSERVATIONS + truth.cumulative
    if last < fewest:
        raise TooShortError(
            f"A backtest needs at least {fewest + 1} observations, and there are {last + 1}."
        )
    pool: Ints = np.arange(last) if candidates is None else candidates[candidates < last]
    is_open = np.r_[truth.occurs(dates), False]
    pool = pool[is_open[pool] & (soonest(is_open[None])[0, pool + 1] <= pool + horizon)]
    if start is not None:
        pool = pool[dates[pool] >= as_date(start, dates)]
    elif candidates is None and end is None and not (origins and step):
        pool = pool[pool >= max(min(last // 2, last - (origins or 0)), fewest - 1)]
    if end is not None:
        pool = pool[dates[pool] <= as_date(end, dates)]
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
        return np.sort(pool[:: -step if start is None else step][:origins])
    count = origins or (DEFAULT_ORIGINS if candidates is None else len(pool))
    return np.unique(pool[np.linspace(len(pool) - 1, 0, min(count, len(pool))).astype(np.int64)])


def _listed(origins: Any, truth: Panel) -> Ints:
    given = [origins] if np.ndim(origins) == 0 else origins
    wanted = pd.Index([as_date(origin, truth.dates) for origin in given])
    positions = truth.dates[:-1].get_indexer(wanted)
    if (positions < 0).any() or wanted.empty:
        raise InputError(
            f"An origin must be one of the data's dates, by the {truth.period.name} from "
            f"{date_text(truth.dates[0])} and before {date_text(truth.dates[-1])}; not "
            f"{first_few(map(date_text, wanted[positions < 0])) or 'an empty list'}."
        )
    return np.unique(positions)


def _close(dates: Any, period: Period) -> Any:
    """Return the last day of a period. A month may be dated by its first."""
    return dates + pd.offsets.MonthEnd(0) if period.unit == "month" else dates
