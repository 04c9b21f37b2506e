"""Read the values of a long table, and set aside those that are no part of its series."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from anfiskit.arrays import Bools, Ints
from anfiskit.errors import InputError, first_few
from anfiskit.notices import Notice, Option
from anfiskit.tables.columns.kinds import find_columns, kind_of, labels
from anfiskit.tables.columns.levels import factorize
from anfiskit.tables.reading.line_numbers import origin_of
from anfiskit.tables.reading.numbers import numbers, offering_missing
from anfiskit.tables.series.measures import missing_codes
from anfiskit.tables.series.periods import DAY, date_text, whole_days
from anfiskit.tables.series.schema import SeriesSchema
from anfiskit.tables.series.timelines import as_date
from anfiskit.tables.spelling import as_text

_MOST_STRAYS = 3  # dates in one cluster
_MOST_OF_A_YEAR = 300


def without_missing(
    table: pd.DataFrame, missing: Sequence[str], keys: Sequence[Hashable]
) -> pd.DataFrame:
    """Empty the cells that options such as "X,-9" or "cases=X" name, in columns of numbers."""
    table = table.copy(deep=False)
    for text in missing:
        names, _, codes = text.rpartition("=")
        for name in find_columns(table, names) or table.columns.difference(keys):
            column = table[name].mask(factorize(table[name], (), codes.split(","))[0] < 0)
            if names or kind_of(column) in ("number", "empty"):
                table[name] = column
    return table


def read_values(column: pd.Series) -> pd.Series:
    """Read the values to forecast. A column with no number in it was wrongly chosen."""
    if column.dtype.kind not in "iufb" and (
        kind_of(column) == "date" or not labels(column).str.match(r"\W*\d").any()
    ):
        raise InputError(
            "{column} holds no numbers. Choose another column with {option}.",
            kind="not_a_value",
            column=column.name,
            option=Option("value"),
        )
    try:
        return numbers(column)
    except InputError as error:
        raise InputError(offering_missing(error.notice)) from error


def has_percent_signs(column: pd.Series) -> bool:
    """Tell whether a column's cells were written with %."""
    first = "" if column.dtype.kind in "iuf" else "".join(map(str, column.dropna().head(1)))
    return "%" in first or column.name in origin_of(column).percent


def screened(
    rows: pd.DataFrame, schema: SeriesSchema, time: str, value: str, notices: list[str]
) -> tuple[pd.DataFrame, SeriesSchema]:
    """Apply `as_of`, and set aside missing codes, stray dates and part-days.

    `time` and `value` are the user's names for those columns.
    """

    def note(template: str, kind: str, marked: Bools, **facts: object) -> None:
        places = rows.loc[marked, ["series", "time"]].itertuples(index=False)
        named = dict.fromkeys(f"{name} on " * bool(name) + date_text(when) for name, when in places)
        notices.append(
            Notice(template, kind=kind, changes_answer=True, dates=first_few(named), **facts)
        )

    if schema.as_of is not None:
        rows = _as_of(rows, schema)
    if codes := missing_codes(rows["value"].to_numpy()):
        coded = rows["value"].isin(codes).to_numpy()
        template = "In {column}, set aside {codes} as a code for a missing value ({dates})."
        note(template, "missing_code", coded, column=value, codes=first_few(map(as_text, codes)))
        rows = rows.assign(value=rows["value"].mask(coded))
    counted, valued = schema.duplicates == "count", rows["value"].notna().to_numpy()
    if schema.absent == "auto" and (counted or codes or schema.missing):
        schema = replace(schema, absent="zero" if counted else "missing")
    if rows["time"].dtype.kind != "M" or not valued.any():
        return rows, schema

    times = pd.DatetimeIndex(rows["time"])
    if len(strays := _stray_dates(times[valued], one_row_each=not counted)):
        stray = times.isin(strays)
        template = "Left out {dates}: that {column} is far from all others, and may be mistyped."
        note(template, "stray_date", stray, column=time)
        rows, times = rows[~stray], times[~stray]
    if times.is_normalized:
        return rows, schema
    by_day = rows.groupby(["series", times.normalize()], observed=True)["time"]
    if schema.duplicates == "error" and by_day.nunique().median() > 1:
        raise InputError(
            "{column} has several times in a day, and forecasts are by the day. Give {total} to "
            "add them up, or {mean}.",
            kind="duplicate_dates",
            column=time,
            total=Option("duplicates", "sum"),
            mean=Option("duplicates", "mean"),
        )
    if schema.duplicates in ("sum", "count") and (partial := _part_days(times)).any():
        days = first_few(map(date_text, times[partial].normalize().unique()))
        notices.append(Notice("Left out the incomplete day {days}.", kind="part_period", days=days))
        rows = rows[~partial]
    return rows, schema


