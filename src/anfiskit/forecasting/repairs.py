"""The rules for faulty reporting. Each takes a panel and returns it repaired, with a notice."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter1d

from anfiskit.arrays import Bools, Floats, Ints
from anfiskit.errors import InputError, count_of, first_few
from anfiskit.notices import Notice, Option
from anfiskit.tables.series.panel import (
    MIN_OBSERVATIONS,
    Panel,
    TooShortError,
    increments,
    interpolated,
    latest,
    pick,
    shifted,
    soonest,
)
from anfiskit.tables.series.periods import DAY, date_text

# From counts this high, a fall to zero is not chance: Poisson gives it 2 in a billion.
_HIGH = 20
# A dump is this many times the most seen lately, and the next count.
_DUMP = 3
# With others to learn from, a new series needs only this many values of its own.
_FEWEST = 3
# Revisions do not change most of a history by this factor; another measure or unit does.
_CONTRADICTION = 3


@dataclass(frozen=True, eq=False)
class History:
    """The series that can be forecast, repaired.

    Attributes
    ----------
    panel : Panel
        New values per period, NaN where there is none to trust, and all the notices.
    totals : array, shape (n_series,), optional
        The last running totals reported, if totals are what is forecast.
    stopped : dict of str to str
        The series left out, with the date of each one's last report.
    """

    panel: Panel
    totals: Floats | None
    stopped: dict[str, str]

    @property
    def last(self) -> Ints:
        """Each series' last usable date, as a column."""
        return latest(~np.isnan(self.panel.values))[:, -1]

    def recent(self) -> "History":
        """Keep only the dates that still bear on a forecast."""
        first = int(self.last.max()) + 1 - self.panel.period.memory
        return replace(self, panel=self.panel.since(max(first, 0)))


def repair(panel: Panel, *, signed: bool) -> History:
    """Apply every rule. Values that are `signed` can go negative, and are taken as they come.

    An open-ended panel is cut to end with the last date on which anything was really reported.
    """
    panel, stopped = _without_stopped(panel)
    totals, gaps = None, _gaps(panel.values) & panel.occurs(panel.dates)
    if panel.cumulative:
        totals = interpolated(panel.values)[:, -1]
        panel = replace(panel, values=increments(panel.values), cumulative=False, vintages=None)
    news = (np.abs(panel.values) > 0).any(axis=0)
    if not signed:
        panel = _set_aside_corrections(panel)
        if panel.period == DAY:
            panel, shared = _share_weekly_reports(panel)
            gaps &= ~shared
        panel = _set_aside_dumps(_set_aside_unreported(panel))
    if gaps.any():
        panel = panel.noting(
            f"Bridged the gap at {panel.mention(gaps, 'missing date')} with a straight line."
        )
    history = _without_newcomers(History(panel, totals, stopped))
    if not panel.open_ended:
        return history
    end = max(history.last.max(), np.flatnonzero(news).max(initial=0))
    return replace(history, panel=history.panel.until(panel.dates[end]))


def is_signed(panel: Panel) -> bool:
    """Tell values that really go negative from counts with a few downward corrections."""
    negative = panel.values < 0
    if panel.cumulative or not negative.any():
        return False
    values = panel.values[~np.isnan(panel.values)]
    in_runs = (negative[:, 1:] & negative[:, :-1]).sum()
    rare = negative.sum() <= max(1, 0.05 * len(values)) and in_runs <= negative.sum() / 4
    return not (rare and (values == values.round()).all())


def require_agreement(new: Panel, stored: Panel) -> None:
    """Refuse newer data that are not the series which a forecaster was fitted to."""
    lone = len(new.names) == len(stored.names) == 1
    now, then = (
        pd.DataFrame(np.abs(panel.values), None if lone else panel.names, panel.dates)
        for panel in (new, stored)
    )
    limit = 1000  # with no date in common, a wave could explain much
    if (both := now.notna().mul(then.notna(), fill_value=0) > 0).any(axis=None):
        now, then, limit = now[both], then[both], _CONTRADICTION
    ratios = (now.mean(axis=1) / then.mean(axis=1)).replace([0, np.inf], np.nan).dropna()
    if len(ratios) and not 1 / limit < ratios.median() < limit:
        raise InputError(
            "The new data contradict the history that the forecaster holds: they are {ratio:.2g} "
            "times as large. Give it the same measure in the same units, or fit a new one.",
            kind="contradiction",
            ratio=ratios.median(),
        )


