"""Settle what a panel's values are, and turn them into those that are forecast."""

from dataclasses import replace
from typing import Any

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.errors import InputError, suggest
from anfiskit.notices import Notice, Option
from anfiskit.tables.series import measures
from anfiskit.tables.series.names import match_series
from anfiskit.tables.series.panel import Panel, TooShortError, increments, with_length
from anfiskit.tables.series.periods import DAY, WEEK, Period, date_text
from anfiskit.tables.series.schema import WEEKDAYS, SeriesSchema

_LONGEST_MONTH = 31
# By kind: what was judged of a column, and the option that overrules it.
_JUDGEMENTS = {
    "running_totals": (
        "{column} was read as a cumulative total, and is forecast through its increments. If it "
        "is not one, give {option}.",
        Option("cumulative", False),
    ),
    "maybe_running_totals": (
        "{column} hardly ever falls, but a wave can rise this long, so it was read as new values. "
        "If it is a running total, give {option}.",
        Option("cumulative", True),
    ),
    "absent_is_zero": (
        "{column} is never 0, and its gaps lie among small counts, so absent values were read as "
        "0. If they are unknown, give {option}.",
        Option("absent", "missing"),
    ),
    "above_maximum": (
        "{column} has values above its ceiling, which no forecast will pass. If they are right, "
        "give a higher {option}.",
        Option("maximum"),
    ),
}


def interpreted(panel: Panel, schema: SeriesSchema, column: str) -> Panel:
    """Judge what the schema leaves at "auto", and give the panel the schema that is settled."""

    def judgement(kind: str) -> Notice:
        template, option = _JUDGEMENTS[kind]
        return Notice(template, kind=kind, changes_answer=True, column=column, option=option)

    if schema.every != "month":
        panel = _without_repeated_weeks(panel)
    name, totals = f"{column} {schema.target or ''}", schema.increments or schema.cumulative
    if totals == "auto":
        judged = measures.are_running_totals(panel, name)
        if judged is not False:
            panel = panel.noting(judgement("running_totals" if judged else "maybe_running_totals"))
        totals = bool(judged)
    panel = replace(panel, cumulative=bool(totals), closed=_closed_weekdays(panel))

    absent, meaning = np.isnan(panel.values) & panel.occurs(panel.dates), schema.absent
    if meaning == "auto" and not totals and measures.omits_zeros(panel.values, absent):
        meaning, panel = "zero", panel.noting(judgement("absent_is_zero"))
    if meaning == "zero":
        panel = replace(panel, values=measures.with_zeros(panel.values, absent))
    elif absent.any():  # a table with no gap shows nothing of what a gap would mean
        meaning = "missing"

    if schema.every:
        panel = _coarsened(panel, schema.every)
    if schema.increments:
        panel = replace(panel, values=increments(panel.values), cumulative=False, vintages=None)
    maximum: Any = schema.maximum
    if maximum in ("auto", None):
        maximum = None if schema.every else measures.ceiling(panel.values, name)
    maximum = float(maximum or np.inf)
    if (panel.values > maximum).any():
        panel = panel.noting(judgement("above_maximum"))
    settled = replace(schema, cumulative=totals, absent=meaning, maximum=maximum, settled=True)
    return replace(
        panel,
        schema=replace(settled, only=(), exclude=(), where=(), as_of=None),
        maximum=maximum if np.isfinite(maximum) else None,
        total=_total(panel, schema),
        open_ended=True,
    )


def _total(panel: Panel, schema: SeriesSchema) -> str | None:
    if (given := schema.total) == "auto":
        row = measures.find_total(panel.values, panel.names)
        return None if row is None else panel.names[row]
    if not given or str(given).casefold() == "none":
        return None
    if (row := match_series([given], panel.names)[0]) < 0 and not schema.settled:
        template = "{option} names no series; {hint}"
        raise InputError(template, option=Option("total", given), hint=suggest(given, panel.names))
    return panel.names[row] if row >= 0 else None


def _closed_weekdays(panel: Panel) -> tuple[int, ...]:
    """List the weekdays, with Monday as 0, that never have a value while the others mostly do."""
    if panel.period != DAY or len(panel.dates) < 12:
        return ()
    weekdays, reported = panel.dates.day_of_week, np.isfinite(panel.values).sum(axis=0) > 0
    closed = np.setdiff1d(np.arange(7), weekdays[reported])
    return tuple(closed.tolist()) if reported[~weekdays.isin(closed)].mean() > 0.75 else ()


def _without_repeated_weeks(panel: Panel) -> Panel:
    """Read daily rows as weekly if their values change on only one day of the week."""
    if panel.period != DAY:
        return panel
    changes = (np.abs(np.diff(panel.values, axis=1)) > 0).sum(axis=0)
    by_weekday = np.bincount(np.arange(1, len(panel.dates)) % 7, changes)
    if np.count_nonzero(changes) < 4 or by_weekday.max() < 0.98 * by_weekday.sum():
        return panel
    first = int(by_weekday.argmax())
    weekly = panel.mapped(lambda table: table[:, first::7], period=WEEK, start=panel.start + first)
    day = f"{panel.dates[first]:%A}"
    return weekly.noting(f"The values change only on {day}s, so they were read as weekly.")


def _coarsened(panel: Panel, every: str) -> Panel:
    """Sum days into whole weeks or months. Totals keep their last day, covariates their mean."""
    period = Period("month") if every == "month" else WEEK
    if panel.period.name == period.name:
        return panel
    if panel.period != DAY:
        raise InputError(
            f"Only daily values can be summed by the {period.name}, and these come by the "
            f"{panel.period.name}."
        )
    length = max([len(panel.dates), *(table.shape[1] for table in panel.covariates.values())])
    columns = np.arange(-_LONGEST_MONTH, length + _LONGEST_MONTH)
    days = DAY.shift(panel.dates[0], columns)
    labels, is_open = period.count(days), panel.occurs(days)
    if period == WEEK:
        labels += (WEEKDAYS.index(every[5:] or "sat") - labels) % 7
    # Each period runs from its first to its last day that occurs.
    _, first, n_days = np.unique(labels[is_open], return_index=True, return_counts=True)
    columns, labels = columns[is_open], labels[is_open][first]
    starts, ends = columns[first], columns[first + n_days - 1]
    whole = (starts >= 0) & (ends < len(panel.dates))
    if not whole.any():
        raise TooShortError(f"The dates do not cover one whole {period.name}.")

    def sums(table: Floats) -> Floats:
        daily = with_length(table, length + _LONGEST_MONTH)[:, columns]  # NaN beyond either end
        return np.add.reduceat(daily, first, axis=1)

    coarse = replace(
        panel,
        period=period,
        start=int(labels[whole][0]),
        values=panel.values[:, ends[whole]] if panel.cumulative else sums(panel.values)[:, whole],
        covariates={
            name: (sums(table) / n_days)[:, (starts >= 0) & (ends < length)]
            for name, table in panel.covariates.items()
        },
        vintages=None,
        closed=(),
    )
    if ends[whole][-1] < len(panel.dates) - 1:
        date = date_text(panel.dates[starts[whole.nonzero()[0][-1] + 1]])
        template = "Left out the incomplete {period} from {date}."
        coarse = coarse.noting(Notice(template, kind="part_period", period=period.name, date=date))
    return coarse.until(coarse.dates[-1])