def known_rows(
    rows: pd.DataFrame, schema: SeriesSchema, until: Any, published_by: Any
) -> pd.DataFrame:
    """Keep what was dated `until` a day and `published_by` one, and what is known ahead."""
    late = np.full(len(rows), False) if until is None else whole_days(rows["time"]) > until
    kept = ~late
    if schema.known:
        rows, kept = rows.copy(), np.full(len(rows), True)
        rows.loc[late, ["value", *range(len(schema.past))]] = np.nan
    if published_by is not None and schema.published:
        kept &= pd.Index(rows["published"]) <= published_by
    return rows[kept]


def _as_of(rows: pd.DataFrame, schema: SeriesSchema) -> pd.DataFrame:
    known = whole_days(rows["published" if schema.published else "time"])
    if (day := as_date(schema.as_of, known)) < known.min():
        template = "Nothing was known by {option}: the data begin on {first}."
        option = Option("as_of", schema.as_of)
        raise InputError(template, option=option, first=date_text(known.min()))
    return known_rows(rows, schema, None if schema.published else day, day)


def _stray_dates(times: pd.DatetimeIndex, *, one_row_each: bool) -> pd.Index:
    """Find the few times that lie far outside the rest, as a mistyped year does.

    A far date that is real looks otherwise: it is under a year away, it has as many rows as the
    others, and it fills no hole when its year is changed. The last two are evidence only if every
    series has `one_row_each` date.
    """
    counts = times.value_counts(sort=False)
    days = DAY.count(counts.index)
    distinct, rows = counts.groupby(days).sum().reset_index().to_numpy().T
    while len(distinct) > 2 * _MOST_STRAYS + 1:
        early, late = (
            _n_strays(side * distinct[::side], rows[::side], evidence=one_row_each)
            for side in (-1, 1)
        )
        if not early and not late:
            break
        kept = slice(early, len(distinct) - late)
        distinct, rows = distinct[kept], rows[kept]
    return counts.index[(days < distinct[0]) | (days > distinct[-1])]


def _n_strays(days: Ints, rows: Ints, *, evidence: bool) -> int:
    """Count the strays at the end of rising days, which have so many `rows` each."""
    gaps = np.diff(days)
    step, widest = np.median(gaps), np.sort(gaps)[-1 - _MOST_STRAYS]
    for k in range(_MOST_STRAYS, 0, -1):
        meant, others = days[-k] - 365, days[:-k]
        inside = others[0] < meant <= others[-1] + 1.5 * step
        fills_a_hole = inside and np.abs(others - meant).min() > step / 2
        is_odd = fills_a_hole or rows[-k:].max() <= np.median(rows) / 2
        least = 0 if evidence and is_odd else max(_MOST_OF_A_YEAR, 2 * widest)
        if gaps[-k] > max(least, 4 * step):
            return k
    return 0


def _part_days(times: pd.DatetimeIndex) -> Bools:
    """Mark the rows of a last day that ends early, or a first that begins late, in timed data."""
    days = times.normalize()
    clocks = pd.Series(times - days).groupby(days).agg(["min", "max", "nunique"])
    partial = []
    if len(clocks) > 2 and clocks["nunique"].median() > 2:
        partial += [days.max()] * int(clocks["max"].iloc[-1] < clocks["max"].iloc[-29:-1].min())
        partial += [days.min()] * int(clocks["min"].iloc[0] > clocks["min"].iloc[1:29].max())
    return np.asarray(days.isin(partial))
