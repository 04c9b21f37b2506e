"""Where a backtest forecasts from, and what was known there."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from anfiskit.arrays import Ints
from anfiskit.errors import InputError, first_few
from anfiskit.notices import Option
from anfiskit.tables.series.panel import MIN_OBSERVATIONS, Panel, TooShortError, soonest
from anfiskit.tables.series.periods import Period, date_text
from anfiskit.tables.series.tabulation import SeriesTable
from anfiskit.tables.series.timelines import as_date

DEFAULT_ORIGINS = 30


@dataclass(frozen=True, eq=False)
class Archive:
    """A table as forecasters saw it, who could use what was published `delay` after an origin."""

    table: SeriesTable
    delay: int

    def __post_init__(self) -> None:
        _require_count("delay", self.delay, 0)

    def at(self, origin: Any) -> Panel:
        """Return what was known at the close of the origin's period."""
        period = self.table.panel.period
        close = _close(origin, period)
        panel = self.table.cut(until=close, published_by=close + self._wait).panel
        off_grid = (period.count([origin])[0] - panel.start) % period.size
        if (panel.period.unit, panel.period.size) != (period.unit, period.size) or off_grid:
            raise TooShortError(f"The values did not yet come by the same {period.name}s.")
        return panel.until(origin)

    def publications(self) -> Ints | None:
        """Return the position of the first origin that could use each publication."""
        if self.table.published is None:
            return None
        closes = _close(self.table.panel.dates, self.table.panel.period)
        return np.unique(closes.searchsorted(self.table.published.unique() - self._wait))

    def mature(self, origins: Ints) -> Ints:
        """Keep the origins that knew a history like today's: half as long, or long in any case.

        An early publication may lack the years that were filled in later.
        """
        table, truth = self.table, self.table.panel
        origins = origins[origins < len(truth.dates) - 1]
        closes = _close(truth.dates[origins], truth.period) + self._wait
        published = pd.Series(table.published).groupby(table.times).min()
        lengths = [((published <= close) & (published.index <= close)).sum() for close in closes]
        periods = np.array(lengths) * len(truth.dates) / len(published)
        kept = origins[periods >= min(len(truth.dates), truth.period.memory) / 2]
        return kept if len(kept) > 1 else origins

    @property
    def _wait(self) -> Any:
        numbered = self.table.panel.period.unit == "step"
        return self.delay if numbered else pd.Timedelta(days=self.delay)


def usual_delay(table: SeriesTable) -> int:
    """Return the days from the newest value of a publication to that publication, as a median."""
    if table.published is None:
        return 0
    valued = ~np.isnan(table.numbers[:, 0])
    newest = pd.Series(table.times[valued]).groupby(table.published[valued]).max()
    wait = pd.Series(newest.index - _close(pd.Index(newest), table.panel.period)).median()
    return max(int(getattr(wait, "days", wait)), 0)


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
        _require_count(name, 1 if number is None else number, 1)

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


def _require_count(name: str, number: Any, least: int) -> None:
    if not isinstance(number, Integral) or int(number) < least:
        template = "{option} must be a whole number from {least} up, not {given}."
        raise InputError(template, option=Option(name), least=least, given=number)


def _close(dates: Any, period: Period) -> Any:
    """Return the last day of a period. A month may be dated by its first."""
    return dates + pd.offsets.MonthEnd(0) if period.unit == "month" else dates