def _without_stopped(panel: Panel) -> tuple[Panel, dict[str, str]]:
    """Leave out the series with no report in the last period, or in the last week of days."""
    last = latest(~np.isnan(panel.values))[:, -1]
    silence = (last.max() - last) // panel.period.span
    # Until most have reported the last period, being without it is no sign of having stopped.
    allowed = int((silence == 0).sum() <= (silence == 1).sum())
    active = (silence <= allowed) & (last >= 0)
    stopped = {
        panel.names[row]: date_text(panel.dates[last[row]]) if last[row] >= 0 else "never"
        for row in np.flatnonzero(~active)
    }
    if stopped:
        reports = first_few(f"{name} (last report {date})" for name, date in stopped.items())
        count = count_of(len(stopped), "series", "series")
        template = "Did not forecast {count} that stopped reporting: {reports}."
        panel = panel.noting(
            Notice(template, kind="stopped", changes_answer=True, count=count, reports=reports)
        )
    return panel.select(active), stopped


def _gaps(values: Floats) -> Bools:
    present = ~np.isnan(values)
    return np.asarray(~present & (latest(present) >= 0) & (soonest(present) < values.shape[1]))


def _without(panel: Panel, cells: Bools) -> Panel:
    return replace(panel, values=np.where(cells, np.nan, panel.values))


def _set_aside_corrections(panel: Panel) -> Panel:
    """Drop negative counts, along with a neighbour that merely cancels one: a slip in a total."""
    values = panel.values
    if not (falls := values < 0).any():
        return panel
    slips = falls.copy()
    for side in (1, -1):
        fall = -shifted(values, side)
        slips |= (fall > 0) & (values >= fall) & (values <= 1.5 * fall)
    return _without(panel, slips).noting(
        f"Set aside {panel.mention(falls, 'downward correction')}: a negative count, or a drop "
        "in a total, says nothing of that period's new cases."
    )


def _share_weekly_reports(panel: Panel) -> tuple[Panel, Bools]:
    """Where daily reports give way to one a week, share each among its seven days."""
    values = panel.values
    reported = values > 0
    before, after = latest(reported), soonest(reported)
    # A report of 7 or more, a week after the one before, is seldom a sparse daily count.
    lone = (values >= 7) & (shifted(before.astype(float), 1) == np.arange(values.shape[1]) - 7)
    lone[:, :7] = False
    weekly = lone & ((shifted(lone * 1.0, 7) > 0) | (shifted(lone * 1.0, -7) > 0))
    for row in np.flatnonzero(weekly.any(axis=1)):
        first = weekly[row].argmax()
        earlier = values[row, max(first - 13, 0) : first - 6]
        # With the days between absent, not zero, it may be one day's value and not the week's.
        if np.isnan(values[row, first - 1]) and values[row, first] < 7**0.5 * np.nanmean(earlier):
            weekly[row] = False
    if not weekly.any():
        return panel, weekly
    shared = (pick(weekly * 1.0, after) > 0) & (after < values.shape[1])
    awaited = (pick(weekly * 1.0, before) > 0) & (after == values.shape[1]) & ~reported
    values = np.where(shared, pick(values, after) / 7, np.where(awaited, np.nan, values))
    return replace(panel, values=values).noting(
        f"Reporting changed from daily to weekly: shared {panel.mention(weekly, 'weekly total')} "
        "evenly over their days. Forecasting by the week may suit these series better."
    ), shared


