"""A daily panel's calendar: weekdays that never occur, and sums over weeks or months."""

from dataclasses import replace

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.errors import InputError
from anfiskit.notices import Notice
from anfiskit.tables.series.panel import (
    Panel,
    TooShortError,
    interpolated,
    latest,
    pick,
    with_length,
)
from anfiskit.tables.series.periods import DAY, WEEK, Period, date_text
from anfiskit.tables.series.schema import WEEKDAYS


def closed_weekdays(panel: Panel) -> tuple[int, ...]:
    """List the weekdays, with Monday as 0, that never have a value while the others mostly do."""
    if panel.period != DAY or len(panel.dates) < 12:
        return ()
    weekdays, reported = panel.dates.day_of_week, np.isfinite(panel.values).sum(axis=0) > 0
    closed = np.setdiff1d(np.arange(7), weekdays[reported])
    return tuple(closed.tolist()) if reported[~weekdays.isin(closed)].mean() > 0.75 else ()


def collapse_repeated_weeks(panel: Panel) -> Panel:
    """Read daily rows as weekly if their values change on only one day of the week."""
    if panel.period != DAY:
        return panel
    changes = (np.abs(np.diff(panel.values, axis=1, prepend=np.nan)) > 0).sum(axis=0)
    by_weekday = np.bincount(np.arange(len(changes)) % 7, changes)
    if np.count_nonzero(changes) < 4 or by_weekday.max() < 0.98 * by_weekday.sum():
        return panel
    first = int(by_weekday.argmax())
    return replace(
        panel,
        period=WEEK,
        start=panel.start + first,
        values=panel.values[:, first::7],
        covariates={name: table[:, first::7] for name, table in panel.covariates.items()},
        vintages=None,
        closed=(),
    ).noting(f"The values change only on {panel.dates[first]:%A}s, so they were read as weekly.")


def coarsen(panel: Panel, every: str) -> Panel:
    """Sum days into whole weeks or months. Totals keep their last day, covariates their mean."""
    period = Period("month") if every == "month" else WEEK
    if panel.period.name == period.name:
        return panel
    if panel.period != DAY:
        raise InputError(
            f"Only daily values can be summed by the {period.name}, and these come by the "
            f"{panel.period.name}."
        )
    panel = _with_closed_days(panel)
    length = max([len(panel.dates), *(table.shape[1] for table in panel.covariates.values())])
    days = DAY.shift(panel.dates[0], np.arange(-1, length + 1))
    labels = period.count(days)
    if period == WEEK:
        labels += (WEEKDAYS.index(every[5:] or "sat") - labels) % 7
    edges = np.flatnonzero(np.diff(labels))  # where each whole period starts, and the last ends
    n_whole = np.count_nonzero(edges[1:] <= len(panel.dates))
    if not n_whole:
        raise TooShortError(f"The dates do not cover one whole {period.name}.")

    def sums(table: Floats) -> Floats:
        return np.add.reduceat(with_length(table, edges[-1]), edges[:-1], axis=1)

    if panel.cumulative:
        values = panel.values[:, edges[1 : n_whole + 1] - 1]
    else:
        values = sums(panel.values)[:, :n_whole]
    start = int(labels[edges[0] + 1])
    covariates = {name: sums(table) / np.diff(edges) for name, table in panel.covariates.items()}
    coarse = replace(panel, period=period, start=start, values=values, covariates=covariates)
    left = panel.dates[edges[n_whole] :]
    if panel.occurs(left).any():
        template, date = "Left out the incomplete {period} from {date}.", date_text(left[0])
        coarse = coarse.noting(Notice(template, kind="part_period", period=period.name, date=date))
    return replace(coarse, vintages=None, closed=()).until(coarse.dates[-1])


def _with_closed_days(panel: Panel) -> Panel:
    """Let closed days add nothing, and include those that adjoin the first and last dates."""
    if not panel.closed:
        return panel
    before, after = (
        int(panel.occurs(DAY.shift(panel.dates[end], side * np.arange(1, 8))).argmax())
        for end, side in ((0, -1), (-1, 1))
    )

    def padded(table: Floats) -> Floats:
        return np.pad(table, ((0, 0), (before, after)), constant_values=np.nan)

    wider = replace(panel, start=panel.start - before, values=padded(panel.values))
    values, closed = wider.values, ~panel.occurs(wider.dates)
    filler = pick(values, latest(~np.isnan(values))) if panel.cumulative else 0
    return replace(
        wider,
        values=np.where(closed, filler, values),
        covariates={name: interpolated(padded(table)) for name, table in panel.covariates.items()},
    )
