"""What a panel's numbers are (new counts, running totals, weekly totals), and longer periods."""

import re
from dataclasses import replace
from typing import Literal

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.errors import InputError, suggest
from anfiskit.tables.series.panel import Panel, TooShortError, increments, interpolated, with_length
from anfiskit.tables.series.periods import DAY, WEEK, Period, date_text

_WEEKDAYS = ("thu", "fri", "sat", "sun", "mon", "tue", "wed")  # day 0 was a Thursday
EVERY = ("week", "month", *(f"week-{day}" for day in _WEEKDAYS))
# A rising outbreak can look like a total, so the column's name has a say.
_NAMED_NEW = re.compile(r"(?<![a-z])(new|daily|weekly|monthly|inc|incidence)", re.IGNORECASE)
_NAMED_TOTAL = re.compile(r"cum|total", re.IGNORECASE)


def interpret(
    panel: Panel,
    name: str,
    *,
    cumulative: bool | Literal["auto"],
    as_increments: bool,
    every: str | None,
) -> Panel:
    """Turn the values of the column `name` into those that are to be forecast."""
    if cumulative not in (True, False, "auto"):
        raise InputError(f"cumulative must be True, False or 'auto', not {cumulative!r}.")
    if cumulative == "auto":
        cumulative = as_increments or _looks_cumulative(panel.values, name)
        if cumulative and not as_increments:
            panel = panel.noting(
                f"{name} hardly ever falls, so it was read as a cumulative total, and is forecast "
                "through its increments. Turn cumulative off if it is not a total."
            )
    panel = replace(panel, cumulative=bool(cumulative) or as_increments)
    if every is None or every.casefold() != "month":
        panel = _collapse_repeated_weeks(panel)
    if every is not None:
        panel = _coarsen(panel, every.casefold())
    if as_increments:
        panel = replace(panel, values=increments(panel.values), cumulative=False, revision=None)
    return panel


def _looks_cumulative(values: Floats, name: str) -> bool:
    """Judge whether values fall only as seldom, and as little, as corrections make totals do."""
    named_total = _NAMED_TOTAL.search(name)
    if (values < 0).any() or (_NAMED_NEW.search(name) and not named_total):
        return False
    change = np.diff(interpolated(values), axis=1)
    rises, falls = change[change > 0], -change[change < 0]
    if len(rises) < 5:
        return False
    if named_total:
        return len(falls) <= max(1, 0.1 * len(rises))
    return len(falls) <= max(1, 0.03 * len(rises)) and falls.sum() <= 0.1 * rises.sum()


def _collapse_repeated_weeks(panel: Panel) -> Panel:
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
        revision=None,
    ).noting(f"The values change only on {panel.dates[first]:%A}s, so they were read as weekly.")


def _coarsen(panel: Panel, every: str) -> Panel:
    """Sum days into whole weeks or months. Totals keep their last day, covariates their mean."""
    if every not in EVERY:
        raise InputError(f"every cannot be {every}: {suggest(every, EVERY)}")
    period = Period("month") if every == "month" else WEEK
    if panel.period.name == period.name:
        return panel
    if panel.period != DAY:
        raise InputError(
            f"Only daily values can be summed by the {period.name}, and these come by the "
            f"{panel.period.name}."
        )
    length = max([len(panel.dates), *(table.shape[1] for table in panel.covariates.values())])
    days = DAY.shift(panel.dates[0], np.arange(-1, length + 1))
    labels = period.count(days)
    if period == WEEK:
        labels += (_WEEKDAYS.index(every[5:] or "sat") - labels) % 7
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
    coarse = replace(
        panel, period=period, start=start, values=values, covariates=covariates, revision=None
    )
    if edges[n_whole] < len(panel.dates):
        coarse = coarse.noting(
            f"Left out the incomplete {period.name} from {date_text(panel.dates[edges[n_whole]])}."
        )
    return coarse.until(coarse.dates[-1])