def _set_aside_unreported(panel: Panel) -> Panel:
    """Treat zeros that break into high counts as not reported, unless such zeros are a habit."""
    values, length = panel.values, len(panel.dates)
    zero = values == 0
    if not zero.any():
        return panel
    starts = zero & np.logical_and.reduce([shifted(values, k) >= _HIGH for k in (1, 2, 3)])
    after = soonest(values > 0)
    run = after - np.arange(length)
    count = np.cumsum(starts, axis=1, dtype=float)
    starts &= count - shifted(count, 28, 0) <= 3
    # Nor is a zero strange where a third of the high counts so far were followed by one.
    follows_high = shifted(values, 1) >= _HIGH
    starts &= np.cumsum(follows_high & zero, axis=1) <= np.maximum(
        np.cumsum(follows_high, axis=1) / 3, 2
    )
    # Nor in a series of bursts, such as campaigns: mostly zero, and high from a standing start.
    bursts = ((values >= _HIGH) & (shifted(values, 1) == 0)).sum(axis=1)
    idle = (zero & (latest(values > 0) >= 0)).sum(axis=1)
    starts[(bursts > 1) & (idle > (values > 0).sum(axis=1))] = False
    if (season := panel.period.season) > 1:
        recurs = (shifted(values, season) == 0) & (shifted(values, season + 1) >= _HIGH / 4)
        starts &= ~recurs & ~((shifted(values, -season) == 0) & (run < season))
    start = latest(starts)
    silent = zero & (start > latest(values > 0))
    periods, longest = pick(run * 1.0, start) + 1, 2 * panel.period.span + 1
    if (lasting := silent[:, -1] & (periods[:, -1] > longest)).any():
        silent &= ~(lasting[:, None] & (after == length))
        panel = panel.noting(
            f"Took the long run of zeros in {first_few(np.compress(lasting, panel.names))} at face "
            "value. It began abruptly, so reporting may have ended."
        )
    if not silent.any():
        return panel

    # A report that catches up holds the silent periods' counts too.
    report = pick(values, after)
    holds_more = report >= np.sqrt(periods) * pick(values, start - 1)
    caught_up = silent & holds_more & (after < length) & (periods <= longest)
    share = np.where(caught_up, report / np.maximum(periods, 1), np.nan)
    catching_up = ~silent & (shifted(caught_up * 1.0, 1) > 0)
    values = np.where(silent, share, np.where(catching_up, shifted(share, 1), values))
    return replace(panel, values=values).noting(
        f"Set aside {panel.mention(silent, 'implausible zero')} as not yet reported."
    )


def _set_aside_dumps(panel: Panel) -> Panel:
    """Drop a count that towers over both the recent past and the next count: a backlog."""
    values, season = np.nan_to_num(panel.values), panel.period.season
    window = 2 * season if season <= 12 and season > 1 else 8
    recent = shifted(maximum_filter1d(values, window, axis=1, origin=(window - 1) // 2), 1)
    following = shifted(panel.values, -1)
    if panel.period != DAY:  # A real surge can triple in a week, so only its fall exposes a dump.
        following[np.isnan(following)] = np.inf
    # Until a whole season has passed, a peak may be the season's own.
    settled = np.cumsum(values > 0, axis=1) > (season if season <= 12 else 0) + 2
    dumps = settled & (recent > 0) & (values > _DUMP * np.fmax(recent, following) + _HIGH)
    if not dumps.any():
        return panel
    # At the end there is nothing to bridge to, so the period before stands in.
    usual = interpolated(np.where(dumps, np.nan, panel.values))
    return replace(panel, values=np.where(dumps, usual, panel.values)).noting(
        f"Took {panel.mention(dumps, 'spike')} for a backlog reported at once, and used the "
        "neighbouring values instead."
    )


def _without_newcomers(history: History) -> History:
    panel, totals = history.panel, history.totals
    counts = (~np.isnan(panel.values)).sum(axis=1)
    if (most := counts.max(initial=0)) < MIN_OBSERVATIONS:
        extra = totals is not None  # the first total has no increment
        raise TooShortError(
            "A forecast needs at least {least} observations of a series, and the longest has "
            "{most} that can be used."
            + " If the values are not running totals, give {option}."
            * extra,
            least=MIN_OBSERVATIONS + extra,
            most=most + extra,
            option=Option("cumulative", False),
        )
    if (kept := counts >= _FEWEST).all():
        return history
    names = first_few(np.compress(~kept, panel.names))
    template = "Did not forecast {names}: a series needs {least} observations."
    panel = panel.noting(
        Notice(template, kind="too_short", changes_answer=True, names=names, least=_FEWEST)
    )
    return History(panel.select(kept), None if totals is None else totals[kept], history.stopped)
